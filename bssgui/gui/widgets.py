"""Small builders for the controls that every panel uses: described, and safe for users' text."""

import html
from collections.abc import Callable, Mapping
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QDropEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QStyledItemDelegate,
    QTableView,
    QToolButton,
    QWidget,
)

from bssgui.gui import icons, theme

type Item = QWidget | QLayout | int | None  # in a row or column, a number is a gap and None stretches


def tooltip(text: str) -> str:
    """`text` as a tooltip that wraps, and is never read as markup."""
    return f"<p>{html.escape(text)}</p>"


def mnemonic_free(text: str) -> str:
    """`text` for a button or a menu, where a lone & would vanish."""
    return text.replace("&", "&&")


def describe[AnyWidget: QWidget](widget: AnyWidget, name: str, tip: str) -> AnyWidget:
    """Name `widget` for screen readers, and explain it to everyone."""
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(tip)
    widget.setToolTip(tooltip(tip))
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A plain-text label. Roles: title, heading, strong, muted, caption, warning, danger."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(wrap)
    theme.set_role(made, role)
    return made


def button(text: str, tip: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    """Roles: primary, link."""
    made = describe(QPushButton(mnemonic_free(text)), text, tip)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: clicked())
    theme.set_role(made, role)
    return made


def icon_button(icon: str, name: str, tip: str, clicked: Callable[[], object]) -> QToolButton:
    made = describe(QToolButton(), name, tip)
    icons.assign(made, icon, "muted")
    made.clicked.connect(lambda: clicked())
    return made


def card(layout: QLayout) -> QFrame:
    """A panel with a border, around `layout`."""
    frame = QFrame()
    theme.set_role(frame, "card")
    frame.setLayout(layout)
    return frame


def scrolling(page: QWidget) -> QScrollArea:
    """`page`, with a scroll bar when it is too tall."""
    area = QScrollArea()
    page.setObjectName("page")
    area.setWidget(page)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def choice(name: str, tip: str, chosen: Callable[[Any], object]) -> QComboBox:
    """A drop-down that reports the data of the item that the user picks, and leaves the keys alone."""
    box = describe(QComboBox(), name, tip)
    box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.setItemDelegate(QStyledItemDelegate(box))  # the default one ignores the style sheet
    box.activated.connect(lambda index: chosen(box.itemData(index)))
    return box


def fill(box: QComboBox, items: Mapping[Any, str], current: Any) -> None:
    """Make `box` hold `items`, which maps data to text, and show `current`."""
    if [(box.itemData(index), box.itemText(index)) for index in range(box.count())] != list(items.items()):
        box.clear()
        for data, text in items.items():
            box.addItem(text, data)
    box.setCurrentIndex(list(items).index(current) if current in items else 0)


def style_for_typing(table: QTableView) -> None:
    """A table of numbers that are typed in: even columns, low rows, and one cell chosen at a time."""
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setCornerButtonEnabled(False)
    across = table.horizontalHeader()
    down = table.verticalHeader()
    assert across is not None and down is not None
    across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    down.setDefaultSectionSize(26)


def accept_as_copy(event: QDropEvent) -> None:
    """Told of a move, the program that the files were dragged from would delete them."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()


def row(*items: Item, spacing: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight)
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def column(*items: Item, spacing: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)) -> QBoxLayout:
    layout = row(*items, spacing=spacing, margins=margins)
    layout.setDirection(QBoxLayout.Direction.TopToBottom)
    return layout
