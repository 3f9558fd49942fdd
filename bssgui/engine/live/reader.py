"""A microphone as an endless run of blocks.

It is captured in a process of its own, so that no pause here costs sound and a hung driver can be left
behind. Each request is answered with all that has come since the last.
"""

import sys
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue
from typing import Any, Self

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.audio.choice import Microphone
from bssgui.engine.child import Child, Parent
from bssgui.engine.live.health import HealthCheck
from bssgui.errors import InputError
from bssgui.separation.setup import Setup
from bssgui.system import silence_libraries

BUFFER_SECONDS = 30  # that a reader may fall behind before sound is dropped
LONGEST_BLOCK = 1  # seconds
PATIENCE_SECONDS = 20  # for the process to start and the sound system to answer
POLL_SECONDS = 0.1


class MicrophoneReader:
    def __init__(self, microphone: Microphone, hurried: bool) -> None:
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        died = InputError("the capture of sound ended unexpectedly")
        self._child = Child(__name__, self._inbox.put, lambda: self._inbox.put(died))
        try:
            self.channels, self.rate = self._ask((microphone, hurried))
        except BaseException:
            self._child.close(0)
            raise

    def blocks(self, setup: Setup, warn: Callable[[str], None]) -> Iterator[np.ndarray]:
        """(samples, channels), from the first request on. Raises InputError when the device stops."""
        request: Setup | bool = setup
        while True:
            block, warnings = self._ask(request)
            request = True
            for warning in warnings:
                warn(warning)
            yield block

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.close(0)

    def _ask(self, request: object) -> Any:
        self._child.send(request)
        try:
            answer = self._inbox.get(timeout=PATIENCE_SECONDS)
        except Empty:
            raise InputError("the sound system does not answer") from None
        if isinstance(answer, InputError):
            raise answer
        return answer


def _answers(capture: Capture, setup: Setup) -> Iterator[tuple[np.ndarray, list[str]]]:
    ring, health = capture.ring, HealthCheck(capture)
    position, dropouts = ring.end, capture.dropouts
    while True:
        while ring.end == position:
            if fault := capture.fault():
                raise InputError(fault)
            capture.arrived.wait(POLL_SECONDS)
            capture.arrived.clear()
        warnings = list(health.faults(setup.mics, setup))
        if capture.dropouts > dropouts:
            dropouts = capture.dropouts
            warnings.append(f"The device lost some sound at {position / capture.rate:.0f} s")
        if (behind := (ring.end - position) / capture.rate) > BUFFER_SECONDS:
            warnings.append(
                f"The reader or the separation fell behind at {position / capture.rate:.0f} s, "
                f"so {behind:.0f} s were left out"
            )
            position = ring.end - 1
        block = ring.read(position, min(ring.end - position, LONGEST_BLOCK * capture.rate))
        position += len(block)
        yield block, warnings


def _serve(parent: Parent) -> None:
    microphone, hurried = parent.inbox.get()
    capture = Capture(microphone, BUFFER_SECONDS + LONGEST_BLOCK, hurried)
    parent.send((capture.channels, capture.rate))
    if setup := parent.inbox.get():
        for answer in _answers(capture, setup):
            parent.send(answer)
            if not parent.inbox.get():
                return


def main() -> None:
    sys.setswitchinterval(0.0005)  # how long an audio callback may have to wait for another thread
    parent = Parent()
    silence_libraries()
    try:
        _serve(parent)
    except InputError as error:
        parent.send(error)
    parent.exit()


if __name__ == "__main__":
    main()
