"""From places to outputs: whose sound goes where, at which microphone, and the band above the model's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from bssgui.dsp import tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES
from bssgui.separation.setup import Setup
from bssgui.separation.talkers.evidence import Location
from bssgui.separation.talkers.guidance import Guidance
from bssgui.separation.talkers.model import Model, Run

HIGH_HZ = 5000  # above the model's band, sound is shared out as it is from here up
STEERING_HZ = 8000
CHOICE_SECONDS = 0.5  # between choices of each place's mic


class Outputs:
    """`mics` are the rows of the frames that the model uses, and `reference` counts among those."""

    RECORDS: ClassVar = {"_own_mics": list[int]}

    def __init__(self, setup: Setup, mics: Sequence[int], reference: int) -> None:
        self.setup = setup
        self.mics = tuple(mics)
        self.reference = reference
        self._rows = np.array(mics, np.int64)
        self._own_mics: list[int] = []  # of each place
        self._choice_due = 0
        self._high = setup.band(0, HIGH_HZ).stop

    def alone(self, frame: np.ndarray) -> np.ndarray:
        """With one microphone left nothing can be told apart, and all of it is the first output's."""
        outputs = np.zeros((self.setup.outputs, self.setup.bins), np.complex64)
        outputs[0] = frame[self.mics[0]]
        return outputs

    def separate(self, model: Model, guidance: Guidance, run: Run = map) -> np.ndarray:
        """Each source at its own mic, and also at the reference if that differs. See `Model.separate`."""
        if self._choice_due <= 0 or len(self._own_mics) != len(guidance.owners):
            self._choice_due = self.setup.frames(CHOICE_SECONDS)
            chosen = self.setup.settings.reference_mic is not None
            self._own_mics = (
                [self.reference] * len(guidance.owners) if chosen else model.own_mics(self.reference)
            )
        self._choice_due -= 1
        return model.separate(guidance, self._heard_at(guidance), run)

    def gather(
        self, images: np.ndarray, guidance: Guidance, frame: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The (outputs in use, bins) that `separate` has made of a frame, and their `Method.surplus`."""
        owners = [guidance.owners[row - 1] for row in guidance.rows[1:].tolist()]
        targets = np.array([-1, *(-1 if owner is None else owner for owner in owners)])
        count = max(guidance.speaking, default=0) + 1
        outputs = np.zeros((images.shape[1], count, self.setup.bins), np.complex64)
        _gather(images, targets, frame, self._rows[self._heard_at(guidance)], self._high, outputs)
        return outputs[0], (outputs[0] - outputs[1]).sum(0) if len(outputs) > 1 else None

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

    def _heard_at(self, guidance: Guidance) -> np.ndarray:
        at_reference = [self.reference] * len(guidance.rows)
        own = [self.reference, *(self._own_mics[row - 1] for row in guidance.rows[1:].tolist())]
        return np.array([own] if own == at_reference else [own, at_reference])


@kernel
def _gather(
    images: np.ndarray,
    targets: np.ndarray,
    frame: np.ndarray,
    mics: np.ndarray,
    high: int,
    outputs: np.ndarray,
) -> None:
    """Add each source's image to its target output, unless that is -1.

    Above the model's band it gets of its mic the share that it has from the bin `high` up to there.
    """
    bins = min(len(images) * LANES, outputs.shape[2])
    for n in range(images.shape[1]):
        powers = np.zeros(len(targets))
        for k in range(len(targets)):
            for t in range(high // LANES, len(images) if outputs.shape[2] > bins + 1 else 0, 4):
                for value in images[t, n, k].flat:
                    powers[k] += value * value
        for k in range(len(targets)):
            if targets[k] < 0:
                continue
            output, share = outputs[n, targets[k]], np.float32(powers[k] / (powers.sum() + 1e-30))
            for f in range(bins):
                tile, lane = np.uint64(f // LANES), np.uint64(f % LANES)
                output[f] += complex(images[tile, n, k, 0, lane], images[tile, n, k, 1, lane])
            above, heard = output[bins:], frame[mics[n, k], bins:]
            for f in range(len(above)):
                above[f] += share * heard[f]
