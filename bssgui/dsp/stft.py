"""A streaming short-time Fourier transform that reconstructs exactly, `fft` samples late.

The stream is taken to be silent before it starts, so the first frame ends after one hop.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bssgui.dsp.fft import irfft, rfft
from bssgui.dsp.jit import kernel

LOUDEST = 1e10  # louder samples, like NaN and infinity, are corrupt and count as zero


def analysis_window(fft: int) -> np.ndarray:
    """A periodic Hann window."""
    return np.hanning(fft + 1)[:-1].astype(np.float32)


def synthesis_window(fft: int, hop: int) -> np.ndarray:
    """The window that undoes `analysis_window` when frames overlap and add."""
    window = analysis_window(fft).astype(float)
    phase = np.arange(fft) % hop
    return (window / np.bincount(phase, window**2)[phase]).astype(np.float32)


class Analyser:
    """Collects the channels `mics` of a stream into frames."""

    def __init__(self, fft: int, hop: int, mics: Sequence[int]) -> None:
        self.hop = hop
        self.samples = np.zeros((len(mics), fft), np.float32)  # the frame that is being filled
        self.missing = hop  # samples until it is full
        self._mics = np.array(mics, np.int64)
        self._window = analysis_window(fft)
        self._windowed = np.empty_like(self.samples)

    def push(self, block: np.ndarray, start: int) -> int:
        """Take samples of a (samples, channels) block from `start` until the frame is full; say how many."""
        count = min(self.missing, len(block) - start)
        _append(block, start, count, self._mics, self.samples, self.samples.shape[1] - self.missing)
        self.missing -= count
        return count

    def newest(self, count: int) -> np.ndarray:
        """The last `count` samples that were pushed, (mics, count), with corrupt ones zeroed."""
        end = self.samples.shape[1] - self.missing
        return self.samples[:, end - count : end]

    def spectrum(self) -> np.ndarray:
        """The full frame as (mics, bins) complex64. Starts the next frame."""
        _window_and_shift(self.samples, self._window, self.hop, self._windowed)
        self.missing = self.hop
        return rfft(self._windowed)

    def check_restored(self) -> None:
        if not 0 < self.missing <= self.hop <= self.samples.shape[1] // 2:
            raise ValueError("its place in a frame is impossible")

    def fill(self, block: np.ndarray) -> Iterator[None]:
        """Push all of `block`, pausing at each full frame for `spectrum` to be called."""
        start = 0
        while start < len(block):
            start += self.push(block, start)
            if not self.missing:
                yield


class Synthesiser:
    """Overlaps and adds frames. One hop of samples can be pulled after each."""

    def __init__(self, fft: int, hop: int, channels: int) -> None:
        self._hop = hop
        self._window = synthesis_window(fft, hop)
        self._sum = np.zeros((channels, fft), np.float32)
        self._pulled = 0
        self._used = 0  # channels up to the last that has had sound

    def add(self, spectrum: np.ndarray) -> None:
        """Take a frame of the first channels, (channels, bins). Silent ones at the end cost little."""
        count = _sounding(spectrum)
        self._used = max(self._used, count)
        sounding = spectrum[:count]
        if count % 4 == 3:  # four rows are transformed together, and take less time than three
            sounding = spectrum.take(range(count + 1), 0, mode="clip")
        frames = irfft(sounding, len(self._window))[:count]
        _shift_and_add(frames, self._window, self._hop, self._sum, self._used)
        self._pulled = 0

    def pull(self, block: np.ndarray, start: int, count: int) -> None:
        """Write the next `count` samples into a (samples, channels) block of zeros from `start`."""
        _interleave(self._sum, self._used, self._pulled, block, start, count)
        self._pulled += count

    def check_restored(self) -> None:
        if not 0 <= self._pulled <= self._hop <= self._sum.shape[1] // 2:
            raise ValueError("its place in a frame is impossible")


@kernel
def _append(block: np.ndarray, start: int, count: int, mics: np.ndarray, frame: np.ndarray, at: int) -> None:
    for row in range(len(mics)):
        source, target = block[start : start + count, mics[row]], frame[row, at:]
        for n in range(count):
            target[n] = source[n] if abs(source[n]) <= LOUDEST else 0


@kernel
def _window_and_shift(frame: np.ndarray, window: np.ndarray, hop: int, windowed: np.ndarray) -> None:
    for row in range(len(frame)):
        samples, later = frame[row], frame[row, hop:]
        for n in range(len(window)):
            windowed[row, n] = samples[n] * window[n]
        for n in range(len(later)):
            samples[n] = later[n]


@kernel
def _sounding(spectrum: np.ndarray) -> int:
    """How many rows there are up to the last that is not all zeros; at least one."""
    for row in range(len(spectrum) - 1, 0, -1):
        for value in spectrum[row]:
            if value.real or value.imag:
                return row + 1
    return 1


@kernel
def _shift_and_add(frames: np.ndarray, window: np.ndarray, hop: int, total: np.ndarray, used: int) -> None:
    for row in range(used):
        samples, later, fresh = total[row], total[row, hop:], total[row, len(window) - hop :]
        for n in range(len(later)):
            samples[n] = later[n]
        for n in range(hop):
            fresh[n] = 0
        if row < len(frames):
            for n in range(len(window)):
                samples[n] += frames[row, n] * window[n]


@kernel
def _interleave(rows: np.ndarray, used: int, first: int, block: np.ndarray, start: int, count: int) -> None:
    for row in range(used):
        source, target = rows[row, first:], block[start:, row]
        for n in range(count):
            target[n] = source[n]
