"""The toolbar's choices of how to separate: by which method, and live or with hindsight."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QWidget

from bssgui.gui.own_method import ask_for_method
from bssgui.gui.player import Player
from bssgui.gui.settings_form import methods_beside
from bssgui.gui.widgets import button, choice, describe, fill, row, tooltip
from bssgui.separation.methods import BASELINES, METHODS, Trait

OWN = "Your own method…"
LIVE = "Frame by frame, using nothing from the future: what a listener would have got as it happened."
BEST = (
    "Learn from the whole file first, so that first words are clean and a mover stays one person. "
    "Playback goes on meanwhile. It is not causal, and is this project's own addition."
)


def method_chooser(player: Player) -> QComboBox:
    def chosen(method: str) -> None:
        if method == OWN:
            refresh()
            ask_for_method(box, chosen)
        else:
            player.configure(method=method)

    def refresh() -> None:
        settings = player.settings
        methods = {
            name: info
            for name, info in methods_beside(settings).items()
            if not player.live or Trait.ONLINE in info.traits
        }
        fill(box, {**{name: info.label for name, info in methods.items()}, OWN: OWN}, settings.method)
        for index, info in enumerate(methods.values()):
            box.setItemData(index, tooltip(info.summary), Qt.ItemDataRole.ToolTipRole)
        describe(box, "Method", settings.info.summary)
        if view := box.view():
            view.setMinimumWidth(view.sizeHintForColumn(0) + 12)

    box = choice("Method", "How to separate", chosen)
    box.setMaxVisibleItems(len(METHODS) + len(BASELINES) + 2)
    player.changed.connect(refresh)
    return box


class QualityChooser(QWidget):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.live = button("Live", LIVE, lambda: player.configure(prime=False), "first")
        self.best = button("Best quality", BEST, lambda: player.configure(prime=True), "last")
        self.live.setCheckable(True)
        self.best.setCheckable(True)
        self.setLayout(row(self.live, self.best, spacing=0))
        player.changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.live.setChecked(not self._player.settings.prime)
        self.best.setChecked(self._player.settings.prime)
