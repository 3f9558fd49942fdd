"""From places to outputs: whose sound goes where, at which microphone, and the band above the model's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bssgui.dsp import tiles
from bssgui.separation.setup import Setup
from bssgui.separation.talkers.evidence import Location
from bssgui.separation.talkers.model import Model

HIGH_HZ = 5000  # above the model's band, sound is shared out as it is from here up
STEERING_HZ = 8000


class Outputs:
    """`mics` are the rows of the frames that the model uses, and `reference` counts among those."""

    def __init__(self, setup: Setup, mics: Sequence[int], reference: int) -> None:
        self.setup = setup
        self.mics = tuple(mics)
        self.reference = reference
        self._high = setup.band(0, HIGH_HZ).stop

    def alone(self, spectrum: np.ndarray) -> np.ndarray:
        """With one microphone left nothing can be told apart, and all of it is the first output's."""
        outputs = np.zeros((self.setup.outputs, self.setup.bins), np.complex64)
        outputs[0] = spectrum
        return outputs

    def gather(
        self,
        owners: Sequence[int | None],
        active: Sequence[int],
        spectra: np.ndarray,
        x: np.ndarray,
        model: Model,
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The (outputs, bins) of a (mics, bins) frame, from `Model.images`; and `Method.surplus`."""
        outputs = np.zeros((self.setup.outputs, self.setup.bins), np.complex64)
        mics = [self.reference] * len(active)
        surplus = None
        if self.setup.settings.reference_mic == 0 and active:
            mics = model.own_mics(active, self.reference)
        if any(mic != self.reference for mic in mics):
            near = model.images(active, self.reference, mics)
            surplus = np.zeros(self.setup.bins, np.complex64)
            owned = [row for row, index in enumerate(active, 1) if owners[index] is not None]
            surplus[: model.bins] = (near[owned] - spectra[owned]).sum(0)
            spectra = near
        shares = self._high_shares(spectra) if model.bins < self.setup.bins else None
        for row, (index, mic) in enumerate(zip(active, mics, strict=True), 1):
            if (output := owners[index]) is None:
                continue
            outputs[output, : model.bins] += spectra[row]
            if shares is not None:
                outputs[output, model.bins :] += shares[row] * x[mic, model.bins :]
                if surplus is not None:
                    surplus[model.bins :] += shares[row] * (x[mic] - x[self.reference])[model.bins :]
        return outputs, surplus

    def filters(self, owners: Sequence[int | None], weights: Sequence[float], model: Model) -> np.ndarray:
        """(outputs, all mics, bins): linear filters, for places that take part by these weights."""
        chosen = [place for place, weight in enumerate(weights) if weight]
        filters = model.filters(chosen, [weights[place] for place in chosen], self.reference)
        return self.spread([owners[place] for place in chosen], filters, model.bins)

    def spread(self, owners: Sequence[int | None], filters: np.ndarray, bins: int) -> np.ndarray:
        """(tiles, 1 + owners, used mics) filters over the first `bins` -> (outputs, all mics, all bins)."""
        setup = self.setup
        result = np.zeros((setup.outputs, len(setup.mics), setup.bins), np.complex64)
        for output, rows in zip(owners, tiles.untiled(filters, bins)[1:], strict=True):
            if output is not None:
                result[output, self.mics, :bins] += rows
                passed = rows[self.reference, self._high :].real
                result[output, self.mics[self.reference], bins:] += passed.mean() if len(passed) else 0
        if len(self.mics) < 2:
            result[0, self.mics[0]] = 1
        return result

    def steering(self, locations: dict[int, Location]) -> np.ndarray:
        """(outputs, all mics, bins): each talker's direct sound."""
        setup = self.setup
        result = np.zeros((setup.outputs, len(setup.mics), setup.bins), np.complex64)
        turns = (-2e-3 * np.pi * setup.frequencies[setup.band(0, STEERING_HZ)]).astype(np.float32)
        for output, location in locations.items():
            phases = np.outer(np.array(location.delays, np.float32), turns)
            result[output, self.mics, : len(turns)] = np.cos(phases) + 1j * np.sin(phases)
        return result

    def _high_shares(self, spectra: np.ndarray) -> np.ndarray:
        high = spectra[:, self._high :].view(np.float32)
        powers = np.einsum("kf,kf->k", high, high)
        return powers / (powers.sum() + np.float32(1e-30))
