"""Work out what some paths are: audio, a take, a session, a scene or a geometry."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bssgui.arrays import Geometry, read_geometry
from bssgui.audio.recording import Recording
from bssgui.engine import session as sessions
from bssgui.engine.cues import Cues
from bssgui.engine.export import check_marks
from bssgui.engine.folder import RECORD, find_take
from bssgui.engine.session import Session
from bssgui.errors import InputError
from bssgui.scenes import Scene, load_scene
from bssgui.scenes.files import SUFFIX as SCENE_SUFFIX
from bssgui.separation.method import Event
from bssgui.separation.settings import MAX_MICS, Settings
from bssgui.separation.setup import Setup

GEOMETRY_SUFFIXES = (".csv", ".tsv", ".txt", ".cfg", ".xml")
SIMULATED_ARRAY = "array.csv"  # as `bssgui simulate` leaves it beside the mixture


def is_geometry(path: Path) -> bool:
    return path.suffix.lower() in GEOMETRY_SUFFIXES


def scene_session(scene: Scene, base: Settings) -> Session:
    return Session(scene=scene, settings=scene.settings(base))


def read_paths(paths: Sequence[Path], base: Settings) -> Session:
    """What to play, starting from the settings `base`. One of `paths` may be the geometry of the rest."""
    arrays = [read_geometry(path) for path in paths if is_geometry(path)]
    paths = [path.absolute() for path in paths if not is_geometry(path)]
    if len(arrays) > 1 or not paths:
        raise InputError(
            "a geometry file goes with one recording: open them together, or the recording first"
        )
    session = _read(paths, base)
    return replace(session, settings=replace(session.settings, array=arrays[0])) if arrays else session


def playable(session: Session, typed: Sequence[Event] = ()) -> Session:
    """Refuse settings or `typed` marks that do not suit the input. Of too many channels, use the first."""
    if session.mixed:
        return session
    if session.scene:
        channels, rate, seconds = len(session.scene.array), session.scene.rate, session.scene.seconds
    else:
        take = find_take(session.files)
        with Recording(take.input if take else session.files) as recording:
            channels, rate, seconds = recording.channels, recording.rate, recording.seconds
    settings = session.settings
    if channels > MAX_MICS and settings.mics is None and settings.array is None:
        settings = replace(settings, mics=tuple(range(MAX_MICS)))
    check_marks(Cues(tuple(typed)), Setup.resolve(settings, channels, rate), seconds)
    return replace(session, settings=settings)


def _read(paths: list[Path], base: Settings) -> Session:
    alone, suffix = len(paths) == 1, paths[0].suffix.lower()
    if alone and suffix == sessions.SUFFIX:
        return sessions.load_session(paths[0])
    if alone and suffix == SCENE_SUFFIX and paths[0].name.lower() != RECORD:
        return scene_session(load_scene(paths[0]), base)
    if take := find_take(paths):
        return Session(files=tuple(paths), settings=take.settings, cues=take.cues)
    with Recording(paths) as recording:
        array = base.array or _array_beside(paths[0], recording.channels)
    return Session(files=tuple(paths), settings=replace(base, array=array))


def _array_beside(path: Path, channels: int) -> Geometry | None:
    with suppress(InputError, OSError):
        array = read_geometry(path.with_name(SIMULATED_ARRAY))
        if len(array) == channels:
            return array
    return None
