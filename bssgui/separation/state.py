"""What a separator has learnt, as named arrays.

Restoring starts from a new separator with the same settings, and only fills in its attributes: arrays
of the very shapes that it has, numbers, and the records that a class lists in `RECORDS` with their types.
A class whose parts depend on its records builds them in `prepare_to_restore`, and `check_restored` may
refuse the result with a ValueError. No stored name ever chooses a class or calls a function.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

import msgspec
import numpy as np

from bssgui.errors import InputError

VERSION = 1  # raise it when an attribute keeps its name and shape, and changes its meaning
_NUMBERS = (bool, int, float, np.generic)


def flatten(root: object) -> dict[str, np.ndarray]:
    return {"version": np.array(VERSION), **dict(_flattened(root, ""))}


def fill(root: object, arrays: Mapping[str, np.ndarray]) -> None:
    """Make a new `root` what `flatten` was given. After an InputError, `root` is of no use."""
    try:
        if arrays["version"].tolist() != VERSION:
            raise ValueError("it is from another version of bssgui")
        _fill(root, "", arrays)
        if unused := arrays.keys() - flatten(root).keys():
            raise ValueError(f"{min(unused)} has no place")
    except KeyError as error:
        raise InputError(f"the stored state does not fit: {error.args[0]} is missing") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"the stored state does not fit: {error}") from error


def _is_part(value: Any) -> bool:
    """Whether `value` is one of this package's objects, and not a constant such as the settings."""
    return (
        type(value).__module__.startswith("bssgui.")
        and not is_dataclass(value)
        and hasattr(value, "__dict__")
    )


def _flattened(part: object, path: str) -> Iterator[tuple[str, np.ndarray]]:
    records = getattr(part, "RECORDS", {})
    for name, value in vars(part).items():
        key = path + name.lstrip("_")
        if name in records:
            record = list(value) if isinstance(value, deque) else value
            yield key, np.frombuffer(msgspec.json.encode(record), np.uint8)
        elif isinstance(value, (np.ndarray, *_NUMBERS)):
            yield key, np.array(value)
        elif isinstance(value, deque):
            if value:
                raise InputError("what these settings have learnt cannot be stored")
        elif _is_part(value):
            yield from _flattened(value, f"{key}.")


def _fill(part: object, path: str, arrays: Mapping[str, np.ndarray]) -> None:
    records = getattr(part, "RECORDS", {})
    for name, value in list(vars(part).items()):
        key = path + name.lstrip("_")
        if name in records:
            record = msgspec.json.decode(arrays[key].tobytes(), type=records[name])
            setattr(part, name, type(value)(record) if isinstance(value, deque) else record)
        elif isinstance(value, _NUMBERS):
            if arrays[key].shape or arrays[key].dtype.kind not in ("bi" if isinstance(value, int) else "f"):
                raise ValueError(f"{key} is not the right kind of number")
            setattr(part, name, arrays[key].item())
    if hasattr(part, "prepare_to_restore"):
        part.prepare_to_restore()
    for name, value in list(vars(part).items()):
        key = path + name.lstrip("_")
        if isinstance(value, np.ndarray):
            if (arrays[key].shape, arrays[key].dtype) != (value.shape, value.dtype):
                raise ValueError(
                    f"{key} is {arrays[key].dtype} {arrays[key].shape}, not {value.dtype} {value.shape}"
                )
            setattr(part, name, arrays[key].copy())
        elif _is_part(value) and not isinstance(value, deque):
            _fill(value, f"{key}.", arrays)
    if hasattr(part, "check_restored"):
        part.check_restored()
