"""One take and its variants, filling in as the workers get on."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bssgui.engine.comparison.inputs import Inputs, open_inputs
from bssgui.engine.comparison.marks import Voice, true_voices
from bssgui.engine.comparison.result import Progress, Result
from bssgui.engine.comparison.rows import Row, arrange
from bssgui.engine.comparison.workers import Workers
from bssgui.engine.cues import Cues
from bssgui.engine.folder import INPUT, RECORD, find_take
from bssgui.engine.session import Session
from bssgui.engine.variant import Variant, check_variants, same_result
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
    """

    def __init__(
        self,
        session: Session,
        folder: Path,
        workers: Workers,
        changed: Callable[[], None] = lambda: None,
        *,
        shared: Settings | None = None,
        scratch: bool = False,
    ) -> None:
        self.session, self.folder = session, folder
        self.shared = shared or session.shared
        self.results: list[Result] = []
        self.inputs: Inputs | None = None  # once they are open
        self.error = ""  # why they never will be
        self._workers, self._changed, self._scratch = workers, changed, scratch
        self._state = _state(session)
        self._stop = threading.Event()
        self._running: dict[Result, tuple[Future[None], threading.Event]] = {}
        self._voices: Future[list[Voice]] | None = None
        self.opened = workers.tasks.submit(self._open)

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
        """Those that every variant is given. The oracle's name talkers, and the user's outputs."""
        scene = self.session.scene
        if scene and self.session.oracle:
            return tuple(Event(move.start, move.talker) for move in scene.moves())
        return self.session.cues.marks

    @property
    def faults(self) -> list[str]:
        """What the variants found wrong with the microphones."""
        return sorted({fault for one in self.results if one.progress for fault in one.progress.faults})

    def moments(self) -> list[tuple[float, str]]:
        """When someone moved or was marked, with a word or two for a plot."""
        moments = {mark.time: "marked" for mark in self.marks}
        if scene := self.session.scene:
            moments |= {move.start: f"{scene.names[move.talker]} {move.kind}s" for move in scene.moves()}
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

    def wait(self, seconds: float | None = None) -> bool:
        """Whether no work is left, after waiting at most `seconds`."""
        futures: list[Future | None] = [
            self.opened,
            self._voices,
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
            files, references = session.files, session.references
            if session.scene:
                arguments = (session.scene, self.shared, self.folder / SCENE_FOLDER)
                files, references = self._workers.call(f"{_HERE}.inputs:render", *arguments, stop=self._stop)
            self.inputs = open_inputs(replace(session, settings=self.shared), files, references)
            return self.inputs
        except Exception as error:
            self.error = _reason(error)
            raise
        finally:
            self._changed()

    def _start(self, variant: Variant, settings: Settings) -> Result:
        # A dropped variant may still be clearing up when it is chosen again, so scratch names never repeat.
        name = str(len(self._running)) if self._scratch else variant.name
        result, stop = Result(variant, settings, self.folder / name), threading.Event()
        if self._needs_voices(settings) and not self._voices:
            self._voices = self._workers.tasks.submit(self._find_voices)
        self._running[result] = self._workers.tasks.submit(self._separate, result, stop), stop
        return result

    def _drop(self, result: Result) -> None:
        future, stop = self._running[result]
        stop.set()
        result.patterns.clear()
        future.add_done_callback(lambda _: shutil.rmtree(result.folder, ignore_errors=True))

    def _is_own(self, settings: Settings) -> bool:
        """Whether these settings give the very outputs that the marks name."""
        return same_result(settings, self.session.settings) and not (self.session.oracle or self._state)

    def _needs_voices(self, settings: Settings) -> bool:
        return bool(self.marks) and not self._is_own(settings) and Trait.SEPARATES in settings.info.traits

    def _find_voices(self) -> list[Voice]:
        inputs, session = self.opened.result(), self.session
        if session.oracle and inputs.references:
            return true_voices(inputs, self.marks)
        arguments = (inputs, session.settings, session.cues, self._state)
        return self._workers.call(f"{_HERE}.marks:marked_voices", *arguments, stop=self._stop)

    def _separate(self, result: Result, stop: threading.Event) -> None:
        def news(progress: Progress) -> None:
            result.advance(progress)
            self._changed()

        cues, voices = self.session.cues, []
        try:
            inputs = self.opened.result()
            if not self._is_own(result.settings):
                cues = Cues(aims=cues.aims)  # the rest names the outputs of other settings
            if self._voices and self._needs_voices(result.settings):
                voices = self._voices.result()
            arguments = (inputs, result.settings, cues, voices, result.folder, self._scratch)
            self._workers.call(f"{_HERE}.job:run_variant", *arguments, stop=stop, news=news)
        except Exception as error:
            result.error = _reason(error)
            self._changed()


def _state(session: Session) -> Path | None:
    """What a live take had learnt before it began, which decided its outputs' order."""
    record = session.files[0].with_name(RECORD) if session.files else None
    if not (record and session.files[0].name == INPUT and record.exists()):
        return None
    with suppress(InputError):
        take = find_take([record])
        return take.with_settings(session.settings).state if take else None
    return None


def _reason(error: Exception) -> str:
    if isinstance(error, CancelledError):
        return "it was stopped"
    if not isinstance(error, InputError | OSError):
        log_exception(error)
    return explain(error)
