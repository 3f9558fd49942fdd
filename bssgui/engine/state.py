"""Store what a separator has learnt, so that a take begun in mid-stream can be run again.

The file is a NumPy archive: the arrays, and a pickle of what holds them. Loading it runs no foreign code,
because the pickle may name only the classes and functions of the layers that do no input or output.
"""

from __future__ import annotations

import hashlib
import importlib
import io
import pickle
from collections import deque
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from bssgui.errors import InputError

if TYPE_CHECKING:
    from bssgui.separation.separator import Separator

TRUSTED = ("bssgui.separation.", "bssgui.dsp.", "bssgui.arrays.geometry")
_PLAIN = {(kind.__module__, kind.__name__): kind for kind in (deque, complex, slice, range)}


@dataclass(frozen=True)
class Beginning:
    """How a take begins that cannot be repeated from its input and settings alone."""

    outputs: tuple[Path, ...]  # where its own outputs would be, which give the talkers' order
    file: Path | None = None  # what had been learnt before it, if that is for the settings in hand
    identity: str = ""  # which that file must bear; empty for a take of format 1


def save_state(path: Path, identity: str, separator: Separator) -> None:
    arrays: dict[str, Any] = {}
    shared = {id(value): ("shared", name) for name, value in _shared(separator).items()}

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> tuple[Any, ...] | None:
            if isinstance(value, np.ndarray | np.generic):
                arrays[str(id(value))] = value
                return "array" if isinstance(value, np.ndarray) else "scalar", str(id(value))
            if hasattr(value, "py_func"):  # a compiled kernel, which would pickle its own code
                return "kernel", value.__module__, value.__name__
            if isinstance(value, MethodType):
                return "method", value.__self__, value.__name__
            return shared.get(id(value))

    tree = io.BytesIO()
    Pickler(tree).dump(separator)
    with path.open("xb") as file:
        np.savez(
            file,
            version=code_version(),
            identity=identity,
            setup=_fingerprint(separator),
            tree=np.frombuffer(tree.getvalue(), np.uint8),
            **arrays,
        )


def load_state(path: Path, identity: str, fresh: Separator) -> Separator:
    """The stored separator. `fresh` is a new one with the take's settings."""
    if not identity:
        raise InputError(f"{path.name} is in an older format")

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: tuple[Any, ...]) -> Any:
            kind, *names = key
            if kind == "kernel":
                return self.find_class(*names)
            if kind == "method":
                method = getattr(*names)
                if not isinstance(method, MethodType) or not method.__module__.startswith(TRUSTED):
                    raise KeyError(names[1])
                return method
            if kind == "shared":
                return _shared(fresh)[names[0]]
            return arrays[names[0]] if kind == "array" else arrays[names[0]][()]

        def find_class(self, module: str, name: str) -> Any:
            if not module.startswith(TRUSTED):
                return _PLAIN[module, name]
            found = vars(importlib.import_module(module))[name]
            if not callable(found) or found.__module__ != module:
                raise KeyError(name)
            return found

    try:
        with np.load(path) as archive:
            arrays = dict(archive)
        if str(arrays["version"]) != code_version() or str(arrays["identity"]) != identity:
            raise KeyError("version")
        separator = Unpickler(io.BytesIO(arrays["tree"].tobytes())).load()
    except Exception as error:  # damage can surface as nearly any exception
        raise InputError(f"{path} is missing or damaged") from error
    if not isinstance(separator, type(fresh)):
        raise InputError(f"{path} is damaged")
    if str(arrays.get("setup")) != _fingerprint(fresh):
        raise InputError(f"{path} was learnt with other settings or input")
    return separator


@cache
def code_version() -> str:
    """A digest of the code whose objects are stored, since any change to it may change their meaning."""
    package = Path(__file__).parents[1]
    files = sorted(file for layer in ("dsp", "separation") for file in (package / layer).rglob("*.py"))
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()


def _fingerprint(separator: Separator) -> str:
    """The number of talkers counts as it was resolved, whether or not it was given."""
    setup = separator.setup
    return repr(replace(setup, settings=replace(setup.settings, sources=None)))


def _shared(separator: Separator) -> dict[str, Any]:
    """What follows from run.json, and so is not stored."""
    settings = separator.settings
    shared = {"setup": separator.setup, "settings": settings, "array": settings.array}
    return {name: value for name, value in shared.items() if value is not None}
