"""Choose, draw and edit a microphone array."""

from bssgui.gui.geometry.chooser import ArrayChooser
from bssgui.gui.geometry.dialog import GeometryDialog

__all__ = ["ArrayChooser", "GeometryDialog"]
