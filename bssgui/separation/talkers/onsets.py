"""What the microphones' phases were at the onsets of the last moment. Onsets are mostly direct sound.

A *pattern* is a (bands, 2 * triangle) float32 array: in each band of about 190 Hz, the real and imaginary
parts of a Hermitian matrix over the microphones (see `dsp.linalg`). Off the diagonal are the phase
differences of each pair, and on it is how much louder each microphone is than the mean. Pooling over a band
keeps the direct sound, and drops the fine structure of the echoes, which changes when a head sways.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bssgui.dsp import linalg
from bssgui.dsp.fft import fast_length, rfft
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, conj, lane_sum, maximum, power, reals, spread, sqrt
from bssgui.dsp.stft import analysis_window
from bssgui.separation.setup import Setup

WINDOW_SECONDS = 0.032
FRAMES_A_STEP = 4  # each half a window after the last
BAND_BINS = 6
FIRST_BIN = 7
TOP_HZ = 7900
FLOOR_STEPS, FLOOR_SPANS = 16, 5  # the noise floor is the lowest power in so many spans of so many steps
ECHO_MEMORY = 100.0  # in steps of full weight
LEVEL_WEIGHT = 0.7  # of the levels in a pattern, against the phases
ECHO_PACE = 3  # once they are known, the echoes learn from one step in so many
SILENCE = 1e-22  # mean power of a bin


class Moment(NamedTuple):
    """One step of about 64 ms."""

    pattern: np.ndarray  # summed over each band's bins, by weight
    weights: np.ndarray  # (bands,): about 0.3 where speech fills a band, and 0 in steady noise


class Onsets:
    """Turns samples into moments, and keeps the pattern of the room's echoes and noise."""

    def __init__(self, setup: Setup, used: Sequence[int]) -> None:
        """`used` are the rows of the samples that it listens to."""
        mics = len(used)
        self._mics = slice(None) if mics == len(setup.mics) else list(used)
        size = 2 * fast_length(round(WINDOW_SECONDS / 2 * setup.rate))
        bin_hz = setup.rate / size
        bands = (min(int(TOP_HZ / bin_hz), size // 2 - 1) - FIRST_BIN + 1) // BAND_BINS
        self.seconds = FRAMES_A_STEP * size / 2 / setup.rate  # of a step
        self.frequencies = (FIRST_BIN + BAND_BINS * np.arange(bands) + (BAND_BINS - 1) / 2) * bin_hz
        self.echoes = np.zeros((bands, 2 * linalg.triangle(mics)), np.float32)  # a pattern
        self._echo_weights = np.full(bands, 0.1, np.float32)
        self._window = analysis_window(size)
        self._samples = np.zeros((mics, (FRAMES_A_STEP + 1) * size // 2), np.float32)
        self._filled = size // 2
        self._levels = np.zeros((2, bands * BAND_BINS), np.float32)  # each bin's recent and smoothed power
        self._lowest = np.full((FLOOR_SPANS, bands * BAND_BINS), np.inf, np.float32)
        self._steps = 0  # that were not digital silence
        self._sounding = False

    def hear(self, samples: np.ndarray) -> Iterator[Moment]:
        """Take the next (all mics, samples), and give the moments that they complete."""
        length, overlap = self._samples.shape[1], len(self._window) // 2
        samples = samples[self._mics]
        while samples.shape[1]:
            count = min(length - self._filled, samples.shape[1])
            self._samples[:, self._filled : self._filled + count] = samples[:, :count]
            self._filled += count
            samples = samples[:, count:]
            if self._filled == length:
                yield self._moment()
                self._samples[:, :overlap] = self._samples[:, -overlap:]
                self._filled = overlap

    def _moment(self) -> Moment:
        moment = Moment(np.zeros(self.echoes.shape, np.float32), np.zeros(len(self.echoes), np.float32))
        spectra = rfft(_frames(self._samples, self._window))
        powers, faintest = _powers(spectra, self._levels.shape[1])
        was_sounding, self._sounding = self._sounding, faintest > SILENCE
        if not (self._sounding and was_sounding):  # the edges of digital silence would lower the floor
            return moment
        if not self._steps:
            self._levels[:] = powers.mean(0)
        span, step = divmod(self._steps, FLOOR_STEPS)
        if not step:
            self._lowest[span % FLOOR_SPANS] = np.inf
        self._steps += 1
        rises = _rises(powers, self._levels, self._lowest, span % FLOOR_SPANS)
        if self._steps > ECHO_MEMORY and self._steps % ECHO_PACE:
            np.maximum(rises, 0, out=rises)
        _pool(*_band_sums(spectra, rises), *moment, self.echoes, self._echo_weights)
        return moment


@kernel
def _frames(samples: np.ndarray, window: np.ndarray) -> np.ndarray:
    """(mics, samples) -> (frames, mics, window), overlapping by half."""
    frames = np.empty((FRAMES_A_STEP, len(samples), len(window)), np.float32)
    for frame in range(FRAMES_A_STEP):
        for mic in range(len(samples)):
            part = samples[mic, frame * len(window) // 2 :]
            for n in range(len(window)):
                frames[frame, mic, n] = part[n] * window[n]
    return frames


@kernel
def _powers(spectra: np.ndarray, bins: int) -> tuple[np.ndarray, np.float32]:
    """(frames, mics, all bins) -> (frames, bins): the mean over the mics, from `FIRST_BIN` on; and the
    mean of the faintest frame.
    """
    frames, mics = spectra.shape[:2]
    powers = np.zeros((frames, bins), np.float32)
    for frame in range(frames):
        for mic in range(mics):
            row = spectra[frame, mic, FIRST_BIN:]
            for f in range(bins):
                powers[frame, f] += (row[f].real ** 2 + row[f].imag ** 2) * np.float32(1 / mics)
    return powers, min([row.mean() for row in powers])


@kernel
def _rises(powers: np.ndarray, levels: np.ndarray, lowest: np.ndarray, span: int) -> np.ndarray:
    """How much each of the (frames, bins) counts: as an onset if positive, and as an echo if negative."""
    frames, bins = powers.shape
    rises = np.empty((frames, bins), np.float32)
    recent, smoothed = levels[0], levels[1]
    for f in range(bins):
        floor = lowest[0, f]
        for other in range(1, len(lowest)):
            floor = min(floor, lowest[other, f])
        for frame in range(frames):
            now = powers[frame, f] + 1e-30
            nearby = powers[frame, max(f - 1, 0)] + now + powers[frame, min(f + 1, bins - 1)]
            smoothed[f] += 0.2 * (nearby / 3 - smoothed[f])
            lowest[span, f] = min(lowest[span, f], smoothed[f])
            snr = now / (2 * min(floor, smoothed[f]) + 1e-30)  # a minimum is about half the mean
            if now > recent[f]:
                rises[frame, f] = max(snr - 3, 0) / (snr + 3) * (1 - recent[f] / now)
            else:
                rises[frame, f] = -min(max(snr - 1, 0.01), 1) * (1 - now / recent[f]) ** 2
            recent[f] += 0.3 * (now - recent[f])
    return rises


@kernel
def _band_sums(spectra: np.ndarray, rises: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The patterns of each band's rising bins and of its falling ones, and their weights.

    They are (tiles, 2, triangle) complex and (tiles, 2) real, with the bands in the lanes.
    """
    frames, mics = spectra.shape[:2]
    bands = rises.shape[1] // BAND_BINS
    count = -(-bands // LANES)
    patterns = np.zeros((count, 2, mics * (mics + 1) // 2, 2, LANES), np.float32)
    weights = np.zeros((count, 2, LANES), np.float32)
    heard, rising = np.zeros((mics, 2, LANES), np.float32), np.zeros((1, LANES), np.float32)
    x, rise, sums, totals = complexes(heard), reals(rising), complexes(patterns), reals(weights)
    levels = reals(np.empty((mics, LANES), np.float32))
    pair_scale = (mics * (mics - 1) / 2) ** -0.5  # a plane wave then has unit norm
    level_scale = LEVEL_WEIGHT / mics**0.5
    for t in range(count):
        for frame in range(frames):
            for within in range(BAND_BINS):
                for lane in range(LANES):
                    f = np.uint64(min(t * LANES + lane, bands - 1) * BAND_BINS + within)
                    rising[0, lane] = rises[frame, f]
                    for i in range(mics):
                        value = spectra[frame, i, f + np.uint64(FIRST_BIN)]
                        heard[i, 0, lane], heard[i, 1, lane] = value.real, value.imag
                total = spread(0.0)
                for i in range(mics):
                    levels[i] = power(x[i]) + 1e-30
                    total += levels[i]
                    x[i] /= sqrt(levels[i])
                for kind in range(2):
                    weight = maximum((1 - 2 * kind) / (frames * BAND_BINS) * rise[0], 0.0)
                    if not lane_sum(weight):
                        continue
                    totals[t, kind] += weight
                    for i in range(mics):
                        row, weighted = i * (i + 1) // 2, x[i] * (weight * pair_scale)
                        for j in range(i):
                            sums[t, kind, row + j] += weighted * conj(x[j])
                        sums[t, kind, row + i] += weight * level_scale * (levels[i] * (mics / total) - 1.0)
    return patterns, weights


@kernel
def _pool(
    sums: np.ndarray,
    totals: np.ndarray,
    onsets: np.ndarray,
    onset_weights: np.ndarray,
    echoes: np.ndarray,
    echo_weights: np.ndarray,
) -> None:
    """Make `onsets` of the rising bins in `_band_sums`, and let the falling ones update the mean `echoes`."""
    patterns = sums.reshape(len(sums), 2, -1, LANES)
    for band in range(len(onsets)):
        t, lane = divmod(band, LANES)
        rising, falling = patterns[t, 0, :, lane], patterns[t, 1, :, lane]
        risen, fallen = totals[t, 0, lane], totals[t, 1, lane]
        echo_weights[band] = min(echo_weights[band] + fallen, ECHO_MEMORY)
        square, rate = 0.0, np.float32(1) / echo_weights[band]
        for d in range(len(rising)):
            square += rising[d] ** 2
            echoes[band, d] += rate * (falling[d] - fallen * echoes[band, d])
        # Coherent bands count more, and loud ones less than in proportion.
        emphasis = min(square / (risen**2 + 1e-9), 1.0) ** 0.25 / np.sqrt(risen / 0.3 + 1e-4)
        onset_weights[band] = emphasis * risen
        for d in range(len(rising)):
            onsets[band, d] = emphasis * rising[d]
