"""Give every variant the same marks.

A mark names an output, and each variant may have put the talker on another. So a mark travels as a
sample of the marked voice, and each variant marks whichever of its outputs sounded most like it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.cues import Cues
from bssgui.engine.pipeline import start_pipeline
from bssgui.engine.sound import BLOCK, fit, probe
from bssgui.scoring.si_sdr import finite, si_sdr
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings

HEARD_SECONDS = (6.0, 1.0)  # from and until how long before a mark, since people click late
STRIDE = 8  # likeness is a sum of products, which every eighth sample tells well enough


@dataclass(frozen=True)
class Voice:
    mark: Event
    samples: np.ndarray  # every STRIDE-th sample of `_heard(mark)`


def thinned(block: np.ndarray, start: int, stride: int) -> np.ndarray:
    """The samples of a block that begins at `start` whose numbers are multiples of `stride`."""
    return block[-start % stride :: stride].copy()


def true_voices(inputs: Inputs, marks: Sequence[Event]) -> list[Voice]:
    """For marks that name references."""
    assert inputs.references
    spans = [_heard(mark, inputs.take.rate) for mark in marks]
    return [
        Voice(
            mark, thinned(inputs.references.read(span.start, len(span))[:, mark.source], span.start, STRIDE)
        )
        for mark, span in zip(marks, spans, strict=True)
    ]


def marked_voices(
    inputs: Inputs, settings: Settings, cues: Cues, state: Path | None, tell: Callable[[None], None]
) -> list[Voice]:
    """For marks that name the outputs of `settings`, which are run as far as the last of them."""
    take = inputs.take
    setup = fit(settings, probe(take), take.rate)[0]
    pipeline = start_pipeline(
        take, settings if state else setup.settings, cues, lambda task: tell(None), state
    )
    recent, voices = _Recent(take.rate), []
    for mark in sorted(cues.marks, key=lambda mark: mark.time):
        if mark.source < setup.outputs and mark.time <= take.seconds:
            while (left := _heard(mark, take.rate).stop - pipeline.given) > 0:
                recent.add(pipeline.pull(take, min(BLOCK, left)))
                tell(None)
            heard = recent.before(mark)
            voices.append(Voice(mark, heard[:, mark.source] if len(heard) else np.zeros(0)))
    return voices


class Marker:
    """Hears one variant's outputs, and turns voices into its own marks just before they are due."""

    def __init__(self, voices: Sequence[Voice], rate: int) -> None:
        self._waiting = deque(sorted(voices, key=lambda voice: voice.mark.time))
        self._recent = _Recent(rate)

    def hear(self, outputs: np.ndarray) -> None:
        if self._waiting:
            self._recent.add(outputs)

    def due(self, time: float) -> tuple[Event, ...]:
        """The marks up to `time` that have not been given yet."""
        marks = []
        while self._waiting and self._waiting[0].mark.time <= time:
            voice = self._waiting.popleft()
            heard = self._recent.before(voice.mark)
            if len(heard):
                likeness = si_sdr(finite(voice.samples[: len(heard)]), heard.T)
                marks.append(replace(voice.mark, source=int(likeness.argmax())))
            else:  # too early to tell the outputs apart
                marks.append(voice.mark)
        return tuple(marks)


class _Recent:
    """The last few seconds of some outputs, thinned."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._end = 0
        self._kept = np.zeros((0, 0), np.float32)

    def add(self, outputs: np.ndarray) -> None:
        kept = self._kept[-round(HEARD_SECONDS[0] * self._rate / STRIDE) :].reshape(-1, outputs.shape[1])
        self._kept = np.concatenate([kept, thinned(outputs, self._end, STRIDE)])
        self._end += len(outputs)

    def before(self, mark: Event) -> np.ndarray:
        """(samples, outputs): as much of `_heard(mark)` as has come."""
        span, first = _heard(mark, self._rate), -(-self._end // STRIDE) - len(self._kept)
        start, stop = (max(0, -(-sample // STRIDE) - first) for sample in (span.start, span.stop))
        return self._kept[start:stop]


def _heard(mark: Event, rate: int) -> range:
    return range(*(max(0, round((mark.time - before) * rate)) for before in HEARD_SECONDS))
