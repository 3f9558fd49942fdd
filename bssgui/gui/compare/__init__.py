"""The Compare page: variants side by side, by eye, by ear and by number."""

from bssgui.gui.compare.view import CompareView

__all__ = ["CompareView"]
