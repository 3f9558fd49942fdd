import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bssgui.dsp.fir import Convolver


@given(step=st.integers(4, 40), length=st.integers(1, 150), cut=st.integers(0, 500))
def test_it_convolves_one_step_late_however_the_stream_is_cut(step, length, cut):
    random = np.random.default_rng(0)
    taps, sound = random.normal(size=(2, 3, length)).astype("f4"), random.normal(size=(3, 500)).astype("f4")
    convolver, result = Convolver(step, length, 3, 2), np.empty((500, 2), "f4")
    convolver.set_filters(taps)
    convolver.process(sound[:, :cut], result[:cut])
    convolver.process(sound[:, cut:], result[cut:])
    expected = np.array([sum(map(np.convolve, sound, row, strict=True)) for row in taps]).T
    np.testing.assert_allclose(result[2 * step :], expected[step : 500 - step], atol=1e-3)


def test_new_filters_fade_in():
    convolver, result = Convolver(32, 1, 1, 1), np.empty((128, 1), "f4")
    convolver.set_filters(np.ones((1, 1, 1), "f4"))
    convolver.process(np.ones((1, 128), "f4"), result)
    assert abs(np.diff(result[:, 0])).max() < 0.04
    assert result[-1, 0] > 0.99
