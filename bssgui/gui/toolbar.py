"""The bar along the top: inputs, transport, the main choices, and ways out."""

from dataclasses import replace

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction, QResizeEvent
from PyQt6.QtWidgets import QFrame, QMenu, QSizePolicy, QSlider, QToolButton, QWidget

from bssgui.arrays import Geometry
from bssgui.engine import commands
from bssgui.errors import InputError
from bssgui.gui import icons, theme
from bssgui.gui.actions import Actions
from bssgui.gui.choosers import QualityChooser, method_chooser
from bssgui.gui.geometry import ArrayChooser
from bssgui.gui.menus import Menus
from bssgui.gui.player import Player
from bssgui.gui.settings_form import explain
from bssgui.gui.widgets import Item, choice, describe, fill, label, row, tooltip
from bssgui.separation.setup import MOST_TALKERS

GAIN_DB = (-40, 30)
CHOOSER_WIDTH, NARROW_CHOOSER_WIDTH = 182, 104


class Toolbar(QWidget):
    def __init__(self, player: Player, actions: Actions, menus: Menus) -> None:
        super().__init__()
        self._player = player
        self._actions = actions
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.open = self._tool(actions.open)
        self.microphone = self._tool(actions.microphone)
        self.demo = self._menu_tool("demo", "Demo", "Simulated rooms that need no hardware", menus.demos)
        self.play, self.stop, self.loop = map(self._tool, (actions.play, actions.stop, actions.loop))
        theme.set_role(self.play, "primary")
        self.play.setMinimumWidth(44)
        self.replay, self.record, self.keep = map(self._tool, (actions.replay, actions.record, actions.keep))
        self.mute = self._tool(actions.mute)
        self.gain = QSlider(Qt.Orientation.Horizontal)
        self.gain.setRange(*GAIN_DB)
        self.gain.setFixedWidth(72)
        self.gain.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.gain.valueChanged.connect(self._set_gain)
        self._describe_gain()
        self.method = method_chooser(player)
        self.talkers = choice("Talkers", explain("sources"), lambda count: player.configure(sources=count))
        self.talkers.setFixedWidth(68)
        self.quality = QualityChooser(player)
        self.array = ArrayChooser(self)
        self.array.array_changed.connect(self.set_array)
        self._captions = [label(text, "muted") for text in ("Method", "Talkers", "Array")]
        self.compare = self._tool(actions.compare)
        self.export = self._menu_tool(
            "export", "Export", "Save the sources, the session or a plot", menus.exports
        )
        self._transport = _group(_rule(), self.play, self.stop, self.loop)
        self._taking = _group(_rule(), self.replay, self.record, self.keep)
        self._sound = _group(self.mute, self.gain, _rule())
        self._count = _group(4, self._captions[1], self.talkers, spacing=6)
        how = (self._captions[0], self.method, self.quality)
        self._choices = _group(*how, self._count, 4, self._captions[2], self.array, spacing=6)
        self.hang_up = self._tool(actions.close)
        groups = (self._transport, self._taking, self._sound, self._choices, None)
        ways_out = (self.compare, self.export, self.hang_up)
        self.setLayout(
            row(self.open, self.demo, self.microphone, *groups, *ways_out, spacing=2, margins=(8, 2, 8, 6))
        )
        player.changed.connect(self.refresh)

    def set_array(self, array: Geometry | None) -> None:
        scene = self._player.scene
        if scene and array:
            self._player.rebuild(replace(scene, array=array))
        elif scene:
            self.refresh()
            raise InputError("a simulated room always has an array: choose one")
        else:
            self._player.configure(array=array)

    def refresh(self) -> None:
        player = self._player
        settings = player.settings
        setup = player.setup
        comparing = self._actions.compare.isChecked()
        self._transport.setVisible(player.seekable and not comparing)
        self._taking.setVisible(player.live and not comparing)
        self._sound.setVisible(setup is not None and not comparing)
        self._choices.setVisible(setup is not None and not comparing)
        self.compare.setVisible(player.seekable or comparing)
        self.export.setVisible(setup is not None or comparing)
        self.hang_up.setVisible(player.live and not comparing)
        if setup and player.stream:
            most = max(MOST_TALKERS, len(setup.mics), settings.sources or 0)
            counts = {count: str(count) for count in range(1, most + 1)}
            fill(self.talkers, {None: "Auto", **counts}, settings.sources)
            self.quality.setVisible(player.seekable and settings.applies("prime"))
            self._count.setVisible(settings.applies("sources"))
            self.array.set_channels(len(settings.mics) if settings.mics else player.stream.channels)
            self.array.set_array(settings.array)
        self._fit()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()

    def _fit(self) -> None:
        """In a narrow window, save room step by step, on what is most dispensable first."""
        method, talkers, array = self._captions
        savings = [self.microphone, self.demo, self.open, self.export, self.keep, method, array]
        savings += [self.record, self.replay, self.compare, self.array, self.method, talkers, self.gain]
        for taken in range(len(savings) + 1):
            for index, widget in enumerate(savings):
                self._shrink(widget, index < taken)
            for group in (self._taking, self._sound, self._count, self._choices):
                group.updateGeometry()  # else Qt would go on with the size that it remembers
            if self.sizeHint().width() <= self.width():
                return

    def _shrink(self, widget: QWidget, small: bool) -> None:
        styles = Qt.ToolButtonStyle
        if widget in (self.method, self.array):
            widget.setFixedWidth(NARROW_CHOOSER_WIDTH if small else CHOOSER_WIDTH)
        elif isinstance(widget, QToolButton):
            widget.setToolButtonStyle(styles.ToolButtonIconOnly if small else styles.ToolButtonTextBesideIcon)
        else:
            widget.setVisible(not small)

    def _set_gain(self, decibels: int) -> None:
        self._player.send(commands.SetGain(decibels))
        self._describe_gain()

    def _describe_gain(self) -> None:
        describe(
            self.gain,
            "Listening gain",
            f"Listening gain: {self.gain.value():+d} dB. Saved sound is not affected.",
        )

    def _tool(self, action: QAction) -> QToolButton:
        tool = QToolButton()
        tool.setDefaultAction(action)
        tool.setAccessibleName(action.iconText().strip())
        tool.setIconSize(QSize(18, 18))
        tool.setFixedHeight(30)
        return tool

    def _menu_tool(self, icon: str, text: str, tip: str, menu: QMenu) -> QToolButton:
        action = QAction(self)
        action.setIconText(f" {text}")
        action.setToolTip(tooltip(tip))
        icons.assign(action, icon)
        tool = self._tool(action)
        tool.setMenu(menu)
        # The menu takes the pointer's leaving for itself, so that the button would stay lit.
        menu.aboutToHide.connect(lambda: tool.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
        tool.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return tool


def _group(*items: Item, spacing: int = 2) -> QWidget:
    group = QWidget()
    group.setLayout(row(*items, spacing=spacing))
    return group


def _rule() -> QFrame:
    rule = QFrame()
    rule.setFixedSize(17, 20)
    theme.set_role(rule, "rule")
    return rule
