"""The empty window: the ways to begin."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QLinearGradient, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QBoxLayout, QPushButton, QWidget

from bssgui.gui import icons, theme
from bssgui.gui.library import Library
from bssgui.gui.live import Live
from bssgui.gui.player import Player
from bssgui.gui.status import TaskProgress
from bssgui.gui.widgets import button, column, describe, label, row

RECENT_SHOWN = 3
OFFER_WIDTH = 250  # px, where there is room


class Offer(QPushButton):
    """A large button with a picture, a title and a sentence."""

    def __init__(self, icon: str, colour: int, title: str, text: str, clicked: Callable[[], object]) -> None:
        super().__init__()
        self._icon = icon
        self._colour = colour
        self.setFixedHeight(184)
        self.setMinimumWidth(190)
        self.setMaximumWidth(OFFER_WIDTH)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        theme.set_role(self, "offer")
        describe(self, title, text)
        self.setLayout(
            column(
                label(title, "heading"),
                label(text, "muted", wrap=True),
                None,
                spacing=5,
                margins=(22, 84, 20, 12),
            )
        )
        self.clicked.connect(lambda: clicked())

    def sizeHint(self) -> QSize:
        return self.maximumSize()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        colour = theme.current().source(self._colour)
        tile = QRectF(22, 22, 46, 46)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.tint(colour, 0.15))
            painter.drawRoundedRect(tile, 12, 12)
            picture = icons.picture(self._icon, colour.name(), round(26 * self.devicePixelRatioF()))
            painter.drawPixmap(tile.adjusted(10, 10, -10, -10).toRect(), picture)


class Emblem(QWidget):
    """Three waves that start tangled and come apart."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(560)
        self.setMaximumHeight(110)

    def sizeHint(self) -> QSize:
        return self.maximumSize()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        along = np.linspace(0, 1, 900)
        look = theme.current()
        apart = 1 / (1 + np.exp(18 * (0.46 - along)))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, cycles in enumerate((21, 14, 28)):
                syllables = np.sin(np.pi * (4 + index) * along + 2 * index) ** 2
                wave = np.sin(2 * np.pi * cycles * along) * syllables * (0.3 - 0.19 * apart)
                y = self.height() * (0.5 + 0.33 * (index - 1) * apart + wave)
                fade = QLinearGradient(0, 0, self.width(), 0)
                stops = (
                    (0, None, 0),
                    (0.2, None, 0.7),
                    (0.36, None, 0.8),
                    (0.55, index, 1),
                    (0.86, index, 1),
                    (1, index, 0),
                )
                fade.setStops((at, look.source(colour, alpha)) for at, colour, alpha in stops)
                painter.strokePath(pg.arrayToQPath(along * self.width(), y), QPen(fade, 1.7))


class Welcome(QWidget):
    def __init__(self, player: Player, library: Library, live: Live) -> None:
        super().__init__()
        self._library = library
        self.meeting = Offer(
            *("people", 3, "Sit in on a meeting"),
            "A demo: people arrive, interrupt and change seats. Needs no hardware.",
            partial(library.open_demo, "meeting"),
        )
        self.demo = Offer(
            *("demo", 0, "Follow a jump"),
            "A demo: four people talk at once, and one jumps across the room.",
            partial(library.open_demo, "jump"),
        )
        self.open = Offer(
            *("open", 1, "Open a recording"),
            "One multichannel file, or a mono file per microphone. Or drop it on this window.",
            library.ask_to_open,
        )
        self.microphone = Offer(
            *("microphone", 2, "Use a microphone"),
            "Plug in an array and separate people as they talk. Nothing opens until you ask.",
            live.ask_for_microphone,
        )
        self.progress = TaskProgress(player, "strong")
        self._recent = row(spacing=2)
        footer = QWidget()
        footer.setFixedHeight(76)
        footer.setLayout(column(_centred(self.progress), row(None, self._recent, None), None))
        self.setLayout(
            column(
                None,
                _centred(Emblem()),
                6,
                _centred(label("Hear each talker alone", "title")),
                _centred(label("Find who is talking, separate them, and follow them as they move.", "muted")),
                26,
                row(None, self.meeting, self.demo, self.open, self.microphone, None, spacing=16),
                14,
                footer,
                None,
            )
        )
        library.recent_changed.connect(self._list_recent)
        self._list_recent()

    def _list_recent(self) -> None:
        while (item := self._recent.takeAt(0)) and (widget := item.widget()):
            widget.deleteLater()
        recent = self._library.recent()[:RECENT_SHOWN]
        if recent:
            self._recent.addWidget(label("Recent ", "strong"))
        for name, paths in recent:
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 220)
            self._recent.addWidget(
                button(short, f"Open {paths[0]}", partial(self._library.open, paths), "link")
            )


def _centred(widget: QWidget) -> QBoxLayout:
    return row(None, widget, None)
