"""What every separation method is given and gives back."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bssgui.dsp.direction import estimate_azimuths
from bssgui.errors import InputError
lazy from bssgui.separation.setup import Setup

type Progress = Callable[[float], None]  # told the share that is done; raises to cancel
type Frames = Callable[[], Iterator[np.ndarray]]  # each call yields all of a recording's (mics, bins) frames
type Phase = Literal["learning", "adapting", "tracking", "held", "fixed"]


@dataclass(frozen=True)
class Event:
    """A source, counted from 0, was marked as moved at `time` seconds."""

    time: float
    source: int
    by: Literal["user", "detector"] = "user"


@dataclass(frozen=True)
class Talker:
    """An output that is in use."""

    output: int
    speaking: bool
    azimuth: float | None = None  # degrees; None without a geometry


@dataclass(frozen=True)
class Turn:
    """The talker on `output` spoke from `start` to `end` seconds."""

    output: int
    start: float
    end: float


@dataclass(frozen=True)
class View:
    """What a method is doing now, for display. The arrays are the caller's to keep."""

    filters: np.ndarray  # (outputs, mics, bins) complex: output k is the sum of filters[k] * x over mics
    steering: np.ndarray  # (talkers, mics, bins) complex: how each talker reaches the microphones
    phases: tuple[Phase, ...]  # per output; "held" is an output whose source is taken to be still
    rule: str  # the update that is running, such as "IP" or "FastOSS"
    state_filters: np.ndarray | None = None  # (states, mics, bins): every switching state's filter
    active_states: np.ndarray | None = None  # (bins,) int: the state that each bin uses
    sector: tuple[float, float] | None = None  # the aimed sector's centre and half-width, degrees
    talkers: tuple[Talker, ...] = ()  # the outputs in use, without azimuths; the `Separator` fills this in

    def azimuths(self, setup: Setup) -> tuple[float | None, ...] | None:
        """Each output's direction in degrees, or None where it has none. None without a geometry."""
        if not setup.settings.array:
            return None
        found = estimate_azimuths(self.steering, setup.settings.array.positions, setup.frequencies).tolist()
        return (*(None if math.isnan(one) else one for one in found), *[None] * (setup.outputs - len(found)))


class Method(ABC):
    """Turns frames of microphone spectra into frames of output spectra.

    Frames are always finite. All state must survive `copy.deepcopy`, which is how checkpoints are
    made; a method that has learnt something large and constant shares it in `__deepcopy__`.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.reference = setup.reference
        self._everyone = dict.fromkeys(range(setup.outputs), True)
        # If outputs are heard at other mics: the (bins,) they last held beyond their part of the reference.
        self.surplus: np.ndarray | None = None

    def hear(self, samples: np.ndarray) -> None:
        """The newest (mics, samples) of the frame that is about to be learnt from. They may not be kept."""
        return

    @abstractmethod
    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        """(mics, bins) -> (outputs, bins), complex64. Without `adapt`, only apply the filters.

        Silent outputs at the end may be left out. `frame` is the method's to keep or change.
        """

    @abstractmethod
    def view(self) -> View:
        """The current filters and what is happening to them."""

    def filters(self) -> np.ndarray:
        """`View.filters` alone, for the low-latency path."""
        return self.view().filters

    def speaking(self) -> dict[int, bool]:
        """The outputs in use, and whether each one's talker spoke in the last frame."""
        return self._everyone

    def join(self, output: int, into: int) -> None:
        """Two outputs are one person: from now on, `into` carries both."""
        raise InputError(f"{self.setup.settings.method} cannot join outputs with these settings")

    def drop(self, output: int) -> None:
        """An output is nobody: from now on, its sound goes to the rest."""
        raise InputError(f"{self.setup.settings.method} cannot drop an output with these settings")

    def listen(self, blocks: Callable[[], Iterable[np.ndarray]], samples: int) -> None:
        """The whole input as (samples, channels) blocks, just before `learn`, for a method that wants it."""
        return

    def expect(self, marks: Sequence[Event]) -> None:
        """The user's marks, just before `learn`, for a method that takes them as evidence."""
        return

    def learn(self, frames: Frames, count: int, progress: Progress) -> None:
        """Study the whole input first. Each call of `frames` yields the `count` frames to come."""
        raise InputError(f"{self.setup.settings.method} cannot learn from a whole file")

    def use_mics(self, usable: list[int]) -> None:
        """Only these rows of the frames are worth using from now on; the others are dead or copies."""
        wanted = self.setup.reference
        self.reference = wanted if wanted in usable else usable[0]

    def follow_settings(self) -> None:
        """`setup` has been replaced by one that `continues` it."""
        raise NotImplementedError

    def mark_moved(self, event: Event) -> None:
        """A source has moved. Methods that adapt everything all the time ignore it."""
        return

    def aim(self, azimuth: float | None) -> None:
        """Extract whoever is at `azimuth` degrees; None lets the method choose."""
        raise InputError(f"{self.setup.settings.method} cannot be aimed at a direction")

    def suspect(self) -> int | None:
        """The source that has just been found to have moved, if any. Asked after each frame."""
        return None
