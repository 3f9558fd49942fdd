"""The Room tab: a simulated room from above, to drag talkers around in."""

from bssgui.gui.room.panel import RoomPanel

__all__ = ["RoomPanel"]
