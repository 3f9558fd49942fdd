"""What is to be compared on what: a request as the command line or the window makes it, and its cases."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from bssgui.audio.raw import RawFormat
from bssgui.audio.recording import in_natural_order
from bssgui.engine import trust
from bssgui.engine.comparison.experiment.rooms import like
from bssgui.engine.comparison.experiment.sweep import Sweep
from bssgui.engine.comparison.presets import FIGURES, scene_session, unaimed
from bssgui.engine.comparison.truth import true_scene
from bssgui.engine.opening import open_paths, references_beside, takes_in
from bssgui.engine.session import Session
from bssgui.engine.variant import SHARED, Variant, check_variants
from bssgui.errors import InputError
from bssgui.scenes.files import SUFFIX as SCENE_SUFFIX
from bssgui.separation.method import Event
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings

DEFAULT_VARIANTS = (Variant("fastoss"), Variant("fastoss", (("published", True),)))
MOST_ROOMS = 10_000
LAST_SEED = 2**31


@dataclass(frozen=True)
class TypedMark:
    """As it was typed. Unless `kind` says, it names a talker if there are references, or else an output."""

    event: Event
    kind: str = ""  # "talker" or "output"


@dataclass(frozen=True)
class Plan:
    """One take, ready to be compared."""

    session: Session
    shared: Settings  # what its variants start from
    moved: tuple[Event, ...] = ()  # marks that name talkers


@dataclass(frozen=True)
class Case:
    room: str  # its seed, or the take's name
    level: str  # the swept property's value, if any
    folder_name: str
    plan: Callable[[], Plan]  # raises if the take cannot be used


@dataclass(frozen=True)
class Request:
    source: tuple[Path, ...] | Session  # files, a folder of takes or scenes, a demo's name; or what is open
    methods: tuple[Variant, ...] = ()  # by default a session's own
    sweeps: tuple[Sweep, ...] = ()
    rooms: int | None = None  # seeded ones in place of each scene
    seed: int = 0
    oracle: bool = False
    marks: tuple[TypedMark, ...] = ()
    references: tuple[Path, ...] = ()
    images: bool = False
    raw: RawFormat | None = None
    audio: bool | None = None  # whether it is kept; by default only that of takes, or of a single scene
    shared: Mapping[str, Any] = field(default_factory=dict)  # settings that are given for every variant
    groups: Mapping[str, tuple[Variant, ...]] = field(default_factory=dict)  # a panel each, by title
    note: str = ""


class Experiment:
    """A request, checked and laid out. `output` is left out of a folder of takes."""

    def __init__(self, request: Request, output: Path) -> None:
        self.request = request
        self.room_sweep = _only([sweep for sweep in request.sweeps if sweep.of_room], "property of the room")
        self.setting_sweep = _only([sweep for sweep in request.sweeps if not sweep.of_room], "setting")
        if request.rooms is not None and not 1 <= request.rooms <= MOST_ROOMS:
            raise InputError(f"there can be 1 to {MOST_ROOMS} rooms, not {request.rooms}")
        if not 0 <= request.seed <= LAST_SEED:
            raise InputError(f"the seed must be between 0 and {LAST_SEED}, not {request.seed}")
        source = request.source
        self._takes = _takes_in(source[0], output) if isinstance(source, tuple) and len(source) == 1 else None
        if self._takes and (request.references or request.images):
            raise InputError(
                "--reference and --images are for one take; in a folder, name them TAKE.reference1.wav"
            )
        self.methods = request.methods or (not self._takes and self._open("").variants) or DEFAULT_VARIANTS
        check_variants(self.methods)
        self.variants = self._swept(self.methods)
        if request.groups and self.setting_sweep:
            raise InputError(
                "a paper's figure has its own variants: to sweep a setting, name the demo and them"
            )
        self._simulated = request.rooms is not None or self.room_sweep is not None
        if self._simulated and any(variant.outputs for variant in self.variants):
            raise InputError(
                "another tool's outputs are of one take, so they cannot be scored in other rooms"
            )
        self.cases = self._lay_out()
        if not self._takes:  # a mistake is then named once, and not for every room
            for case in {case.level: case for case in self.cases}.values():
                case.plan()

    @property
    def single(self) -> bool:
        """Whether it is one take with its audio, which gets a report of its own rather than means."""
        return self.audio and not self._takes and not self._simulated

    @property
    def unit(self) -> str:
        return "room" if self._simulated else "take"

    @cached_property
    def audio(self) -> bool:
        if self.request.audio is not None:
            return self.request.audio
        scenes = self._takes and all(path.suffix.lower() == SCENE_SUFFIX for path in self._takes.values())
        return not (self._simulated or scenes)

    @cached_property
    def title(self) -> str:
        if self._takes and isinstance(self.request.source, tuple):
            return self.request.source[0].resolve().name
        session = self._open("")
        scene = true_scene(session)
        return scene.title if scene else session.files[0].name

    def _swept(self, methods: tuple[Variant, ...]) -> tuple[Variant, ...]:
        sweep = self.setting_sweep
        if not sweep:
            return methods
        if not any(map(sweep.applies_to, methods)):
            raise InputError(
                f"none of the methods has a setting or parameter {sweep.name!r}, "
                "and of the room only rt60, mics and noise can be swept"
            )
        if programs := trust.unapproved(Session(variants=methods)):
            raise InputError(f"the session names the program {programs[0]}: if you trust it, use --methods")
        return tuple(dict.fromkeys(variant for base in methods for variant in sweep.variants(base)))

    def _lay_out(self) -> list[Case]:
        request = self.request
        sweep = self.room_sweep
        seeds = [None] if request.rooms is None else list(range(request.seed, request.seed + request.rooms))
        cases = []
        for take in self._takes or [""]:
            for seed in seeds:
                room = "-".join(str(part) for part in (take, seed) if part not in ("", None)) or self.title
                for level in sweep.values if sweep else [""]:
                    parts = [
                        take,
                        "" if seed is None else f"room{seed}",
                        f"{sweep.name}={level}" if sweep else "",
                    ]
                    name = "-".join(filter(None, parts))
                    cases.append(Case(room, level, name, partial(self._plan, take, seed, level)))
        return cases

    def _open(self, take: str) -> Session:
        request = self.request
        if isinstance(request.source, Session):
            return request.source
        if request.images:
            return Session(files=request.source, mixed=True, raw=request.raw)
        paths = (self._takes[take],) if self._takes else request.source
        session = unaimed(open_paths(paths, raw=request.raw))
        references = references_beside(paths[0]) if self._takes else request.references
        if request.references and (session.mixed or session.scene):
            raise InputError("--reference is not needed: source images and scenes bring their own")
        return replace(session, references=tuple(references) or session.references)

    def _room(self, session: Session, seed: int | None, level: str) -> Session:
        scene = true_scene(session)
        if not scene:
            raise InputError("other rooms can only be made from a scene, a demo or a simulated take")
        if seed is not None:
            scene = like(scene, seed)
        if self.room_sweep:
            scene = self.room_sweep.room(scene, level)
        room = scene_session(scene)
        settings = replace(room.settings, sources=session.settings.sources)
        return replace(room, settings=settings, oracle=session.oracle)

    def _plan(self, take: str, seed: int | None, level: str) -> Plan:
        request = self.request
        session = self._open(take)
        if request.images and request.references:
            raise InputError("--reference is not needed: source images and scenes bring their own")
        if self._simulated:
            session = self._room(session, seed, level)
        if request.oracle and (request.marks or not true_scene(session)):
            raise InputError(
                "--oracle marks the true moves: it needs a scene or simulate's folder, and no --moved"
            )
        session = trust.approve(session, [trust.program(variant.method) for variant in request.methods])
        shared = replace(session.shared, **request.shared)
        variants = tuple(_of_take(variant, take) for variant in self.variants)
        each = [variant.settings(shared) for variant in variants]
        if session.cues.marks or session.cues.names:  # they number the outputs of the session's own settings
            own = replace(session.settings, **{name: getattr(shared, name) for name in SHARED})
        else:
            ours = [settings for variant, settings in zip(variants, each, strict=True) if not variant.outputs]
            own = next((one for one in ours if Trait.MARKS in one.info.traits), (ours or each)[0])
        usual = "talker" if session.references or session.scene or session.mixed else "output"
        moved = tuple(mark.event for mark in request.marks if (mark.kind or usual) == "talker")
        marks = tuple(mark.event for mark in request.marks if (mark.kind or usual) == "output")
        session = replace(
            session,
            settings=own,
            cues=replace(session.cues, marks=session.cues.marks + marks),
            variants=variants,
            oracle=request.oracle or (session.oracle and not request.marks),
        )
        return Plan(session, shared, moved)


def _takes_in(folder: Path, output: Path) -> dict[str, Path] | None:
    """The takes in a folder, or else its scenes. None if it is one take, or no folder."""
    try:
        return takes_in(folder, output)
    except InputError:
        files = [path for path in folder.iterdir() if path.suffix.lower() == SCENE_SUFFIX]
        scenes = {path.stem: path for path in in_natural_order(files) if not path.name.startswith(".")}
        if not scenes:
            raise
        return scenes


def _only(sweeps: list[Sweep], what: str) -> Sweep | None:
    if len(sweeps) > 1:
        raise InputError(
            f"only one {what} can be swept at a time, not {' and '.join(one.name for one in sweeps)}"
        )
    return sweeps[0] if sweeps else None


def _of_take(variant: Variant, take: str) -> Variant:
    """For a folder of takes, another tool's folder holds a folder or a file named after each."""
    if not (variant.outputs and take):
        return variant
    named = [path for path in sorted(variant.outputs.glob("*")) if take in (path.name, path.stem)]
    return replace(variant, outputs=named[0] if named else variant.outputs / take)


def figure_request(name: str) -> Request:
    """One of the papers' `FIGURES`."""
    figure = FIGURES[name]
    groups = {title: Variant.parse_list(spellings) for title, spellings in figure.groups.items()}
    return Request(
        scene_session(figure.scene()),
        methods=tuple(variant for group in groups.values() for variant in group),
        sweeps=(Sweep.parse(figure.sweep),) if figure.sweep else (),
        rooms=figure.rooms,
        oracle=figure.oracle,
        groups=groups,
        note=figure.note,
    )
