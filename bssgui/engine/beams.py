"""A method's filters at one moment, made small enough to send to the window."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bssgui.dsp.arrivals import arrivals
from bssgui.dsp.beampattern import direct_sound
from bssgui.separation.method import View
from bssgui.separation.setup import Setup

BINS = 128
TOP_HZ = 8000


@dataclass(frozen=True, eq=False)
class Beams:
    """A new one is made about ten times a second."""

    time: float  # seconds into the input
    view: View  # thinned to the bins at `frequencies`, and with no steering vectors
    direct: View  # the same, with only the filters' direct sound
    frequencies: np.ndarray  # (bins,) Hz
    azimuths: tuple[float | None, ...]  # per output; all None without a geometry
    arrivals: np.ndarray | None = None  # as `dsp.arrivals` gives them; None without a geometry

    def fits(self, setup: Setup) -> bool:
        """Just after a change of settings, it may still be of those before."""
        return self.view.filters.shape == (setup.outputs, len(setup.mics), len(_shown_bins(setup)))

    @property
    def nbytes(self) -> int:
        parts = (*vars(self.view).values(), *vars(self.direct).values())
        return sum(part.nbytes for part in parts if isinstance(part, np.ndarray))


def thin(
    view: View, setup: Setup, azimuths: tuple[float | None, ...] | None, time: float, heard: np.ndarray
) -> Beams:
    """`view` at no more frequencies than can be drawn. `heard` is the (samples, mics) just before `time`."""
    bins = _shown_bins(setup)
    states = None if view.active_states is None else view.active_states[bins]

    def thinned(reduce: Callable[[np.ndarray], np.ndarray]) -> View:
        return replace(
            view,
            filters=reduce(view.filters),
            steering=view.steering[:0, :, :0].copy(),
            state_filters=None if view.state_filters is None else reduce(view.state_filters),
            active_states=states,
        )

    whole = thinned(lambda filters: filters[..., bins])
    beams = Beams(time, whole, whole, setup.frequencies[bins], azimuths or (None,) * setup.outputs)
    if not setup.settings.array:
        return beams
    positions = setup.settings.array.positions
    direct = thinned(lambda filters: direct_sound(filters, positions, setup.frequencies, bins))
    return replace(beams, direct=direct, arrivals=arrivals(heard, positions, setup.rate))


def _shown_bins(setup: Setup) -> np.ndarray:
    shown = round(min(setup.rate / 2, TOP_HZ) / setup.rate * setup.fft)
    return np.arange(0, shown, max(1, round(shown / BINS)))
