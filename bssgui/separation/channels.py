"""Find microphone channels that carry nothing of their own: dead ones, copies, and ones that only hiss.

Hiss cannot be told by its level. It is steady, and does not rise with the sound that another channel
hears, so nothing is called hiss until there is such a sound. A verdict stands until there is evidence
against it, since a pause shows nothing either way.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bssgui.dsp.fft import rfft

FRAME_SECONDS = 0.064
BAND_EDGES = (200, 500, 1000, 2000, 4000)  # Hz
COPY_BAND = (1000, 4000)  # lower down, the microphones of a small array do hear the same

DEAD_DB = -60  # below the loudest channel
DEAD_DBFS = -100  # and below this, so that a loud fault does not make the others look dead
# What is left of a copy once the scaled original is taken away:
COPY_DB = -45
ROUNDED_COPY_DB = -25  # will do if it is no more than
ROUNDING_DBFS = -90  # what dither to 16 bits leaves in COPY_BAND

SOUND_DB = 12  # by which a channel's loud frames stand above its quiet ones, when it hears something
STEADY_DB = 6  # a hiss's loudest frames stand above its usual ones by less than this
HISS_RISE_DB = 1.5  # and it rises with that sound by less than this
ACQUITTING_DB = 3  # by which a channel must pass those two limits to be used again
SHARED = 0.03  # of its power, that a hiss has in common with a good channel at most
FEWEST_FRAMES = 12  # from which hiss is judged

STRIDE = 2  # a stream has one frame in so many measured
CALM_STRIDE = 5  # once it has long had no fault
KEPT_FRAMES = 48
RECENT_FRAMES = 16  # of those, in which a channel must be dead or a copy
CALM_FRAMES = 6  # between verdicts on a calm stream
CUT_SECONDS = 0.1  # for which a channel must be flat, to be called dead at once
CUT_DBFS = -70  # while another is above this
ABREAST_DB = -10  # if all are usually this near the loudest, as lapel mics with noise gates are not
LOUDEST = 1e10  # louder samples are corrupt
_GOOD, _DEAD, _HISSES = -1, -2, -3


@dataclass(frozen=True)
class ChannelFault:
    """`channel` is dead, only hisses, or is a copy of `original`. Both count from 0."""

    channel: int
    original: int | None = None
    hisses: bool = False

    def __str__(self) -> str:
        if self.hisses:
            return f"Channel {self.channel + 1} only hisses or hums"
        if self.original is None:
            return f"Channel {self.channel + 1} is dead"
        return f"Channel {self.channel + 1} is a copy of channel {self.original + 1}"


def find_faults(
    block: np.ndarray, mics: tuple[int, ...], rate: int, earlier: Sequence[ChannelFault] = ()
) -> list[ChannelFault]:
    """The faults among the channels `mics` of a (samples, channels) block. Silence shows none.

    `earlier` is the verdict on the block before, if there was one.
    """
    size = min(len(block), frame_samples(rate))
    if size < 2:
        return []
    frames = block[: len(block) // size * size, mics].reshape(-1, size, len(mics)).transpose(0, 2, 1)
    frames = np.where(np.abs(frames) <= LOUDEST, frames, 0)
    frames = frames[np.ptp(frames, axis=2).any(1)]
    if not len(frames):
        return []
    powers, covariances, levels = _measure(frames, rate)
    return _judge(powers.mean(0), covariances.mean(0), levels, mics, earlier)


def frame_samples(rate: int) -> int:
    return round(FRAME_SECONDS * rate)


class ChannelWatch:
    """Looks for faults in a stream, from its first sound on."""

    def __init__(self, mics: tuple[int, ...], rate: int, hop: int) -> None:
        self._mics = mics
        self._rate = rate
        self._hop = hop
        count = len(mics)
        self._samples = np.zeros((count, frame_samples(rate)), np.float32)
        self._filled = 0  # samples of the next frame; negative while some are being skipped
        self._frames = 0  # measured so far
        self._flat = np.zeros(count, int)  # samples for which each channel has not changed
        self._powers = np.zeros((RECENT_FRAMES, count))
        self._covariances = np.zeros((RECENT_FRAMES, count, count))
        self._levels = np.zeros((KEPT_FRAMES, count, len(BAND_EDGES) - 1))
        self._verdicts = np.full(count, _GOOD)  # or _DEAD, _HISSES, or the channel that it copies

    @property
    def faults(self) -> list[ChannelFault]:
        return [
            ChannelFault(mic, verdict if verdict >= 0 else None, verdict == _HISSES)
            for mic, verdict in zip(self._mics, self._verdicts.tolist(), strict=True)
            if verdict != _GOOD
        ]

    def check(self, frame: np.ndarray) -> bool:
        """Take a (mics, samples) frame that ends one hop after the last, and say whether `faults` changed."""
        fresh = frame[:, -self._hop :]
        cut = self._find_cuts(fresh)
        return (self._collect(fresh) and self._review()) or cut

    def _find_cuts(self, fresh: np.ndarray) -> bool:
        """Condemn a channel that falls silent while the others go on, before it can mislead a method."""
        first, last = fresh[:, 0].tolist(), fresh[:, -1].tolist()
        ends_alike = any(map(operator.eq, first, last, strict=True))  # a quick first look
        if (
            not ends_alike
            or not (fresh[:, -8:] == fresh[:, :1]).all(1).any()
            or fresh.var(1).max() < _ratio(CUT_DBFS)
        ):
            self._flat.fill(0)
            return False
        self._flat = np.where(np.ptp(fresh, axis=1), 0, self._flat + self._hop)
        good = self._verdicts == _GOOD
        abreast = (self._powers[:, good] > _ratio(ABREAST_DB) * self._powers.max(1, keepdims=True)).all(1)
        if good.sum() < 3 or abreast.mean() < 0.5:  # two may be a hard-panned mix
            return False
        cut = good & (self._flat >= CUT_SECONDS * self._rate)
        self._powers[:, cut] = 0
        self._verdicts[cut] = _DEAD
        return bool(cut.any())

    def _review(self) -> bool:
        """Measure the frame that has been collected, and say whether `faults` changed."""
        powers, covariances, levels = _measure(self._samples[None], self._rate)
        self._powers[self._frames % RECENT_FRAMES] = powers[0]
        self._covariances[self._frames % RECENT_FRAMES] = covariances[0]
        self._levels[self._frames % KEPT_FRAMES] = levels[0]
        self._frames += 1
        if self._frames % CALM_FRAMES and self._is_calm():
            return False
        earlier = self.faults
        power = self._powers[: self._frames].mean(0)
        covariance = self._covariances[: self._frames].mean(0)
        found = _judge(power, covariance, self._levels[: self._frames], self._mics, earlier)
        self._verdicts[:] = _GOOD
        for fault in found:
            verdict = _HISSES if fault.hisses else _DEAD if fault.original is None else fault.original
            self._verdicts[self._mics.index(fault.channel)] = verdict
        return found != earlier

    def _is_calm(self) -> bool:
        return self._frames > KEPT_FRAMES and bool((self._verdicts == _GOOD).all())

    def _collect(self, fresh: np.ndarray) -> bool:
        """Add (mics, samples), and say whether there is a whole frame of sound to measure."""
        size = self._samples.shape[1]
        start = self._filled
        self._filled += fresh.shape[1]
        if self._filled <= 0:
            return False
        wanted = fresh[:, max(0, -start) : size - start]
        self._samples[:, max(0, start) : self._filled] = wanted
        if self._filled < size:
            return False
        self._filled = min(0, self._filled - size * (CALM_STRIDE if self._is_calm() else STRIDE))
        # As sound begins, a good channel can be all zeros too.
        return bool(np.ptp(self._samples[:, : size // 2], axis=1).any())


def _measure(frames: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(frames, mics, samples) -> per frame: powers (mics), covariance in `COPY_BAND`, dB (mics, bands)."""
    size = frames.shape[2]
    frames = frames.astype(np.float32)
    frames -= frames.mean(2, keepdims=True)
    edges = [round(hz * size / rate) for hz in BAND_EDGES]
    spectra = rfft(frames * _window(size))[..., : edges[-1] + 1].astype(complex)
    low, high = (round(hz * size / rate) for hz in COPY_BAND)
    parts = spectra[..., low:high].view(float)
    below = np.cumsum(spectra.real**2 + spectra.imag**2, axis=2)[..., edges]
    levels = 10 * np.log10(below[..., 1:] - below[..., :-1] + 1e-30)
    return np.vecdot(frames, frames) / size, parts @ parts.transpose(0, 2, 1), levels


@lru_cache(maxsize=4)
def _window(size: int) -> np.ndarray:
    """Scaled so that the bins' powers add up to the frame's."""
    window = np.hanning(size + 2)[1:-1]
    return (window * np.sqrt(2 / size / (window @ window))).astype(np.float32)


def _judge(
    power: np.ndarray,
    covariance: np.ndarray,
    levels: np.ndarray,
    mics: tuple[int, ...],
    earlier: Sequence[ChannelFault],
) -> list[ChannelFault]:
    dead = power < min(power.max() * _ratio(DEAD_DB), _ratio(DEAD_DBFS))
    hissed = np.array([ChannelFault(mic, hisses=True) in earlier for mic in mics])
    hisses = _hissing(levels, ~dead, hissed)
    in_band = covariance.diagonal() + 1e-40
    shared = covariance**2 / np.outer(in_band, in_band)
    hisses &= ~(shared[:, ~hisses & ~dead] > SHARED).any(1)
    alike, unlike = _likeness(shared, in_band)
    faults = []
    originals: list[int] = []
    for index, mic in enumerate(mics):
        copied = [
            mics[other]
            for other in originals
            if alike[index, other] or (ChannelFault(mic, mics[other]) in earlier and not unlike[index, other])
        ]
        if dead[index]:
            faults.append(ChannelFault(mic))
        elif hisses[index]:
            faults.append(ChannelFault(mic, hisses=True))
        elif copied:
            faults.append(ChannelFault(mic, copied[0]))
        else:
            originals.append(index)
    return faults if originals else []


def _likeness(shared: np.ndarray, power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two (mics, mics) masks: the pairs that are surely copies, and those that are surely not."""
    left = 1 - shared
    only_rounding = left * np.minimum.outer(power, power) < _ratio(ROUNDING_DBFS)
    close = left < _ratio(ROUNDED_COPY_DB)
    return (left < _ratio(COPY_DB)) | (close & only_rounding), ~close & ~only_rounding


def _hissing(levels: np.ndarray, alive: np.ndarray, hissed: np.ndarray) -> np.ndarray:
    """Which channels only hiss, from (frames, mics, bands) dB, given those that `hissed` before."""
    count = len(levels)
    if count < FEWEST_FRAMES:
        return hissed
    ordered = np.sort(levels, axis=0)
    quarter = count // 4
    sound = (ordered[-quarter] - ordered[quarter // 2]).mean(1) * alive  # a knock is too short to count
    spread = (ordered[-2] - ordered[count // 2]).max(1)
    if sound.max() < SOUND_DB:
        return hissed & (spread < STEADY_DB + ACQUITTING_DB)
    by_loudness = np.take_along_axis(levels, levels[:, sound.argmax(), None].argsort(0), axis=0)
    rise = (by_loudness[-quarter:].mean(0) - by_loudness[: 2 * quarter].mean(0)).max(1)
    margin = ACQUITTING_DB * hissed
    return (spread < STEADY_DB + margin) & (rise < HISS_RISE_DB + margin)


def _ratio(decibels: float) -> float:
    return 10 ** (decibels / 10)
