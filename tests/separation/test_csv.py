"""The CSV methods on real speech in simulated rooms. Limits are SI-SDR improvements in dB."""

import numpy as np
import pytest
from speech import RATE, difference, gain, render, separate, span

from bssgui import Separator
from bssgui.dsp.direction import angle_between
from bssgui.scenes.experiments import arc_walk, meeting, two_seats
from bssgui.separation.csv import batch

WALK = arc_walk(0, 4, seconds=16, rt60=0.2)
METHODS = ["csv", "sw-csv", "csv-batch", "sw-csv-batch"]


def extracted(method, **options):
    mixture, images = render(WALK)
    return gain(mixture, images, separate(mixture, method, **options)[0], 0, 16, [0])


@pytest.mark.parametrize("method", METHODS)
def test_the_talker_comes_out_cleaner_and_the_post_filter_adds_to_that(method):
    linear = extracted(method, postfilter=False)
    assert linear > 2
    assert extracted(method) > linear + 2


@pytest.mark.parametrize("published", [False, True])
def test_switching_beats_one_filter(published):
    options = {"published": published, "postfilter": False}
    assert extracted("sw-csv-batch", **options) > extracted("csv-batch", **options) + 0.3


def test_live_switching_gives_each_seat_a_state_and_gains_on_a_return():
    mixture, images = render(two_seats(0, 4, seconds=16, stay=4))
    separator, states = Separator("sw-csv", channels=4, rate=RATE, postfilter=False), []
    for second in np.split(mixture, 16):
        separator.process(second)
        states.append(separator.view().active_states[0])
    assert states[2::4] == [0, 1, 0, 1]
    assert not separator.view().state_filters[2].any()
    switching, plain = (
        gain(mixture, images, separate(mixture, method, postfilter=False)[0], 8, 16, [0])
        for method in ("sw-csv", "csv")
    )
    assert switching > plain + 2


@pytest.mark.parametrize("method", ["sw-csv", "sw-csv-batch"])
def test_the_second_output_is_the_rest_and_the_view_has_the_states(method):
    mixture, _ = render(WALK)
    outputs, separator = separate(mixture, method, states=4, published=True)
    assert difference(mixture[:, 0], outputs.sum(0)) < -80
    view = separator.view()
    assert len(view.state_filters) == 4
    assert (len(set(view.active_states)) > 1) == (method == "sw-csv-batch")  # live, all bins switch together
    np.testing.assert_array_equal(view.filters[0, :, 50], view.state_filters[view.active_states[50], :, 50])


@pytest.mark.parametrize("method", ["csv", "sw-csv-batch"])
def test_a_dead_reference_mic_does_not_silence_the_talker(method):
    mixture, images = render(WALK)
    outputs, _ = separate(np.c_[0 * mixture[:, 0], mixture], method)
    assert gain(mixture, images, outputs, 2, 16, [0]) > 5


def test_a_long_recording_is_solved_in_stretches_with_steady_progress(monkeypatch):
    monkeypatch.setattr(batch, "STRETCH_SECONDS", 6)
    assert extracted("csv-batch", postfilter=False) > 2
    mixture, shares = render(WALK)[0], []
    Separator("csv-batch", channels=4, rate=RATE).learn(lambda: [mixture], len(mixture), shares.append)
    assert shares == sorted(shares) and len(shares) == 30 and 0.9 < shares[-1] < 1


@pytest.mark.parametrize("method", ["csv", "csv-batch"])
@pytest.mark.parametrize("talker", [0, 1])
def test_the_direction_chooses_whom_to_extract(method, talker):
    scene = meeting(1, 2, 4, seconds=14, rt60=0.2, movers=0)
    mixture, images = render(scene)
    outputs, _ = separate(mixture, method, array=scene.array, direction=scene.azimuths(0)[talker] + 10)
    assert gain(mixture, images[[talker]], outputs, 4, 14, [0]) > 6


def test_aiming_anew_changes_talker():
    scene = meeting(1, 2, 4, seconds=14, rt60=0.2, movers=0)
    mixture, images = render(scene)
    separator = Separator("sw-csv", channels=4, rate=RATE, array=scene.array, direction=scene.azimuths(0)[0])
    before = separator.process(mixture[span(0, 6)])
    separator.aim(scene.azimuths(0)[1])
    outputs = np.vstack([before, separator.process(mixture[span(6, 14)])])[separator.latency :].T
    assert gain(mixture, images[[1]], outputs, 9, 13, [0]) > 6


def test_the_sector_follows_the_talker():
    mixture, _ = render(WALK)
    start, end = WALK.azimuths(0)[0], WALK.azimuths(16)[0]
    _, separator = separate(mixture, "csv", array=WALK.array, direction=start)
    assert abs(angle_between(start, end)) > 60
    assert abs(angle_between(separator.view().sector[0], end)) < 20
