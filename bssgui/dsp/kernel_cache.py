"""Keep compiled kernels on disk, each under a hash of all that went into it.

numba's own cache checks only a kernel's own file, so it goes on running old code after a change to a
subroutine or constant elsewhere. And two processes that fill it at once can mix up its numbered files.
"""

import hashlib
import inspect
import pickle
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numba
import numpy as np
from numba.core import config
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher
from numba.core.environment import Environment
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from platformdirs import user_cache_path

KEPT_SECONDS = 90 * 86400  # older files are cleared out when something is next compiled
# What every kernel depends on unnamed: the compiler's options, the number types, and the files' format.
_FOUNDATION = [Path(__file__).with_stem(name).read_bytes() for name in ("jit", "lanes", "kernel_cache")]


def folder() -> Path:
    """Not beside the code, which may be read-only. NUMBA_CACHE_DIR names another."""
    return Path(config.CACHE_DIR or user_cache_path("bssgui", appauthor=False)) / "kernels"


class KernelCache(NullCache):
    """Stands in for a dispatcher's cache. Where nothing can be written, every start compiles."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        try:
            stored = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except OSError, EOFError, pickle.UnpicklingError:  # not there, or cut short by a power cut
            return None
        rtsys.initialize(context)  # all that loading needs of the compiler, which is slow to start
        return stored.load(context)

    def save_overload(self, signature: Any, result: CompileResult) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        path = self._path(signature, result.codegen)
        draft = path.with_name(f"{uuid.uuid4().hex}.kernel")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(dumps(_Stored.of(result)))
            draft.replace(path)
            _clear_out(path.parent)

    def _path(self, signature: Any, codegen: Any) -> Path:
        compiler = (sys.version, numba.__version__, np.__version__, config.OPT, config.BOUNDSCHECK)
        made_of = (compiler, codegen.magic_tuple(), signature, list(_ingredients(self._function, set())))
        digest = hashlib.sha256(b"".join([*_FOUNDATION, repr(made_of).encode()])).hexdigest()
        return folder() / f"{self._function.__name__}-{digest[:32]}.kernel"


class _Stored(NamedTuple):
    """What numba's own cache keeps of a kernel, arranged so that loading skips two slow steps."""

    parts: tuple[Any, ...]  # the arguments of `CompileResult._rebuild`
    bitcode: bytes  # parsed only if another kernel is compiled that calls this one

    @classmethod
    def of(cls, result: CompileResult) -> _Stored:
        (name, kind, (machine_code, bitcode)), *middle, environments = result._reduce()
        # Of the bitcode, loading needs only the entry point's name.
        entry = llvm.parse_assembly(f'@"{result.fndesc.llvm_cpython_wrapper_name}" = global i8 0')
        library = name, kind, (machine_code, entry.as_bitcode())
        return cls((library, *middle, tuple(map(_without_globals, environments))), bitcode)

    def load(self, context: Any) -> CompileResult:
        result = CompileResult._rebuild(context, *self.parts)
        result.library._get_module_for_linking = lambda: llvm.parse_bitcode(self.bitcode)
        return result


def _without_globals(environment: Environment) -> Environment:
    """Machine code reads none, and to restore those of numba's own functions would import SciPy."""
    bare = Environment({"__name__": "builtins"})
    bare.consts[:] = environment.consts
    bare.env_name = environment.env_name
    return bare


def _ingredients(function: Any, seen: set[Any]) -> Iterator[object]:
    """A function's code, and everything that it names, which numba freezes into the machine code."""
    yield function.__module__, function.__qualname__
    if function in seen:
        return
    seen.add(function)
    names: list[str] = []
    for code in _nested(function.__code__):
        constants = [value for value in code.co_consts if not isinstance(value, CodeType)]
        yield code.co_code, code.co_names, code.co_varnames, constants
        names += code.co_names
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    for value in (*(function.__defaults__ or ()), *enclosed, *_named(function.__globals__, names, set())):
        if isinstance(value, Dispatcher):
            yield from _ingredients(value.py_func, seen)
        elif callable(value):
            yield getattr(value, "__name__", ""), _source_hash(inspect.getmodule(value))
        else:
            yield pickle.dumps(value) if isinstance(value, np.ndarray | tuple) else value


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _named(namespace: dict[str, Any], names: list[str], entered: set[ModuleType]) -> Iterator[Any]:
    """The values of `names`. They may be attributes of modules, as in `linalg.dot`."""
    for value in (namespace[name] for name in names if name in namespace):
        if not isinstance(value, ModuleType):
            yield value
        elif value not in entered:
            entered.add(value)
            yield value.__name__
            if not _is_library(value):
                yield from _named(vars(value), names, entered)


def _is_library(module: ModuleType) -> bool:
    """Whether its version, which is in the hash, stands for its code."""
    return module.__name__.partition(".")[0] in {"numba", "numpy", *sys.stdlib_module_names}


@cache
def _source_hash(module: ModuleType | None) -> str:
    if module is None or _is_library(module):
        return getattr(module, "__name__", "")
    return hashlib.sha256(Path(inspect.getfile(module)).read_bytes()).hexdigest()


@cache
def _clear_out(kernels: Path) -> None:
    for path in kernels.glob("*.kernel"):
        if path.stat().st_mtime < time.time() - KEPT_SECONDS:
            path.unlink()
