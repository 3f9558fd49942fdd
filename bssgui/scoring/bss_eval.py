"""BSS-eval SDR and SIR (Vincent et al., 2006) over a whole file, solved by fast_bss_eval.

The library's own entry point transforms whole signals at once, which takes over a gigabyte a minute.
The measures depend only on correlations at short lags, so those are summed here block by block and
handed to its solvers. The tests hold the result to `fast_bss_eval.bss_eval_sources`.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.fft import irfft, rfft
lazy from fast_bss_eval.numpy.cgd import block_toeplitz_conjugate_gradient, toeplitz_conjugate_gradient

from bssgui.scoring.si_sdr import finite, share_to_db

TAPS = 512  # a fixed filter this long on the reference is not counted as distortion
FFT = 8192
ITERATIONS = 150
SCALE = 1e6  # the solvers stop improving at a fixed residual, so they are given large numbers
UNEXPLAINED = 0.1  # of the mixture's energy; above this, what no reference explains is an interferer too


class BssEval:
    """Fed like a `Tally`."""

    def __init__(self, talkers: int, outputs: int) -> None:
        self._talkers = talkers
        signals = talkers + 1 + outputs  # the references, the mixture, then the outputs
        # The last TAPS samples that were summed, then those that are not yet.
        self._pending = np.zeros((TAPS, signals))
        self._spectra = np.zeros((signals, talkers + 1, FFT // 2 + 1), complex)
        self._energy = np.zeros(signals)

    def add(self, references: np.ndarray, outputs: np.ndarray, mixture: np.ndarray) -> None:
        """Append aligned blocks: (samples, talkers), (samples, outputs) and (samples,)."""
        signals = finite(np.column_stack([references, mixture, outputs]))
        self._energy += np.einsum("ns,ns->s", signals, signals)
        self._pending = np.concatenate([self._pending, signals])
        while len(self._pending) >= FFT:
            self._add_cross_spectra(self._spectra, self._pending[:FFT])
            self._pending = self._pending[FFT - TAPS :]

    def improvements(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """iSDR and iSIR in dB, each (talkers,): the scores of the outputs in `order` less the mixture's.

        NaN for a talker with no output or no sound so far, and for iSIR where nothing interferes.
        """
        isdr, isir = np.full((2, self._talkers), np.nan)
        heard = np.flatnonzero(self._energy[: self._talkers])
        matched = heard[order[heard] >= 0]
        if not len(matched) or not self._energy[self._talkers]:
            return isdr, isir
        lags = self._correlations()
        mixture = self._talkers
        scored = np.append(mixture, mixture + 1 + order[matched])

        cross = lags[:TAPS, matched][..., scored].swapaxes(0, 1)  # (talkers, taps, scored)
        target = _projected(toeplitz_conjugate_gradient, lags[:TAPS, matched, matched].T, cross)
        isdr[matched] = _gains(target)

        sources = np.append(heard, mixture) if self._has_remainder(lags[0]) else heard
        among = lags[:, sources[:, None], sources]
        both_ways = np.concatenate([among[:TAPS].swapaxes(1, 2), among[:0:-1]])
        cross = lags[:TAPS, sources][..., scored].reshape(TAPS * len(sources), -1)
        if len(sources) > 1:
            with suppress(np.linalg.LinAlgError):  # references that are copies cannot be told apart
                explained = _projected(block_toeplitz_conjugate_gradient, both_ways, cross)
                isir[matched] = _gains(target / np.maximum(explained, 1e-100))
        return isdr, isir

    def _add_cross_spectra(self, spectra: np.ndarray, block: np.ndarray) -> np.ndarray:
        signals = block.T.copy()
        earlier = rfft(signals[: self._talkers + 1], FFT).conj()
        signals[:, :TAPS] = 0
        used = np.flatnonzero(signals.any(1))  # outputs that have no talker cost nothing
        for signal, later in zip(used, rfft(signals[used], FFT), strict=True):
            spectra[signal] += earlier * later
        return spectra

    def _correlations(self) -> np.ndarray:
        """(TAPS + 1, talkers + 1, signals): the normalised sum of a[n] * b[n + lag]."""
        lags = irfft(self._add_cross_spectra(self._spectra.copy(), self._pending)).T[: TAPS + 1]
        norms = np.sqrt(np.maximum(self._energy, 1e-100))
        return lags / np.outer(norms[: self._talkers + 1], norms)

    def _has_remainder(self, products: np.ndarray) -> bool:
        count = self._talkers
        gains = np.linalg.lstsq(products[:count, :count], products[:count, count])[0]
        return bool(1 - gains @ products[:count, count] > UNEXPLAINED)


def _gains(shares: np.ndarray) -> np.ndarray:
    """(talkers, 1 + talkers), the mixture and then each one's output -> (talkers,) in dB."""
    ratios = share_to_db(shares)
    return ratios[:, 1:].diagonal() - ratios[:, 0]


def _projected(solve: Callable[..., np.ndarray], among: np.ndarray, cross: np.ndarray) -> np.ndarray:
    """The share of each signal's energy that filtered references account for."""
    return np.sum(cross * solve(among, cross * SCALE, n_iter=ITERATIONS), axis=-2) / SCALE
