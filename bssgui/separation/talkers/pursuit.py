"""Run the paper's tracker behind the talkers' filters, as they were when someone moved.

The frozen filters' outputs stand in for the microphones, so the demixing matrix starts as the identity,
however many talkers and microphones there are.
"""

import numpy as np

from bssgui.dsp import spatial
from bssgui.separation.iva.demixer import Adapter, Demixer
from bssgui.separation.iva.trackers import TRACKERS, recovering_memory
from bssgui.separation.setup import Setup

REACH_HZ = 32
FLOOR = 0.1  # of the outputs' mean power, in their weights
MEMORY_SECONDS = 3.0  # without quick recovery


class Pursuit:
    """Row 0 is the rest, and row 1 is the mover. Arrays are tiled."""

    def __init__(self, setup: Setup, filters: np.ndarray) -> None:
        """`filters` are (tiles, rows, mics), and sum to the reference mic."""
        self.setup = setup
        self._frozen = filters.copy()
        self._frozen[:, 0] = filters.sum(1)  # the reference mic, so that the outputs can be scaled to it
        self._seconds = 0.0  # for which the mover has been heard
        demixer = _demixer(len(filters), filters.shape[1])
        tracking = setup.settings.info.tracker
        self._adapter: Adapter = TRACKERS[tracking](demixer, 1) if tracking else demixer

    @property
    def rule(self) -> str:
        return self._adapter.rule

    def follow(self, x: np.ndarray, heard: bool) -> np.ndarray:
        """Take a (tiles, mics) frame of unit power, and return each row's share of it, (rows, tiles).

        It learns only while the mover is `heard`, or their output would take whoever else is talking.
        """
        setup, adapter = self.setup, self._adapter
        z = spatial.apply(self._frozen, x)
        y = adapter.separate(z)
        if heard:
            self._seconds += setup.hop / setup.rate
            quickly = setup.settings.uses("quick_recovery")
            forget = setup.decay(recovering_memory(self._seconds) if quickly else MEMORY_SECONDS)
            powers = spatial.smooth(self._powers(y), setup.band(0, REACH_HZ).stop)
            y = adapter.update(z, y, 1 / (powers + np.float32(FLOOR) * powers.mean(0)), forget)
        powers = self._powers(y)
        return powers / powers.sum(0)

    def filters(self) -> np.ndarray:
        """(tiles, rows, mics)."""
        return spatial.product(
            spatial.rescaled(self._adapter.matrices()[0], self._adapter.gains), self._frozen
        )

    def _powers(self, y: np.ndarray) -> np.ndarray:
        return spatial.powers(spatial.multiply(y, self._adapter.gains)) + np.float32(1e-6)


def _demixer(count: int, size: int) -> Demixer:
    """One that takes the others from row 0, and whose covariances say that this is right."""
    demixer = Demixer(count, size, 0, "IP")
    demixer.W[:, 0, 1:, 0] = -1
    demixer.A[:, 1:, 0, 0] = 1
    mixing = demixer.A[0, :, :, 0, 0]
    demixer.V[:, :, :, 0] = (mixing.T @ mixing)[np.tril_indices(size)][:, None]
    demixer.gains[:, :, 0] = 1
    demixer.started = True
    return demixer
