import numpy as np
import pytest
from scipy.signal import lfilter

from bssgui.scenes.sounds import dry_sound
from bssgui.separation.channels import ChannelWatch, find_faults

RATE = 16000
HOP = 512
SAMPLES = 12 * RATE
VOICE, OTHER_VOICE = (0.3 * dry_sound(name, RATE, ())[:SAMPLES] for name in ("en", "it"))


def noise(channels, seed=0):
    return np.random.default_rng(seed).normal(size=(SAMPLES, channels))


def array():
    return np.column_stack([np.roll(VOICE, delay) for delay in (0, 1, 3, 2)]) + 1e-4 * noise(4, seed=1)


def watch(sound):
    """Each change of verdict in a stream, as (seconds, faults)."""
    watcher = ChannelWatch(tuple(range(sound.shape[1])), rate=RATE, hop=HOP)
    return [
        (end / RATE, list(map(str, watcher.faults)))
        for end in range(HOP, len(sound), HOP)
        if watcher.check(sound[end - HOP : end].T)
    ]


def assert_faults(sound, faults):
    """A file and a stream come to the same verdict, and the stream does so soon and keeps to it."""
    assert list(map(str, find_faults(sound, tuple(range(sound.shape[1])), RATE))) == faults
    changes = watch(sound)
    assert [found for _, found in changes] == ([faults] if faults else [])
    assert all(seconds < 4 for seconds, _ in changes)


@pytest.mark.parametrize("level", [3e-5, 1e-3, 0.3])
@pytest.mark.parametrize("pole", [0, 0.95], ids=["white", "brown"])
@pytest.mark.parametrize("mics", [2, 4])
def test_a_channel_that_only_hisses_is_named_at_any_level(level, pole, mics):
    sound = array()[:, :mics]
    sound[:, 0] = level * lfilter([1], [1, -pole], noise(1)[:, 0])
    assert_faults(sound, ["Channel 1 only hisses or hums"])


def test_a_verdict_outlasts_a_pause_and_ends_when_the_channel_is_mended():
    broken = array()
    broken[:, 2] = 1e-3 * noise(1)[:, 0]
    (_, named), (when, mended) = watch(np.vstack([broken, noise(4) * [1e-4, 1e-4, 1e-3, 1e-4], array()]))
    assert (named, mended) == (["Channel 3 only hisses or hums"], [])
    assert 24 < when < 25.5


def test_good_microphones_are_not_condemned_in_an_empty_or_a_noisy_room():
    empty = noise(4) * [3e-5, 1e-4, 1e-3, 0.1]
    empty[50_000:53_000, 0] *= 300  # a knock on one of them
    assert_faults(empty, [])
    assert_faults(array() + noise(4) * VOICE.std() * [3, 1, 0.1, 0.01], [])


def test_a_microphone_beside_a_steady_source_that_the_others_hear_too_is_good():
    fan = VOICE.std() * noise(1, seed=2)
    assert_faults(array() + fan * [10, 0.1, 0.1, 0.3], [])


def test_a_channel_that_fails_later_on_is_named_at_once():
    broken = array()
    broken[:, 1] = 0
    ((when, named),) = watch(np.vstack([array(), broken]))
    assert named == ["Channel 2 is dead"] and 12 < when < 13


def test_a_lapel_microphone_with_a_noise_gate_outlasts_a_short_pause():
    lapels = np.column_stack([VOICE, 0.1 * VOICE + OTHER_VOICE / 100, 0.1 * VOICE]) + 1e-3 * noise(3)
    lapels[8 * RATE : 9 * RATE, 0] = 0
    assert watch(lapels) == []


@pytest.mark.parametrize("crosstalk", [0.15, 0.01])
def test_a_lapel_microphone_is_not_condemned_while_its_wearer_listens(crosstalk):
    sound = np.c_[VOICE, crosstalk * np.roll(VOICE, 60)] + 1e-3 * noise(2)
    assert_faults(sound, [])


@pytest.mark.parametrize(("gains", "dither"), [((0.9, 0.2), 0), ((1, 1), 1), ((0.3, -0.3), 1)])
def test_panned_or_dithered_mono_is_a_copy_even_through_a_pause(gains, dither):
    mono = np.r_[VOICE[: 4 * RATE], np.zeros(5 * RATE), VOICE[: 3 * RATE]]
    triangular = np.random.default_rng(0).triangular(-1, 0, 1, (SAMPLES, 2))
    sound = np.round(32768 * np.outer(mono, gains) + dither * triangular) / 32768
    assert_faults(sound, ["Channel 2 is a copy of channel 1"])


def test_two_voices_that_are_panned_apart_are_no_copy():
    assert find_faults(np.c_[VOICE, OTHER_VOICE] @ [[1, 0.8], [0.8, 1]], (0, 1), RATE) == []
