"""Separate moving talkers, frame by frame."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bssgui.separation.separator import Separator

__version__ = "0.1.0"
__all__ = ["Separator"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `bssgui --help` and the window start without numba.
    if name == "Separator":
        from bssgui.separation.separator import Separator

        return Separator
    raise AttributeError(f"module 'bssgui' has no attribute {name!r}")
