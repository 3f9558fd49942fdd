"""Work out what the paths that someone gave stand for: one take, or a folder of takes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bssgui.arrays import load_geometry
from bssgui.audio.recording import SUFFIXES, Recording, in_natural_order
from bssgui.engine.comparison.presets import scene_session
from bssgui.engine.folder import INPUT, RECORD, find_take
from bssgui.engine.session import SUFFIX, Session, load_session
from bssgui.errors import InputError
from bssgui.scenes import DEMOS
from bssgui.scenes.files import SUFFIX as SCENE_SUFFIX
from bssgui.separation.settings import Settings

_REFERENCE = re.compile(r"(?P<take>.*?)[._ -]*ref(erence)?[._ -]*\d+", re.IGNORECASE)


def open_take(paths: Sequence[Path]) -> Session:
    """Audio files, a take's folder, a session, or a scene."""
    path = paths[0]
    if len(paths) > 1:
        return Session(files=tuple(paths))
    if path.name == RECORD or ((path / INPUT).exists() and (path / RECORD).exists()):
        take = find_take(paths)
        assert take
        return Session(files=(take.input,), settings=take.settings, cues=take.cues)
    if path.is_dir():
        return _folder_take(path)
    if path.suffix.lower() == SUFFIX:
        return load_session(path)
    if path.suffix.lower() == SCENE_SUFFIX or (str(path) in DEMOS and not path.exists()):
        return scene_session(str(path))
    return Session(files=(path,))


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


def _is_take(folder: Path) -> bool:
    if (folder / RECORD).exists():
        return (folder / INPUT).exists()
    signals = _signals(folder)
    if len(signals) == 1:
        return signals[0].stem.lower() == "mixture" or bool(_references(folder, ""))
    return bool(signals) and all(map(_is_mono, signals))


def _folder_take(folder: Path) -> Session:
    array = folder / "array.csv"
    return Session(
        files=tuple(_signals(folder)),
        references=_references(folder, ""),
        settings=Settings(array=load_geometry(array) if array.exists() else None),
    )


def _signals(folder: Path) -> list[Path]:
    """The audio files that are not references."""
    audio = _audio(folder)
    owners = {"", *(path.stem.casefold() for path in audio)}
    return [path for path in audio if _owner(path) not in owners]


def _references(folder: Path, take: str) -> tuple[Path, ...]:
    return tuple(path for path in _audio(folder) if _owner(path) == take.casefold())


def _owner(path: Path) -> str | None:
    """The stem of the take that `path` is named as a reference of."""
    match = _REFERENCE.fullmatch(path.stem)
    return match["take"].casefold() if match else None


def _is_mono(path: Path) -> bool:
    try:
        with Recording(path) as recording:
            return recording.channels == 1
    except InputError:
        return False


def _audio(folder: Path) -> list[Path]:
    return in_natural_order(
        path for path in _listed(folder) if path.suffix.lower() in SUFFIXES and not path.is_dir()
    )


def _listed(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith(".")]
