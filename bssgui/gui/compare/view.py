"""The Compare page: its controls, its keys, and what the main window asks of it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QKeySequence
from PyQt6.QtWidgets import QCheckBox, QSplitter, QWidget

from bssgui.audio.choice import Device
from bssgui.audio.recording import in_natural_order
from bssgui.engine import trust
from bssgui.engine.comparison.presets import reproduction, with_variants
from bssgui.engine.folder import INPUT as TAKE_INPUT
from bssgui.engine.session import Session
from bssgui.engine.variant import Variant
from bssgui.errors import InputError
from bssgui.gui import dialogs, own_method
from bssgui.gui.compare.bench import INPUT, Bench
from bssgui.gui.compare.experiment import show_experiment
from bssgui.gui.compare.grid import Grid
from bssgui.gui.compare.overview import MixtureStrip
from bssgui.gui.compare.panels import Panels
from bssgui.gui.compare.transport import Transport
from bssgui.gui.compare.variant_dialog import VariantDialog
from bssgui.gui.export_dialog import unused_folder
from bssgui.gui.keys import digit_of
from bssgui.gui.library import AUDIO
from bssgui.gui.widgets import accept_as_copy, button, card, column, describe, row
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup

FEWEST_VARIANTS = 1
LETTER_KEYS = "ABCDEFGH"
SEEK_SHARE = 0.05  # of what is in view, per key press


class CompareView(QWidget):
    problem = pyqtSignal(str)
    exported = pyqtSignal(Path)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        describe(self, "Compare", "").setToolTip("")
        self.bench = bench = Bench(self)
        self.transport = Transport(bench)
        self.overview = MixtureStrip(bench)
        self.grid = Grid(bench)
        self.panels = Panels(bench, self._ask_for_references)
        self.setAcceptDrops(True)
        self.add = button(
            "Add variant…", "Compare one more method, your own, or another tool's results", self._add
        )
        self.reloader = button("Reload", "Run your own methods again, as their files are now", self.reload)
        self.experiment = button(
            "Experiment…",
            "Run these variants over many rooms or takes, or sweep a setting",
            lambda: show_experiment(self, bench.session),
        )
        self.edit = button("Change…", "Change the chosen variant's method or settings (Enter)", self._edit)
        self.remove = button("Remove", "Take the chosen variant out (Delete)", self._remove)
        self.references = button(
            "References…", "Score against a file for each talker alone", self._ask_for_references
        )
        self.oracle = describe(
            QCheckBox("Mark the true moves"),
            "Mark the true moves",
            "Tell every variant who moves and when, as in the papers, in place of your own marks",
        )
        self.oracle.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.oracle.clicked.connect(lambda on: bench.open(replace(bench.session, oracle=on)))

        bar = row(
            *(self.transport, self.oracle, self.references, 4),
            *(self.reloader, self.add, self.edit, self.remove, self.experiment),
            spacing=6,
            margins=(4, 0, 4, 2),
        )
        bar.setStretch(0, 1)
        pictures = column(self.overview, self.grid, bar, spacing=0, margins=(4, 6, 4, 4))
        pictures.setStretch(1, 1)
        rows = QSplitter(Qt.Orientation.Vertical)
        rows.addWidget(card(pictures))
        rows.addWidget(self.panels)
        rows.setSizes([430, 230])
        rows.setStretchFactor(0, 3)
        rows.setStretchFactor(1, 2)
        rows.setChildrenCollapsible(False)
        rows.setHandleWidth(8)
        self.setLayout(column(rows))

        bench.problem.connect(self.problem)
        bench.exported.connect(self.exported)
        bench.changed.connect(self._refresh)
        self.grid.edit_wanted.connect(self._edit)
        self.grid.traceback_wanted.connect(partial(own_method.show_traceback, self))
        self._keys = self._map_keys()
        self._refresh()

    def open(self, session: Session, position: float = 0.0) -> None:
        """What is already there is kept, if it is of the same session."""
        session = with_variants(session)
        if not (self.bench.comparison and session == self.bench.session):
            self.bench.open(session, position)
            self.panels.tabs.setCurrentWidget(
                self.panels.beams if session.settings.array else self.panels.cost
            )

    def reproduce(self, figure: str) -> None:
        """`figure` is one of `REPRODUCTIONS`."""
        self.open(reproduction(figure))
        self.panels.tabs.setCurrentWidget(self.panels.cost)

    def session(self) -> Session:
        return self.bench.session

    def reload(self) -> None:
        self.bench.reload()

    def set_speaker(self, device: Device | None) -> None:
        self.bench.speaker = device

    def export(self) -> None:
        """Ask where, and write there what `bssgui compare` would, once every variant has finished."""
        if not self.bench.inputs:
            raise InputError("there is no comparison to export yet")
        session = self.bench.session
        name = f"{session.files[0].stem if session.files else 'room'} comparison"
        title = "Export the comparison to a new folder in"
        dialogs.ask_folder(self, title, lambda parent: self.bench.export(unused_folder(parent, name)))

    def pause(self) -> None:
        """Go silent, but keep the results for the next `open`."""
        self.bench.rest()

    def stop(self) -> None:
        self.bench.stop()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        assert event
        plain = not event.modifiers() & (
            Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        )
        if event.matches(QKeySequence.StandardKey.Copy):
            self.panels.table.copy()
        elif plain and (digit := digit_of(event)) is not None:
            self._press_digit(digit)
        elif plain and event.key() in self._keys:
            self._keys[event.key()]()
        else:
            event.ignore()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        """Anything else is left to the window, which opens it."""
        if event and self.add.isEnabled() and _variant_paths(event):
            accept_as_copy(event)

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (paths := _variant_paths(event)):
            accept_as_copy(event)
            QTimer.singleShot(0, partial(self._add_dropped, paths))

    def _add_dropped(self, paths: list[Path]) -> None:
        def append(variant: Variant) -> None:
            self._put(len(self.bench.results), variant)

        for path in paths:
            if path.is_dir():
                append(Variant.of_outputs(str(path)))
            else:
                own_method.OwnMethodDialog(self, path, lambda method: append(Variant.parse(method))).open()

    def _press_digit(self, digit: int) -> None:
        if digit:
            self.bench.choose(row=digit - 1)
        else:
            self.bench.choose(mixture=not self.bench.mixture_heard)

    def _map_keys(self) -> dict[int, Callable[[], object]]:
        bench = self.bench
        key = Qt.Key

        def step(sign: int) -> None:
            bench.seek(bench.status.position + sign * SEEK_SHARE * (bench.span[1] - bench.span[0]))

        return {
            key.Key_Space: self.transport.play.click,
            key.Key_L: self.transport.loop.click,
            key.Key_V: lambda: bench.choose(column=(bench.column + 1) % max(1, len(bench.results))),
            key.Key_R: lambda: bench.choose(column=INPUT),
            key.Key_Up: lambda: bench.choose(row=bench.row - 1),
            key.Key_Down: lambda: bench.choose(row=bench.row + 1),
            key.Key_Left: partial(step, -1),
            key.Key_Right: partial(step, 1),
            key.Key_Home: partial(bench.seek, 0),
            key.Key_Minus: self.transport.zoom_out.click,
            key.Key_Z: self.transport.fit.click,
            key.Key_Delete: self.remove.click,
            **dict.fromkeys((key.Key_Plus, key.Key_Equal), self.transport.zoom_in.click),
            **dict.fromkeys((key.Key_Return, key.Key_Enter), self.edit.click),
            **{ord(letter): partial(bench.choose, column=index) for index, letter in enumerate(LETTER_KEYS)},
        }

    def _refresh(self) -> None:
        bench = self.bench
        session = self.bench.session
        exporting = bench.exporting and not bench.exporting.done()
        free = bool(bench.inputs and bench.comparison and not bench.comparison.cancelled and not exporting)
        self.add.setEnabled(free)
        self.edit.setEnabled(free and bench.result is not None)
        self.remove.setEnabled(self.edit.isEnabled() and len(bench.results) > FEWEST_VARIANTS)
        self.references.setVisible(not session.scene and not session.mixed)
        self.references.setEnabled(free)
        self.experiment.setEnabled(bool(bench.results))
        variants = [result.variant for result in bench.results]
        self.reloader.setVisible(any(one.outputs or trust.program(one.method) for one in variants))
        self.reloader.setEnabled(free)
        truth = bench.comparison and bench.comparison.truth
        self.oracle.setVisible(
            bool(truth and truth.moves() and any(Trait.MARKS in one.traits for one in variants))
        )
        self.oracle.setChecked(session.oracle)

    def _add(self) -> None:
        variants = self.bench.session.variants
        self._ask_for_variant("Add a variant", variants[max(0, self.bench.column)], len(variants))

    def _edit(self) -> None:
        if self.edit.isEnabled():
            self._ask_for_variant(
                "Change the variant", self.bench.session.variants[self.bench.column], self.bench.column
            )

    def _remove(self) -> None:
        variants = self.bench.session.variants
        index = self.bench.column
        self.bench.run(variants[:index] + variants[index + 1 :])

    def _ask_for_variant(self, title: str, start: Variant, index: int) -> None:
        VariantDialog(self, title, self.bench.session.shared, start, partial(self._put, index)).open()

    def _put(self, index: int, variant: Variant) -> None:
        bench = self.bench
        variants = self.bench.session.variants
        if bench.inputs:
            take = bench.inputs.take
            Setup.resolve(variant.settings(bench.session.shared), take.channels, take.rate)
            bench.run((*variants[:index], variant, *variants[index + 1 :]))
            bench.choose(column=index)

    def _ask_for_references(self) -> None:
        def use(paths: list[Path]) -> None:
            self.bench.open(replace(self.bench.session, references=tuple(in_natural_order(paths))))

        dialogs.ask_open(self, "Choose a reference for each talker", f"Audio ({AUDIO});;All files (*)", use)


def _variant_paths(event: QDropEvent) -> list[Path]:
    """The Python files, or folders of another tool's results, that are dragged. A take is neither."""
    data = event.mimeData()
    paths = [Path(url.toLocalFile()) for url in (data.urls() if data else ()) if url.isLocalFile()]

    def fits(path: Path) -> bool:
        return not (path / TAKE_INPUT).exists() if path.is_dir() else path.suffix.lower() == ".py"

    return paths if all(map(fits, paths)) else []
