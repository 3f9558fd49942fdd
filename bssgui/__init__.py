"""Separate moving talkers, frame by frame."""

# Loaded on first use, so that `bssgui --help` and the window start without numba.
lazy from bssgui.scoring.arrays import score
lazy from bssgui.separation.separator import Separator

__version__ = "0.2.0"
__all__ = ["Separator", "score"]
