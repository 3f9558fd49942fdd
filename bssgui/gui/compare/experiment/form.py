"""What the experiment is to be, and the command that does the same."""

import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from PyQt6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from bssgui.engine.comparison.experiment.design import (
    DEFAULT_VARIANTS,
    LAST_SEED,
    MOST_ROOMS,
    Request,
    figure_request,
)
from bssgui.engine.comparison.experiment.sweep import Sweep
from bssgui.engine.comparison.presets import FIGURES, scene_session, unaimed
from bssgui.engine.comparison.truth import true_scene
from bssgui.engine.session import Session
from bssgui.engine.variant import Variant
from bssgui.errors import InputError
from bssgui.gui import dialogs
from bssgui.gui.compare.variant_dialog import VariantDialog
from bssgui.gui.widgets import button, choice, column, describe, fill, label, row
from bssgui.scenes import DEMOS, load_scene
from bssgui.separation.settings import Settings

USUAL_ROOMS = 10
UNSAVED = "SESSION.bssgui"  # in a command, for the session that the user has yet to save
OPEN, FOLDER = "<open>", "<folder>"  # beside the demos' names and a folder's path


class Form(QWidget):
    def __init__(self, session: Session | None, figure: str) -> None:
        super().__init__()
        if figure:
            session = scene_session(FIGURES[figure].scene())
        self._session = unaimed(session) if session and (session.files or session.scene) else None
        self._figure = figure
        self._sources = {name: f"The {name} demo" for name in DEMOS}
        if self._session:
            self._sources = {OPEN: "The paper's scene" if figure else "What is open", **self._sources}
        self._source = next(iter(self._sources))
        self.source = choice("Source", "The scene that the rooms are like, or a folder", self._choose_source)
        self.rooms = describe(QSpinBox(), "Rooms", "How many seeded rooms to draw like the scene")
        self.rooms.setRange(0, MOST_ROOMS)
        self.rooms.setSpecialValueText("As it is")
        self.seed = describe(QSpinBox(), "Seed", "That of the first room. The same seeds give the same rooms")
        self.seed.setRange(0, LAST_SEED - 1)
        self.oracle = describe(
            QCheckBox("Mark the true moves"), "Mark the true moves", "Tell every variant who moves and when"
        )
        self.methods = describe(
            QPlainTextEdit(), "Variants", "One to a line. The others are set against the first"
        )
        self.methods.setTabChangesFocus(True)
        self.methods.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.add = button("Add…", "Choose one more method and its settings", self._ask_for_variant, "link")
        self.setting_sweep = describe(
            QLineEdit(), "Sweep a setting", "A setting or parameter, and its values"
        )
        self.setting_sweep.setPlaceholderText("such as forget=0.9,0.98,0.999")
        self.room_sweep = describe(QLineEdit(), "Sweep the room", "rt60 in seconds, mics, or noise in dB")
        self.room_sweep.setPlaceholderText("rt60=0.2,0.4 or mics=4,6 or noise=-20,-10")

        top = QFormLayout()
        top.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for field in (self.source, self.rooms, self.seed):
            top.addRow(field.accessibleName(), field)
        top.addRow(self.oracle)
        self.setLayout(
            column(
                *(top, 4, row(label("Variants", "strong"), None, self.add), self.methods, 4),
                *(label("Sweep a setting", "strong"), self.setting_sweep, 4),
                *(label("Sweep the room", "strong"), self.room_sweep),
                spacing=4,
            )
        )
        self._fill_in()

    def request(self) -> Request:
        """A paper's figure keeps its panels until it is changed."""
        methods = Variant.parse_list(self.methods.toPlainText())
        session = self._session if self._source == OPEN else None
        if session and not self.rooms.value() and not self.room_sweep.text().strip():
            methods += tuple(variant for variant in session.variants if variant.outputs)
        request = Request(
            replace(session, oracle=False) if session else (Path(self._source),),
            methods=methods,
            sweeps=tuple(map(Sweep.parse, self._sweeps())),
            rooms=self.rooms.value() or None,
            seed=self.seed.value(),
            oracle=self.oracle.isChecked(),
            audio=False,
        )
        if self._is_figure():
            paper = figure_request(self._figure)
            return replace(request, groups=paper.groups, note=paper.note)
        return request

    def command(self) -> str:
        words = ["--figure", self._figure] if self._is_figure() else self._own_words()
        if self.rooms.value():
            words += ["--rooms", str(self.rooms.value()), "--seed", str(self.seed.value())]
        else:
            words.append("--no-audio")
        join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        return join(["bssgui", "compare", *words, "-o", "DIR"])

    def _own_words(self) -> list[str]:
        words = self._open_words() if self._source == OPEN else [self._source]
        words += ["--methods", ",".join(self._lines())]
        for sweep in self._sweeps():
            words += ["--sweep", sweep]
        return [*words, "--oracle"] if self.oracle.isChecked() else words

    def _open_words(self) -> list[str]:
        """A demo or a plain recording can be named. Anything else has to be saved first."""
        session = self._session
        assert session
        if session.scene:
            demos = [name for name in DEMOS if load_scene(name) == session.scene]
            plain = session.shared == scene_session(session.scene).shared and not session.cues.marks
            return demos if demos and plain else [UNSAVED]
        if session.mixed or session.raw or session.cues.marks or session.shared != Settings():
            return [UNSAVED]
        references = (word for path in session.references for word in ("--reference", str(path)))
        return [*map(str, session.files), *references]

    def _lines(self) -> list[str]:
        return [line.strip() for line in self.methods.toPlainText().splitlines() if line.strip()]

    def _sweeps(self) -> list[str]:
        return [text for field in (self.setting_sweep, self.room_sweep) if (text := field.text().strip())]

    def _is_figure(self) -> bool:
        paper = FIGURES.get(self._figure)
        return bool(
            paper
            and (self._source, self.oracle.isChecked()) == (OPEN, paper.oracle)
            and ",".join(self._lines()) == ",".join(paper.groups.values())
            and "".join(self._sweeps()) == paper.sweep
        )

    def _fill_in(self) -> None:
        session = self._session
        paper = FIGURES.get(self._figure)
        self._choose_source(self._source)
        if paper:
            variants = figure_request(self._figure).methods
            self.rooms.setValue(paper.rooms)
            self.room_sweep.setText(paper.sweep)
            self.oracle.setChecked(paper.oracle)
        else:
            variants = (session and session.variants) or DEFAULT_VARIANTS
            self.oracle.setChecked(bool(session and session.oracle))
        self.methods.setPlainText("\n".join(variant.name for variant in variants if not variant.outputs))

    def _choose_source(self, source: str) -> None:
        if source == FOLDER:
            dialogs.ask_folder(self, "Choose a folder of takes or scenes", self._use_folder)
        else:
            self._source = source
            simulated = source in DEMOS or bool(
                source == OPEN and self._session and true_scene(self._session)
            )
            self.rooms.setValue((self.rooms.value() or USUAL_ROOMS) if simulated else 0)
        fill(self.source, {**self._sources, FOLDER: "A folder of takes or scenes…"}, self._source)

    def _use_folder(self, folder: Path) -> None:
        self._sources[str(folder)] = folder.name
        self._choose_source(str(folder))

    def _ask_for_variant(self) -> None:
        def add(variant: Variant) -> None:
            if variant.outputs:
                raise InputError("add another tool's results on the Compare page, or with --outputs")
            self.methods.appendPlainText(variant.name)

        VariantDialog(self, "Add a variant", Settings(), DEFAULT_VARIANTS[0], add).open()
