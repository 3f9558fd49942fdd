"""Samples in, samples out, with no delay.

The prediction reaches a whole window ahead, so the reverberation is known before it arrives, and is
subtracted from the input sample by sample. That arrangement is this project's own.
"""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from bssgui.dsp.fft import fast_length
from bssgui.dsp.stft import Analyser, Synthesiser
from bssgui.separation.channels import ChannelWatch
from bssgui.separation.dereverb.prediction import Predictor
from bssgui.separation.method import Progress

HOP_SECONDS = 0.016
DELAY = 3  # hops from the last frame of the past to the one predicted; also the window's length
MOST_TAPS = 12
MOST_COEFFICIENTS = 48  # taps × mics: more microphones need fewer taps
TOP_HZ = 8000  # above this, reverberation is short and is left alone
MEMORY_SECONDS = 6.0
STRETCH_SECONDS = 12.0  # of a whole file, that share their filters
MOST_STRETCHES = 48  # in a longer file they are longer, so that memory is bounded
PASSES = 2

type Blocks = Callable[[], Iterable[np.ndarray]]


class Dereverberator:
    """Takes what arrives over about 50 ms after the direct sound out of the channels `mics`.

    It learns as it goes, unless `learn` has shown it the whole input. Faulty channels pass untouched.
    """

    def __init__(self, mics: tuple[int, ...], rate: int) -> None:
        self._mics = mics
        self._rate = rate
        self._hop = fast_length(round(HOP_SECONDS * rate))
        fft = DELAY * self._hop
        self._bins = min(fft // 2, round(TOP_HZ * fft / rate))
        self._analyser = Analyser(fft, self._hop, mics)
        self._synthesiser = Synthesiser(fft, self._hop, len(mics))
        self._watch = ChannelWatch(mics, rate=rate, hop=self._hop)
        self._usable = np.ones((len(mics), 1), np.float32)
        self._predictor = Predictor(
            len(mics), self._bins, min(MOST_TAPS, MOST_COEFFICIENTS // len(mics)), DELAY
        )
        self._learnt = np.zeros((0, *self._predictor.filters.shape), np.float32)  # filters for each stretch
        self._stretch_frames = 1

    def process(self, block: np.ndarray, adapt: bool = True) -> np.ndarray:
        """(samples, channels) float32 -> the same. Without `adapt`, the filters are held."""
        late = np.zeros((len(block), len(self._mics)), np.float32)
        start = 0
        while start < len(block):
            taken = self._analyser.push(block, start)
            self._synthesiser.pull(late, start, taken)
            start += taken
            if not self._analyser.missing:
                self._synthesiser.add(self._predict(self._frame(), adapt) * self._usable)
        clean = block.copy()
        clean[:, self._mics] -= late
        return clean

    def learn(self, blocks: Blocks, samples: int, progress: Progress) -> Blocks:
        """Fit filters to each stretch of the whole input. Call it before `process`.

        Each call of `blocks` yields all `samples` anew. The result does the same, dereverberated.
        """
        frames = max(1, samples // self._hop)
        stretches = int(np.clip(round(samples / self._rate / STRETCH_SECONDS), 1, MOST_STRETCHES))
        self._stretch_frames = math.ceil(frames / stretches)
        self._learnt = np.zeros((stretches, *self._predictor.filters.shape), np.float32)
        for passes in range(PASSES):
            for done in copy.deepcopy(self)._improve(blocks(), frames):
                progress((passes + done / frames) / PASSES)
        fresh = copy.deepcopy(self)
        return lambda: map(copy.deepcopy(fresh).process, blocks())

    def __deepcopy__(self, memo: dict[int, Any]) -> Dereverberator:
        """Copies share what was learnt from a whole file."""
        twin = copy.copy(self)
        twin.__dict__ = copy.deepcopy(self.__dict__, {id(self._learnt): self._learnt})
        return twin

    def _improve(self, blocks: Iterable[np.ndarray], frames: int) -> Iterator[int]:
        """One pass, which refits each stretch's filters. Yields the number of frames that are done."""
        predictor = self._predictor
        for block in blocks:
            for _ in self._analyser.fill(block):
                filters = self._select_stretch()
                predictor.push(self._frame(), forget=1.0)
                if predictor.frames % self._stretch_frames == 0 or predictor.frames == frames:
                    filters[:] = predictor.conclude()
            yield min(predictor.frames, frames)

    def _predict(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        if len(self._learnt):
            self._select_stretch()
        elif adapt:
            forget = math.exp(-self._hop / self._rate / MEMORY_SECONDS)
            return self._predictor.push(frame, forget, refit=True)
        return self._predictor.push(frame)

    def _select_stretch(self) -> np.ndarray:
        """Give the predictor the learnt filters for the next frame, and return them."""
        stretch, frame = divmod(self._predictor.frames, self._stretch_frames)
        filters = self._learnt[min(stretch, len(self._learnt) - 1)]
        if not frame:
            self._predictor.filters[:] = filters
        return filters

    def _frame(self) -> np.ndarray:
        if self._watch.check(self._analyser.samples):
            faulty = {fault.channel for fault in self._watch.faults}
            self._usable[:, 0] = [mic not in faulty for mic in self._mics]
        return self._analyser.spectrum()[:, : self._bins] * self._usable
