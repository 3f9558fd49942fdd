"""The default method on real speech in simulated rooms. Limits are SI-SDR improvements in dB.

In a conversation, talker k must be on output k. Where all start at once, outputs are matched to talkers
before anyone moves, and never again.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.signal import butter, resample_poly, sosfilt
from speech import RATE, difference, gain, match, render, separate, span

from bssgui import Separator
from bssgui.arrays import Geometry
from bssgui.dsp.direction import angle_between
from bssgui.scenes.experiments import conversation, meeting
from bssgui.scenes.renderer import Renderer

TALK = conversation(0, 3, 4, seconds=20, turn=(2, 4))
SEAT = conversation(1, 2, 4, seconds=40, movers=1, start=24)
SEAT_HEARD = SEAT.talkers[0].next_heard(24)  # from the new seat
JUMP = meeting(2, 3, 4, seconds=22, start=14)


def worst(mixture, images, outputs, start, end, order=None):
    """The lowest gain of any talker."""
    order = range(len(images)) if order is None else order
    return min(gain(mixture, images[[k]], outputs, start, end, [output]) for k, output in enumerate(order))


@cache
def by_default(scene):
    return separate(render(scene)[0], array=scene.array)


def before_the_jump():
    return match(*render(JUMP), by_default(JUMP)[0], 8, 13.5)


def in_use(separator):
    return [talker.output for talker in separator.talkers]


@pytest.mark.parametrize("prime", [False, True])
def test_an_empty_room_has_no_talkers_and_all_of_it_is_the_rest(prime):
    mixture = render(conversation(0, 1, 4, seconds=12, quiet=10))[0][span(0, 9)]
    outputs, separator = separate(mixture, rest=True, prime=prime)
    assert (separator.found, separator.talkers, separator.turns) == (0, [], [])
    assert not outputs[:-1].any()
    assert difference(mixture[:, 0], outputs[-1]) < -100


def test_talkers_appear_in_order_as_they_speak_and_keep_their_outputs():
    mixture, images = render(TALK)
    outputs, separator = by_default(TALK)
    assert (separator.found, in_use(separator), separator.events) == (3, [0, 1, 2], [])
    for output, talker in enumerate(TALK.talkers):
        first = next(turn for turn in separator.turns if turn.output == output)
        assert abs(first.start - talker.turns[0][0]) < 1
    assert worst(mixture, images, outputs, 0, 20) > 14
    assert abs(angle_between(np.array(separator.azimuths()[:3]), TALK.azimuths(20))).max() < 8


def test_there_may_be_more_talkers_than_mics():
    mixture, images = render(conversation(0, 4, 3, seconds=20, turn=(2, 4)))
    outputs, separator = separate(mixture)
    assert in_use(separator) == [0, 1, 2, 3]
    assert worst(mixture, images, outputs, 0, 20) > 10


@pytest.mark.parametrize("noise_db", [-25, -10])
def test_a_lone_talker_has_one_output_that_is_as_good_as_the_raw_mic(noise_db):
    mixture, images = render(conversation(0, 1, 4, seconds=12, noise_db=noise_db))
    outputs, separator = separate(mixture)
    assert separator.found == 1
    assert worst(mixture, images, outputs, 3, 12) > 0


def test_machines_stay_out_of_a_talkers_output_however_long_they_run():
    mixture, images = render(meeting(0, 1, 4, seconds=60, movers=0, noises=2))
    outputs, separator = separate(mixture)
    assert separator.found == 1
    early, late = (worst(mixture, images, outputs, start, start + 15) for start in (10, 45))
    assert late > max(early - 1.5, 7)


def test_a_noise_that_swells_is_no_talker():
    noise = render(conversation(0, 1, 4, seconds=32, quiet=30))[0][span(0, 29)]
    swells = 10 ** (4 * np.sin(2 * np.pi * np.arange(len(noise)) / (3 * RATE)) / 20)
    assert separate(noise * swells[:, None])[1].found == 0


@pytest.mark.parametrize("options", [{}, {"prime": True}, {"low_latency": True}, {"reference_mic": 2}])
def test_the_outputs_and_the_rest_add_up_to_the_reference_mic(options):
    mixture = render(TALK)[0][span(0, 8)]
    outputs, _ = separate(mixture, rest=True, **options)
    heard = mixture[:, options.get("reference_mic", 0)]
    assert difference(heard, outputs.sum(0)) < -80
    assert difference(heard, outputs[:-1].sum(0)) < -10


def test_a_join_and_a_drop_send_the_sound_where_the_user_says():
    mixture, _ = render(TALK)
    separator = Separator(channels=4, rate=RATE)
    separator.join(1, 0)
    separator.drop(2)
    outputs = separator.process(mixture, rest=True).T
    apart = Separator(channels=4, rate=RATE).process(mixture, rest=True).T
    assert in_use(separator) == [0] and not outputs[1:-1].any()
    assert difference(apart[0] + apart[1], outputs[0]) < -20
    assert difference(apart[2] + apart[-1], outputs[-1]) < -20


@pytest.mark.parametrize("late", [-0.1, 1])
def test_a_click_keeps_a_talkers_output_across_a_change_of_seat(late):
    mixture, images = render(SEAT)
    outputs, separator = separate(mixture, marks=[(SEAT_HEARD + late, 0)], detect=False)
    assert in_use(separator) == [0, 1]
    assert worst(mixture, images, outputs, SEAT_HEARD + 1.5, 40) > 20


def test_the_detector_knows_who_changed_seat():
    mixture, images = render(SEAT)
    outputs, separator = separate(mixture)
    assert [(event.source, event.by) for event in separator.events] == [(0, "detector")]
    assert worst(mixture, images, outputs, 29, 40) > 18


@pytest.mark.parametrize("method", ["fastoss", "oss", "iss"])
def test_a_click_brings_back_a_talker_who_jumps_in_a_crowd(method):
    mixture, images = render(JUMP)
    order = before_the_jump()
    outputs, separator = separate(mixture, method, [(14.5, order[0])], detect=False)
    assert worst(mixture, images, outputs, 8, 13.5, order) > 10
    assert worst(mixture, images, outputs, 16, 22, order) > 10
    assert set(separator.view().phases[:3]) == {"adapting"}


def test_the_detector_names_who_jumps_in_a_crowd_and_stays_quiet_once_dismissed():
    mixture, images = render(JUMP)
    outputs, separator = by_default(JUMP)
    order = before_the_jump()
    (event,) = separator.events
    assert (event.source, event.by) == (order[0], "detector") and 14 < event.time < 16.5
    assert worst(mixture, images, outputs, 17, 22, order) > 10

    again = Separator(channels=4, rate=RATE)
    again.dismiss(event)
    again.process(mixture[span(0, 18)])
    assert event.source not in [other.source for other in again.events]


def test_a_click_on_the_wrong_talker_does_not_cost_them_their_output():
    mixture, images = render(JUMP)
    order = before_the_jump()
    outputs, _ = separate(mixture, marks=[(14.2, order[1])])
    assert worst(mixture, images[1:], outputs, 17, 22, order[1:]) > 10


@pytest.mark.parametrize("clicked", [False, True])
def test_a_walker_keeps_their_output(clicked):
    mixture, images = render(meeting(1, 2, 4, seconds=20, start=8, walk=6))
    order = match(mixture, images, separate(mixture[span(0, 8)])[0], 4, 7.5)
    outputs, separator = separate(mixture, marks=[(8.5, order[0])] if clicked else [])
    assert in_use(separator) == [0, 1]
    assert worst(mixture, images, outputs, 8, 14, order) > 8
    assert worst(mixture, images, outputs, 15, 20, order) > 12


def spoilt(index, value):
    def spoil(mixture):
        mixture = mixture.copy()
        mixture[index] = value
        return mixture

    return spoil


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: x * 1e-4,
        lambda x: x * 3e4,
        lambda x: x + np.array([0.3, -0.1, 0, 0]),
        lambda x: np.clip(x, -8 * x.std(), 8 * x.std()),
        spoilt((7 * RATE, 1), np.nan),
        spoilt((7 * RATE, 1), 1e6),
    ],
    ids=["quiet", "loud", "offset", "clipped", "nan", "spike"],
)
def test_awkward_input_costs_little(spoil):
    mixture, images = render(TALK)
    outputs, separator = separate(spoil(mixture))
    assert in_use(separator) == [0, 1, 2]
    assert gain(mixture, images, outputs, 10, 19.5, range(3)) > 20


@pytest.mark.parametrize("level", [0, 3e-4], ids=["digital silence", "hiss"])
def test_a_long_pause_changes_nothing(level):
    mixture, images = render(TALK)
    pause = level * np.random.default_rng(0).normal(size=(30 * RATE, 4))
    outputs, separator = separate(np.vstack([mixture[span(0, 12)], pause, mixture[span(12, 20)]]))
    assert in_use(separator) == [0, 1, 2]
    assert gain(mixture, images, np.delete(outputs, span(12, 42), 1), 12.5, 20, range(3)) > 19


@pytest.mark.parametrize("dead", [0, 2])
def test_talkers_keep_their_outputs_when_a_mic_dies(dead):
    mixture, images = render(TALK)
    outputs, separator = separate(spoilt((span(11, 20), dead), 0)(mixture))
    assert list(map(str, separator.faults)) == [f"Channel {dead + 1} is dead"]
    assert in_use(separator) == [0, 1, 2]
    assert gain(mixture, images, outputs, 14, 20, range(3)) > 4


def test_a_copied_channel_is_named_and_left_out():
    mixture, images = render(TALK)
    outputs, separator = separate(np.c_[mixture, 0.5 * mixture[:, 1]])
    assert list(map(str, separator.faults)) == ["Channel 5 is a copy of channel 2"]
    assert worst(mixture, images, outputs, 0, 20) > 14


@cache
def lapels(seed):
    """What the (samples, mics) hear of each of three wearers."""
    scene = conversation(seed, 3, seconds=20, turn=(2, 4), noise_db=None)
    places = [np.subtract((*talker.place(0), 1.2), scene.array_at) for talker in scene.talkers]
    scene = replace(scene, array=Geometry(0.9 * np.array(places)))
    alone = [Renderer(replace(scene, talkers=(talker,))).render()[0] for talker in scene.talkers]
    return [0.02 * heard / heard.std() for heard in alone]


@pytest.mark.parametrize("seed", [0, 2])
def test_each_wearer_of_a_lapel_mic_is_heard_at_their_own(seed):
    alone = lapels(seed)
    outputs, separator = separate(sum(alone))
    assert in_use(separator) == [0, 1, 2]
    assert np.mean([difference(heard[:, k], outputs[k]) for k, heard in enumerate(alone)]) < -12


def test_a_chosen_reference_mic_holds_for_wearers_too():
    mixture = sum(lapels(2))
    outputs, _ = separate(mixture, reference_mic=0)
    assert difference(mixture[:, 0], outputs.sum(0)) < -12


def test_48_khz_separates_as_well_and_keeps_its_top_band():
    scene = conversation(0, 1, 4, seconds=8, rate=48000, noise_db=None)
    speech = Renderer(scene).render()[0]
    top = speech * np.cos(2 * np.pi * 16000 / 48000 * np.arange(len(speech)))[:, None]  # from 8 kHz up
    mixture = speech + 0.1 * top
    high = butter(8, 10000, "high", fs=48000, output="sos")
    heard, kept = (
        sosfilt(high, one)[4 * 48000 :] for one in (mixture[:, 0], separate(mixture, rate=48000)[0][0])
    )
    assert difference(heard, kept) < -20

    mixture, images = render(TALK)
    outputs = resample_poly(separate(resample_poly(mixture, 3, 1), rate=48000)[0][:3], 1, 3, axis=1)
    assert worst(mixture, images, outputs, 0, 20) > 14


def plucks(seed, pitches, beat):
    """12 s of notes with sharp attacks."""
    random, times = np.random.default_rng(seed), np.arange(round(beat * RATE)) / RATE
    harmonics = np.arange(1, 16)[:, None]
    notes = [
        (np.sin(2 * np.pi * pitch * harmonics * times) / harmonics).sum(0) * np.exp(-6 * times)
        for pitch in random.choice(pitches, round(12 / beat))
    ]
    return 0.1 * np.concatenate(notes)


@pytest.mark.parametrize("seed", [0, 2, 4])
@pytest.mark.parametrize("pans", [[[0.95, 0.2], [0.3, 0.9]], [[0.9, 0.4], [0.4, 0.9]]])
def test_two_panned_instruments_are_separated(pans, seed):
    played = np.array([plucks(seed, [196, 220, 247, 294], 0.4), plucks(seed + 1, [330, 392, 440, 523], 0.3)])
    pans = np.array(pans)
    mixture = played.T @ pans
    outputs, _ = separate(mixture, sources=2)
    assert gain(mixture, played * pans[:, :1], outputs, 4, 12) > 9


@pytest.mark.parametrize("mics", [6, 8])
def test_many_mics_separate_two_who_talk_at_once_from_the_start(mics):
    mixture, images = render(meeting(1, 2, mics, seconds=10, movers=0))
    assert gain(mixture, images, separate(mixture)[0], 5, 10) > 8


@pytest.mark.parametrize(("mics", "options"), [(11, {"prime": True}), (16, {"reference_mic": 3})])
def test_a_large_array_finds_and_separates_the_talkers_with_eight_of_its_mics(mics, options):
    scene = conversation(0, 2, mics, seconds=12, turn=(2, 4))
    mixture = render(scene)[0]
    outputs, separator = separate(mixture, array=scene.array, **options)
    assert in_use(separator) == [0, 1]
    assert abs(angle_between(np.array(separator.azimuths()[:2]), scene.azimuths(12))).max() < 8
    assert separator.view().filters[0].any(1).sum() == 8
    alone = Renderer(replace(scene, talkers=scene.talkers[:1])).render()[0]
    heard = alone[:, options.get("reference_mic", 0)]
    assert np.corrcoef(heard, outputs[0])[0, 1] > 0.95


def test_priming_makes_first_words_clean():
    mixture, images = render(TALK)
    live, primed = by_default(TALK)[0], separate(mixture, prime=True)[0]
    assert worst(mixture, images, primed, 0, 20) > 20
    for k, talker in enumerate(TALK.talkers):
        words = span(talker.turns[0][0], talker.turns[0][0] + 1)
        errors = [difference(images[k, words], outputs[k, words]) for outputs in (live, primed)]
        assert errors[1] < min(errors[0] + 1, -15)


@pytest.mark.parametrize("options", [{}, {"marks": [(SEAT_HEARD + 1, 0)], "detect": False}])
def test_priming_makes_one_talker_of_a_mover_from_their_first_word_at_the_new_seat(options):
    mixture, images = render(SEAT)
    outputs, separator = separate(mixture, prime=True, **options)
    assert separator.found == 2
    assert worst(mixture, images, outputs, SEAT_HEARD, 40) > 20


def test_low_latency_costs_little():
    mixture, images = render(JUMP)
    mixture = mixture[span(0, 14)]
    outputs, separator = separate(mixture + 0.1, low_latency=True)
    linear = gain(mixture, images, separate(mixture, postfilter=False)[0], 8, 13.5)
    assert separator.latency <= 0.016 * RATE
    assert gain(mixture, images, outputs, 8, 13.5) > linear - 3
