"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit

from bssgui.dsp.kernel_cache import KernelCache

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False}  # no counting of references


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls: cached on disk, and run without the GIL."""
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call. It may not allocate or return arrays."""
    return njit(forceinline=True, **_OPTIONS, **_INNER)(function)
