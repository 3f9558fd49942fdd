"""Online ILRMA, as an example of a method of your own. It imports nothing from bssgui.

    bssgui compare jump --methods examples/online_ilrma.py:OnlineIlrma,ip+published -o out

ILRMA (Kitamura et al., 2016) is IVA in which each talker's power spectrogram has a low rank. This short
frame-by-frame form is the project's own: every sum over time becomes a running average.
"""

import numpy as np

TINY = 1e-12


class OnlineIlrma:
    """IVA with a low-rank model of each talker's spectrum."""

    def __init__(self, mics: int, bins: int, sources: int, forget: float = 0.99, rank: int = 2) -> None:
        if sources > mics:
            raise ValueError("ILRMA separates at most one talker per microphone")
        self.spare = mics - sources  # ILRMA takes one mic per talker, so the last ones go unused
        self.forget = forget
        self.frames = 0
        self.demixing = np.tile(np.eye(sources, dtype=complex), (bins, 1, 1))  # (bins, outputs, mics)
        self.covariances = np.tile(self.demixing, (sources, 1, 1, 1))  # (outputs, bins, mics, mics)
        self.bases = np.random.default_rng(0).uniform(0.9, 1.1, (sources, bins, rank))

    def process(self, frame: np.ndarray) -> np.ndarray:
        """(mics, bins) -> (sources, bins)."""
        used = frame[: len(frame) - self.spare]
        if used.any():
            self.frames += 1
            step = max(1 - self.forget, 1 / (self.frames + 10))  # larger while little is known
            power = np.abs(np.einsum("fkm,mf->kf", self.demixing, used)) ** 2 + TINY
            self.update_filters(used, self.fit_spectra(power, step), step)
        return np.einsum("kmf,mf->kf", self.filters(), frame)

    def filters(self) -> np.ndarray:
        """(sources, mics, bins), scaled so that each output sounds as it does at mic 1."""
        scales = np.linalg.inv(self.demixing)[:, 0, :, None]
        return np.pad((scales * self.demixing).transpose(1, 2, 0), ((0, 0), (0, self.spare), (0, 0)))

    def fit_spectra(self, power: np.ndarray, step: float) -> np.ndarray:
        """The model of this frame's (outputs, bins) power, by Itakura-Saito NMF."""
        gains = np.ones((len(power), 1, self.bases.shape[2])) * power.mean(1)[:, None, None]
        for _ in range(3):
            model = np.sum(self.bases * gains, 2, keepdims=True)
            weighted = self.bases / model
            gains *= np.sum(weighted * power[..., None] / model, 1, keepdims=True) / weighted.sum(1)[:, None]
        model = np.sum(self.bases * gains, 2, keepdims=True)
        share = self.bases * gains / model
        self.bases *= 1 + 0.1 * step * share * (np.minimum(power[..., None] / model, 10) - 1)
        self.bases /= self.bases.mean(1, keepdims=True)
        return model[..., 0]

    def update_filters(self, frame: np.ndarray, model: np.ndarray, step: float) -> None:
        """Iterative projection: one output's filter at a time."""
        outer = frame.T[:, :, None] * frame.T[:, None].conj()
        identity = np.eye(len(frame))
        for k, covariance in enumerate(self.covariances):
            covariance += step * (outer / model[k, :, None, None] + 1e-6 * identity - covariance)
            w = np.linalg.solve(self.demixing @ covariance, identity[:, [k]])
            self.demixing[:, k] = (w / np.sqrt((w.conj().mT @ covariance @ w).real))[..., 0].conj()
