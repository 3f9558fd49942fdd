"""Methods that separate a whole file at once. The result is then played back frame by frame."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy.fft import rfft

from bssgui.dsp.stft import analysis_window
from bssgui.errors import InputError
from bssgui.separation.method import Method, Phase, Progress, View
from bssgui.separation.outside import spelling
from bssgui.separation.outside.running import checked, load, reported
from bssgui.separation.setup import Setup

MOST_SAMPLES = 1 << 27  # of all mics together: 1 GB in double precision
FITTED_FRAMES = 400  # at most, from which the filters that are shown are estimated


class WholeFileMethod(Method):
    """Its view shows the fixed filters that come nearest to its outputs."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._filters = np.zeros((setup.outputs, len(setup.mics), setup.bins), np.complex64)
        self._steering = self._filters
        self._played = 0

    @abstractmethod
    def output_frame(self, index: int) -> np.ndarray:
        """(outputs, bins) complex64 for that frame of the input; silent after its end."""

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        self._played += 1
        return self.output_frame(self._played - 1)

    def view(self) -> View:
        phase: Phase = "fixed"
        phases = (phase,) * self.setup.outputs
        return View(self._filters.copy(), self._steering.copy(), phases, self.setup.settings.info.label)

    def refuse_beyond(self, seconds: float, limit: float) -> None:
        if seconds > limit:
            setup = self.setup
            raise InputError(
                f"{setup.settings.info.label} holds the whole file in memory, so with {len(setup.mics)} mics "
                f"at {setup.rate} Hz it takes at most {limit:.0f} s, not {seconds:.0f} s"
            )

    def fit_filters(self, frames: Iterable[np.ndarray], count: int) -> None:
        """By least squares, from some of the input's `count` (mics, bins) frames."""
        every = -(-count // FITTED_FRAMES)
        pairs = [(x, self.output_frame(index)) for index, x in enumerate(frames) if index % every == 0]
        x, y = (np.stack(side).transpose(2, 1, 0).astype(complex) for side in zip(*pairs, strict=True))
        cross = y @ x.conj().mT  # (bins, outputs, mics)
        filters = cross @ np.linalg.pinv(x @ x.conj().mT, hermitian=True)
        self._filters = np.ascontiguousarray(filters.transpose(1, 2, 0), np.complex64)
        self._steering = np.ascontiguousarray(cross.conj().transpose(1, 2, 0), np.complex64)

    def __deepcopy__(self, memo: dict[int, Any]) -> WholeFileMethod:
        return copy.copy(self)  # all but the place in the file is constant


class OwnFunction(WholeFileMethod):
    """A user's function from samples to samples."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._theirs = load(setup.settings.method)
        self._window = analysis_window(setup.fft)
        self._outputs = np.zeros((setup.outputs, 0), np.float32)  # with the silence that frame 0 starts with

    def listen(self, blocks: Callable[[], Iterable[np.ndarray]], samples: int) -> None:
        setup = self.setup
        name = self.setup.settings.info.label
        self.refuse_beyond(samples / setup.rate, MOST_SAMPLES / len(setup.mics) / setup.rate)
        mixture = np.concatenate([np.asarray(block, float)[:, setup.mics] for block in blocks()])
        np.nan_to_num(mixture, copy=False, posinf=0, neginf=0)
        parameters = spelling.parameters(setup.settings.method)
        with reported(name):
            answer = self._theirs(mixture, setup.rate, setup.outputs, **parameters)
        outputs = checked(
            _fitted(answer, samples, setup.rate),
            (samples, setup.outputs),
            "samples, sources",
            np.float32,
            name,
        )
        self._outputs = np.pad(outputs.T, ((0, 0), (setup.fft - setup.hop, 0)))

    def learn(self, frames: Callable[[], Iterator[np.ndarray]], count: int, progress: Progress) -> None:
        if self.setup.settings.array:
            self.fit_filters(frames(), count)

    def output_frame(self, index: int) -> np.ndarray:
        samples = self._outputs[:, index * self.setup.hop :][:, : self.setup.fft]
        return np.ascontiguousarray(rfft(samples * self._window[: samples.shape[1]], self.setup.fft))


def _fitted(answer: Any, samples: int, rate: int) -> Any:
    """An inverse STFT often gives a little more or less than it was given. That is made up at the end."""
    if not isinstance(answer, np.ndarray) or answer.ndim != 2 or abs(len(answer) - samples) > rate / 2:
        return answer
    return np.pad(answer[:samples], ((0, max(0, samples - len(answer))), (0, 0)))
