"""Scene files: versioned JSON. The demos are such files."""

import json
import re
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

lazy import msgspec

from bssgui.arrays import Geometry, load_geometry
from bssgui.audio.saving import write_atomically
from bssgui.errors import InputError
from bssgui.scenes.scene import NOISES, VOICES, Scene, Source
from bssgui.versioned import read_versioned, to_bytes, version_of

VERSION = 2  # added turns and diffuse noise, whose defaults are what version 1 meant
SUFFIX = ".json"
_NUMBER_LIST = re.compile(rb"\[\n[-+\d.e,\s]+\]")  # which is written on one line
DEMOS = {path.stem: path for path in sorted(Path(__file__).with_name("demos").glob(f"*{SUFFIX}"))}


def load_scene(name_or_path: str | Path) -> Scene:
    """A demo by name, or a scene file."""
    path = isinstance(name_or_path, str) and DEMOS.get(name_or_path.lower())
    path = path or Path(name_or_path)
    if not path.is_file():
        raise InputError(f"the scene {str(name_or_path)!r} is neither a file nor a demo ({', '.join(DEMOS)})")
    try:
        return read_versioned(path, "scene", VERSION, lambda record, _: scene_from_json(record, path.parent))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def save_scene(scene: Scene, path: str | Path) -> None:
    """Replace `path` in one step, so that a failure leaves what was there."""
    path = Path(path)
    text = to_bytes(scene_to_json(scene, path.parent))
    write_atomically(
        path, _NUMBER_LIST.sub(lambda numbers: json.dumps(json.loads(numbers[0])).encode(), text)
    )


def scene_to_json(scene: Scene, folder: str | Path) -> dict[str, Any]:
    """Voice files within `folder` are named from it, so that they can move together."""
    record: dict[str, Any] = {"version": VERSION} | asdict(scene)
    del record["array"]["channels"]
    for group in ("talkers", "noises"):
        record[group] = [
            _stated(one) | {"voice": _relative(one["voice"], Path(folder))} for one in record.pop(group)
        ]
    return _stated(record)


def scene_from_json(record: Any, folder: str | Path) -> Scene:
    version_of(record, "scene", VERSION)
    record = _known({name: value for name, value in record.items() if name != "version"}, Scene)
    if isinstance(array := record.get("array"), str):
        beside = Path(folder, array)
        record["array"] = asdict(load_geometry(beside if beside.is_file() else array))
    elif array:
        record["array"] = _known(array, Geometry)
    if isinstance(method := record.get("method"), str):
        record["method"] = method.strip().lower()
    for group in ("talkers", "noises"):
        if isinstance(record.get(group), list):
            record[group] = [_source(one, Path(folder)) for one in record[group]]
    try:
        return msgspec.convert(record, Scene, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`")) from error


def _known(record: Any, kind: type) -> dict[str, Any]:
    """Refuse a misspelt key, which would otherwise leave its default in force."""
    if not isinstance(record, dict):
        raise InputError(f"a {kind.__name__.lower()} must be written as {{...}}, not {str(record)[:40]}")
    names = [entry.name for entry in fields(kind)]
    for name in record:
        if name.lower() not in names:
            raise InputError(f"a {kind.__name__.lower()} has no {name!r}, only {', '.join(names)}")
    return {name.lower(): value for name, value in _stated(record).items()}


def _stated(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if value is not None}


def _source(record: Any, folder: Path) -> dict[str, Any]:
    source = _known(record, Source)
    if isinstance(voice := source.get("voice"), str):
        built_in = voice.strip().lower()
        source["voice"] = built_in if built_in in VOICES | NOISES else str((folder / voice).absolute())
    return source


def _relative(voice: str, folder: Path) -> str:
    if voice in VOICES | NOISES:
        return voice
    path = Path(voice).absolute()
    folder = folder.absolute()
    return f"./{path.relative_to(folder).as_posix()}" if path.is_relative_to(folder) else str(path)
