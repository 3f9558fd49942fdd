"""The transforms against NumPy's."""

import numpy as np
import pytest

from bssgui.dsp import fft


@pytest.mark.parametrize("size", [16, 512, 3072])
def test_they_agree_with_numpy_and_undo_each_other(size):
    sound = np.random.default_rng(size).normal(size=(3, size)).astype(np.float32)
    spectra = fft.rfft(sound)
    np.testing.assert_allclose(spectra, np.fft.rfft(sound), atol=1e-3)
    np.testing.assert_allclose(fft.irfft(spectra, size), sound, atol=1e-5)
