"""The Compare page: its controls, its keys, and what the main window asks of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QKeySequence
from PyQt6.QtWidgets import QCheckBox, QSplitter, QWidget

from bssgui.audio.choice import Device
from bssgui.audio.recording import in_natural_order
from bssgui.engine.comparison.presets import reproduction, with_variants
from bssgui.engine.comparison.result import LETTERS
from bssgui.engine.session import Session
from bssgui.engine.variant import Variant
from bssgui.errors import InputError
from bssgui.gui import dialogs
from bssgui.gui.compare.bench import INPUT, Bench
from bssgui.gui.compare.grid import Grid
from bssgui.gui.compare.overview import Overview
from bssgui.gui.compare.panels import Panels
from bssgui.gui.compare.transport import Transport
from bssgui.gui.compare.variant_dialog import VariantDialog
from bssgui.gui.library import AUDIO, unused_folder
from bssgui.gui.widgets import button, card, column, describe, row
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup

FEWEST_VARIANTS = 2
SEEK_SHARE = 0.05  # of what is in view, per key press


class CompareView(QWidget):
    problem = pyqtSignal(str)
    exported = pyqtSignal(Path)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        describe(self, "Compare", "").setToolTip("")
        self.bench = bench = Bench(self)
        self.transport, self.overview, self.grid = Transport(bench), Overview(bench), Grid(bench)
        self.panels = Panels(bench, self._ask_for_references)
        self.add = button("Add variant…", "Compare one more method, or other settings, up to six", self._add)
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

        rows = QSplitter(Qt.Orientation.Vertical)
        rows.addWidget(card(column(self.overview, self.grid, spacing=0, margins=(4, 6, 4, 4))))
        rows.addWidget(self.panels)
        rows.setSizes([400, 230])
        rows.setStretchFactor(0, 3)
        rows.setStretchFactor(1, 2)
        rows.setChildrenCollapsible(False)
        rows.setHandleWidth(8)
        bar = row(
            self.transport, self.oracle, self.references, 4, self.add, self.edit, self.remove, spacing=6
        )
        bar.setStretch(0, 1)
        layout = column(bar, rows, spacing=6)
        layout.setStretch(1, 1)
        self.setLayout(layout)

        bench.problem.connect(self.problem)
        bench.exported.connect(self.exported)
        bench.changed.connect(self._refresh)
        self.grid.edit_wanted.connect(self._edit)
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
        elif plain and event.key() in self._keys:
            self._keys[event.key()]()
        else:
            event.ignore()

    def _map_keys(self) -> dict[int, Callable[[], object]]:
        bench, key = self.bench, Qt.Key

        def step(sign: int) -> None:
            bench.seek(bench.status.position + sign * SEEK_SHARE * (bench.span[1] - bench.span[0]))

        return {
            key.Key_Space: self.transport.play.click,
            key.Key_L: self.transport.loop.click,
            key.Key_V: lambda: bench.choose(column=(bench.column + 1) % max(1, len(bench.results))),
            key.Key_R: lambda: bench.choose(column=INPUT),
            key.Key_0: lambda: bench.choose(mixture=not bench.mixture_heard),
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
            **{ord(letter): partial(bench.choose, column=index) for index, letter in enumerate(LETTERS)},
            **{key.Key_1 + index: partial(bench.choose, row=index) for index in range(9)},
        }

    def _refresh(self) -> None:
        bench, session = self.bench, self.bench.session
        exporting = bench.exporting and not bench.exporting.done()
        free = bool(bench.inputs and bench.comparison and not bench.comparison.cancelled and not exporting)
        self.add.setEnabled(free and len(bench.results) < len(LETTERS))
        self.edit.setEnabled(free and bench.result is not None)
        self.remove.setEnabled(self.edit.isEnabled() and len(bench.results) > FEWEST_VARIANTS)
        self.references.setVisible(not session.scene and not session.mixed)
        self.references.setEnabled(free)
        markable = any(Trait.MARKS in result.settings.info.traits for result in bench.results)
        self.oracle.setVisible(bool(markable and session.scene and session.scene.moves()))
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
        variants, index = self.bench.session.variants, self.bench.column
        self.bench.run(variants[:index] + variants[index + 1 :])

    def _ask_for_variant(self, title: str, start: Variant, index: int) -> None:
        bench = self.bench

        def put(variant: Variant) -> None:
            variants = bench.session.variants
            if bench.inputs:
                Setup.resolve(
                    variant.settings(bench.session.shared), bench.inputs.take.channels, bench.inputs.take.rate
                )
                bench.run((*variants[:index], variant, *variants[index + 1 :]))
                bench.choose(column=index)

        VariantDialog(self, title, bench.session.shared, start, put).open()

    def _ask_for_references(self) -> None:
        def use(paths: list[Path]) -> None:
            self.bench.open(replace(self.bench.session, references=tuple(in_natural_order(paths))))

        dialogs.ask_open(self, "Choose a reference for each talker", f"Audio ({AUDIO});;All files (*)", use)
