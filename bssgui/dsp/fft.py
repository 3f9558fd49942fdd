"""Real Fourier transforms along the last axis, in the precision of their input.

They are ducc's, which loads far sooner than SciPy's and costs less for each call.
"""

import numpy as np
from ducc0 import fft


def rfft(samples: np.ndarray) -> np.ndarray:
    """(..., size) real -> (..., size // 2 + 1) complex."""
    return fft.r2c(samples, (-1,))


def irfft(spectra: np.ndarray, size: int) -> np.ndarray:
    """The inverse of `rfft`. Bins that are missing at the top count as zeros."""
    if missing := size // 2 + 1 - spectra.shape[-1]:
        spectra = np.concatenate([spectra, np.zeros((*spectra.shape[:-1], missing), spectra.dtype)], -1)
    return fft.c2r(spectra, (-1,), size, False, 2)  # backward, and divided by the size


def fast_length(least: int) -> int:
    """The first size from `least` up that is quick to transform."""
    return fft.good_size(least, True)
