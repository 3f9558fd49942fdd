from dataclasses import replace

import numpy as np
import pytest

from bssgui.arrays import circle, read_geometry
from bssgui.engine.sound import fit, probe
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import Renderer
from bssgui.separation.settings import Settings

RING = circle(4, 0.04)


@pytest.fixture(scope="module")
def excerpt():
    return probe(Renderer(meeting(0, talkers=2, seconds=8, movers=0)))


def remarks(array, excerpt):
    return fit(Settings(array=array), excerpt, 16000)[1]


@pytest.mark.parametrize("array", [RING, circle(4, 0.035), circle(4, 0.045), RING.mirrored().rotated(30)])
def test_a_geometry_that_could_be_right_is_not_doubted(excerpt, array):
    assert remarks(array, excerpt) == []


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (RING.reordered([1, 0, 2, 3]), "order"),
        (circle(4, 0.02), "times as far apart"),
        (circle(4, 0.4), "far closer together"),
    ],
)
def test_a_geometry_that_does_not_fit_the_sound_is_said_not_to(excerpt, array, words):
    (remark,) = remarks(array, excerpt)
    assert "does not fit the sound" in remark and words in remark


def test_noise_silence_and_a_faulty_channel_say_nothing_against_a_geometry(excerpt):
    hiss = 0.01 * np.random.default_rng(0).normal(size=excerpt.shape)
    assert remarks(RING, hiss) == remarks(RING, 0 * hiss) == remarks(RING, hiss[:0]) == []
    assert remarks(RING, np.c_[hiss[:, 0], excerpt[:, 1:]]) == ["Channel 1 only hisses or hums"]


def test_the_user_is_told_of_a_geometry_that_was_read_as_millimetres(excerpt, tmp_path):
    np.savetxt(tmp_path / "ring.csv", 1000 * RING.positions, delimiter=",")
    array = read_geometry(tmp_path / "ring.csv")
    assert replace(array, name=RING.name) == RING
    (remark,) = remarks(array, excerpt)
    assert "read as millimetres: the array is 8 cm wide" in remark
