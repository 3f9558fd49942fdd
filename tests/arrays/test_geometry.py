import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.arrays import (
    PRESETS,
    Geometry,
    circle,
    line,
    load_geometry,
    read_geometry,
    suggest_preset,
    write_geometry,
)
from bssgui.errors import InputError


@st.composite
def geometries(draw):
    axis = st.integers(-20000, 20000)
    points = draw(st.lists(st.tuples(axis, axis, axis), min_size=2, max_size=16, unique=True))
    unit = draw(st.sampled_from([2e-4, 1e-3]))
    channels = draw(st.none() | st.permutations(range(1, len(points) + 1)))
    return Geometry([[unit * value for value in point] for point in points], "array", channels)


def gaps(array):
    return np.linalg.norm(array.positions[:, None] - array.positions, axis=-1)


@given(geometries())
def test_a_geometry_survives_json_and_stays_hashable(array):
    assert {Geometry(**json.loads(json.dumps(asdict(array))))} == {array}


@given(geometries())
def test_a_written_geometry_reads_back(tmp_path_factory, array):
    path = tmp_path_factory.mktemp("geometry") / "array.csv"
    write_geometry(array, path)
    assert read_geometry(path) == array


@given(geometries(), st.floats(-360, 360))
def test_turning_and_mirroring_keep_the_shape_and_the_centre(array, degrees):
    for changed in (array.rotated(degrees), array.mirrored()):
        assert np.allclose(gaps(changed), gaps(array))
        assert np.allclose(changed.centre, array.centre)


def test_rotation_is_counter_clockwise_and_a_mirror_reverses_it():
    assert circle(4, 0.1).rotated(90).points == circle(4, 0.1, 90).points
    assert circle(4, 0.1, 90).points[0] == (0, 0.1, 0)
    assert circle(4, 0.1, 90).mirrored().points == circle(4, 0.1, 90).reordered([0, 3, 2, 1]).points


def test_a_subset_keeps_each_microphone_on_its_channel():
    usb = load_geometry("respeaker-usb")
    assert usb.subset([0, 3]) == Geometry((usb.points[0], usb.points[3]), usb.name, (1, 4))
    assert line(3, 0.05).subset([0, 2]).channels == (0, 2)


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("circle:8:10cm:180", circle(8, 0.1, 180)),
        ("Circle: 4 : 0,04", circle(4, 0.04)),
        ("line:5:80 mm", line(5, 0.08)),
        ("ReSpeaker_USB", PRESETS["respeaker-usb"].geometry),
        ("miniDSP UMA-16", PRESETS["uma-16"].geometry),
    ],
)
def test_spellings(spelling, expected):
    assert load_geometry(spelling) == expected


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("circle:4:4", "circle:4:4cm"),
        ("circle:1000000000:4cm", "between 2 and 256"),
        ("line:4", "should be written"),
        ("line:4:0cm", "spacing"),
        ("circle:2.5:4cm", "should be written"),
        ("respeker", "respeaker-usb"),
    ],
)
def test_a_bad_spelling_names_its_cause(spelling, cause):
    with pytest.raises(InputError, match=cause):
        load_geometry(spelling)


@pytest.mark.parametrize(
    ("points", "channels", "cause"),
    [
        ([(0, 0, 0), (0, 0, 0)], None, "same place"),
        ([(0, 0, 0), (float("nan"), 0, 0)], None, "within"),
        ([(0, 0), (1, 0)], None, "three numbers"),
        ([(0, 0, 0), (1, 0, 0)], (0, 0), "same channel"),
        ([(0, 0, 0), (1, 0, 0)], (0, 1, 2), "3 channels"),
    ],
)
def test_impossible_geometries_are_refused(points, channels, cause):
    with pytest.raises(InputError, match=cause):
        Geometry(points, channels=channels)


@pytest.mark.parametrize(
    ("device", "key"),
    [
        ("ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)", "respeaker-usb"),
        ("seeed-4mic-voicecard", "respeaker-hat"),
        ("seeed-8mic-voicecard", "respeaker-6"),
        ("TAMAGO-03: USB Audio", "tamago-03"),
        ("Microphone Array (Azure Kinect Microphone Array)", "azure-kinect"),
        ("MacBook Pro Microphone", None),
    ],
)
def test_a_device_suggests_its_preset(device, key):
    assert suggest_preset(device) is PRESETS.get(key)


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_a_preset_fits_its_device(preset):
    assert max(preset.geometry.channels) < preset.inputs
    assert 0.05 < preset.geometry.aperture < 0.2
    assert ("unconfirmed" in preset.label) == bool(preset.doubt)


def test_arrays_and_scenes_load_without_numpy():
    subprocess.run(
        [sys.executable, "-c", "import sys, bssgui.scenes; sys.exit('numpy' in sys.modules)"], check=True
    )
