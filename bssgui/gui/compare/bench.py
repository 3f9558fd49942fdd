"""What the Compare page is working on: the comparison, its processes, and where the user is in it."""

import shutil
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from platformdirs import user_cache_path
from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from bssgui.audio.choice import Device
from bssgui.engine.comparison.comparison import Comparison
from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.result import Result
from bssgui.engine.comparison.rows import Row
from bssgui.engine.comparison.style import letter
from bssgui.engine.comparison.track import FileTrack
from bssgui.engine.comparison.workers import Workers
from bssgui.engine.session import Session
from bssgui.engine.variant import Variant
from bssgui.errors import explain
from bssgui.gui.compare.listener import Listener, Status
from bssgui.gui.compare.pictures import Pictures
from bssgui.ticks import Span
lazy from bssgui.engine.comparison.report.page import export

REFRESH_MS = 200  # news from the workers is gathered for this long
SHORTEST_SPAN = 0.25  # seconds
LARGE_TAKE = 100 * 1024**2  # bytes; the outputs of a larger one avoid the temporary folder, which may be RAM
INPUT = -1  # the column of the references, or of the mixture


class Bench(QObject):
    """The cell at `row` and `column` is the one that is heard, unless `mixture_heard`."""

    changed = pyqtSignal()  # results, rows or the chosen cell
    zoomed = pyqtSignal()
    moved = pyqtSignal()  # the cursor, or whether it plays
    problem = pyqtSignal(str)
    exported = pyqtSignal(Path)
    _news, _sound = pyqtSignal(), pyqtSignal()  # emitted by other threads

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.session = Session()
        self.comparison: Comparison | None = None
        self.inputs: Inputs | None = None
        self.rows: list[Row] = []
        self.row = self.column = 0
        self.mixture_heard = self.looping = False
        self.span: Span = (0, 1)
        self.pictures = Pictures(self)
        self.speaker: Device | None = None
        self.exporting: Future[None] | None = None
        self._workers: Workers | None = None
        self._listener: Listener | None = None
        self._heard: FileTrack | None = None
        self._start = 0.0  # where the cursor goes once the take is open
        self._told: set[str] = set()
        self._chores: ThreadPoolExecutor | None = None  # exports and clearing up, in order
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.setInterval(REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        self._news.connect(self._refresh_soon)
        self._sound.connect(self._follow_sound)

    @property
    def results(self) -> list[Result]:
        return self.comparison.results if self.comparison else []

    @property
    def result(self) -> Result | None:
        """The chosen column's."""
        return self.results[self.column] if 0 <= self.column < len(self.results) else None

    @property
    def seconds(self) -> float:
        return self.inputs.take.seconds if self.inputs else 1.0

    @property
    def region(self) -> Span | None:
        """The part of the take that is in view, unless that is all of it."""
        return self.span if self.inputs and self.span[1] - self.span[0] < self.seconds - 1e-6 else None

    @property
    def status(self) -> Status:
        return self._listener.status if self._listener else Status()

    def open(self, session: Session, position: float = 0.0) -> None:
        self._leave()
        self._start = position
        self._workers = self._workers or Workers()
        self._chores = self._chores or ThreadPoolExecutor(1)
        self.session = session
        self.comparison = Comparison(session, _scratch(session), self._workers, self._news.emit, scratch=True)
        self.run(session.variants)

    def run(self, variants: tuple[Variant, ...]) -> None:
        if self.comparison:
            self.comparison.run(variants)
            self.session = replace(self.session, variants=variants)
            self._refresh()

    def reload(self) -> None:
        """Pick up edits to users' methods, in fresh processes for the sake of the files that they import."""
        if self.comparison and self._workers:
            self._workers.rest()
            self._told.clear()
            self.comparison.reload()
            self._refresh()

    def export(self, folder: Path) -> None:
        def write(comparison: Comparison) -> None:
            try:
                comparison.wait()
                export(comparison, folder)
                self.exported.emit(folder)
            except Exception as error:
                self.problem.emit(f"The comparison was not exported: {explain(error)}")

        if self.comparison and self._chores:
            self.exporting = self._chores.submit(write, self.comparison)
            self.exporting.add_done_callback(lambda _: self._news.emit())
            self.changed.emit()

    def rest(self) -> None:
        """Be silent, and give back the memory of idle workers."""
        self.play(False)
        if self._workers:
            self._workers.rest()

    def stop(self) -> None:
        """Leave no process, thread or file behind. An export that was asked for gets what has finished."""
        self._leave()
        if self._chores and self._workers:
            self._workers.close(patience=0)  # their files are about to be deleted anyway
            self._chores.shutdown()
        self._chores = self._workers = None
        self.changed.emit()

    def track(self, row: Row, column: int) -> FileTrack | None:
        if not self.inputs:
            return None
        if column == INPUT:
            if row.reference is not None:
                return self.inputs.reference(row.reference)
            return None if self.inputs.references else self.inputs.mixture
        result = self.results[column]
        return result.track(row.outputs[result]) if result in row.outputs and not result.traceback else None

    def choose(self, row: int | None = None, column: int | None = None, mixture: bool = False) -> None:
        """Hear another cell from the same sample on. What is out of range is ignored."""
        if row is not None and 0 <= row < len(self.rows):
            self.row = row
        if column is not None and INPUT <= column < len(self.results):
            self.column = column
        self.mixture_heard = mixture
        self._refresh()

    def play(self, playing: bool) -> None:
        if self._listener:
            start, end = self.span if self.looping else (0, self.seconds)
            if playing and not start <= self.status.position < end - 0.01:
                self._listener.seek(start)
            self._listener.play(playing, self.speaker)
            self.moved.emit()

    def seek(self, time: float) -> None:
        if self._listener:
            self._listener.seek(min(max(time, 0), self.seconds))
            self._show_cursor()

    def show_span(self, start: float, length: float) -> None:
        length = min(max(length, SHORTEST_SPAN), self.seconds)
        start = min(max(start, 0), self.seconds - length)
        if self.span != (start, start + length):
            self.span = (start, start + length)
            self.zoomed.emit()

    def zoom(self, factor: float, around: float | None = None) -> None:
        """Show `factor` times as much, with the time `around`, or the cursor, staying where it is."""
        start, end = self.span
        around = min(max(self.status.position, start), end) if around is None else around
        factor = max(factor, SHORTEST_SPAN / (end - start))
        self.show_span(around - (around - start) * factor, (end - start) * factor)

    def _leave(self) -> None:
        self._timer.stop()
        self.pictures.clear()
        if self._listener and self._chores:
            self._listener.silence()
            self._chores.submit(self._listener.close)
        if self.comparison and self._chores:
            self.comparison.cancel()
            self._chores.submit(_clear_up, self.comparison)
        self.comparison = self.inputs = self._listener = self._heard = None
        self.rows = []
        self.row = 0
        self.column = 0
        self.mixture_heard = False
        self._told.clear()

    def _refresh_soon(self) -> None:
        if self.comparison and not self._timer.isActive():
            self._timer.start()

    def _refresh(self) -> None:
        if not (comparison := self.comparison):
            return
        if comparison.inputs and not self.inputs:
            self.inputs = comparison.inputs
            self.span = (0, self.seconds)
            self._listener = Listener(
                self.inputs.take.rate, self.inputs.take.samples, comparison.folder, self._sound.emit
            )
            self.seek(self._start)
        self.rows = comparison.rows() or [Row("")]
        self.row, self.column = min(self.row, len(self.rows) - 1), min(self.column, len(self.results) - 1)
        if self.inputs and self._listener:
            heard = (
                self.inputs.mixture if self.mixture_heard else self.track(self.rows[self.row], self.column)
            )
            if heard != self._heard:
                self._heard = heard
                self._listener.hear(heard)
        for problem in () if comparison.cancelled else _problems(comparison):
            if problem not in self._told:
                self._told.add(problem)
                headline, newline, traceback = problem.partition("\n")
                self.problem.emit(f"{headline}.{newline}{traceback}")
        self.changed.emit()

    def _follow_sound(self) -> None:
        if self._listener:
            self._listener.poll()
        status = self.status
        start, end = self.span
        if self.looping and status.position >= end and (status.playing or status.position >= self.seconds):
            self.seek(start)
            self.play(True)
        elif status.playing and not self.looping:
            self._show_cursor()
        self.moved.emit()

    def _show_cursor(self) -> None:
        position = self.status.position
        (start, end) = self.span
        if not start <= position <= end:
            self.show_span(position - 0.1 * (end - start), end - start)
        self.moved.emit()


def _problems(comparison: Comparison) -> list[str]:
    if not (inputs := comparison.inputs):
        return [f"Nothing can be compared: {comparison.error}"] if comparison.error else []
    errors = [
        f"Variant {letter(index)} failed: {one.error}"
        for index, one in enumerate(comparison.results)
        if one.error
    ]
    unscored = [f"Not scored: {inputs.refusal}"] if inputs.refusal else []
    return [*comparison.faults, *errors, *unscored]


def _scratch(session: Session) -> Path:
    large = sum(path.stat().st_size for path in session.files if path.is_file()) > LARGE_TAKE
    parent = user_cache_path("bssgui", appauthor=False, ensure_exists=True) if large else None
    return Path(tempfile.mkdtemp(prefix="bssgui-compare-", dir=parent))


def _clear_up(comparison: Comparison) -> None:
    comparison.close()
    shutil.rmtree(comparison.folder, ignore_errors=True)
