import numpy as np
import pytest

from bssgui.audio.playhead import CEILING, LivePlayhead, Playhead

RATE = 16000


def tone(frequency, level=0.5, rate=RATE):
    return lambda start, count: (
        level * np.cos(2 * np.pi * frequency / rate * np.arange(start, start + count))
    ).astype("f4")


def playing(read, **attributes):
    playhead = Playhead(read, RATE)
    vars(playhead).update(playing=True, **attributes)
    return playhead


def render(playhead, blocks, rate=RATE):
    return np.concatenate([playhead.render(200, rate) for _ in range(blocks)])


def test_steady_sound_is_played_unchanged():
    np.testing.assert_array_equal(render(playing(tone(440)), 10), tone(440)(0, 2000))


@pytest.mark.parametrize("rate", [11025, 44100, 48000])
def test_another_device_rate_keeps_pitch_and_level(rate):
    error = render(playing(tone(1000)), 20, rate) - tone(1000, rate=rate)(0, 4000)
    assert np.abs(error).max() < 0.001


@pytest.mark.parametrize(
    "change",
    [
        lambda playhead: setattr(playhead, "read", tone(100, -0.5)),
        lambda playhead: setattr(playhead, "read", lambda start, count: None),
        lambda playhead: setattr(playhead, "playing", False),
        lambda playhead: setattr(playhead, "gain", 0),
        lambda playhead: playhead.seek(80),
    ],
    ids=["another source", "running dry", "pause", "mute", "seek"],
)
def test_no_change_clicks(change):
    playhead = playing(tone(100))
    before = render(playhead, 4)  # ends on a crest
    change(playhead)
    sound = np.r_[before, render(playhead, 4)]
    assert np.abs(sound[1000:] - tone(100)(1000, 600)).max() > 0.4
    assert np.abs(np.diff(sound)).max() < 0.05


def test_the_limiter_holds_a_sudden_howl_and_then_lets_go():
    playhead = playing(lambda start, count: tone(300, 0.001)(start, count), gain=100)
    render(playhead, 5)
    playhead.read = tone(300, 0.9)
    assert 0.9 < np.abs(render(playhead, 5)).max() <= CEILING + 1e-6
    playhead.read = tone(300, 0.001)
    assert np.abs(render(playhead, 120)[-500:]).max() == pytest.approx(0.1, rel=0.01)


def test_a_corrupt_sample_never_reaches_the_speaker():
    assert not render(playing(lambda start, count: np.full(count, np.nan, "f4")), 2).any()


@pytest.mark.parametrize("looping", [False, True])
def test_the_end_stops_or_loops(looping):
    playhead = playing(tone(100), samples=1000, looping=looping)
    render(playhead, 7)
    assert (playhead.playing, playhead.position) == ((True, 400) if looping else (False, 1000))


@pytest.mark.parametrize("drift", [-1e-3, 0, 1e-3])
def test_the_delay_does_not_creep_when_the_two_clocks_differ(drift):
    """1000 ppm is ten times a poor crystal: 120 ms in these two minutes."""
    random, end, delays = np.random.default_rng(0), 0, []
    follower = LivePlayhead(tone(200), RATE, lambda: end)
    follower.playing = True
    follower.restart(0.01)
    for block in range(6000):
        made = RATE + block * 320 * (1 + drift)
        end = int(made - random.uniform(0, 160))
        sound = follower.render(320, RATE)
        delays.append((made - follower.position) / RATE)
        assert block < 50 or np.abs(np.diff(sound)).max() < 0.045
    assert follower.dropouts == 0
    assert np.ptp(delays[1000:]) < 0.004
    assert max(delays[1000:]) < 0.04


def test_after_a_stall_the_dropout_is_counted_and_the_delay_comes_back():
    end = 0
    follower = LivePlayhead(tone(200), RATE, lambda: end)
    follower.playing = True
    for block in range(1000):
        end = end if 200 <= block < 225 else RATE + block * 320
        follower.render(320, RATE)
    assert follower.dropouts == 1
    assert end - follower.position < 0.025 * RATE


def test_the_delay_follows_how_steady_the_signal_has_lately_been():
    end, delays = 0, []
    follower = LivePlayhead(tone(200), RATE, lambda: end)
    follower.playing = True
    follower.restart(0.008)
    for block in range(200 * 200):  # of 5 ms
        second = block // 200
        hold_up = {1: 1, 2: 2, 3: 3, 4: 5, 5: 8}.get(second // 10, 0)  # blocks, once a second
        if block % 200 >= hold_up:
            end = RATE + block * 80
        follower.render(80, RATE)
        delays.append((end - follower.position) / RATE)
    assert follower.dropouts == 0
    assert delays[-1] < 0.01 < delays[9 * 200] < 0.025 < 0.03 < delays[100 * 200]


def test_a_region_is_looped():
    playhead = Playhead(lambda start, count: np.zeros(count, np.float32), RATE, 10 * RATE)
    playhead.playing = playhead.looping = True
    playhead.region = (1000, 1500)
    playhead.seek(1200)
    positions = []
    for _ in range(5):
        playhead.render(100, RATE)
        positions.append(playhead.position)
    assert positions == [1300, 1400, 1500, 1100, 1200]
