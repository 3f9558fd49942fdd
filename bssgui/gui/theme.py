"""The look of the app: colours, type and the style sheet, in light and dark.

Drawing code asks `current()` each time it paints, so a change of theme needs only a repaint.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from string import Template

from PyQt6.QtCore import QDir, Qt
from PyQt6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PyQt6.QtWidgets import QApplication, QWidget

RESOURCES = Path(__file__).with_name("resources")


@dataclass(frozen=True)
class Theme:
    """Colours as "#rrggbb". The chrome is grey, so that colour means a source."""

    window: str
    panel: str  # cards and plots
    raised: str  # buttons and fields
    hover: str
    border: str
    grid: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_hover: str
    info_wash: str
    warning: str
    warning_wash: str
    danger: str
    sources: tuple[str, ...]  # Okabe and Ito's colour-blind-safe hues, adjusted for contrast, and a violet

    def source(self, index: int | str | None, alpha: float = 1.0) -> QColor:
        """The colour of output `index`, counted from 0; None is the mixture, and "#rrggbb" is itself."""
        if isinstance(index, str):
            return tint(index, alpha)
        return tint(self.muted if index is None else self.sources[index % len(self.sources)], alpha)


DARK = Theme(
    window="#0e1014",
    panel="#171a21",
    raised="#20242d",
    hover="#2b303c",
    border="#2c313c",
    grid="#2a2f3a",
    text="#e8eaf0",
    muted="#9aa2b3",
    faint="#565d6d",
    accent="#5b66ee",
    accent_hover="#6f79f7",
    info_wash="#1b1f3a",
    warning="#e5a83b",
    warning_wash="#2b2312",
    danger="#ff5c5c",
    sources=("#56b4e9", "#f0a81c", "#2cc79b", "#e58fc0", "#f0e442", "#f4713b", "#a394ff", "#d5d9e0"),
)
LIGHT = Theme(
    window="#eef0f4",
    panel="#ffffff",
    raised="#fafbfc",
    hover="#e2e5ec",
    border="#d5d9e1",
    grid="#e3e6ec",
    text="#191c24",
    muted="#5a6273",
    faint="#a5abb8",
    accent="#4a54dc",
    accent_hover="#3c45c4",
    info_wash="#e9ebff",
    warning="#9a6400",
    warning_wash="#fff4dc",
    danger="#d12c2c",
    sources=("#0072b2", "#c77f00", "#00916a", "#bf5c97", "#857c00", "#d14f00", "#6450cf", "#3d4350"),
)
PAPER = replace(LIGHT, text="#000000", muted="#222222", grid="#d8d8d8")  # exported figures

_current = DARK


def current() -> Theme:
    return _current


@contextmanager
def using(theme: Theme) -> Iterator[None]:
    """Draw plots in another theme for a moment."""
    global _current
    before = _current
    _current = theme
    try:
        yield
    finally:
        _current = before


def apply(choice: str = "system") -> None:
    """Dress the application in "light", "dark" or "system"; dark where the system does not say."""
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    hints = app.styleHints()
    system_is_light = hints is not None and hints.colorScheme() == Qt.ColorScheme.Light
    _current = LIGHT if choice == "light" or (choice == "system" and system_is_light) else DARK
    sheet = Template((RESOURCES / "style.qss").read_text("utf-8")).substitute(asdict(_current))
    if sheet == app.styleSheet():
        return
    if not app.styleSheet():
        QDir.addSearchPath("bssgui", str(RESOURCES))
        app.setStyle("Fusion")
        app.setFont(font(13))
    app.setPalette(_palette(_current))
    app.setStyleSheet(sheet)


def set_role(widget: QWidget, role: str, **flags: bool) -> None:
    """Give `widget` one of the looks that style.qss names, such as "card", "primary" or "caption"."""
    wanted = {"role": role, **flags}
    if any(widget.property(name) != value for name, value in wanted.items()):
        for name, value in wanted.items():
            widget.setProperty(name, value)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished) and (style := widget.style()):
            style.polish(widget)
            widget.update()


def tint(colour: str | QColor, alpha: float = 1.0) -> QColor:
    tinted = QColor(colour)
    tinted.setAlphaF(alpha)
    return tinted


@cache
def font(pixels: int, bold: bool = False) -> QFont:
    """The app's typeface. Small sizes label plots, and have digits of one width."""
    _load_typeface()
    chosen = QFont("Inter")
    chosen.setPixelSize(pixels)
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    chosen.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    if pixels != 13:
        chosen.setFeature(QFont.Tag("tnum"), 1)
    return chosen


@cache
def _load_typeface() -> None:
    for path in RESOURCES.glob("*.otf"):
        QFontDatabase.addApplicationFont(str(path))


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for each, colour in {
        **dict.fromkeys(texts, theme.text),
        role.Base: theme.panel,
        role.AlternateBase: theme.raised,
        role.ToolTipBase: theme.raised,
        role.PlaceholderText: theme.muted,
        role.Highlight: theme.accent,
        role.Accent: theme.accent,
        role.Link: theme.accent,
        role.HighlightedText: "#ffffff",
    }.items():
        palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    return palette
