"""Load a user's code, and turn what goes wrong in it into a message with its traceback."""

import importlib.util
import sys
import traceback
import types
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.errors import InputError
from bssgui.separation.outside import spelling

_PACKAGE = str(Path(__file__).parents[2])


def load(method: str) -> Any:
    """The class or function that `method` names. A file is run again whenever its text has changed."""
    if isinstance(method, spelling.Unapproved):
        raise InputError(
            f"the take or session names the method {method}, which is a program. "
            "If you trust it, name it yourself with --method or --methods"
        )
    own = spelling.address(method)
    assert own
    place, name = own
    with reported(place):
        module = _run_file(Path(place).expanduser()) if spelling.is_file(place) else _import(place)
    if not callable(getattr(module, name, None)):
        raise InputError(f"{place} has no class or function called {name}")
    return getattr(module, name)


@contextmanager
def reported(who: str) -> Iterator[None]:
    """The message's first line names the error, and the others are the traceback through their code."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        report = traceback.TracebackException.from_exception(error)
        theirs = [frame for frame in report.stack if not _is_plumbing(frame.filename)]
        report.stack = traceback.StackSummary.from_list(theirs)
        first = str(error).partition("\n")[0]
        details = "".join(report.format()).rstrip()
        raise InputError(f"{who} raised {type(error).__name__}: {first}\n{details}") from error


def checked(value: Any, shape: tuple[int, ...], axes: str, kind: type, who: str) -> np.ndarray:
    """What their code returned, as a new array of `kind`. `axes` names those of `shape`."""
    with reported(who):
        array = np.asarray(value)
    if array.shape != shape or array.dtype.kind not in "iufc":
        given = "None" if value is None else f"{array.dtype} of shape {array.shape}"
        raise InputError(f"{who} must return numbers of shape ({axes}) = {shape}, not {given}")
    with np.errstate(over="ignore"):
        array = np.array(array if np.dtype(kind).kind == "c" else array.real, kind, order="C")
    if not np.isfinite(array).all():
        raise InputError(f"{who} returned NaN or infinity")
    return array


def _is_plumbing(filename: str) -> bool:
    return filename.startswith((_PACKAGE, "<frozen ")) or Path(filename).name == "contextlib.py"


def _import(name: str) -> types.ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise InputError(f"there is no module {name}: a file's name must end in .py") from None
        raise


def _run_file(path: Path) -> types.ModuleType:
    """From its text, since a cached .pyc can miss an edit made within the same second."""
    if not path.is_file():
        raise InputError(f"{path} does not exist")
    path = path.absolute()
    text = path.read_bytes()
    name = f"bssgui_own_{zlib.crc32(bytes(path) + text):08x}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # it may import the files beside it
        spec = ModuleSpec(name, SourceFileLoader(name, str(path)))
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        module.__file__ = str(path)
        try:
            exec(compile(text, str(path), "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
