import numpy as np
import pytest
import soundfile as sf
from scipy.signal import lfilter

from bssgui.audio.recording import Recording
from bssgui.errors import InputError
from bssgui.scoring.references import References

RATE = 8000
FIRST, SECOND, STRANGER = 0.01 * lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(3, 12 * RATE)))
SECOND[: 9 * RATE] = 0
IMAGE = np.column_stack([np.roll(SECOND, 3), SECOND])  # the reference mic is the second


@pytest.fixture
def check(tmp_path):
    sf.write(tmp_path / "take.wav", IMAGE + FIRST[:, None], RATE, "FLOAT")
    sf.write(tmp_path / "first.wav", FIRST, RATE)

    def check(second, rate=RATE):
        sf.write(tmp_path / "second.wav", second, rate, "FLOAT")
        paths = [tmp_path / "first.wav", tmp_path / "second.wav"]
        references = References(paths, Recording(tmp_path / "take.wav"), 1)
        references.check_alignment()
        return references

    return check


@pytest.mark.parametrize("second", [SECOND, IMAGE, np.pad(SECOND, (0, 100))])
def test_a_true_reference_is_read_at_the_reference_mic(check, second):
    np.testing.assert_allclose(
        check(second).read(0, len(SECOND)), np.column_stack([FIRST, SECOND]), atol=1e-4
    )


@pytest.mark.parametrize(
    ("second", "rate", "cause"),
    [
        (SECOND, 16000, "sample rate of 16000 Hz"),
        (SECOND[:-RATE], RATE, "length of 11.00 s"),
        (np.roll(SECOND, 1), RATE, "not aligned.* 1 sample .* late"),
        (np.roll(SECOND, -800), RATE, r"800 samples \(100 ms\) early"),
        (IMAGE[:, 0], RATE, "3 samples"),
        (STRANGER, RATE, "not aligned.* another take"),
        (0 * SECOND, RATE, "is silent"),
        (0.5 * FIRST, RATE, "are the same"),
        (np.tile(SECOND[:, None], 3), RATE, "has 3 channels"),
    ],
)
def test_a_wrong_reference_is_named_with_its_fault(check, second, rate, cause):
    with pytest.raises(InputError, match=rf"second\.wav .*{cause}"):
        check(second, rate)
