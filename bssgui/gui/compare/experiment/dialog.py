"""The Experiment window: the form, the run, and what it has found so far."""

from contextlib import closing
from pathlib import Path

from platformdirs import user_cache_path
from PyQt6.QtCore import QCoreApplication, QSize, Qt, QTimer
from PyQt6.QtWidgets import QDialog, QProgressBar, QSplitter, QStackedWidget, QWidget

from bssgui.engine.comparison.experiment.design import Experiment
from bssgui.engine.comparison.experiment.findings import Entry, Findings
from bssgui.engine.comparison.experiment.page import write_report
from bssgui.engine.comparison.experiment.running import Runner
from bssgui.engine.comparison.report.writing import REPORT
from bssgui.engine.job import Job, Report
from bssgui.engine.session import Session
from bssgui.engine.snapshot import Task
from bssgui.errors import InputError, explain
from bssgui.gui import dialogs
from bssgui.gui.compare.copying import copy, copy_latex
from bssgui.gui.compare.experiment.form import Form
from bssgui.gui.compare.experiment.results import ArmTable, ChartView, Figures, Tables, ask_to_save
from bssgui.gui.export_dialog import unused_folder
from bssgui.gui.own_method import show_traceback
from bssgui.gui.widgets import button, card, column, describe, label, row
from bssgui.ticks import counted

SIZE = QSize(1320, 720)
FORM_WIDTH = 310
POLL_MS = 200
STOP_SECONDS = 10
WAITING = "Choose the rooms and the variants, then Run. The figures fill in room by room."
UNSCORED = "These takes have no references, so there is only the cost to compare."


class ExperimentDialog(QDialog):
    def __init__(self, parent: QWidget | None, session: Session | None, figure: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Experiment – bssgui")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.findings: Findings | None = None
        self._job: Job[None] | None = None
        self._entries: list[Entry] = []  # the job's thread adds to it
        self._problems: list[str] = []
        self._timer = QTimer(self)
        self._timer.setInterval(POLL_MS)
        self._timer.timeout.connect(self._poll)

        self.form = Form(session, figure)
        self.figures = Figures()
        self.tables = Tables()
        self.start = button("Run", "Start, stop, or go on from where it stopped", self._toggle, "primary")
        self.start.setDefault(True)
        self.export = button("Export…", "Write the report, tables and figures to a new folder", self._export)
        self.save = button("Save figure…", "Save the figure on show as PDF, SVG or PNG", self._save, "link")
        self.latex = button("Copy as LaTeX", "Copy the table on show, for a paper", self._copy, "link")
        self.details = button("Details", "Show every problem, with its traceback", self._explain, "link")
        self.progress = describe(QProgressBar(), "Progress", "How much of the experiment is done")
        self.progress.setTextVisible(False)
        self.status = label(role="muted", wrap=True)
        self.problem = label(role="warning", wrap=True)
        self.note = label(role="caption", wrap=True)
        self.command = button(
            "Copy the command",
            "Copy the command line that runs the same experiment",
            self._copy_command,
            "link",
        )
        self._empty = label(WAITING, "muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        self._lay_out()

        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._stop)
        self._refresh()
        if figure:
            self._run()

    @property
    def running(self) -> bool:
        return self._job is not None

    def done(self, result: int) -> None:
        self._stop()
        super().done(result)

    def _lay_out(self) -> None:
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self.figures)
        self.figures.setCornerWidget(self.save)
        self.tables.setCornerWidget(self.latex)
        controls = column(
            *(
                self.form,
                row(self.command, None),
                self.problem,
                row(self.status, self.details),
                self.progress,
            ),
            row(self.start, None, self.export),
            margins=(12, 12, 12, 12),
        )
        controls.setStretch(0, 1)
        side = card(controls)
        side.setFixedWidth(FORM_WIDTH)
        pictures = column(self._pages, row(self.note, margins=(8, 0, 8, 4)), spacing=2, margins=(4, 4, 4, 4))
        pictures.setStretch(0, 1)
        results = QSplitter(Qt.Orientation.Vertical)
        results.addWidget(card(pictures))
        results.addWidget(card(column(self.tables, margins=(4, 4, 4, 4))))
        results.setSizes([460, 250])
        results.setChildrenCollapsible(False)
        results.setHandleWidth(8)
        self.setLayout(row(side, results, margins=(8, 8, 8, 8)))
        screen = self.screen()
        self.resize(SIZE.boundedTo(screen.availableSize() * 0.96) if screen else SIZE)

    def _toggle(self) -> None:
        if self.running:
            self._stop()
        else:
            self._run()

    def _run(self) -> None:
        # What is finished is noted there until all is, so that a stopped run goes on even another day.
        folder = user_cache_path("bssgui", appauthor=False) / "experiment"
        try:
            experiment = Experiment(self.form.request(), folder)
        except (InputError, OSError) as error:
            self._problems = [explain(error)]
            self._refresh()
            return
        runner = Runner(experiment, folder)
        entries = self._entries = []

        def work(report: Report) -> None:
            with closing(runner.entries(report)) as finished:
                for entry in finished:
                    entries.append(entry)
            if not any(entry.errors for entry in entries):
                runner.ledger.clear()

        self._show(Findings(experiment, []))
        self._job = Job(Task("Comparing", 0.0), work)
        self._timer.start()
        self._refresh()

    def _stop(self) -> None:
        if job := self._job:
            job.cancel()
            job.join(STOP_SECONDS)
            self._finish()

    def _poll(self) -> None:
        job = self._job
        findings = self.findings
        if job and job.done:
            self._finish()
            job.result()
        elif job and findings:
            self.progress.setValue(round(100 * (job.task.done or 0)))
            if len(self._entries) > len(findings.entries):
                self._show(Findings(findings.experiment, list(self._entries)))

    def _finish(self) -> None:
        self._job = None
        self._timer.stop()
        if self.findings:
            self._show(Findings(self.findings.experiment, list(self._entries)))

    def _show(self, findings: Findings) -> None:
        self.findings = findings
        self._problems = findings.problems()
        for part in (self.figures, self.tables):
            part.show_findings(findings if findings.rooms else None)
        self._pages.setCurrentWidget(self.figures if self.figures.views else self._empty)
        self._empty.setText(UNSCORED if findings.rooms else "The figures fill in room by room.")
        self.note.setText(findings.experiment.request.note)
        experiment = findings.experiment
        done = len(findings.entries)
        total = counted(len(experiment.cases), experiment.unit)
        self.status.setText(f"{done} of {total} done.")
        self._refresh()

    def _refresh(self) -> None:
        findings = self.findings
        unfinished = bool(findings and len(findings.entries) < len(findings.experiment.cases))
        self.start.setText("Stop" if self.running else "Go on" if unfinished else "Run")
        self.form.setEnabled(not self.running)
        self.progress.setVisible(self.running)
        self.export.setEnabled(bool(findings and findings.rooms and not self.running))
        self.latex.setEnabled(bool(findings and findings.rooms))
        headline = self._problems[0].partition("\n")[0] if self._problems else ""
        self.problem.setText(headline and f"{headline}.")
        self.problem.setVisible(bool(headline))
        self.details.setVisible("\n".join(self._problems) != headline)

    def _explain(self) -> None:
        show_traceback(self, "\n".join([counted(len(self._problems), "problem"), *self._problems]))

    def _save(self) -> None:
        if isinstance(view := self.figures.currentWidget(), ChartView):
            ask_to_save(self, view.chart)

    def _copy(self) -> None:
        if isinstance(table := self.tables.currentWidget(), ArmTable):
            copy_latex(*table.contents)

    def _copy_command(self) -> None:
        copy(self.form.command())
        self.status.setText("The command is on the clipboard.")

    def _export(self) -> None:
        def write(parent: Path) -> None:
            assert self.findings
            folder = unused_folder(parent, "experiment")
            write_report(self.findings, folder, linked=False)
            self.status.setText(f"Saved {folder / REPORT}")

        dialogs.ask_folder(self, "Export the experiment to a new folder in", write)
