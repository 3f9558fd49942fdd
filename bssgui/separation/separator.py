"""The one way to run a method on audio, in blocks of any length."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike
from typing import Any, ClassVar

import numpy as np

from bssgui.arrays import load_geometry
from bssgui.dsp.beampattern import band_patterns
from bssgui.dsp.jit import kernel
from bssgui.dsp.stft import Analyser, Synthesiser
from bssgui.errors import InputError
from bssgui.separation import state
from bssgui.separation.channels import ChannelFault, ChannelWatch
from bssgui.separation.dereverb.stage import Dereverberator
from bssgui.separation.low_latency import LowLatencyPath
from bssgui.separation.method import Event, Progress, Talker, Turn, View
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup
from bssgui.separation.turns import TurnLog

DISMISSED_SECONDS = (2.0, 10.0)  # how long before and after a dismissed detection it stays dismissed
WILDEST = 1e19  # the square of anything more overflows


class Separator:
    """Separates a stream. The result depends on the audio, settings and marks, never on block size.

    `method` is a name or a `Settings`; the other keywords are the fields of `Settings`.
    """

    RECORDS: ClassVar = {"events": list[Event], "_dismissed": list[Event]}

    def __init__(
        self, method: str | Settings = "fastoss", *, channels: int, rate: int, **options: Any
    ) -> None:
        if isinstance(options.get("array"), str | PathLike):
            options["array"] = load_geometry(options["array"])
        settings = replace(method, **options) if isinstance(method, Settings) else Settings(method, **options)
        self.setup = setup = Setup.resolve(settings, channels, rate)
        self.settings = settings = setup.settings
        self.sources = setup.outputs
        self._method = setup.implementation()(setup)
        self._fir = LowLatencyPath(setup) if settings.uses("low_latency") else None
        self.latency = self._fir.latency if self._fir else setup.fft  # samples by which the outputs are late
        self.position = 0  # samples taken so far
        self.events: list[Event] = []  # the marks so far, the detector's included
        self.adapt = True  # switch off to hold the filters and save the CPU
        self._analyser = Analyser(setup.fft, setup.hop, setup.mics)
        self._synthesiser = Synthesiser(setup.fft, setup.hop, setup.outputs + 1)  # and their surplus
        self._turns = TurnLog(setup)
        self._heard = np.zeros(self.latency, np.float32)  # a ring of the reference mic's last samples
        self._dereverb = Dereverberator(setup.mics, setup.rate) if settings.uses("dereverb") else None
        self._watch = ChannelWatch(setup.mics, rate=setup.rate, hop=setup.hop)
        self._offset = 0 if settings.plain else 2  # bins that are left out
        self._dismissed: list[Event] = []
        self._ready = settings.causal

    def process(self, block: np.ndarray, rest: bool = False) -> np.ndarray:
        """(samples, channels) -> (samples, sources) float32, `latency` samples late.

        With `rest`, one more column holds what the outputs leave of the reference mic.
        """
        block = self._checked(block)
        if not self._ready:
            raise InputError("these settings need the whole recording: call learn() before process()")
        if self._dereverb:
            block = self._dereverb.process(block, self.adapt)
        outputs = np.zeros((len(block), self.sources + 1), np.float32)
        start = 0
        while start < len(block):
            taken = self._analyser.push(block, start)
            heard, given = self._analyser.newest(taken), outputs[start : start + taken]
            if self._fir:
                self._fir.convolver.process(heard, given)
            else:
                self._synthesiser.pull(outputs, start, taken)
            _add_rest(heard[self._method.reference], self._heard, self.position, given, rest)
            start += taken
            self.position += taken
            if not self._analyser.missing:
                self._process_frame()
        return outputs if rest else outputs[:, :-1]

    def learn(
        self,
        blocks: Callable[[], Iterable[np.ndarray]],
        samples: int,
        progress: Progress,
        marks: Sequence[Event] = (),
    ) -> None:
        """Study a whole recording first, as settings that are not `causal` need.

        Each call of `blocks` yields all `samples` of it anew, as (samples, channels) arrays.
        """
        if self._dereverb:
            given = blocks
            blocks = self._dereverb.learn(
                lambda: map(self._checked, given()), samples, _part(progress, 0, 0.4)
            )
            progress = _part(progress, 0.4, 1)
        tail = np.zeros((self.setup.fft, self.setup.channels), np.float32)

        def frames() -> Iterator[np.ndarray]:
            analyser = Analyser(self.setup.fft, self.setup.hop, self.setup.mics)
            for block in map(self._checked, chain(blocks(), [tail])):
                yield from (self._without_offset(self._frame(analyser, True)) for _ in analyser.fill(block))

        self._method.expect(marks)
        self._method.listen(blocks, samples)
        self._method.learn(frames, (samples + len(tail)) // self.setup.hop, progress)
        self._ready = True

    def mark_moved(self, source: int) -> None:
        """Say that `source`, counted from 0, has just moved."""
        self._mark(Event(self.position / self.setup.rate, self._checked_output(source)))

    def join(self, output: int, into: int) -> None:
        """Say that two outputs are one person: from now on `into` carries both."""
        self._method.join(self._checked_output(output), self._checked_output(into))

    def drop(self, output: int) -> None:
        """Say that an output is nobody: from now on its sound goes to the rest."""
        self._method.drop(self._checked_output(output))

    def dismiss(self, event: Event) -> None:
        """Keep the detector from making this mark, or one much like it. Call before its time."""
        self._dismissed.append(event)

    def aim(self, azimuth: float | None) -> None:
        """Extract the talker at `azimuth` degrees from now on; None lets the method choose."""
        self._method.aim(azimuth)

    def view(self) -> View:
        talkers = tuple(Talker(*pair) for pair in self._method.speaking().items())
        return replace(self._method.view(), talkers=talkers)

    @property
    def talkers(self) -> list[Talker]:
        """The outputs in use."""
        azimuths = self.azimuths()
        return [Talker(k, speaking, azimuths[k]) for k, speaking in self._method.speaking().items()]

    @property
    def found(self) -> int:
        """How many outputs have had a talker. They are the first ones, and the others have been silent."""
        return self._turns.found if self.setup.finds_talkers else self.sources

    @property
    def turns(self) -> list[Turn]:
        """Who has spoken when, by the input's clock and in order of start."""
        return self._turns.all()

    def azimuths(self) -> list[float | None]:
        """Each output's direction in degrees; None where it has none, or there is no geometry."""
        found = self.view().azimuths(self.setup) if self.settings.array else None
        return list(found or [None] * self.sources)

    def beampattern(self, low: float, high: float, whole: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Azimuths in degrees, and each output's gain toward them in dB over a band in Hz.

        It is of the filters' first milliseconds, which meet the direct sound, unless `whole` is set.
        """
        if not self.settings.array:
            raise InputError("a beampattern needs the array's geometry")
        positions = self.settings.array.positions
        return band_patterns(self.view().filters, positions, self.setup.frequencies, low, high, whole)

    @property
    def faults(self) -> list[ChannelFault]:
        """The channels that have lately been dead, or copies of others."""
        return self._watch.faults

    def copy(self) -> Separator:
        """A checkpoint: an independent separator that goes on exactly as this one would."""
        return copy.deepcopy(self, {id(self.setup): self.setup, id(self.settings): self.settings})

    def continued(self, setup: Setup) -> Separator:
        """A copy that goes on with `setup`, which `continues` this one's, and keeps all that was learnt."""
        twin = copy.deepcopy(self, {id(self.setup): setup, id(self.settings): setup.settings})
        if setup != self.setup:
            twin._method.follow_settings()
        return twin

    def state(self) -> dict[str, np.ndarray]:
        """All that it has learnt, as named arrays for `restore`."""
        if Trait.OUTSIDE in self.settings.info.traits or not self.settings.causal:
            raise InputError(f"what {self.settings.info.label} has learnt cannot be stored")
        return state.flatten(self)

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Go on exactly as the separator whose `state` this is would. If it does not fit, nothing changes."""
        twin = Separator(self.settings, channels=self.setup.channels, rate=self.setup.rate)
        state.fill(twin, arrays)
        vars(self).update(vars(twin))

    def _process_frame(self) -> None:
        frame = self._frame(self._analyser, self.adapt)
        if not self._fir:
            outputs = self._clean(self._method.process(self._without_offset(frame), self.adapt))
            if self._method.surplus is not None:
                outputs = np.pad(outputs, [(0, self.sources + 1 - len(outputs)), (0, 0)])
                outputs[-1] = self._method.surplus
            self._synthesiser.add(outputs)
        elif self.adapt:
            self._fir.hear(frame)
            self._method.process(self._without_offset(frame), True)
            self._fir.fit(self._clean(self._method.filters()), max(self._method.speaking(), default=0) + 1)
        self._turns.note(self.position, self._method.speaking())
        self._follow_detection()

    def _frame(self, analyser: Analyser, adapt: bool) -> np.ndarray:
        if self._watch.check(analyser.samples):
            self._avoid_faults()
        if adapt:
            self._method.hear(analyser.newest(self.setup.hop))
        return analyser.spectrum()

    def _without_offset(self, frame: np.ndarray) -> np.ndarray:
        """Fill the bins that a DC offset reaches from their neighbour: empty bins would have no solution."""
        if self._offset:
            frame[:, : self._offset] = frame[:, self._offset, None]
        return frame

    def _avoid_faults(self) -> None:
        faulty = {fault.channel for fault in self.faults}
        if not self.settings.plain:
            self._method.use_mics([index for index, mic in enumerate(self.setup.mics) if mic not in faulty])

    def _clean(self, result: np.ndarray) -> np.ndarray:
        """Outputs or filters with no DC. On overflow they are silent, and an online method starts again."""
        if _clear_offset(result.reshape(-1, self.setup.bins), self._offset):
            return result
        if self.settings.causal:
            self._method = type(self._method)(self.setup)
            self._avoid_faults()
        return np.zeros_like(result)

    def _mark(self, event: Event) -> None:
        if Trait.MARKS in self.settings.info.traits or event.by == "user":
            self.events.append(event)
        self._method.mark_moved(event)

    def _follow_detection(self) -> None:
        source = self._method.suspect()
        if source is None:
            return
        now, (before, after) = self.position / self.setup.rate, DISMISSED_SECONDS
        if not any(old.source == source and -before <= now - old.time <= after for old in self._dismissed):
            self._mark(Event(now, source, "detector"))

    def _checked_output(self, output: int) -> int:
        if not 0 <= output < self.sources:
            raise InputError(f"there is no source {output + 1}: there are {self.sources}")
        return int(output)

    def _checked(self, block: np.ndarray) -> np.ndarray:
        block = np.ascontiguousarray(block, np.float32)
        if block.ndim != 2 or block.shape[1] != self.setup.channels:
            raise InputError(f"a block must be shaped (samples, {self.setup.channels}), not {block.shape}")
        return block


@kernel
def _add_rest(heard: np.ndarray, ring: np.ndarray, position: int, outputs: np.ndarray, wanted: bool) -> None:
    """Delay the reference mic through the `ring`, and add what the outputs leave of it to the last column."""
    at = position % len(ring)
    for n in range(len(heard)):
        if wanted:
            left = ring[at]
            for k in range(outputs.shape[1] - 1):
                left -= outputs[n, k]
            outputs[n, -1] += left
        ring[at] = heard[n]
        at = at + 1 if at + 1 < len(ring) else 0


@kernel
def _clear_offset(spectra: np.ndarray, bins: int) -> bool:
    """Zero the first bins of each row, and say whether all that is left is of a sane size."""
    spectra[:, :bins] = 0
    wild = False
    for part in spectra.view(np.float32).ravel():
        wild |= not abs(part) < np.float32(WILDEST)
    return not wild


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + done * (end - start))
