"""Long work on a thread of its own, with progress, that can be given up."""

import threading
import time
from collections.abc import Callable

from bssgui.engine.snapshot import Task

type Report = Callable[[Task], None]  # told how the work goes; raises to cancel


class CancelledError(Exception):
    pass


class Job[Result]:
    """`discard` is given the result of a job that was cancelled too late to stop."""

    def __init__(
        self, task: Task, work: Callable[[Report], Result], discard: Callable[[Result], object] = id
    ) -> None:
        self.task = task
        self.done = False
        self._work, self._discard = work, discard
        self._started = time.perf_counter()
        self._cancelled = False
        self._error: Exception | None = None
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def age(self) -> float:
        return time.perf_counter() - self._started

    def result(self) -> Result:
        """Once it is `done`. Raises what the work raised."""
        if self._error:
            raise self._error
        return self._result

    def cancel(self) -> None:
        with self._lock:
            if self.done and not self._error and not self._cancelled:
                self._discard(self._result)
            self._cancelled = True

    def join(self, timeout: float) -> None:
        self._thread.join(timeout)

    def _report(self, task: Task) -> None:
        if self._cancelled:
            raise CancelledError
        self.task = task

    def _run(self) -> None:
        try:
            self._result = self._work(self._report)
        except Exception as error:
            self._error = error
        with self._lock:
            self.done = True
            if self._cancelled and not self._error:
                self._discard(self._result)
