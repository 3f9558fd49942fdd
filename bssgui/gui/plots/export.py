"""Save any plot as a figure for a paper: black on white, as vector PDF or SVG, or as PNG at 300 dpi."""

from pathlib import Path

from PyQt6.QtCore import QBuffer, QMarginsF, QPoint, QSizeF, Qt
from PyQt6.QtGui import QAction, QImage, QPageSize, QPainter, QPdfWriter
from PyQt6.QtSvg import QSvgGenerator
from PyQt6.QtWidgets import QWidget

from bssgui.audio.saving import write_atomically
from bssgui.gui import dialogs, theme

PNG_DPI = 300
SCREEN_DPI = 96


def offer_export(widget: QWidget, name: str) -> QAction:
    """Put "Save as a figure" in the context menu of `widget`. The Export menu finds it there too.

    The widget is painted while `theme.current()` is `theme.PAPER`.
    """
    action = QAction(f"Save {name.lower()} as a figure…", widget)
    action.setObjectName("export figure")
    action.triggered.connect(
        lambda: dialogs.ask_save(
            widget,
            f"Save {name.lower()}",
            name.lower().replace(" ", "-"),
            {"png": "PNG image", "svg": "SVG drawing", "pdf": "PDF drawing"},
            lambda path: save_figure(widget, path),
        )
    )
    widget.addAction(action)
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    return action


def save_figure(widget: QWidget, path: Path) -> None:
    """Write SVG or PDF if the name ends so, and PNG otherwise."""
    buffer = QBuffer()
    if path.suffix.lower() == ".svg":
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first version that can clip
        drawing.setOutputDevice(buffer)
        drawing.setSize(widget.size())
        drawing.setViewBox(widget.rect())
        drawing.setResolution(SCREEN_DPI)
        drawing.setTitle(widget.accessibleName())
        _paint(widget, drawing)
    elif path.suffix.lower() == ".pdf":
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        page = QPdfWriter(buffer)
        page.setResolution(SCREEN_DPI)
        inches = QSizeF(widget.size()) / SCREEN_DPI
        page.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
        page.setPageMargins(QMarginsF())
        page.setTitle(widget.accessibleName())
        _paint(widget, page)
    else:
        image = QImage(widget.size() * (PNG_DPI / SCREEN_DPI), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(PNG_DPI / SCREEN_DPI)
        image.fill(Qt.GlobalColor.white)
        _paint(widget, image)
        image.setDotsPerMeterX(round(PNG_DPI / 0.0254))
        image.setDotsPerMeterY(round(PNG_DPI / 0.0254))
        image.save(buffer, "PNG")
    write_atomically(path, buffer.data().data())


def _paint(widget: QWidget, device: QImage | QSvgGenerator | QPdfWriter) -> None:
    with theme.using(theme.PAPER), QPainter(device) as painter:
        widget.render(painter, QPoint(), flags=QWidget.RenderFlag.DrawChildren)
