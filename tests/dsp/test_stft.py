import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bssgui.dsp.stft import Analyser, Synthesiser, analysis_window


@given(fft=st.integers(32, 300), share=st.floats(0.05, 0.5), cut=st.integers(0, 1000))
def test_a_stream_comes_back_exactly_one_window_late(fft, share, cut):
    hop = int(share * fft)
    sound = np.random.default_rng(0).normal(size=(1000, 2)).astype("f4")
    analyser, synthesiser = Analyser(fft, hop, [0, 1]), Synthesiser(fft, hop, 2)
    result = np.zeros_like(sound)
    for first, end in (0, cut), (cut, len(sound)):
        while first < end:
            taken = analyser.push(sound[:end], first)
            synthesiser.pull(result, first, taken)
            first += taken
            if not analyser.missing:
                synthesiser.add(analyser.spectrum())
    np.testing.assert_allclose(result, np.vstack([np.zeros((fft, 2)), sound[:-fft]]), atol=1e-5)


def test_a_frame_is_the_windowed_spectrum_of_the_chosen_channels_with_corrupt_samples_zeroed():
    sound = np.random.default_rng(1).normal(size=(64, 3)).astype("f4")
    spoilt = sound.copy()
    spoilt[[10, 20, 30], 2], sound[[10, 20, 30], 2] = [np.nan, -np.inf, 1e30], 0
    analyser = Analyser(64, 16, [2, 0])
    *_, last = (analyser.spectrum() for _ in analyser.fill(spoilt))
    np.testing.assert_allclose(last, np.fft.rfft(sound.T[[2, 0]] * analysis_window(64)), atol=1e-4)
