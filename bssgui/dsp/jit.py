"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False}  # no counting of references


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls: cached on disk, and run without the GIL."""
    return njit(cache=True, nogil=True, **_OPTIONS)(function)


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call. It may not allocate or return arrays."""
    return njit(forceinline=True, **_OPTIONS, **_INNER)(function)
