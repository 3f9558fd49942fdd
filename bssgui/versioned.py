"""The JSON files that carry the version of their format: takes, sessions and scenes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bssgui.errors import InputError

LARGEST_FILE = 32 * 1024**2  # bytes


def read_versioned[Content](
    path: Path, kind: str, newest: int, convert: Callable[[dict[str, Any], int], Content]
) -> Content:
    """What `convert` makes of the file's record and version. `kind` is what to call it, such as "session".

    Every error names the file.
    """
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"it is larger than the limit of {LARGEST_FILE >> 20} MB")
        record = json.loads(path.read_bytes())
        return convert(record, version_of(record, kind, newest))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a {kind} file: {error}") from error


def version_of(record: Any, kind: str, newest: int) -> int:
    """Refuses a record that has no version, or a later one than `newest`."""
    text = str(record.get("version")).strip().removesuffix(".0") if isinstance(record, dict) else ""
    if not text.isdecimal():
        raise InputError(f'it is not a {kind}: it has no version, such as "version": {newest}')
    if float(text) > newest:
        raise InputError(f"it is a version {text[:9]} {kind}, from a newer bssgui: update to read it")
    return int(text)


def to_bytes(record: dict[str, Any]) -> bytes:
    """UTF-8. What a file's name holds that is not Unicode is escaped, and is read back as it was."""
    return f"{json.dumps(record, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace")
