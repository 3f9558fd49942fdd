"""The textbook beamformers, aimed at the talkers that this project's FastOSS finds."""

from dataclasses import replace

import numpy as np

from bssgui.dsp.beampattern import plane_waves
from bssgui.errors import InputError
from bssgui.separation.method import Event, Method, View
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

AIM_SECONDS = 0.25  # between updates of the filters
MEMORY_SECONDS = 3.0  # of MVDR's covariance


class DelayAndSum(Method):
    """Each output is a beam along a plane wave, in phase with the reference mic."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        given = {
            name: getattr(setup.settings, name) for name in ("sources", "mics", "array", "reference_mic")
        }
        settings = Settings("fastoss", fft=setup.fft, hop=setup.hop, postfilter=False, **given)
        finding = Setup.resolve(settings, setup.channels, setup.rate)
        self._finder = finding.implementation()(finding)
        self._filters = np.zeros((setup.outputs, len(setup.mics), setup.bins), np.complex64)
        self._usable = list(range(len(setup.mics)))
        self._frames = 0

    def weights(self, waves: np.ndarray) -> np.ndarray:
        """(bins, usable mics, talkers) steering vectors -> the same shape: output = weightsᴴ x."""
        return waves / waves.shape[1]

    def hear(self, samples: np.ndarray) -> None:
        self._finder.hear(samples)

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        if adapt:
            self._finder.process(frame.copy(), True)
            if self._frames % self.setup.frames(AIM_SECONDS) == 0:
                self._aim()
            self._frames += 1
        return np.einsum("kmf,mf->kf", self._filters, frame, order="C")

    def view(self) -> View:
        return replace(self._finder.view(), filters=self._filters.copy(), rule=self.setup.settings.info.label)

    def speaking(self) -> dict[int, bool]:
        return self._finder.speaking()

    def join(self, output: int, into: int) -> None:
        self._finder.join(output, into)

    def drop(self, output: int) -> None:
        self._finder.drop(output)

    def use_mics(self, usable: list[int]) -> None:
        super().use_mics(usable)
        self._finder.use_mics(usable)
        self._usable = usable

    def mark_moved(self, event: Event) -> None:
        self._finder.mark_moved(event)

    def suspect(self) -> int | None:
        return self._finder.suspect()

    def _aim(self) -> None:
        setup = self.setup
        array = self.setup.settings.array
        azimuths = self._finder.view().azimuths(setup)
        assert array and azimuths
        aimed = {output: azimuths[output] for output in self.speaking() if azimuths[output] is not None}
        self._filters[:] = 0
        if aimed:
            waves = plane_waves(array.positions, setup.frequencies, np.array(list(aimed.values())))
            waves = (waves / waves[:, [self.reference]])[:, self._usable]
            self._filters[np.ix_(list(aimed), self._usable)] = self.weights(waves.T).conj().T


class Mvdr(DelayAndSum):
    """Capon's beam: the least output power that passes the aimed direction unchanged.

    The covariance is the whole input's. `loading`, a share of its mean diagonal, keeps it from cancelling
    the talker's own echoes.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._loading = setup.settings.parameters["loading"]
        if not isinstance(self._loading, int | float) or not 1e-6 <= self._loading <= 1e6:
            raise InputError(f"loading must be a number from 1e-6 to 1e6, not {self._loading!r}")
        self._covariance = np.zeros((setup.bins, len(setup.mics), len(setup.mics)), complex)

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        if adapt:
            self._covariance *= self.setup.decay(MEMORY_SECONDS)
            self._covariance += frame.T[:, :, None] * frame.T[:, None].conj()
        return super().process(frame, adapt)

    def weights(self, waves: np.ndarray) -> np.ndarray:
        covariance = self._covariance[:, self._usable][:, :, self._usable]
        level = np.einsum("fmm->f", covariance).real[:, None, None] / len(self._usable) + 1e-30
        solved = np.linalg.solve(covariance / level + self._loading * np.eye(len(self._usable)), waves)
        return solved / np.sum(waves.conj() * solved, axis=1, keepdims=True)
