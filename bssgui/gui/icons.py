"""Line icons on a 24-unit grid, drawn in the theme's colours."""

from functools import cache

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QIcon, QPainter, QPixmap
from PyQt6.QtSvg import QSvgRenderer
from PyQt6.QtWidgets import QAbstractButton, QApplication

from bssgui.gui import theme

_RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0"
_SPEAKER = "M4 9.5v5h3.5l4.5 4v-13l-4.5 4z"
_OUTLINES = {
    "open": "M3 18V6.5A1.5 1.5 0 0 1 4.5 5H9l2 2.5h7.5A1.5 1.5 0 0 1 20 9v2M3 19l3-8h16l-3 8z",
    "demo": _RING + "M10 8.5v7l5.5-3.5z",
    "microphone": "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
    "loop": "M4 12v-1a4 4 0 0 1 4-4h12l-3-3M20 12v1a4 4 0 0 1-4 4H4l3 3",
    "keep": "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4l3 2",
    "listen": "M4 15v-3a8 8 0 0 1 16 0v3M4 14h3.5v6H6a2 2 0 0 1-2-2zM20 14h-3.5v6H18a2 2 0 0 0 2-2z",
    "sound": _SPEAKER + "M15.5 9.5a3.5 3.5 0 0 1 0 5M18 6.5a7.5 7.5 0 0 1 0 11",
    "muted": _SPEAKER + "M16 9.5l5 5M21 9.5l-5 5",
    "compare": "M4 5h6.5v14H4zM13.5 5H20v14h-6.5zM4 12h6.5M13.5 12H20",
    "export": "M12 15V4M8 7.5 12 4l4 3.5M5 13v5a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2v-5",
    "prime": "M13 3 5 13.5h6L11 21l8-10.5h-6z",
    "close": "M6.5 6.5l11 11M17.5 6.5l-11 11",
    "more": "M11.3 5.5h1.4v1.4h-1.4zM11.3 11.3h1.4v1.4h-1.4zM11.3 17.1h1.4v1.4h-1.4z",
    "replay": "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M10.5 9v6l4.5-3z",
    "people": "M6 8a3 3 0 1 0 6 0a3 3 0 1 0-6 0M3 19a6 5 0 0 1 12 0"
    "M15.5 5.3a3 3 0 0 1 0 5.4M17.5 14.6A6 5 0 0 1 21 19",
    "add": "M12 5v14M5 12h14",
    "remove": "M5 12h14",
    "back": "M14.5 6l-6 6 6 6",
    "refresh": "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4v4.5h-4.5",
    "info": _RING + "M12 11v5.5M12 7.6v.1",
    "warning": "M12 4 2.8 19.5h18.4zM12 10v4.2M12 16.8v.1",
    "array": "M10 4.5a2 2 0 1 0 4 0a2 2 0 1 0-4 0M10 19.5a2 2 0 1 0 4 0a2 2 0 1 0-4 0"
    "M2.5 12a2 2 0 1 0 4 0a2 2 0 1 0-4 0M17.5 12a2 2 0 1 0 4 0a2 2 0 1 0-4 0M12 12v.1",
    "logo": "M2.5 12H8c5 0 4-7 9-7h4.5M8 12h13.5M8 12c5 0 4 7 9 7h4.5",
}
_SOLIDS = {
    "play": "M8 5.5v13L18.5 12z",
    "pause": "M7.5 6h2v12h-2zM14.5 6h2v12h-2z",
    "stop": "M7 7h10v10H7z",
    "record": "M6.5 12a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0",
}


@cache
def picture(name: str, colour: str, pixels: int = 72) -> QPixmap:
    fill, path = (colour, _SOLIDS[name]) if name in _SOLIDS else ("none", _OUTLINES[name])
    svg = (
        f'<svg viewBox="0 0 24 24"><path d="{path}" fill="{fill}" stroke="{colour}" stroke-width="1.8"'
        ' stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    pixmap = QPixmap(pixels, pixels)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg.encode()).render(painter)
    return pixmap


def assign(target: QAction | QAbstractButton, name: str, colour: str = "text") -> None:
    """Give `target` an icon that follows the theme. `colour` is a Theme field or "#rrggbb"."""
    look = theme.current()
    icon = QIcon(picture(name, getattr(look, colour, colour)))
    icon.addPixmap(picture(name, look.faint), QIcon.Mode.Disabled)
    target.setIcon(icon)
    target.setProperty("glyph", f"{name} {colour}")


def refresh() -> None:
    """Redraw every assigned icon, after a change of theme."""
    for widget in QApplication.allWidgets():
        for target in (widget, *widget.actions()):
            if isinstance(target, QAction | QAbstractButton) and (glyph := target.property("glyph")):
                assign(target, *glyph.split())
