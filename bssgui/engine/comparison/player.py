"""Hear any track, and switch to another at the same sample. The sound has a process of its own."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from queue import Empty
from typing import Any

import numpy as np

from bssgui.audio.choice import Device
from bssgui.engine.child import Child, Parent
from bssgui.engine.comparison.track import Track
from bssgui.engine.comparison.workers import EXIT_SECONDS
from bssgui.errors import InputError
from bssgui.scoring.references import SLACK_SECONDS

CHUNK = 1 << 14  # samples that are read from disk at once
NEWS_SECONDS = 1 / 60


@dataclass(frozen=True)
class Status:
    position: float = 0.0  # seconds, as heard
    playing: bool = False
    silent: str = ""  # why nothing can be heard


class Player:
    """`changed` is called, from any thread, when `status` is new. No call waits.

    If this process is killed, the player's deletes `scratch`, which may hold gigabytes.
    """

    def __init__(self, rate: int, samples: int, scratch: Path, changed: Callable[[], None]) -> None:
        self.status = Status()
        self._changed = changed
        self._sent = 0
        self._child = Child(__name__, self._deliver, self._died)
        self._child.send((rate, samples, scratch))

    def hear(self, track: Track | None) -> None:
        """None is silence."""
        self._send("hear", track)

    def play(self, playing: bool) -> None:
        self._send("play", playing, playing=playing)

    def seek(self, time: float) -> None:
        self._send("seek", time, position=time)

    def choose_speaker(self, device: Device | None) -> None:
        self._send("speaker", device)

    def close(self) -> None:
        self._send("close", None)
        self._child.close(0)

    def _send(self, kind: str, value: Any, **expected: Any) -> None:
        self._sent += 1
        self.status = replace(self.status, **expected)
        self._child.send((kind, value))

    def _deliver(self, message: tuple[int, Status]) -> None:
        obeyed, status = message
        if obeyed == self._sent:  # an older one would make the cursor jump back
            self.status = status
            self._changed()

    def _died(self) -> None:
        self.status = replace(self.status, playing=False, silent="No sound: the player has stopped")
        self._changed()


def reader(track: Track | None, samples: int) -> Callable[[int, int], np.ndarray | None]:
    """Reads `track` as a `Playhead` asks. It gives None for what is still to be written."""

    @lru_cache(4)
    def chunk(index: int) -> np.ndarray:
        if track is None:
            return np.zeros(CHUNK, np.float32)
        with track.open() as recording:
            if recording.samples < min((index + 1) * CHUNK, samples - SLACK_SECONDS * recording.rate):
                raise InputError("not written yet")
            return recording.read(index * CHUNK, CHUNK)[:, track.channel].copy()

    def read(start: int, count: int) -> np.ndarray | None:
        with suppress(InputError):
            chunks = [chunk(index) for index in range(start // CHUNK, (start + count - 1) // CHUNK + 1)]
            return np.concatenate(chunks)[start % CHUNK :][:count]
        return None

    return read


def serve(parent: Parent) -> None:
    from bssgui.audio.playhead import Playhead
    from bssgui.audio.speaker import Speaker

    rate, samples, scratch = parent.inbox.get()
    head = Playhead(reader(None, samples), rate, samples)
    speaker = Speaker(head)
    obeyed, playing = 0, False
    while True:
        with suppress(Empty):
            message = parent.inbox.get(timeout=NEWS_SECONDS if playing else None)
            kind, value = message or ("orphaned", None)
            if kind in ("close", "orphaned"):
                break
            obeyed += 1
            if kind == "hear":
                read = reader(value, samples)
                read(int(head.position), CHUNK)  # ready before the switch, so that it leaves no gap
                head.read = read
            elif kind == "seek":
                head.seek(round(value * rate))
            elif kind == "play":
                speaker.play(bool(value))
            else:
                speaker.device = value
        head.read(int(head.position), CHUNK)  # ahead of the sound callback, which should not wait for a disk
        playing = head.playing
        heard = head.heard() if playing else head.position
        parent.send((obeyed, Status(heard / rate, playing, speaker.problem)))
    if kind == "orphaned":
        speaker.close()
        time.sleep(EXIT_SECONDS)  # for the workers to stop writing
        shutil.rmtree(scratch, ignore_errors=True)
    parent.exit()


if __name__ == "__main__":
    from bssgui.engine.comparison import player  # by its own name, so that a Status can be unpickled

    player.serve(Parent())
