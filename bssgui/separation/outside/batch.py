"""Batch AuxIVA, ILRMA and FastMNMF. The algorithms are pyroomacoustics' (Scheibler et al., ICASSP 2018)."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count as counter
from typing import Any

import numpy as np
from pyroomacoustics import bss

from bssgui.errors import InputError
from bssgui.separation.method import Progress
from bssgui.separation.outside.whole import WholeFileMethod
from bssgui.separation.setup import Setup

MOST_PRODUCTS = 1 << 27  # frames x bins x mics x mics, which the library holds at once: 2 GB
DITHER = 1e-5  # of the input's level: dead channels would make its matrices singular
CALLBACK_EVERY = 10  # iterations, as the library has it


class Batch(WholeFileMethod):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._values = setup.settings.parameters
        for name, value in self._values.items():
            if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= 10_000:
                raise InputError(f"{name} must be a whole number from 1 to 10000, not {value!r}")
        self._spectra = np.zeros((0, setup.outputs, setup.bins), np.complex64)

    @abstractmethod
    def separate(self, x: np.ndarray, **common: Any) -> np.ndarray:
        """(frames, bins, mics) -> (frames, bins, outputs), as the reference mic hears them."""

    def learn(self, frames: Callable[[], Iterator[np.ndarray]], count: int, progress: Progress) -> None:
        setup = self.setup
        iterations = self._values["iterations"]
        most = MOST_PRODUCTS / setup.bins / (len(setup.mics) * max(len(setup.mics), setup.outputs))
        self.refuse_beyond(count * setup.hop / setup.rate, most * setup.hop / setup.rate)
        every = np.array([frame.T for frame in frames()], np.complex64)
        heard = every.any((1, 2))  # the source models would give silent frames as much say as speech
        if not heard.any():
            return
        x = every[heard].astype(complex)
        level = np.sqrt(np.mean(np.abs(x) ** 2))
        done = counter(0, CALLBACK_EVERY)
        with _seeded(), np.errstate(all="ignore"):
            noisy = x / level + DITHER * np.random.standard_normal(x.shape)
            try:
                y = self.separate(
                    noisy, n_iter=iterations, callback=lambda _: progress(next(done) / iterations)
                )
            except np.linalg.LinAlgError:
                y = np.array(np.nan)
        if not np.isfinite(y).all():
            raise InputError(
                f"{setup.settings.info.label} found no solution: the take may be too short, "
                "or a channel dead or a copy"
            )
        self._spectra = np.zeros((len(every), setup.outputs, setup.bins), np.complex64)
        self._spectra[heard] = level * y.mT
        if setup.settings.array:
            self.fit_filters(every.mT, count)

    def output_frame(self, index: int) -> np.ndarray:
        if index < len(self._spectra):
            return self._spectra[index].copy()
        return np.zeros(self._spectra.shape[1:], np.complex64)

    def _at_reference(self, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        return y * bss.projection_back(y, x[..., self.reference]).conj()


class AuxIva(Batch):
    """With spare mics, the library runs OverIVA."""

    def separate(self, x: np.ndarray, **common: Any) -> np.ndarray:
        return self._at_reference(bss.auxiva(x, self.setup.outputs, proj_back=False, **common), x)


class Ilrma(Batch):
    """It starts from the whitened principal components, one for each talker, since it takes no spare mics."""

    def separate(self, x: np.ndarray, **common: Any) -> np.ndarray:
        by_bin = x.swapaxes(0, 1)
        powers, axes = np.linalg.eigh(by_bin.conj().mT @ by_bin / len(x))
        whitening = (axes / np.sqrt(powers[:, None]))[..., ::-1][..., : self.setup.outputs]
        white = (by_bin @ whitening).swapaxes(0, 1)
        y = bss.ilrma(white, proj_back=False, n_components=self._values["components"], **common)
        return self._at_reference(y, x)


class FastMnmf(Batch):
    def separate(self, x: np.ndarray, **common: Any) -> np.ndarray:
        components = self._values["components"]
        return bss.fastmnmf(
            x, self.setup.outputs, n_components=components, mic_index=self.reference, **common
        )


@contextmanager
def _seeded() -> Iterator[None]:
    """The library draws from numpy's global generator, which is the caller's too."""
    state = np.random.get_state()
    np.random.seed(0)
    try:
        yield
    finally:
        np.random.set_state(state)
