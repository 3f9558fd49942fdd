"""Whether a geometry fits what its microphones heard.

In a moment that one talker dominates, the delays between the microphones can be measured with no
geometry. If the geometry is right, a plane wave at the speed of sound explains them.
"""

import numpy as np

from bssgui.dsp.beampattern import SPEED_OF_SOUND
from bssgui.dsp.direction import BAND, FLAT

FRAME_SECONDS = 0.064
FINE_RATE = 64_000  # at which delays are resolved
LONGEST_DELAY = 0.01  # seconds
CLEAR_PEAK = 0.35  # of a whitened correlation, where a pure delay gives 1
AGREEMENT = 60e-6  # seconds, within which the delays round a triangle of microphones add up
FEWEST_FRAMES = 4
UNEXPLAINED = 0.4  # share of the delays
SIZES = (0.3, 1.25)  # that the array may seem to have, against its geometry; less from above or below


def describe_misfit(block: np.ndarray, positions: np.ndarray, rate: int) -> str | None:
    """What is wrong with (mics, 3) `positions`, by a (samples, mics) block. None if nothing shows."""
    delays = _clear_delays(block, rate)
    if len(delays) < FEWEST_FRAMES:
        return None
    paths = SPEED_OF_SOUND * (delays - delays.mean(1, keepdims=True)).T  # (mics, frames) metres
    points = positions - positions.mean(0)
    # A wave's direction, times how much larger the array is than its geometry says:
    waves, _, dimensions, _ = np.linalg.lstsq(points, paths, rcond=FLAT)
    noise = SPEED_OF_SOUND * AGREEMENT * np.sqrt(len(points)) / 2
    unexplained = np.linalg.norm(paths - points @ waves, axis=0) / np.hypot(
        np.linalg.norm(paths, axis=0), noise
    )
    size = float(np.median(np.linalg.norm(waves, axis=0)))
    if np.median(unexplained) > UNEXPLAINED:
        cause = "check the microphones' order and positions"
    elif size > SIZES[1]:
        cause = f"the microphones seem at least {size:.1f} times as far apart as it says"
    elif size < SIZES[0] and dimensions > 1:
        cause = "the microphones seem far closer together than it says, or the talkers are right above them"
    else:
        return None
    return f"The array's geometry does not fit the sound, so directions may be wrong: {cause}"


def _clear_delays(block: np.ndarray, rate: int) -> np.ndarray:
    """(frames, mics) seconds after the first microphone, for the frames in which they are beyond doubt."""
    size = round(FRAME_SECONDS * rate)
    if len(block) < size:
        return np.zeros((0, block.shape[1]))
    frames = block[: len(block) // size * size].reshape(-1, size, block.shape[1]).transpose(0, 2, 1)
    low, high = (round(hz * FRAME_SECONDS) for hz in BAND)
    spectra = np.fft.rfft(np.nan_to_num(frames, posinf=0, neginf=0) * np.hanning(size))[..., :high]
    phases = (spectra / (np.abs(spectra) + 1e-30)).astype(np.complex64)
    phases[..., :low] = 0
    from_first, peaks = _delays(phases[:, 1:] * phases[:, :1].conj())
    from_previous, _ = _delays(phases[:, 2:] * phases[:, 1:-1].conj())
    clear = peaks.mean(1) / (high - low) > CLEAR_PEAK
    agree = (np.abs(np.diff(from_first) - from_previous) < AGREEMENT).all(1)
    return np.pad(from_first[clear & agree], ((0, 0), (1, 0)))


def _delays(cross: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The peaks of (frames, pairs, bins) cross-spectra: where in seconds, and how high in bins."""
    size = round(FRAME_SECONDS * FINE_RATE)
    reach = round(LONGEST_DELAY * FINE_RATE)
    lags = np.arange(-reach, reach + 1)
    correlation = np.fft.irfft(cross, size)[..., lags]
    return lags[correlation.argmax(2)] / FINE_RATE, correlation.max(2) * size / 2
