"""Save any plot as a figure for a paper: black on white, as vector SVG or PNG at 300 dpi."""

from __future__ import annotations

from pathlib import Path

from PyQt6.QtCore import QBuffer, QPoint, Qt
from PyQt6.QtGui import QAction, QImage, QPainter
from PyQt6.QtSvg import QSvgGenerator
from PyQt6.QtWidgets import QWidget

from bssgui.gui import dialogs, theme

PNG_DPI = 300
SCREEN_DPI = 96


def offer_export(widget: QWidget, name: str) -> QAction:
    """Put "Save as PNG or SVG" in the context menu of `widget`. The Export menu finds it there too.

    The widget is painted while `theme.current()` is `theme.PAPER`.
    """
    action = QAction(f"Save {name.lower()} as PNG or SVG…", widget)
    action.setObjectName("export figure")
    action.triggered.connect(
        lambda: dialogs.ask_save(
            widget,
            f"Save {name.lower()}",
            name.lower().replace(" ", "-"),
            {"png": "PNG image", "svg": "SVG drawing"},
            lambda path: save_figure(widget, path),
        )
    )
    widget.addAction(action)
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    return action


def save_figure(widget: QWidget, path: Path) -> None:
    """Write SVG if the name ends in .svg, and PNG otherwise."""
    buffer = QBuffer()
    if path.suffix.lower() == ".svg":
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first version that can clip
        drawing.setOutputDevice(buffer)
        drawing.setSize(widget.size())
        drawing.setViewBox(widget.rect())
        drawing.setResolution(SCREEN_DPI)
        drawing.setTitle(widget.accessibleName())
        _paint(widget, drawing)
    else:
        image = QImage(widget.size() * (PNG_DPI / SCREEN_DPI), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(PNG_DPI / SCREEN_DPI)
        image.fill(Qt.GlobalColor.white)
        _paint(widget, image)
        image.setDotsPerMeterX(round(PNG_DPI / 0.0254))
        image.setDotsPerMeterY(round(PNG_DPI / 0.0254))
        image.save(buffer, "PNG")
    path.write_bytes(buffer.data().data())


def _paint(widget: QWidget, device: QImage | QSvgGenerator) -> None:
    with theme.using(theme.PAPER), QPainter(device) as painter:
        widget.render(painter, QPoint(), flags=QWidget.RenderFlag.DrawChildren)
