import numpy as np
import pytest

from bssgui.arrays import circle
from bssgui.dsp.arrivals import AZIMUTHS, arrivals
from bssgui.dsp.beampattern import FLOOR_DB, band_patterns, plane_waves
from bssgui.dsp.direction import angle_between
from bssgui.errors import InputError
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import Renderer

FREQUENCIES = np.fft.rfftfreq(4096, 1 / 16000)


def steered(positions):
    """(2, mics, bins): filters that keep 40° and cancel 160°, and the reverse, as mic 1 hears them."""
    waves = plane_waves(positions, np.maximum(FREQUENCIES, 200), [40, 160])
    return np.linalg.pinv((waves / waves[:, :1]).T).transpose(1, 2, 0)


@pytest.mark.parametrize("radius", [0.04, 0.5])
def test_the_direct_sound_shows_the_nulls_that_echo_cancelling_hides(radius):
    positions = circle(4, radius).positions
    late = np.random.default_rng(0).standard_normal((2, 4, 4096)) * 0.01
    late[..., :500] = late[..., 2000:] = 0
    filters = steered(positions) + np.fft.rfft(late)
    azimuths, direct = band_patterns(filters, positions, FREQUENCIES, 1414, 2828)
    _, whole = band_patterns(filters, positions, FREQUENCIES, 1414, 2828, whole=True)
    own, other = np.searchsorted(azimuths, [40, 160])
    assert direct[0, own] == pytest.approx(0, abs=1)
    assert direct[0, other] < -20 < -10 < whole[0, other]


def test_an_output_without_a_talker_is_at_the_floor_and_a_bad_band_is_refused():
    arguments = np.zeros((1, 4, len(FREQUENCIES)), np.complex64), circle(4, 0.04).positions, FREQUENCIES
    assert (band_patterns(*arguments, 1000, 1000)[1] == FLOOR_DB).all()
    for band in ((9000, 10000), (2000, 1000), (np.nan, 100)):
        with pytest.raises(InputError, match="a band must rise"):
            band_patterns(*arguments, *band)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_arrivals_peak_at_each_talker(rate):
    scene = meeting(3, 2, 4, seconds=3, movers=0, rate=rate)
    blocks = np.split(Renderer(scene).render()[0], 30)
    blocks[4][7, 1] = np.nan
    ring = sum(arrivals(block, scene.array.positions, rate) for block in blocks)
    near = np.abs(angle_between(AZIMUTHS[:, None], scene.azimuths(0))) < 10
    assert min(ring[side].max() for side in near.T) > 2 * ring[~near.any(1)].mean()
    assert near[ring.argmax()].any()
