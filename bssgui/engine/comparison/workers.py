"""Processes that run functions side by side, pass on their news, and can be told to stop."""

import math
import os
import pickle
import pkgutil
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from bssgui.engine.child import Child, Parent
from bssgui.errors import InputError

USUAL_WORKERS = min(3, os.process_cpu_count() or 1)  # each holds its own numba: most of a comparison's memory
EXIT_SECONDS = 1.0  # for a cancelled function to clear up, before its process is killed
POLL_SECONDS = 0.05
CANCEL = "cancel"


class Workers:
    """`tasks` has a thread for each process, so a task never waits for one when it uses `call`."""

    def __init__(self, count: int = USUAL_WORKERS) -> None:
        self.tasks = ThreadPoolExecutor(count)
        self._closing = threading.Event()
        self._patience = EXIT_SECONDS
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for _ in range(count):
            self._idle.put(_Worker())

    def call(
        self,
        function: str,
        *arguments: Any,
        stop: threading.Event,
        news: Callable[[Any], None] = lambda _: None,
    ) -> Any:
        """Run `function`, named as "module:name", with `arguments` and then `tell`.

        What it gives `tell` arrives at `news`, unless that is None. Once `stop` is set, `tell` raises.
        """

        def patience() -> float:
            return self._patience if stop.is_set() or self._closing.is_set() else math.inf

        if patience() < math.inf:
            raise CancelledError
        worker = self._idle.get()
        try:
            worker = worker if worker.alive else _Worker()
            return worker.call(function, arguments, patience, news)
        finally:
            self._idle.put(worker)

    def close(self, patience: float = EXIT_SECONDS) -> None:
        """Cancel every call, and give each `patience` seconds to clear up."""
        self._patience = patience
        self._closing.set()
        self.tasks.shutdown()
        self.rest()

    def rest(self) -> None:
        """End the processes that are idle. They start again when they are needed."""
        idle = []
        with suppress(Empty):
            while True:
                idle.append(self._idle.get_nowait())
        for worker in idle:
            worker.end()
            self._idle.put(worker)


class _Worker:
    def __init__(self) -> None:
        self.alive = True
        self._inbox: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._child = Child(__name__, self._inbox.put, lambda: self._inbox.put(("died", None)))

    def call(
        self, function: str, arguments: tuple, patience: Callable[[], float], news: Callable[[Any], None]
    ) -> Any:
        self._child.send((function, pickle.dumps(arguments)))  # unpickling opens files, and may fail
        deadline = math.inf
        while time.monotonic() < deadline:
            if (seconds := patience()) < math.inf:
                self._child.send(CANCEL)
                deadline = min(deadline, time.monotonic() + seconds)
            with suppress(Empty):
                kind, value = self._inbox.get(timeout=POLL_SECONDS)
                if kind == "news":
                    news(value)
                elif kind == "returned":
                    return value
                elif kind == "raised":
                    raise value
                else:
                    self.end()
                    raise InputError("its process ended unexpectedly, perhaps for want of memory")
        self.end()
        raise CancelledError

    def end(self) -> None:
        self.alive = False
        self._child.close(0)


def serve(parent: Parent) -> None:
    """A worker's life."""
    sys.stdout = sys.stderr  # so that a user's method can print
    pkgutil.resolve_name("bssgui.engine.comparison.job")  # slow, so begun while the parent gets ready
    for message in iter(parent.inbox.get, None):
        if message != CANCEL:
            parent.send(_outcome(parent, *message))
    parent.exit()


def _outcome(parent: Parent, function: str, arguments: bytes) -> tuple[str, Any]:
    def tell(news: Any) -> None:
        if not parent.inbox.empty():  # all that can come during a call is CANCEL, or the parent's end
            raise CancelledError
        if news is not None:
            parent.send(("news", news))

    try:
        return "returned", pkgutil.resolve_name(function)(*pickle.loads(arguments), tell)
    except (InputError, OSError, CancelledError) as error:
        return "raised", error
    except Exception as error:
        failure = RuntimeError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return "raised", failure


if __name__ == "__main__":
    serve(Parent())
