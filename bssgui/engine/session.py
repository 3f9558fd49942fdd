"""What someone is working on, and its file: versioned JSON that survives a move of its folder."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bssgui.audio.saving import write_atomically
from bssgui.engine.cues import Cues
from bssgui.engine.variant import SHARED, Variant, check_variants
from bssgui.errors import InputError
from bssgui.scenes import Scene, scene_from_json, scene_to_json
from bssgui.separation.settings import Settings

VERSION = 1
SUFFIX = ".bssgui"
LARGEST_FILE = 32 * 1024**2  # bytes
LATEST = 1e9  # seconds


@dataclass(frozen=True)
class Session:
    """A take or a scene, with everything that was chosen for it."""

    files: tuple[Path, ...] = ()
    scene: Scene | None = None
    mixed: bool = False  # `files` are per-source images: their sum is the take, and they are its references
    references: tuple[Path, ...] = ()
    settings: Settings = field(default_factory=Settings)  # `cues` and `names` number the outputs of these
    cues: Cues = field(default_factory=Cues)
    names: tuple[str, ...] = ()  # per output; empty for one that has no name
    variants: tuple[Variant, ...] = ()
    oracle: bool = False  # compare with the scene's true moves as marks, in place of the user's

    @property
    def shared(self) -> Settings:
        """What variants start from: the facts of the take, and none of the choices about method."""
        return Settings(**{name: getattr(self.settings, name) for name in (*SHARED, "sources", "direction")})


def save_session(session: Session, path: Path) -> None:
    """Replace `path` in one step, so that a failure leaves what was there."""
    import msgspec

    folder = path.absolute().parent
    record = {
        "version": VERSION,
        "files": [_place(file, folder) for file in session.files],
        "scene": session.scene and scene_to_json(session.scene, folder),
        "mixed": session.mixed,
        "references": [_place(file, folder) for file in session.references],
        "settings": session.settings.to_json(),
        "cues": msgspec.to_builtins(session.cues),
        "names": session.names,
        "variants": [variant.name for variant in session.variants],
        "oracle": session.oracle,
    }
    write_atomically(path, json.dumps(record, indent=2).encode())


def load_session(path: Path) -> Session:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"it is larger than the limit of {LARGEST_FILE >> 20} MB")
        return _from_json(json.loads(path.read_bytes()), path.absolute().parent)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not a session file: {error}") from error


@dataclass(frozen=True)
class _Place:
    """Both ways to find a file: one holds if it moves with the session, the other if it stays."""

    relative: str
    absolute: str

    def find(self, folder: Path) -> Path:
        near = Path(os.path.normpath(folder / self.relative))
        return near if near.exists() or not Path(self.absolute).exists() else Path(self.absolute)


@dataclass(frozen=True)
class _Record:
    settings: dict[str, Any]
    files: tuple[_Place, ...] = ()
    scene: dict[str, Any] | None = None
    mixed: bool = False
    references: tuple[_Place, ...] = ()
    cues: Cues = field(default_factory=Cues)
    names: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    oracle: bool = False


def _place(file: Path, folder: Path) -> dict[str, str]:
    file = file.absolute()
    relative = os.path.relpath(file, folder) if file.drive == folder.drive else file
    return {"relative": Path(relative).as_posix(), "absolute": str(file)}


def _check_cues(cues: Cues) -> None:
    marks = cues.marks + cues.dismissed
    if any(mark.source < 0 for mark in marks):
        raise InputError("the source of a mark must be 0 or more")
    times = [cue.time for group in (marks, cues.aims, cues.shedding) for cue in group]
    if not all(0 <= time <= LATEST for time in times):
        raise InputError(f"every time must be between 0 and {LATEST:g} s")


def _from_json(data: Any, folder: Path) -> Session:
    import msgspec

    version = data.get("version") if isinstance(data, dict) else None
    if not isinstance(version, int | float):
        raise InputError("it is not a session file: it has no version")
    if version > VERSION:
        raise InputError(f"it is a version {version} session, from a newer bssgui: update to read it")
    if unknown := data.keys() - {"version", *_Record.__dataclass_fields__}:
        raise InputError(f"a session has no {min(unknown)!r}")
    record = msgspec.convert(data, _Record, strict=False)
    _check_cues(record.cues)
    if bool(record.files) == bool(record.scene):
        raise InputError("a session must have either files or a scene")
    variants = tuple(map(Variant.parse, record.variants))
    check_variants(variants)
    return Session(
        files=tuple(place.find(folder) for place in record.files),
        scene=scene_from_json(record.scene, folder) if record.scene else None,
        mixed=record.mixed,
        references=tuple(place.find(folder) for place in record.references),
        settings=Settings.from_json(record.settings, int(version)),
        cues=record.cues,
        names=record.names,
        variants=variants,
        oracle=record.oracle,
    )
