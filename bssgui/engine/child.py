"""A child process that exchanges pickled messages with its parent, and never outlives it.

It runs on plain pipes rather than multiprocessing: they leave nothing behind, need no guard in the
user's script, and their closing tells each side of the other's death.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from bssgui.system import take_over

EXIT_SECONDS = 4.0  # for a child to put its files in order, before it is ended


class Child:
    """Runs `python -m module`, which makes a `Parent`.

    `deliver` gets each message, and `died` is called if the child ends unasked; both from another thread.
    """

    def __init__(self, module: str, deliver: Callable[[Any], None], died: Callable[[], None]) -> None:
        self._deliver, self._died = deliver, died
        self._closing = False
        self._outbox: SimpleQueue[Any] = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(sys.path),
                "OMP_NUM_THREADS": "1",
                "OPENBLAS_NUM_THREADS": "1",
                "MALLOC_ARENA_MAX": "1",  # or glibc keeps what each short-lived thread has freed
            },
        )
        self.pid = self._process.pid
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._write, self._read)]
        for thread in self._threads:
            thread.start()

    def send(self, message: Any) -> None:
        """Never waits. None is not a message."""
        self._outbox.put(message)

    def close(self, wait: float = EXIT_SECONDS) -> None:
        """Ask the child to end, and kill it if it has not within `wait` seconds."""
        self._closing = True
        self._outbox.put(None)
        try:
            self._process.wait(wait)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        for thread in self._threads:
            thread.join()

    def _write(self) -> None:
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            while (message := self._outbox.get()) is not None:
                _put(pipe, message)

    def _read(self) -> None:
        assert self._process.stdout
        with suppress(EOFError, pickle.UnpicklingError), self._process.stdout as pipe:
            while True:
                message = pickle.load(pipe)
                if not self._closing:
                    self._deliver(message)
        if not self._closing:
            self._died()


class Parent:
    """The child's end. `inbox` gets the parent's messages, and None once it has closed or died.

    After that None the process has EXIT_SECONDS to leave, by `exit`.
    """

    def __init__(self) -> None:
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole terminal; the parent decides
        # A library's print must not land among the messages. And on Windows, a library that looks at
        # standard input as it loads, as SciPy's do, would wait for ever behind the thread that reads it.
        self._incoming = os.fdopen(take_over(0), "rb")
        self._pipe = os.fdopen(take_over(1), "wb")
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, message: Any) -> None:
        with suppress(OSError):
            _put(self._pipe, message)

    def exit(self) -> None:
        """Leave at once: the usual clean-up would wait for a hung sound driver for ever."""
        os._exit(0)

    def _read(self) -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self.inbox.put(pickle.load(self._incoming))
        finally:
            self.inbox.put(None)
            time.sleep(EXIT_SECONDS)
            self.exit()


def _put(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
