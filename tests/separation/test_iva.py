"""The default IVA methods on real speech in simulated rooms. Limits are SI-SDR improvements in dB."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly
from speech import RATE, converse, gain, match, render, separate, span

from bssgui import Separator
from bssgui.dsp.direction import angle_between
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import Renderer

STILL = meeting(1, 3, 3, seconds=24, movers=0)
JUMP = meeting(2, 3, 3, seconds=40, start=26)


def outputs_before_the_move(scene, **options):
    mixture, images = render(scene)
    return match(images, separate(mixture[span(0, 26)], **options)[0], 16, 25)


def test_it_starts_quickly_and_beats_the_published_form():
    mixture, images = render(STILL)
    ours, published = separate(mixture)[0], separate(mixture, published=True)[0]
    assert gain(mixture, images, ours, 6, 10) > 8
    assert gain(mixture, images, ours, 16, 23.5) > max(12, gain(mixture, images, published, 16, 23.5) + 3)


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
        lambda x: x + np.array([0.3, -0.1, 0]),
        lambda x: np.clip(x, -6 * x.std(), 6 * x.std()),
        spoilt((10 * RATE, 1), np.nan),
        spoilt((10 * RATE, 1), 1e6),
    ],
    ids=["quiet", "loud", "offset", "clipped", "nan", "spike"],
)
def test_awkward_input_costs_little(spoil):
    mixture, images = render(STILL)
    clean = gain(mixture, images, separate(mixture)[0], 16, 23.5)
    assert gain(mixture, images, separate(spoil(mixture))[0], 16, 23.5) > clean - 1.5


def test_another_sample_rate_costs_little():
    mixture, images = render(STILL)
    outputs = resample_poly(separate(resample_poly(mixture, 3, 1), rate=3 * RATE)[0], 1, 3, axis=1)
    assert gain(mixture, images, outputs, 16, 23.5) > 12


@pytest.mark.parametrize(
    ("extra", "words"), [(0, "Channel 4 is dead"), (0.5, "Channel 4 is a copy of channel 2")]
)
def test_a_faulty_channel_is_named_and_left_out(extra, words):
    mixture, images = render(STILL)
    outputs, separator = separate(np.c_[mixture, extra * mixture[:, 1]])
    assert list(map(str, separator.faults)) == [words]
    assert gain(mixture, images, outputs[:3], 16, 23.5) > 12
    assert not outputs[3].any()


@pytest.mark.parametrize("level", [0, 3e-4], ids=["digital silence", "hiss"])
def test_a_long_pause_changes_nothing(level):
    mixture, images = render(STILL)
    pause = level * np.random.default_rng(0).normal(size=(60 * RATE, 3))
    outputs, _ = separate(np.vstack([mixture[span(0, 18)], pause, mixture[span(18, 24)]]))
    outputs = np.delete(outputs, span(18, 78), 1)
    assert gain(mixture, images, outputs, 18.5, 22, match(images, outputs, 12, 18)) > 11


def test_talkers_keep_their_outputs_through_a_minute_in_which_only_one_talks():
    scene = meeting(3, 3, 3, seconds=90, movers=0)
    mixture, images = render(scene)
    alone = Renderer(replace(scene, talkers=scene.talkers[:1])).render()[0]
    mixture = np.vstack([mixture[span(0, 24)], alone[span(24, 84)], mixture[span(84, 90)]])

    def after_the_pause(**options):
        outputs, _ = separate(mixture, **options)
        return gain(mixture, images, outputs, 84.5, 88, match(images, outputs, 14, 24))

    assert after_the_pause() > max(10, after_the_pause(keep_talkers=False) + 1)


@pytest.mark.parametrize(("method", "late"), [("fastoss", 0), ("fastoss", 2), ("oss", 1), ("iss", 1)])
def test_a_mark_brings_the_talker_back_even_if_late_and_then_hands_back(method, late):
    mixture, images = render(JUMP)
    order = outputs_before_the_move(JUMP, method=method)
    outputs, separator = separate(mixture, method, [(26 + late, order[0])], detect=False)
    assert gain(mixture, images, outputs, 26 + late, 30 + late, order) > 10
    assert gain(mixture, images, outputs, 35, 40, order) > 11
    assert separator.view().phases == ("adapting",) * 3


def test_a_mark_on_the_wrong_talker_does_no_lasting_harm():
    mixture, images = render(JUMP)
    order = outputs_before_the_move(JUMP)
    outputs, _ = separate(mixture, marks=[(26.5, order[1])], detect=False)
    assert gain(mixture, images, outputs, 35, 40, order) > 10


def test_a_mark_when_nobody_moved_does_no_harm():
    mixture, images = render(STILL)
    outputs, separator = separate(mixture, marks=[(14, 0)])
    assert gain(mixture, images, outputs, 14, 24, match(images, outputs, 10, 14)) > 11
    assert separator.view().rule == "IP"


def test_the_detector_names_the_mover_and_stays_quiet_once_dismissed():
    mixture, images = render(JUMP)
    order = outputs_before_the_move(JUMP)
    outputs, separator = separate(mixture)
    (event,) = separator.events
    assert (event.source, event.by) == (order[0], "detector")
    assert 26 < event.time < 28
    assert gain(mixture, images, outputs, 28, 34, order) > 10

    again = Separator(channels=3, rate=RATE)
    again.dismiss(event)
    again.process(mixture[span(0, 30)])
    assert event.source not in [other.source for other in again.events]


def test_a_change_of_loudness_is_no_move():
    mixture, _ = render(STILL)
    assert separate(mixture * np.where(np.arange(len(mixture)) < 16 * RATE, 1, 10)[:, None])[1].events == []


@pytest.mark.parametrize("fan_db", [-60, -14], ids=["quiet", "fan"])
def test_taking_turns_is_no_move(fan_db):
    scene = meeting(0, 3, 4, seconds=70, movers=0, noises=1)
    mixture, _, _ = converse(replace(scene, noises=(replace(scene.noises[0], level_db=fan_db),)))
    assert separate(mixture, sources=3)[1].events == []


@pytest.mark.parametrize("clicked", [None, 0, 1], ids=["no click", "right click", "wrong click"])
def test_a_mover_keeps_their_output_where_people_take_turns(clicked):
    mixture, images, turns = converse(meeting(1, 3, 4, seconds=80, start=45))
    heard = next(max(start, 45) for talker, start, end in turns if talker == 0 and end > 46)
    order = match(images, separate(mixture[span(0, 45)], sources=3)[0], 20, 45)
    marks = [] if clicked is None else [(heard + 0.7, order[clicked])]
    assert gain(mixture, images, separate(mixture, marks=marks, sources=3)[0], 66, 80, order) > 12


def test_tracking_lasts_while_the_talker_walks():
    scene = meeting(4, 3, 3, seconds=46, start=26, walk=10)
    mixture, images = render(scene)
    order = outputs_before_the_move(scene)
    assert separate(mixture[span(0, 34)], marks=[(26, order[0])])[1].view().phases[order[0]] == "tracking"
    outputs, separator = separate(mixture, marks=[(26, order[0])])
    assert gain(mixture, images, outputs, 26, 36, order) > 8
    assert separator.view().rule == "IP"


@pytest.mark.parametrize("movers", [2, 3])
def test_several_movers_are_followed(movers):
    scene = meeting(5, 3, 3, seconds=40, start=26, movers=movers)
    mixture, images = render(scene)
    marks = [(26, output) for output in outputs_before_the_move(scene)[:movers]]
    early = separate(mixture[span(0, 27)], marks=marks)[1].view().phases
    assert sorted(early) == (["held", "tracking", "tracking"] if movers == 2 else ["learning"] * 3)
    assert gain(mixture, images, separate(mixture, marks=marks)[0], 33, 40) > 9


def test_spare_mics_help_and_give_the_directions():
    scene = meeting(6, 2, 6, seconds=20, movers=0)
    mixture, images = render(scene)
    outputs, separator = separate(mixture, sources=2, array=scene.array)
    without = gain(mixture, images, separate(mixture, sources=2, spare_mics=False)[0], 12, 20)
    assert gain(mixture, images, outputs, 12, 20) > without + 1.5
    found = np.array(separator.azimuths())[match(images, outputs, 12, 20)]
    assert abs(angle_between(found, scene.azimuths(20))).max() < 8


def test_one_talker_is_freed_of_noise():
    mixture, images = render(meeting(7, 1, 4, seconds=12, movers=0, noises=3))
    assert gain(mixture, images, separate(mixture, sources=1)[0], 4, 12) > 6


def test_priming_separates_from_the_first_second():
    mixture, images = render(STILL)
    assert gain(mixture, images, separate(mixture[span(0, 10)], prime=True)[0], 0, 4) > 11


def test_low_latency_costs_little():
    mixture, images = render(STILL)
    outputs, separator = separate(mixture + 0.1, low_latency=True)
    linear = gain(mixture, images, separate(mixture, postfilter=False)[0], 16, 23.5)
    assert separator.latency <= 0.016 * RATE
    assert gain(mixture, images, outputs, 16, 23.5) > linear - 2
