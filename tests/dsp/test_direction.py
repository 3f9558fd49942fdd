import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.arrays import PRESETS, circle, line
from bssgui.dsp.beampattern import Beampattern, plane_waves
from bssgui.dsp.direction import angle_between, estimate_azimuths, fold, front

FREQUENCIES = np.fft.rfftfreq(2048, 1 / 16000)
RING = circle(6, 0.05).positions
FLAT_ARRAYS = [one.geometry.positions for one in PRESETS.values() if front(one.geometry.positions) is None]


def test_a_wave_reaches_the_nearer_microphone_first():
    waves = plane_waves(line(2, 343 / 16000 * 4).positions, FREQUENCIES, 0)[0]
    assert np.fft.irfft(waves[0] / waves[1]).argmax() == 4


@given(st.sampled_from(FLAT_ARRAYS), st.floats(0, 360), st.floats(0, 55))
def test_clean_directions_are_right_to_a_degree(positions, azimuth, elevation):
    steering = plane_waves(positions, FREQUENCIES, azimuth, elevation)
    assert abs(angle_between(estimate_azimuths(steering, positions, FREQUENCIES)[0], azimuth)) < 1


@pytest.mark.parametrize(("fft", "rate"), [(32, 16000), (256, 8000), (512, 96000), (12288, 48000)])
def test_any_resolution_will_do(fft, rate):
    frequencies = np.fft.rfftfreq(fft, 1 / rate)
    assert estimate_azimuths(plane_waves(RING, frequencies, 71), RING, frequencies) == pytest.approx(
        71, abs=1
    )


def test_bad_bins_scales_and_a_dead_microphone_do_not_matter():
    random, truth = np.random.default_rng(0), np.array([10, 130, 275])
    steering = plane_waves(RING, FREQUENCIES, truth)
    junk = random.standard_normal(steering.shape) + 1j * random.standard_normal(steering.shape)
    steering = np.where(random.random(len(FREQUENCIES)) < 0.5, 1e3 * junk, steering) * junk[:, :1]
    steering[:, :, ::17], steering[:, :, ::19], steering[:, 0] = np.nan, np.inf, 0
    assert np.abs(angle_between(estimate_azimuths(steering, RING, FREQUENCIES), truth)).max() < 3


def test_no_direction_is_made_up():
    unlearnt = np.eye(6)[:2, :, None] * np.ones(len(FREQUENCIES), complex)
    assert np.isnan(estimate_azimuths(unlearnt, RING, FREQUENCIES)).all()
    assert np.isnan(estimate_azimuths(0 * unlearnt, RING, FREQUENCIES)).all()
    coarse = np.fft.rfftfreq(32, 1 / 96000)
    assert estimate_azimuths(plane_waves(RING, coarse, 0), RING, coarse).shape == (1,)


@pytest.mark.parametrize(
    ("turn", "facing", "azimuth", "reported"),
    [(0, 90, 300, 60), (180, 90, 60, 60), (90, 0, 150, 30), (30, 120, 0, 60)],
)
def test_a_line_reports_its_front(turn, facing, azimuth, reported):
    positions = line(4, 0.05).rotated(turn).positions
    assert front(positions) == pytest.approx(facing)
    assert fold(azimuth, positions) == pytest.approx(reported)
    steering = plane_waves(positions, FREQUENCIES, azimuth)
    assert estimate_azimuths(steering, positions, FREQUENCIES) == pytest.approx(reported, abs=1)


def test_a_demixing_filter_passes_its_talker_and_nulls_the_other():
    mixing = plane_waves(RING, FREQUENCIES, [40, 200]).T.astype(complex)
    filters = np.linalg.pinv(mixing).transpose(1, 2, 0)
    pattern = Beampattern(RING, FREQUENCIES)
    own, other = np.searchsorted(pattern.azimuths, [40, 200])
    polar = pattern.polar(filters, 300, 4000)
    assert polar[[0, 1], [own, other]] == pytest.approx(0, abs=0.01)
    assert polar[[0, 1], [other, own]].max() < -50
    frequencies, gains = pattern.map(filters[0], 300, 4000, rows=100)
    assert gains.shape == (len(frequencies), 180)
    assert len(frequencies) <= 100
    assert gains[:, other].max() < -50


@pytest.mark.parametrize("scale", [0.8, 0.87, 1.13, 1.25])
@pytest.mark.parametrize(
    "array", [circle(3, 0.14), circle(4, 0.04), circle(6, 0.25)], ids=lambda one: one.name
)
def test_a_size_that_is_off_does_not_turn_directions(array, scale):
    truth = np.arange(0, 360, 7)
    steering = plane_waves(array.positions, FREQUENCIES, truth)
    found = estimate_azimuths(steering, scale * array.positions, FREQUENCIES)
    assert np.abs(angle_between(found, truth)).max() < 3


def test_a_talker_at_the_end_of_a_line_that_is_longer_than_it_says_stays_at_that_end():
    positions = line(8, 0.2).positions
    steering = plane_waves(positions, FREQUENCIES, [0, 180])
    assert estimate_azimuths(steering, 0.87 * positions, FREQUENCIES) == pytest.approx([0, 180], abs=2)
