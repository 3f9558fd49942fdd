"""Give cues that were made in one run to the same people in another.

A copy of the new run is played as far as each sighting, and its talkers are matched with those seen there.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bssgui.audio.recording import Recording
from bssgui.engine.cues import ABSENT, CLICK_SECONDS, SEATING_SECONDS, SETTLED_SECONDS, Cues
from bssgui.engine.job import Report
from bssgui.engine.people import EDGES, PersonSighting, Seating, likeness, phasors, pool
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import BLOCK, Sound
from bssgui.errors import InputError
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup
lazy from bssgui.engine.pipeline import Pipeline

UNKNOWN_BASIS = "format 1"  # of an old session, which does not say who its numbers were
ORDER_SECONDS = 15.0  # into a take, where its talkers are compared with the new run's
HEARD_SECONDS = 6.0  # of sound that a place is worked out from
ABSENCE_SECONDS = 20.0  # to each side of a mark, long enough for everyone to have had a turn
FRAME_SECONDS = 0.064
QUIET = 1e-3  # an output with less of the loudest one's power has no talker to be placed
CLEAR = 0.9  # the likeness from which a band of a frame counts as coming from a place


def basis_of(setup: Setup, start: object = None) -> str:
    """A name for a run, the same only where the outputs are sure to be. `start` is what it began with."""
    return hashlib.sha256(ascii((_code_digest(), setup, start)).encode()).hexdigest()[:16]


def find_again(start: Pipeline, sound: Sound, cues: Cues, report: Report) -> Cues:
    """`cues`, for the outputs of the run that `start` is about to make. Those with no sighting stay."""
    basis = start.cues.basis
    if cues.basis == UNKNOWN_BASIS and cues.mentions():
        start.notes += (
            "This session is from an older bssgui, which did not store who was who. Each mark has gone to "
            "whoever moved then: check the marks and names, and save the session again",
        )
        return replace(_give_to_movers(start.copy(), sound, cues, report), basis=basis)
    if cues.basis == basis or not cues.sightings:
        return replace(cues, basis=basis)
    found: dict[PersonSighting, int] = {}

    def number(source: int, time: float | None) -> int:
        sighting = cues.sighting(source, time)
        return found.get(sighting, _absent(source)) if sighting else source

    scout = start.copy()
    sightings = sorted(cues.sightings, key=lambda sighting: sighting.seating.time)
    for sighting in sightings:
        scout.recue(replace(cues.renumbered(number), joins=()))
        _play(scout, sound, sighting.seating.time, sightings[-1].seating.time, report)
        found[sighting] = sighting.seating.match(scout.seating()).get(
            sighting.output, _absent(sighting.source)
        )
    moved = tuple(replace(sighting, source=found[sighting]) for sighting in cues.sightings)
    return replace(cues.renumbered(number), sightings=moved, basis=basis)


def sight(pipeline: Pipeline, sound: Sound, report: Report) -> Cues:
    """The cues of a run, with sightings from playing it as far as they need."""
    cues, seatings = pipeline.cues, []
    last = max((time or SETTLED_SECONDS for _, time in cues.mentions()), default=0)
    for time in np.arange(1, sound.samples / sound.rate / SEATING_SECONDS + 1) * SEATING_SECONDS:
        _play(pipeline, sound, time, last, report)
        seatings.append(pipeline.seating())
        if time >= last and all(cues.sighted(seatings).sighting(*mention) for mention in cues.mentions()):
            break
    return cues.sighted(seatings)


def keep_order(start: Pipeline, sound: Sound, cues: Cues, outputs: Sequence[Path], report: Report) -> Cues:
    """Put the talkers of a new run in the order of a take's own `outputs`. Gives the cues to go on with."""
    setup = start.setup
    if Trait.SEPARATES not in setup.settings.info.traits:
        return cues
    marked = [mark.time for mark in cues.marks if mark.time > CLICK_SECONDS and not cues.sightings]
    time = min(ORDER_SECONDS, sound.samples / sound.rate, *marked)
    recorded = _recorded_seating(sound, setup.mics, outputs, time)
    scout = start.copy()
    _play(scout, sound, time, time, report)
    matched = {
        lane: output for lane, output in recorded.match(scout.seating()).items() if lane < setup.outputs
    }
    others = (output for output in range(setup.outputs) if output not in matched.values())
    order = tuple(matched[lane] if lane in matched else next(others) for lane in range(setup.outputs))
    if order != tuple(range(setup.outputs)):
        start.order = order
        start.cues = replace(start.cues, basis=basis_of(setup, (start.cues.basis, order)))
    return cues if cues.basis else cues.sighted([recorded])


def _absent(source: int) -> int:
    return source if source >= ABSENT else source + ABSENT


def _play(pipeline: Pipeline, sound: Sound, time: float, last: float, report: Report) -> None:
    """As far as `time`, on the way to `last`."""
    end = min(round(time * sound.rate), sound.samples)
    while pipeline.given < end:
        report(Task("Finding the talkers again", pipeline.given / sound.rate / max(last, time), True))
        pipeline.pull(sound, min(BLOCK, end - pipeline.given))


def _give_to_movers(scout: Pipeline, sound: Sound, cues: Cues, report: Report) -> Cues:
    """A marked lane's name goes with its first mark."""
    marks = sorted(cues.marks, key=lambda mark: mark.time)
    lanes: dict[int, int] = {}
    for index, mark in enumerate(marks):
        scout.recue(Cues(tuple(marks[:index])))
        _play(scout, sound, max(mark.time - CLICK_SECONDS, 0.75 * mark.time), marks[-1].time, report)
        seating = scout.seating()
        if seating.outputs and mark.time < sound.samples / sound.rate:
            times = [other.time for other in marks if abs(other.time - mark.time) > HEARD_SECONDS]
            start = max([mark.time - ABSENCE_SECONDS, *(time for time in times if time < mark.time)])
            end = min(
                [mark.time + ABSENCE_SECONDS, *(time - CLICK_SECONDS for time in times if time > mark.time)]
            )
            before = _presence(sound, seating, start, seating.time)
            after = _presence(sound, seating, mark.time, end)
            marks[index] = replace(mark, source=seating.outputs[np.argmin(after / before)])
        if marks[index].source not in lanes.values():
            lanes.setdefault(mark.source, marks[index].source)
    earlier = {new: old for old, new in lanes.items()}

    def number(source: int, time: float | None) -> int:
        if source in lanes:
            return lanes[source]
        while source in earlier:  # a mover has taken this lane, and left another
            source = earlier[source]
        return source

    return replace(cues.renumbered(number), marks=tuple(marks))


def _presence(sound: Sound, seating: Seating, start: float, end: float) -> np.ndarray:
    """(talkers,) the share of that time and of the bands in which each place is heard clearly."""
    frames, frequencies = _spectra(sound, start, end)
    scores = likeness(pool(phasors(frames[:, seating.mics]), frequencies), seating.places)
    clear = (scores > CLEAR) & (scores == scores.max(1, keepdims=True))
    return clear.mean((0, 2)) + 0.01  # so that a place that is never heard does not seem to have been left


def _recorded_seating(sound: Sound, mics: tuple[int, ...], outputs: Sequence[Path], time: float) -> Seating:
    """How each of the recorded `outputs` was heard at the microphones, in the seconds before `time`."""
    frames, frequencies = _spectra(sound, time - HEARD_SECONDS, time)
    steering = np.zeros((len(outputs), len(mics), len(frequencies)), complex)
    for row, path in zip(steering, outputs, strict=True):
        with suppress(InputError, ValueError), Recording(path) as output:  # missing, or no longer the take's
            own = _spectra(output, time - HEARD_SECONDS, time)[0][:, 0]
            row[:] = np.einsum("tmf,tf->mf", frames[:, mics], own.conj())
    power = np.abs(steering).sum((1, 2))
    steering[power < QUIET * power.max(initial=0)] = 0
    return Seating.of(time, mics, steering, frequencies)


def _spectra(sound: Sound, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
    """(frames, channels, bins) between two times, and the bins' frequencies."""
    size = round(FRAME_SECONDS * sound.rate)
    first = max(0, round(start * sound.rate))
    block = np.nan_to_num(sound.read(first, min(round(end * sound.rate), sound.samples) - first))
    frames = sliding_window_view(np.pad(block, ((0, size), (0, 0))), size, axis=0)[:: size // 2]
    frequencies = np.fft.rfftfreq(size, 1 / sound.rate)
    used = frequencies < EDGES[-1]
    window = np.hanning(size).astype(np.float32)
    return np.array([np.fft.rfft(frame * window)[:, used] for frame in frames]), frequencies[used]


@cache
def _code_digest() -> str:
    """Any change to the separation's code may change who is on which output."""
    package = Path(__file__).parents[1]
    files = sorted(file for layer in ("dsp", "separation") for file in (package / layer).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
