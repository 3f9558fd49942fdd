"""What the batch and the live method share: the two outputs, the post-filter and the view."""

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import complexes, maximum, power, reals
from bssgui.separation.method import Phase, View
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup

DEFAULT_STATES = 3
SMOOTHING_SECONDS = 0.08
LEAST_GAIN = 0.1
OVERESTIMATE = 1.2  # of the noise


def state_count(setup: Setup) -> int:
    return (setup.settings.states or DEFAULT_STATES) if Trait.SWITCHING in setup.settings.info.traits else 1


class Splitter:
    """Makes the talker, and the rest of the reference mic, from the extracted signal."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._postfilter = setup.settings.uses("postfilter")
        self._clean = tiles.real_zeros(tiles.count(setup.bins))  # the last output's power over the noise's

    def split(self, heard: np.ndarray, y: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """(2, bins), from the reference mic's bins, the (tiles, 1) extract and its (1, tiles) noise power."""
        if self._postfilter:
            snr = np.minimum(spatial.powers(y) / (OVERESTIMATE * noise), 1e6)
            _suppress(y, snr, spatial.smooth(snr, 1), self._clean, self.setup.decay(SMOOTHING_SECONDS))
        outputs = np.empty((2, self.setup.bins), np.complex64)
        outputs[:1] = tiles.untiled(y, self.setup.bins)
        np.subtract(heard, outputs[0], out=outputs[1])
        return outputs

    def view(
        self,
        reference: int,
        filters: np.ndarray,
        steering: np.ndarray,
        states: np.ndarray,
        phase: Phase,
        sector: tuple[float, float] | None,
    ) -> View:
        """`filters` are (tiles, states, mics) and rescaled; `steering` is (tiles, 1, mics)."""
        bins = self.setup.bins
        switching = filters.shape[1] > 1
        active = states.reshape(-1)[:bins].astype(np.int8)
        every = tiles.untiled(filters, bins)
        talker = np.take_along_axis(every, active[None, None], 0)
        rest = -talker
        rest[0, reference] += 1
        return View(
            np.concatenate([talker, rest]),
            tiles.untiled(steering, bins),
            (phase, phase),
            "Switching CSV" if switching else "CSV",
            every if switching else None,
            active if switching else None,
            sector,
        )


@kernel
def _suppress(
    y: np.ndarray, heard: np.ndarray, nearby: np.ndarray, clean: np.ndarray, smoothing: float
) -> None:
    """A Wiener gain on a decision-directed signal-to-noise ratio, in two steps so that onsets are not late.

    `heard` is y's power over the noise's, `nearby` that smoothed over bins, and `clean` the last estimate.
    """
    y, heard, nearby, clean = complexes(y), reals(heard), reals(nearby), reals(clean)
    for t in range(len(y)):
        ratio = smoothing * clean[t] + (1 - smoothing) * maximum(nearby[0, t] - 1.0, 1e-4)
        kept = power(ratio / (1.0 + ratio))
        clean[t] = kept * heard[0, t]
        ratio = kept * nearby[0, t]
        y[t, 0] *= maximum(ratio / (1.0 + ratio), LEAST_GAIN)
