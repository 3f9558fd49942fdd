"""Put the files of separate recorders, which start apart and run at slightly different speeds, on one clock.

The offset is the peak of a whitened cross-correlation. The drift is the one that, once undone, makes
the two files most coherent over time, which does not depend on where the talkers are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import soxr

from bssgui.audio.samples import AudioFile, Spool, read_padded

MOST_OFFSET = 30.0  # seconds
MOST_DRIFT = 300e-6
ROOM_DELAY = 0.02  # seconds: an offset up to this may be just sound crossing the room
ARRAY_DELAY = 0.0015  # and up to this, crossing an array or following a talker who walks
BAND = (100, 3600)  # Hz
EXCERPT_SECONDS = 16  # of the first file, that are looked for in the other
FRAME_SECONDS = 0.5
FRAMES = 96  # from which the coherence of a stretch is judged
LEAST_COHERENCE = 1.4  # times what unrelated files have
CLEAR_PEAK = 10  # times the correlation's root mean square


@dataclass(frozen=True)
class Clock:
    """What the first file has at time t, the other has at `offset + (1 + drift) t`."""

    offset: float = 0.0
    drift: float = 0.0

    def time(self, seconds: float) -> float:
        return self.offset + (1 + self.drift) * seconds


def find_clocks(files: Sequence[AudioFile]) -> list[Clock | None]:
    """Each file's clock against the first's; None if they share no sound.

    Files from one recorder get one clock, which keeps the delays between their microphones.
    """
    clocks: list[Clock | None] = [Clock()]
    for index, file in enumerate(files[1:], 1):
        twin = next((other for other in range(index) if _in_step(files[other], file)), None)
        clocks.append(_find_clock(files[0], file) if twin is None else clocks[twin])
    return clocks


def retime(file: AudioFile, clock: Clock, first: AudioFile) -> AudioFile:
    """`file` as the recorder of `first` would have taken it, and silent while it was not recording."""

    def blocks() -> Iterator[np.ndarray]:
        resampler = soxr.ResampleStream(file.rate * (1 + clock.drift), first.rate, file.channels)
        start = round(clock.offset * file.rate)
        owed = first.samples
        while owed:
            block = resampler.resample_chunk(np.nan_to_num(read_padded(file, start, file.rate)))[:owed]
            start += file.rate
            owed -= len(block)
            yield block

    retimed = Spool(file.name, file.channels, first.rate, blocks())
    retimed.notes = (*file.notes, _describe(file, clock, first))
    return retimed


def _describe(file: AudioFile, clock: Clock, first: AudioFile) -> str:
    text = (
        f"{file.name} is from another recorder than {first.name}, and has been lined up with it: "
        f"it starts {abs(clock.offset):.2f} s {'earlier' if clock.offset > 0 else 'later'}"
    )
    if ppm := round(1e6 * clock.drift):
        text += f" and its clock runs {abs(ppm)} ppm {'faster' if ppm > 0 else 'slower'}"
    missing = clock.time(_seconds(first)) - _seconds(file)
    if missing > 1:
        text += f". It stops {missing:.0f} s sooner"
    elif missing < -1:
        text += f". Its last {-missing:.0f} s, after {first.name} has stopped, are left out"
    return text


def _in_step(one: AudioFile, other: AudioFile) -> bool:
    """A quick test that settles the usual case, the mono files of one array."""
    if (one.rate, one.samples) != (other.rate, other.samples):
        return False
    start = max(0.0, 0.9 * _seconds(one) - 2)
    lags, correlation = _correlate(one, other, start, seconds=2, reach=1)
    clear = correlation.max() > CLEAR_PEAK * np.sqrt(np.mean(correlation**2))
    return bool(clear and abs(lags[correlation.argmax()]) <= ARRAY_DELAY)


def _find_clock(first: AudioFile, other: AudioFile) -> Clock | None:
    last_start = max(0.0, _seconds(first) - EXCERPT_SECONDS)
    starts = [min(MOST_OFFSET, last_start / 2), 0.0, *(last_start * share for share in (0.5, 1, 0.25, 0.75))]
    for start in dict.fromkeys(starts):
        lags, correlation = _correlate(first, other, start, EXCERPT_SECONDS, round(MOST_OFFSET) + 2)
        correlation[np.abs(lags) <= ROOM_DELAY] *= 2  # sound that repeats itself fits at other lags too
        offset = float(lags[correlation.argmax()])
        middle = start + min(EXCERPT_SECONDS, _seconds(first)) / 2
        clock, followed = _with_drift(first, other, offset, middle)
        if followed:
            start_together = min(abs(offset), abs(clock.offset)) <= ROOM_DELAY
            return Clock() if start_together and abs(clock.drift) * followed <= ARRAY_DELAY else clock
    return None


def _with_drift(first: AudioFile, other: AudioFile, offset: float, anchor: float) -> tuple[Clock, float]:
    """The clock that is `offset` ahead at time `anchor`, refined over ever longer stretches around it.

    With it comes the length of the longest stretch that it fits, which is 0 if the offset is wrong.
    """
    overlap = max(0.0, -offset), min(_seconds(first), _seconds(other) - offset) - FRAME_SECONDS
    clock = Clock(offset)
    span = FRAMES * FRAME_SECONDS
    reach = MOST_DRIFT
    followed = 0.0
    while True:
        start = max(overlap[0], min(anchor - span / 2, overlap[1] - span))
        length = min(span, overlap[1] - start)
        count = min(FRAMES, int(length / FRAME_SECONDS) + 1)
        if count < 4:
            return clock, followed
        step = 1 / (6 * BAND[1] * length)
        changes = np.arange(-round(reach / step), round(reach / step) + 1) * step
        times = np.linspace(start, start + length, count)
        scores = _coherences(_differences(first, other, clock, times), times, changes)
        if scores.max() < LEAST_COHERENCE:
            return clock, followed
        drift = clock.drift + float(changes[scores.argmax()])
        clock = Clock(offset - drift * anchor, drift)
        offset += _lag(_differences(first, other, clock, times))  # drift had smeared the first peak
        clock = Clock(offset - drift * anchor, drift)
        followed = length
        if length < span:
            return clock, followed
        span *= 4
        reach = 3 * step


def _differences(first: AudioFile, other: AudioFile, clock: Clock, times: np.ndarray) -> np.ndarray:
    """(times, frequencies): how far `other` leads in phase, as unit phasors."""
    return np.array(
        [_frame(other, clock.time(time)) * _frame(first, time).conj() for time in times], np.complex64
    )


def _lag(differences: np.ndarray) -> float:
    """The seconds by which the clearest sound still comes later in the other file."""
    lags = np.arange(-ARRAY_DELAY, ARRAY_DELAY, 1e-5)
    waves = np.exp(2j * np.pi * np.outer(lags, _frequencies(FRAME_SECONDS)))
    return float(lags[(waves @ differences.sum(0)).real.argmax()])


def _coherences(differences: np.ndarray, times: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """For evenly spaced `changes` to the drift, how alike the frames at `times` are in phase; 1 by chance."""
    frames = differences.copy()
    heard = max(1, frames.any(1).sum())
    turns = 2j * np.pi * np.outer(times - times.mean(), _frequencies(FRAME_SECONDS))
    frames *= np.exp(turns * changes[0])
    step = np.exp(turns * np.ptp(changes[:2])).astype(np.complex64)
    scores = np.empty(len(changes))
    for index in range(len(changes)):
        scores[index] = np.mean(np.abs(frames.sum(0)) ** 2) / heard
        frames *= step
    return scores


def _frame(file: AudioFile, start: float) -> np.ndarray:
    """The phases of a frame that begins at `start` seconds, even between two samples."""
    samples = _mono(file, start, FRAME_SECONDS)
    early = start - round(start * file.rate) / file.rate
    phases = _phases(samples * np.hanning(len(samples)), file.rate, FRAME_SECONDS)
    return phases * np.exp(2j * np.pi * early * _frequencies(FRAME_SECONDS))


def _correlate(
    first: AudioFile, other: AudioFile, start: float, seconds: int, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """Lags within `reach` seconds, and how well `other` that much later fits an excerpt of `first`."""
    length = seconds + 2 * reach
    excerpt = _phases(_tapered(_mono(first, start, seconds)), first.rate, length)
    around = _phases(_tapered(_mono(other, start - reach, length)), other.rate, length)
    rate = 8000
    correlation = np.abs(np.fft.ifft(around * excerpt.conj(), length * rate))[: 2 * reach * rate]
    return np.arange(len(correlation)) / rate - reach, correlation


def _tapered(samples: np.ndarray) -> np.ndarray:
    """Faded at both ends, since two abrupt edges would correlate."""
    heard = np.flatnonzero(samples)
    if len(heard) < 2:
        return samples
    edges = np.interp([0, 0.02, 0.98, 1], [0, 1], heard[[0, -1]])
    return samples * np.interp(np.arange(len(samples)), edges, [0, 1, 1, 0]).astype(np.float32)


def _phases(samples: np.ndarray, rate: int, seconds: float) -> np.ndarray:
    """Unit phasors at `_frequencies(seconds)`, which are the same whatever the rate."""
    low, high = (round(hz * seconds) for hz in BAND)
    spectrum = np.fft.rfft(samples, round(seconds * rate))[low:high]
    return np.pad(spectrum / (np.abs(spectrum) + 1e-20), (0, high - low - len(spectrum)))


def _frequencies(seconds: float) -> np.ndarray:
    return np.arange(*(round(hz * seconds) for hz in BAND)) / seconds


def _mono(file: AudioFile, start: float, seconds: float) -> np.ndarray:
    block = read_padded(file, round(start * file.rate), round(seconds * file.rate))
    return np.nan_to_num(block, posinf=0, neginf=0).mean(1)


def _seconds(file: AudioFile) -> float:
    return file.samples / file.rate
