"""Find the same people again in another run, whose outputs may be in another order.

A person is known by where they were at some moment, among the others: by the phases with which they reached
the microphones, pooled over bands. That needs no geometry, and holds for any method and window.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bssgui.errors import InputError
from bssgui.scoring.si_sdr import assign
from bssgui.separation.method import View
from bssgui.separation.setup import Setup

EDGES = np.arange(300, 3801, 100)  # Hz. Within a band the direct sound adds up, and the echoes cancel
BANDS = len(EDGES) - 1
_SCALE = 127


@dataclass(frozen=True)
class Seating:
    """Where the talkers on `outputs` were at `time` seconds."""

    time: float
    mics: tuple[int, ...]  # input channels
    outputs: tuple[int, ...]
    packed: bytes  # `places` as pairs of int8

    def __post_init__(self) -> None:
        if len(self.packed) != 2 * BANDS * len(self.mics) * len(self.outputs):
            raise InputError("the stored places of the talkers are damaged")

    @classmethod
    def of(cls, time: float, mics: Sequence[int], steering: np.ndarray, frequencies: np.ndarray) -> Seating:
        """`steering` is (outputs, mics, bins), in any scale and phase; zero for an output with no talker."""
        places = pool(phasors(steering), frequencies)
        outputs = np.flatnonzero(places.any((1, 2)))
        pairs = np.stack([places[outputs].real, places[outputs].imag], -1)
        packed = np.rint(_SCALE * pairs).astype(np.int8).tobytes()
        return cls(time, tuple(mics), tuple(outputs.tolist()), packed)

    @classmethod
    def in_view(cls, time: float, view: View, setup: Setup) -> Seating:
        steering = np.zeros_like(view.steering)
        in_use = [talker.output for talker in view.talkers if talker.output < len(steering)]
        steering[in_use] = view.steering[in_use]
        return cls.of(time, setup.mics, steering, setup.frequencies)

    @property
    def places(self) -> np.ndarray:
        """(talkers, mics, BANDS) complex."""
        pairs = np.frombuffer(self.packed, np.int8).reshape(len(self.outputs), len(self.mics), BANDS, 2)
        return (pairs[..., 0] + 1j * pairs[..., 1]) / _SCALE

    def match(self, other: Seating, least: float = 0) -> dict[int, int]:
        """Each talker's output in `other`. Everyone is matched at once, so a mover is whoever is left.

        Those whose `likeness` is under `least` are left out.
        """
        shared = [mic for mic in self.mics if mic in other.mics]
        if len(shared) < 2 or not self.outputs or not other.outputs:
            return {}
        mine, theirs = (one.places[:, [one.mics.index(mic) for mic in shared]] for one in (self, other))
        scores = likeness(mine, theirs).mean(2)
        return {
            output: other.outputs[index]
            for output, index, row in zip(self.outputs, assign(scores), scores, strict=True)
            if index >= 0 and row[index] >= least
        }


@dataclass(frozen=True)
class PersonSighting:
    """The person whom some cues call `source` is the one on `output` in `seating`."""

    source: int
    output: int
    seating: Seating


def phasors(spectra: np.ndarray) -> np.ndarray:
    """(count, mics, bins) as unit phasors against the first microphone that is heard; zero for no phase."""
    with np.errstate(all="ignore"):
        unit = np.nan_to_num(spectra / np.abs(spectra), posinf=0, neginf=0)
    reference = np.count_nonzero(unit, (0, 2)).argmax()
    return unit * unit[:, reference, None].conj()


def pool(values: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """(..., bins) -> (..., BANDS), the mean in each band."""
    edges = np.searchsorted(frequencies, EDGES)
    sums = np.cumsum(values[..., : edges[-1]], -1)[..., edges - 1]
    return np.diff(sums) / np.maximum(np.diff(edges), 1)


def likeness(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(ones, mics, BANDS) and (others, mics, BANDS) -> (ones, others, BANDS), from 0 to 1."""
    ones, others = (
        places / np.maximum(np.linalg.norm(places, axis=1, keepdims=True), 1e-9) for places in (ones, others)
    )
    return np.abs(np.einsum("amf,bmf->abf", ones, others.conj())) ** 2
