"""From places to outputs: whose sound goes where, at which microphone, and the band above the model's."""

from collections.abc import Sequence
from operator import call
from typing import ClassVar

import numpy as np

from bssgui.dsp import tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES
from bssgui.separation.setup import Setup
from bssgui.separation.talkers.evidence import Location
from bssgui.separation.talkers.guidance import Guidance
from bssgui.separation.talkers.model import Model, Run
from bssgui.separation.talkers.roster import Place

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
        self.prepare_to_restore()

    def alone(self, frame: np.ndarray) -> np.ndarray:
        """With one microphone left nothing can be told apart, and all of it is the first output's."""
        outputs = np.zeros((self.setup.outputs, self.setup.bins), np.complex64)
        outputs[0] = frame[self.mics[0]]
        return outputs

    def separate(
        self, model: Model, guidance: Guidance, places: Sequence[Place], run: Run = call
    ) -> np.ndarray:
        """Each source at its own mic, and also at the reference if that differs. See `Model.separate`."""
        if self._choice_due <= 0 or len(self._own_mics) != len(places):
            self._choice_due = self.setup.frames(CHOICE_SECONDS)
            self._own_mics = [self.reference] * len(places)
            if self.setup.settings.reference_mic is None:
                self._own_mics = model.own_mics(self.reference, [place.anchor for place in places])
            self.prepare_to_restore()
        self._choice_due -= 1
        return model.separate(guidance, self._heard_at, run)

    def prepare_to_restore(self) -> None:
        """List the mic of each source, and in a second row the reference if any of those is another."""
        if not set(self._own_mics) <= set(range(len(self.mics))):
            raise ValueError("its talkers are at other microphones")
        own = [self.reference, *self._own_mics]
        at_reference = [self.reference] * len(own)
        self._heard_at = np.array([own] if own == at_reference else [own, at_reference])

    def gather(
        self, images: np.ndarray, guidance: Guidance, frame: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The (outputs in use, bins) that `separate` has made of a frame, and their `Method.surplus`."""
        count = max(guidance.speaking, default=0) + 1
        outputs = _gather(
            images, guidance.rows, guidance.targets, count, frame, self._rows, self._heard_at, self._high
        )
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


@kernel
def _gather(
    images: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    count: int,
    frame: np.ndarray,
    used: np.ndarray,
    heard_at: np.ndarray,
    high: int,
) -> np.ndarray:
    """(len(heard_at), count, bins): each source's image, added to its target output unless that is -1.

    Above the model's band it gets of its mic the share that it has from the bin `high` up to there.
    """
    outputs = np.zeros((len(heard_at), count, frame.shape[1]), np.complex64)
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
            above, heard = output[bins:], frame[used[heard_at[n, rows[k]]], bins:]
            for f in range(len(above)):
                above[f] += share * heard[f]
    return outputs
