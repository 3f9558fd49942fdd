"""Work out what the paths that someone gave stand for. The window and every command open through here."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bssgui.arrays import Geometry, read_geometry
from bssgui.audio.raw import RawFormat
from bssgui.audio.recording import SUFFIXES, Recording, in_natural_order, peek
from bssgui.engine.cues import Cues
from bssgui.engine.export import check_marks
from bssgui.engine.folder import INPUT, RECORD, find_take
from bssgui.engine.session import SUFFIX, Session, load_session
from bssgui.errors import InputError
from bssgui.scenes import DEMOS, Scene, load_scene
from bssgui.scenes.files import SUFFIX as SCENE_SUFFIX
from bssgui.separation.method import Event
from bssgui.separation.settings import MAX_MICS, Settings
from bssgui.separation.setup import Setup

GEOMETRY_SUFFIXES = (".csv", ".tsv", ".txt", ".cfg", ".xml")
ARRAY = "array.csv"  # as `bssgui simulate` leaves it beside the mixture
_REFERENCE = re.compile(r"(?P<take>.*?)[._ -]*ref(erence)?[._ -]*\d+", re.IGNORECASE)


def open_paths(paths: Sequence[Path], base: Settings | None = None, raw: RawFormat | None = None) -> Session:
    """Audio files or their folder, a take, a session, a scene or a demo's name. One may be a geometry.

    Whatever brings no settings of its own starts from `base`. `raw` describes files with no header.
    """
    arrays = [read_geometry(path) for path in paths if is_geometry(path)]
    paths = [path for path in paths if not is_geometry(path)]
    if len(arrays) > 1 or not paths:
        raise InputError(
            "a geometry file goes with one recording: open them together, or the recording first"
        )
    session = _open(paths, base or Settings(), raw)
    return replace(session, settings=replace(session.settings, array=arrays[0])) if arrays else session


def is_geometry(path: Path) -> bool:
    return path.suffix.lower() in GEOMETRY_SUFFIXES and not path.is_dir()


def scene_session(scene: Scene, base: Settings) -> Session:
    return Session(scene=scene, settings=scene.settings(base))


def playable(session: Session, typed: Sequence[Event] = ()) -> Session:
    """Refuse settings or `typed` marks that do not suit the input. Of too many channels, use the first."""
    if session.mixed:
        return session
    scene, settings = session.scene, session.settings
    channels, rate = (len(scene.array), scene.rate) if scene else peek(session.files, session.raw)
    if channels > MAX_MICS and settings.mics is None and settings.array is None:
        settings = replace(settings, mics=tuple(range(MAX_MICS)))
    setup = Setup.resolve(settings, channels, rate)
    if typed and scene:
        check_marks(Cues(tuple(typed)), setup, scene.seconds)
    elif typed:
        with Recording(session.files, session.raw) as recording:
            check_marks(Cues(tuple(typed)), setup, recording.seconds)
    return replace(session, settings=settings)


def takes_in(folder: Path, output: Path) -> dict[str, Path] | None:
    """The takes in `folder` by name, leaving out `output`; None if it is one take, or no folder."""
    if not folder.is_dir() or _is_take(folder):
        return None
    inner = [path for path in _listed(folder) if path.is_dir() and path.resolve() != output.resolve()]
    paths = in_natural_order(_signals(folder) + [path for path in inner if _is_take(path)])
    if not paths:
        raise InputError(f"{folder} holds no audio files and no takes")
    stems = Counter(path.stem.casefold() for path in paths)
    return {
        path.stem if stems[path.stem.casefold()] == 1 and path.is_file() else path.name: path
        for path in paths
    }


def references_beside(take: Path) -> tuple[Path, ...]:
    """For talk.wav, these are talk.reference1.wav, talk_ref2.flac and the like."""
    return _references(take.parent, take.stem)


def _open(paths: list[Path], base: Settings, raw: RawFormat | None) -> Session:
    path = paths[0].absolute()
    if len(paths) > 1:
        return _recording(paths, base, raw)
    if path.name.lower() == RECORD or (path / RECORD).exists():
        take = find_take([path])
        assert take
        return Session(files=(take.input,), take=take.input.parent, settings=take.settings, cues=take.cues)
    if path.is_dir():
        if not _is_take(path):
            raise InputError(
                f"{paths[0]} holds no take, and no mono file for each microphone: name the files"
            )
        return replace(_recording(_signals(path), base, raw), references=_references(path, ""))
    if path.suffix.lower() == SUFFIX:
        return load_session(path)
    if path.suffix.lower() == SCENE_SUFFIX:
        return scene_session(load_scene(path), base)
    if str(paths[0]) in DEMOS and not path.exists():
        return scene_session(load_scene(str(paths[0])), base)
    return _recording(paths, base, raw)


def _recording(paths: list[Path], base: Settings, raw: RawFormat | None) -> Session:
    files = tuple(path.absolute() for path in paths)
    channels = peek(files, raw)[0]
    array = base.array or _array_beside(files[0], channels)
    return Session(files=files, raw=raw, settings=replace(base, array=array))


def _array_beside(path: Path, channels: int) -> Geometry | None:
    with suppress(InputError, OSError):
        array = read_geometry(path.with_name(ARRAY))
        if len(array) == channels:
            return array
    return None


def _is_take(folder: Path) -> bool:
    if (folder / RECORD).exists():
        return (folder / INPUT).exists()
    signals = _signals(folder)
    if len(signals) == 1:
        return signals[0].stem.lower() == "mixture" or bool(_references(folder, ""))
    return bool(signals) and all(map(_is_mono, signals))


def _signals(folder: Path) -> list[Path]:
    """The audio files that are neither references nor, beside a mixture, its noises."""
    audio = _audio(folder)
    owners = {"", *(path.stem.casefold() for path in audio)}
    noises = [path for path in audio if "mixture" in owners and re.fullmatch(r"noise\d+", path.stem)]
    return [path for path in audio if _owner(path) not in owners and path not in noises]


def _references(folder: Path, take: str) -> tuple[Path, ...]:
    return tuple(path for path in _audio(folder) if _owner(path) == take.casefold())


def _owner(path: Path) -> str | None:
    """The stem of the take that `path` is named as a reference of."""
    match = _REFERENCE.fullmatch(path.stem)
    return match["take"].casefold() if match else None


def _is_mono(path: Path) -> bool:
    try:
        return peek([path])[0] == 1
    except InputError:
        return False


def _audio(folder: Path) -> list[Path]:
    return in_natural_order(
        path for path in _listed(folder) if path.suffix.lower() in SUFFIXES and not path.is_dir()
    )


def _listed(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith(".")]
