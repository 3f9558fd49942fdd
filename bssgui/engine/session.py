"""What someone is working on, and its file: versioned JSON that survives a move of its folder."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from bssgui.audio.raw import RawFormat
from bssgui.audio.recording import Mixture, Recording
from bssgui.audio.saving import write_atomically
from bssgui.engine.cues import Cues, Name
from bssgui.engine.folder import RECORD, find_take
from bssgui.engine.recognition import UNKNOWN_BASIS
from bssgui.engine.snapshot import Snapshot
from bssgui.engine.state import Beginning
from bssgui.engine.variant import SHARED, Variant, check_variants
from bssgui.errors import InputError
from bssgui.scenes import Scene, scene_from_json, scene_to_json
from bssgui.separation.settings import Settings
from bssgui.versioned import read_versioned, to_bytes
lazy from bssgui.engine import commands
lazy from bssgui.engine.commands import OpenFiles, OpenScene
lazy from bssgui.scenes.renderer import Renderer

VERSION = 2
SUFFIX = ".bssgui"


@dataclass(frozen=True)
class Session:
    """A take or a scene, with everything that was chosen for it."""

    files: tuple[Path, ...] = ()
    take: Path | None = None  # its folder, if `files` is the input of a take that was opened as one
    raw: RawFormat | None = None  # for files with no header
    scene: Scene | None = None
    mixed: bool = False  # `files` are per-source images: their sum is the take, and they are its references
    references: tuple[Path, ...] = ()
    settings: Settings = field(default_factory=Settings)
    cues: Cues = field(default_factory=Cues)
    variants: tuple[Variant, ...] = ()
    oracle: bool = False  # compare with the scene's true moves as marks, in place of the user's

    @property
    def shared(self) -> Settings:
        """What variants start from: the facts of the take, and none of the choices about method."""
        return Settings(**{name: getattr(self.settings, name) for name in (*SHARED, "sources", "direction")})

    def state(self, settings: Settings) -> Beginning | None:
        """How a run with these settings begins, if it is of a take."""
        take = find_take([self.take]) if self.take else None
        return take.with_settings(settings).state if take else None

    def cues_for(self, settings: Settings) -> Cues:
        """When the CPU fell behind holds only for a take that is run with its own settings."""
        take = find_take([self.take]) if self.take else None
        return self.cues if take and take.settings == settings else replace(self.cues, shedding=())

    def open_sound(self) -> Recording | Renderer:
        if self.scene:
            return Renderer(self.scene)
        return Mixture(self.files, self.raw) if self.mixed else Recording(self.files, self.raw)

    def opening(self) -> OpenFiles | OpenScene:
        """The command that plays it."""
        if self.scene:
            return commands.OpenScene(self.scene, self.settings, self.cues)
        return commands.OpenFiles(
            (self.take,) if self.take else self.files, self.settings, self.cues, self.raw
        )

    def following(self, snapshot: Snapshot) -> Session:
        """With the input, settings and cues that the engine has now."""
        stream = snapshot.stream
        if not stream or not stream.setup or stream.kind == "live":
            raise InputError("open a recording first; to use live sound here, record a take and open that")
        return replace(
            self,
            files=stream.paths,
            take=stream.take,
            raw=stream.raw,
            scene=stream.scene,
            mixed=False,
            settings=stream.setup.settings,
            cues=snapshot.cues,
        )


def save_session(session: Session, path: Path) -> None:
    """Replace `path` in one step, so that a failure leaves what was there."""
    folder = path.absolute().parent
    record = {
        "version": VERSION,
        "files": [_place(file, folder) for file in session.files],
        "take": bool(session.take),
        "raw": session.raw and str(session.raw),
        "scene": session.scene and scene_to_json(session.scene, folder),
        "mixed": session.mixed,
        "references": [_place(file, folder) for file in session.references],
        "settings": session.settings.to_json(),
        "variants": [variant.to_json() for variant in session.variants],
        "oracle": session.oracle,
        "cues": msgspec.to_builtins(session.cues),
    }
    write_atomically(path, to_bytes(record))


def load_session(path: Path) -> Session:
    folder = path.absolute().parent
    return read_versioned(path, "session", VERSION, lambda record, version: _session(record, version, folder))


@dataclass(frozen=True)
class _Place:
    """Both ways to find a file: one holds if it moves with the session, the other if it stays."""

    relative: str
    absolute: str

    def find(self, folder: Path) -> Path:
        near = Path(os.path.normpath(folder / self.relative))
        return near if near.exists() or not Path(self.absolute).exists() else Path(self.absolute)


@dataclass(frozen=True)
class _SessionFile:
    settings: dict[str, Any]
    files: tuple[_Place, ...] = ()
    take: bool = False
    raw: str | None = None
    scene: dict[str, Any] | None = None
    mixed: bool = False
    references: tuple[_Place, ...] = ()
    cues: Cues = field(default_factory=Cues)
    names: tuple[str, ...] = ()  # per output; format 1 only
    variants: tuple[str, ...] = ()
    oracle: bool = False


def _place(file: Path, folder: Path) -> dict[str, str]:
    file = file.absolute()
    relative = os.path.relpath(file, folder) if file.drive == folder.drive else file
    return {"relative": Path(relative).as_posix(), "absolute": str(file)}


def _session(data: dict[str, Any], version: int, folder: Path) -> Session:
    if unknown := data.keys() - {"version", *_SessionFile.__dataclass_fields__}:
        raise InputError(f"a session has no {min(unknown)!r}")
    record = msgspec.convert(data, _SessionFile, strict=False)
    record.cues.check()
    if bool(record.files) == bool(record.scene):
        raise InputError("a session must have either files or a scene")
    variants = tuple(map(Variant.from_json, record.variants))
    if version < 2:
        variants = tuple(dict.fromkeys(map(_variant_of_format_1, variants)))
    check_variants(variants)
    files = tuple(place.find(folder) for place in record.files)
    settings = Settings.from_json(record.settings, version)
    return Session(
        files=files,
        take=files[0].parent if record.take and files and (files[0].parent / RECORD).exists() else None,
        raw=RawFormat.parse(record.raw) if record.raw else None,
        scene=scene_from_json(record.scene, folder) if record.scene else None,
        mixed=record.mixed,
        references=tuple(place.find(folder) for place in record.references),
        settings=settings,
        cues=record.cues if version > 1 else _cues_of_format_1(record, settings),
        variants=variants,
        oracle=record.oracle,
    )


def _variant_of_format_1(variant: Variant) -> Variant:
    """The choice of weights has since been left to the published methods."""
    if dict(variant.changes).get("published"):
        return variant
    return replace(variant, changes=tuple(change for change in variant.changes if change[0] != "weight"))


def _cues_of_format_1(record: _SessionFile, settings: Settings) -> Cues:
    """They held only outputs' numbers, and only the published methods still give those to the same people."""
    names = tuple(Name(source, text) for source, text in enumerate(record.names) if text)
    return replace(record.cues, names=names, basis="" if settings.published else UNKNOWN_BASIS)
