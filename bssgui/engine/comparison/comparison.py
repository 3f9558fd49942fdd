"""One take and its variants, filling in as the workers get on."""

import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, wait
from dataclasses import replace
from pathlib import Path

from bssgui.engine.comparison.evaluation import Destination
from bssgui.engine.comparison.inputs import Inputs, open_inputs
from bssgui.engine.comparison.result import Result, VariantProgress
from bssgui.engine.comparison.rows import Row, arrange
from bssgui.engine.comparison.truth import heard_moves, true_scene
from bssgui.engine.comparison.workers import Workers
from bssgui.engine.cues import Cues
from bssgui.engine.session import Session
from bssgui.engine.variant import Variant, check_variants
from bssgui.errors import InputError, explain
from bssgui.log import log_exception
from bssgui.separation.method import Event
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings

SCENE_FOLDER = "scene"
_HERE = "bssgui.engine.comparison"


class Comparison:
    """Each variant gets a folder in `folder`. `changed` is called, from any thread, when there is news.

    With `scratch` the folder is this comparison's alone, and its files can be read while they grow.
    Without `audio` no outputs are written. The marks in `moved` name talkers, by their references.
    """

    def __init__(
        self,
        session: Session,
        folder: Path,
        workers: Workers,
        changed: Callable[[], None] = lambda: None,
        *,
        shared: Settings | None = None,
        moved: Sequence[Event] = (),
        scratch: bool = False,
        audio: bool = True,
    ) -> None:
        self.session = session
        self.folder = folder
        self.shared = shared or session.shared
        self.truth = true_scene(session)
        self.results: list[Result] = []
        self.inputs: Inputs | None = None  # once they are open
        self.error = ""  # why they never will be
        self._workers = workers
        self._changed = changed
        self._scratch = scratch
        self._audio = audio
        self._moves = heard_moves(self.truth)
        self._moved = tuple(moved)
        self._cues = replace(session.cues, shedding=())
        if session.oracle and self.truth:
            self._moved = tuple(Event(move.start, move.talker) for move in self._moves)
            self._cues = replace(self._cues, marks=(), dismissed=())
        self._stop = threading.Event()
        self._running: dict[Result, tuple[Future[None], threading.Event]] = {}
        self.opened = workers.tasks.submit(self._open)
        self._sighted: Future[Cues] | None = None

    @property
    def title(self) -> str:
        scene = self.session.scene
        return scene.title if scene else self.inputs.take.name if self.inputs else self.session.files[0].name

    @property
    def finished(self) -> bool:
        return all(result.finished or result.error for result in self.results)

    @property
    def cancelled(self) -> bool:
        return self._stop.is_set()

    @property
    def share_done(self) -> float:
        seconds = self.inputs.take.seconds if self.inputs else 1
        return sum(result.share_done(seconds) for result in self.results) / max(1, len(self.results))

    @property
    def marks(self) -> tuple[Event, ...]:
        """Those that every variant is given. Some name talkers, and some the outputs of the session."""
        return tuple(sorted(self._moved + self._cues.marks, key=lambda mark: mark.time))

    @property
    def faults(self) -> list[str]:
        """What was found wrong with the files and the microphones."""
        faults = {fault for one in self.results if one.progress for fault in one.progress.faults}
        return [*(self.inputs.take.notes if self.inputs else ()), *sorted(faults)]

    def moments(self) -> list[tuple[float, str]]:
        """When someone moved or was marked, with a word or two for a plot."""
        moments = {mark.time: "marked" for mark in self.marks}
        if self.truth:
            moments |= {move.start: f"{self.truth.names[move.talker]} {move.kind}s" for move in self._moves}
        return sorted(moments.items())

    def rows(self) -> list[Row]:
        return arrange(self.results, self.inputs.talkers if self.inputs else (), self.session)

    def run(self, variants: Sequence[Variant]) -> None:
        """Compare these from now on. Those that are already there are kept, and the others dropped."""
        check_variants(variants)
        chosen = {variant: variant.settings(self.shared) for variant in variants}
        kept = {result.variant: result for result in self.results if result.variant in chosen}
        for result in self.results:
            if result.variant not in chosen:
                self._drop(result)
        self.results = [kept.get(variant) or self._start(variant, chosen[variant]) for variant in chosen]
        self.session = replace(self.session, variants=tuple(variants))

    def reload(self) -> None:
        """Run again what failed, and what is not this project's and so may have changed on disk."""
        for index, result in enumerate(self.results):
            if result.error or Trait.OUTSIDE in result.variant.traits:
                variant = replace(result.variant)  # a class may have become a function
                settings = variant.settings(self.shared)
                self._drop(result)
                self.results[index] = self._start(variant, settings)

    def wait(self, seconds: float | None = None) -> bool:
        """Whether no work is left, after waiting at most `seconds`."""
        futures: list[Future | None] = [
            self.opened,
            self._sighted,
            *(future for future, _ in self._running.values()),
        ]
        return not wait([future for future in futures if future], seconds).not_done

    def cancel(self) -> None:
        """Give up what is not finished. It has stopped once `wait` says so."""
        self._stop.set()
        for _, stop in self._running.values():
            stop.set()

    def close(self) -> None:
        self.cancel()
        self.wait()
        if self.inputs:
            self.inputs.close()

    def _open(self) -> Inputs:
        session = self.session
        try:
            files = session.files
            references = session.references
            if session.scene:
                arguments = (session.scene, self.shared, self.folder / SCENE_FOLDER)
                files, references = self._workers.call(f"{_HERE}.inputs:render", *arguments, stop=self._stop)
            times = [move.start for move in self._moves] if self.truth else [mark.time for mark in self.marks]
            moves = tuple(sorted(set(times)))
            self.inputs = open_inputs(replace(session, settings=self.shared), files, references, moves)
            return self.inputs
        except Exception as error:
            self.error = _reason(error)
            raise
        finally:
            self._changed()

    def _start(self, variant: Variant, settings: Settings) -> Result:
        # A dropped variant may still be clearing up when it is chosen again, so scratch names never repeat.
        name = str(len(self._running)) if self._scratch else variant.folder_name
        result = Result(variant, settings, self.folder / name)
        stop = threading.Event()
        if not self._sighted:
            self._sighted = self._workers.tasks.submit(self._sight)
        self._running[result] = self._workers.tasks.submit(self._separate, result, stop), stop
        return result

    def _drop(self, result: Result) -> None:
        future, stop = self._running[result]
        stop.set()
        result.patterns.clear()
        future.add_done_callback(lambda _: shutil.rmtree(result.folder, ignore_errors=True))

    def _sight(self) -> Cues:
        """The session's cues, with what finds the same people among any variant's outputs."""
        cues = self._cues
        settings = self.session.settings
        if all(cues.sighting(*mention) for mention in cues.mentions()):
            return cues
        arguments = (self.opened.result(), settings, cues, self.session.state(settings))
        return self._workers.call(f"{_HERE}.job:sight", *arguments, stop=self._stop)

    def _separate(self, result: Result, stop: threading.Event) -> None:
        def news(progress: VariantProgress) -> None:
            result.advance(progress)
            self._changed()

        variant = result.variant
        destination = Destination(result.folder, live=self._scratch) if self._audio else None
        try:
            inputs = self.opened.result()
            if variant.outputs:
                call: tuple = (f"{_HERE}.other_tool:run_outputs", inputs, variant.outputs)
            else:
                assert self._sighted
                moved = self._moved if Trait.SEPARATES in variant.traits else ()
                call = (f"{_HERE}.job:run_variant", inputs, result.settings, self._sighted.result(), moved)
            self._workers.call(*call, destination, stop=stop, news=news)
        except Exception as error:
            result.error = _reason(error)
            self._changed()


def _reason(error: Exception) -> str:
    if isinstance(error, CancelledError):
        return "it was stopped"
    if not isinstance(error, InputError | OSError):
        log_exception(error)
    return explain(error)
