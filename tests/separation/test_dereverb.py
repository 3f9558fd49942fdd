import copy

import numpy as np
import pytest
from scipy.signal import oaconvolve

from bssgui.dsp.lanes import LANES
from bssgui.scenes.sounds import dry_sound
from bssgui.scoring.si_sdr import si_sdr
from bssgui.separation.dereverb import prediction, stage
from bssgui.separation.dereverb.prediction import BATCH, Predictor
from bssgui.separation.dereverb.stage import Dereverberator

RATE = 16000
MICS = (0, 1, 2)


def plain_wpe(frames, taps, delay, forget, first_batch):
    """One bin in double precision: (frames, mics) -> each frame's prediction of the one `delay` later."""
    mics = frames.shape[1]
    size = taps * mics
    lead = taps + delay + BATCH
    padded = np.pad(frames, ((lead, 0), (0, 0)))
    R = np.zeros((size, size), complex)
    P = np.zeros((size, mics), complex)
    G = np.zeros((size, mics), complex)
    evidence = 0.0

    def past(last):
        return padded[last + 1 - taps : last + 1].ravel()

    def power(values):
        return np.mean(np.abs(values) ** 2)

    predictions = []
    for now in range(lead, len(padded)):
        if (now - lead + 1 - first_batch) % BATCH == 0:
            R, P, evidence = (forget**BATCH * total for total in (R, P, evidence))
            for t in range(now + 1 - BATCH, now + 1):
                x, p = padded[t], past(t - delay)
                if p.any():
                    clean = min(power(x - G.conj().T @ p), power(x)) + prediction.FLOOR * power(p)
                    R += np.outer(p, p.conj()) / clean
                    P += np.outer(p, x.conj()) / clean
                    evidence += 1
            loading = (prediction.LOADING + prediction.CAUTION / (evidence + 1)) * np.trace(R).real / size
            G = np.linalg.solve(R + (loading + 1e-30) * np.eye(size), P)
        late = G.conj().T @ past(now)
        limit = power(past(now)[-prediction.RECENT * mics :])
        predictions.append(late * min(1, np.sqrt(limit / (power(late) + 1e-30))))
    return np.array(predictions)


@pytest.mark.parametrize("bin", [3, LANES + 1])
def test_the_kernel_is_the_plain_algorithm(bin):
    random = np.random.default_rng(0)
    frames = random.normal(size=(100, 2, 20, 2)).view(complex)[..., 0] * random.random((100, 1, 1)) ** 3
    for t in range(2, 100):
        frames[t] += 0.8j * frames[t - 2, ::-1]
    predictor = Predictor(mics=2, bins=20, taps=4, delay=2)
    fast = np.array([predictor.push(frame, 0.99, refit=True)[:, bin] for frame in frames])
    plain = plain_wpe(frames[:, :, bin], 4, 2, 0.99, first_batch=BATCH - bin // LANES)
    assert np.abs(plain).max() > 0.3
    np.testing.assert_allclose(fast, plain, atol=1e-4)


@pytest.fixture(scope="module")
def room():
    """8 s of a voice at three microphones with an RT60 of 0.7 s, and its first 50 ms at the first."""
    time = np.arange(RATE // 2) / RATE
    responses = 0.06 * np.random.default_rng(0).normal(size=(len(time), 3)) * 10 ** (-3 * time / 0.7)[:, None]
    responses[0] = 1
    voice = 0.1 * dry_sound("en", RATE, ())[: 8 * RATE]
    heard = oaconvolve(voice[:, None], responses, axes=0)[: len(voice)]
    return heard.astype(np.float32), oaconvolve(voice, responses[:800, 0])[: len(voice)]


def gain(room, clean, start=0, end=None):
    heard, early = room
    span = slice(start, end)
    return si_sdr(early[span], clean[span, 0]) - si_sdr(early[span], heard[span, 0])


def test_late_reverberation_goes_with_no_delay_whatever_the_blocks_or_the_level(room):
    heard = room[0]
    clean = Dereverberator(MICS, RATE).process(heard)
    assert gain(room, clean, start=4 * RATE) > 4
    pieces = np.split(heard, [0, 1, 700, 701, 50_000])
    assert np.array_equal(np.vstack(list(map(Dereverberator(MICS, RATE).process, pieces))), clean)
    np.testing.assert_allclose(Dereverberator(MICS, RATE).process(1024 * heard) / 1024, clean, atol=1e-5)


def test_a_copy_goes_on_alike_and_holding_learns_nothing(room):
    first, second = np.split(room[0], [3 * RATE])
    original = Dereverberator(MICS, RATE)
    assert np.array_equal(original.process(first, adapt=False), first)
    original.process(first)
    assert np.array_equal(copy.deepcopy(original).process(second), original.process(second))


def test_a_whole_file_is_clean_from_its_first_word(room, monkeypatch):
    monkeypatch.setattr(stage, "STRETCH_SECONDS", 4.0)
    heard = room[0]
    whole = Dereverberator(MICS, RATE)
    shares = []
    cleaned = whole.learn(lambda: np.array_split(heard, 5), len(heard), shares.append)
    clean = whole.process(heard)
    assert gain(room, clean, end=RATE) > gain(room, Dereverberator(MICS, RATE).process(heard), end=RATE) + 2
    assert gain(room, clean) > 5
    assert shares == sorted(shares) and shares[-1] == 1
    for _ in range(2):
        assert np.array_equal(np.vstack(list(cleaned())), clean)


def test_faulty_and_unused_channels_pass_untouched_and_bad_samples_do_no_harm(room):
    hiss = np.random.default_rng(0).normal(size=len(room[0]))
    heard = np.c_[room[0], hiss, 0 * hiss, room[0][:, 0]].astype(np.float32)
    heard[1000, 1] = np.nan
    clean = Dereverberator((0, 1, 2, 3, 4), RATE).process(heard)
    assert np.array_equal(clean[4 * RATE :, 3:], heard[4 * RATE :, 3:])
    assert gain(room, clean, start=6 * RATE) > 3


@pytest.mark.parametrize(("rate", "mics"), [(8000, 2), (44100, 16), (192000, 2)])
def test_any_rate_and_array_will_do_and_silence_stays_silent(rate, mics):
    silence = np.zeros((rate // 2, mics), np.float32)
    whole = Dereverberator(tuple(range(mics)), rate)
    whole.learn(lambda: [silence[:10]], 10, lambda share: None)
    assert not whole.process(silence).any()
    assert not Dereverberator(tuple(range(mics)), rate).process(silence).any()
