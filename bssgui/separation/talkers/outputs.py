"""From places to outputs: whose sound goes where, at which microphone, and the band above the model's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from bssgui.dsp import tiles
from bssgui.separation.setup import Setup
from bssgui.separation.talkers.evidence import Location
from bssgui.separation.talkers.model import Model, Part, Run

HIGH_HZ = 5000  # above the model's band, sound is shared out as it is from here up
STEERING_HZ = 8000
CHOICE_SECONDS = 0.5  # between choices of each place's mic


class Separated(NamedTuple):
    spectra: np.ndarray  # (1 + parts, the model's bins): the background, and each place that took part
    outputs: np.ndarray  # (outputs, bins)
    surplus: np.ndarray | None  # see `Method.surplus`


class Outputs:
    """`mics` are the rows of the frames that the model uses, and `reference` counts among those."""

    RECORDS: ClassVar = {"_own_mics": list[int]}

    def __init__(self, setup: Setup, mics: Sequence[int], reference: int) -> None:
        self.setup = setup
        self.mics = tuple(mics)
        self.reference = reference
        self._own_mics: list[int] = []  # of each place
        self._choice_due = 0
        self._high = setup.band(0, HIGH_HZ).stop

    def alone(self, spectrum: np.ndarray) -> np.ndarray:
        """With one microphone left nothing can be told apart, and all of it is the first output's."""
        outputs = np.zeros((self.setup.outputs, self.setup.bins), np.complex64)
        outputs[0] = spectrum
        return outputs

    def separate(
        self, model: Model, parts: Sequence[Part], owners: Sequence[int | None], x: np.ndarray, run: Run = map
    ) -> Separated:
        """Let the model share out the (mics, bins) frame that it has taken. `owners` are all the places'."""
        if self._choice_due <= 0 or len(self._own_mics) != len(owners):
            self._choice_due = self.setup.frames(CHOICE_SECONDS)
            chosen = self.setup.settings.reference_mic != 0
            self._own_mics = [self.reference] * len(owners) if chosen else model.own_mics(self.reference)
        self._choice_due -= 1
        at_reference = [self.reference] * (1 + len(parts))
        mics = [self.reference, *(self._own_mics[part.place] for part in parts)]
        spectra, *elsewhere = model.separate(
            parts, [mics] if mics == at_reference else [mics, at_reference], run
        )
        rows = [
            (row, owner) for row, part in enumerate(parts, 1) if (owner := owners[part.place]) is not None
        ]
        outputs = self._gathered(rows, spectra, x, mics)
        if not elsewhere:
            return Separated(spectra, outputs, None)
        return Separated(
            spectra, outputs, (outputs - self._gathered(rows, elsewhere[0], x, at_reference)).sum(0)
        )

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
        kilohertz = setup.frequencies[setup.band(0, STEERING_HZ)] / 1000
        for output, location in locations.items():
            result[output, self.mics, : len(kilohertz)] = location.wave(kilohertz)
        return result

    def _gathered(
        self, rows: Sequence[tuple[int, int]], spectra: np.ndarray, x: np.ndarray, mics: Sequence[int]
    ) -> np.ndarray:
        """(outputs, bins), given the output of each row of the model's `spectra`."""
        bins = spectra.shape[1]
        outputs = np.zeros((self.setup.outputs, self.setup.bins), np.complex64)
        for row, output in rows:
            outputs[output, :bins] += spectra[row]
        if bins + 1 < self.setup.bins:
            high = spectra[:, self._high :].view(np.float32)
            powers = np.vecdot(high, high).tolist()
            for row, output in rows:
                outputs[output, bins:] += powers[row] / (sum(powers) + 1e-30) * x[mics[row], bins:]
        return outputs
