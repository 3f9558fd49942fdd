"""Separate moving talkers, frame by frame."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bssgui.scoring.arrays import score
    from bssgui.separation.separator import Separator

__version__ = "0.2.0"
__all__ = ["Separator", "score"]
_HOMES = {"Separator": "bssgui.separation.separator", "score": "bssgui.scoring.arrays"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `bssgui --help` and the window start without numba.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'bssgui' has no attribute {name!r}")
