import numpy as np
import pytest
import soundfile as sf
import soxr

from bssgui.audio.recording import Recording
from bssgui.errors import InputError
from bssgui.scenes.sounds import dry_sound
from bssgui.scoring.si_sdr import si_sdr

RATE = 16000
SAMPLES = 55 * RATE


@pytest.fixture(scope="module")
def mics():
    """Two voices at two microphones, (2, samples)."""
    one, other = (0.3 * dry_sound(name, RATE, ())[:SAMPLES] for name in ("en", "ru"))
    heard = np.array([one + 0.3 * np.roll(other, 9), one + np.roll(other, -5)])
    return heard + 1e-3 * np.random.default_rng(0).normal(size=heard.shape)


@pytest.fixture
def record(tmp_path):
    def record(name, sound, early=0.0, ppm=0, rate=RATE):
        taken = soxr.resample(sound, RATE, rate * (1 + ppm * 1e-6))
        lead = round(early * rate)
        taken = np.r_[1e-3 * np.random.default_rng(1).normal(size=lead), taken] if lead > 0 else taken[-lead:]
        sf.write(tmp_path / name, taken, rate, "FLOAT")
        return tmp_path / name

    return record


@pytest.mark.parametrize(
    ("early", "ppm", "rate", "words"),
    [
        (2.5, 0, RATE, "starts 2.50 s earlier"),
        (29.0, 80, 22050, "starts 29.00 s earlier and its clock runs 80 ppm faster"),
        (-12.0, -150, RATE, "starts 12.00 s later and its clock runs 150 ppm slower"),
        (0.0, 60, RATE, "60 ppm faster"),
    ],
)
def test_a_second_recorder_is_put_on_the_clock_of_the_first(mics, record, early, ppm, rate, words):
    with Recording([record("phone.wav", mics[0]), record("tablet.wav", mics[1], early, ppm, rate)]) as take:
        (note,) = take.notes
        assert note.startswith("tablet.wav") and note.endswith(words)
        assert (take.rate, take.samples) == (RATE, SAMPLES)
        first, second = take.read(0, SAMPLES).T
    np.testing.assert_allclose(first, mics[0], atol=1e-6)
    # The delay between the microphones may have gone too, but it is the same from start to end.
    spans = [slice(start * RATE, (start + 4) * RATE) for start in (15, 50)]
    lags = [max(range(-20, 21), key=lambda lag: np.roll(second, lag)[span] @ mics[1, span]) for span in spans]
    assert abs(lags[0] - lags[1]) <= 1
    assert si_sdr(mics[1, spans[1]], np.roll(second, lags[1])[spans[1]]) > 10


@pytest.mark.parametrize("ppm", [-150, 45, 80])
def test_drift_leaves_no_delay_that_would_make_all_directions_alike(mics, record, ppm):
    with Recording([record("phone.wav", mics[0]), record("tablet.wav", mics[1], 1.0, ppm)]) as take:
        first, second = np.fft.rfft(take.read(0, SAMPLES).T)
    correlation = np.fft.irfft(np.exp(1j * np.angle(second * first.conj())))
    assert correlation.argmax() in (0, 14)  # one voice or the other, 14 samples apart, has no delay


@pytest.mark.parametrize(("delay", "missing"), [(0, 0), (3, 100), (150, 0)])
def test_the_files_of_one_recorder_are_left_untouched(mics, record, delay, missing):
    second = np.roll(mics[1], delay)[: SAMPLES - missing]
    with Recording([record("1.wav", mics[0]), record("2.wav", second)]) as take:
        assert not take.notes
        assert np.array_equal(take.read(0, take.samples)[:, 1], sf.read(take.paths[1], dtype="f4")[0])


def test_two_files_of_the_second_recorder_keep_the_delay_between_them(mics, record):
    short = mics[:, : 20 * RATE]
    paths = [
        record("a.wav", short[0]),
        record("b.wav", short[1], 1),
        record("c.wav", np.roll(short[1], 7), 1),
    ]
    _, left, right = Recording(paths).read(RATE, RATE).T
    np.testing.assert_allclose(left[:-7], right[7:], atol=1e-3)


def test_files_that_share_no_sound_are_not_shifted_and_the_user_is_told(mics, record):
    first = record("a.wav", mics[0, : 10 * RATE])
    stranger = dry_sound("it", RATE, ())
    take = Recording([first, record("b.wav", stranger[: 10 * RATE + 99])])
    assert "No sound of a.wav was found in b.wav" in take.notes[0]
    np.testing.assert_allclose(take.read(0, RATE)[:, 1], stranger[:RATE], atol=1e-6)
    with pytest.raises(InputError, match="as long as each other"):
        Recording([first, record("c.wav", stranger[: 20 * RATE])])
