"""What holds for every method."""

import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from speech import RATE, difference, match, render, separate

from bssgui import Separator
from bssgui.errors import InputError
from bssgui.scenes.experiments import meeting
from bssgui.separation.methods import METHODS, Trait
from bssgui.separation.settings import OPTIONS, Settings

ONLINE = [name for name, info in METHODS.items() if Trait.ONLINE in info.traits]
JUMP = meeting(0, 2, 4, seconds=16, start=6)


def sound(seconds=4):
    return render(JUMP)[0][: seconds * RATE]


@cache
def mover():
    """The output of the talker who jumps."""
    return match(*render(JUMP), separate(sound(6))[0], 3, 6)[0]


@pytest.mark.parametrize("options", [{}, {"sources": 2, "low_latency": True}, {"method": "sw-csv"}])
@settings(max_examples=3)
@given(cuts=st.lists(st.integers(0, 4 * RATE), max_size=12))
def test_block_sizes_change_nothing(options, cuts):
    whole = Separator(channels=4, rate=RATE, **options).process(sound())
    separator = Separator(channels=4, rate=RATE, **options)
    parts = [separator.process(block) for block in np.split(sound(), sorted(cuts))]
    np.testing.assert_array_equal(np.vstack(parts), whole)


@pytest.mark.parametrize("method", ONLINE)
def test_a_copy_goes_on_as_the_original_would_and_leaves_it_alone(method):
    straight, original = (Separator(method, channels=4, rate=RATE, sources=3) for _ in range(2))
    head, tail = np.split(sound(8), [5 * RATE])
    for separator in straight, original:
        separator.process(head)
    copy, spoiler = original.copy(), original.copy()
    spoiler.mark_moved(1)
    spoiler.process(tail[::-1])
    expected = straight.process(tail)
    np.testing.assert_array_equal(copy.process(tail), expected)
    np.testing.assert_array_equal(original.process(tail), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("options", [{}, {"published": True}, {"prime": True}], ids=str)
def test_odd_input_gives_finite_output(method, options):
    tone = np.sin(np.arange(RATE))[:, None] * [1, 0.5, 0.2]
    for odd in np.zeros((RATE, 3)), np.ones((RATE, 3)), tone, sound(1)[:, [0, 0, 0]], sound(1)[:5, :3]:
        outputs, separator = separate(odd, method, **options)
        assert outputs.shape == (separator.sources, len(odd))
        assert abs(outputs).max() < 100
        assert np.isfinite(separator.view().filters).all()


@settings(max_examples=15)
@given(
    method=st.sampled_from(list(METHODS)),
    channels=st.sampled_from([2, 3, 5, 16]),
    rate=st.sampled_from([8000, 22050, 96000]),
    fft=st.sampled_from([None, 32, 250, 1001, 16384]),
    sources=st.sampled_from([None, 1, 2]),
    flipped=st.sets(st.sampled_from([name for name, option in OPTIONS.items() if option.kind is bool])),
)
def test_any_allowed_settings_run(method, channels, rate, fft, sources, flipped):
    random = np.random.default_rng(0)
    noise = (
        random.normal(size=(24000, channels)) * random.exponential(size=(24, channels)).repeat(1000, 0) ** 2
    )
    switches = {name: not OPTIONS[name].usual for name in flipped}
    marks = [(16000 / rate, 0)]
    outputs, separator = separate(noise, method, marks, rate, True, fft=fft, sources=sources, **switches)
    assert np.isfinite(outputs).all() and outputs.any()
    assert separator.view().filters.shape == (separator.sources, channels, separator.setup.bins)


@pytest.mark.parametrize("options", [{"published": True}, {"method": "sw-csv"}])
def test_the_view_shows_the_filters_that_make_the_outputs(options):
    separator = Separator(channels=4, rate=RATE, postfilter=False, **options)
    separator.process(sound())
    separator.adapt = False
    wave = np.exp(2j * np.pi * 100 / separator.setup.fft * np.arange(RATE))
    outputs = separator.process(np.outer(wave.real, [0, 0.01, 0, 0]) + np.outer(wave.real, [0.01, 0, 0, 0]))
    response = separator.view().filters[:, :2, 99:102].sum(1) @ [1, 4, 1] / 6  # the windows span three bins
    expected = 0.01 * np.outer(wave, response).real
    late = separator.latency
    assert difference(expected[late:-late], outputs[2 * late :]) < -60


SWITCHES = [
    (name, published)
    for published in (False, True)
    for name, option in OPTIONS.items()
    if option.addition and option.kind is bool and Settings(published=published).applies(name)
]


@cache
def through(story, **options):
    """The outputs for a story. The mark on the talker who jumps comes late."""
    if story == "pause":
        hiss = 1e-4 * np.random.default_rng(0).normal(size=(22 * RATE, 4))
        return separate(np.vstack([sound(4), hiss, sound(2)]), **options)[0]
    if story == "marked jump":
        return separate(sound(16), marks=[(7.5, mover())], detect=False, **options)[0]
    if story == "jump":
        return separate(render(meeting(0, 2, 4, seconds=16, start=12))[0], **options)[0]
    return separate(sound(4), **options)[0]


STORIES = {"keep_talkers": "pause", "skip_pauses": "pause", "detect": "jump"}
STORIES |= dict.fromkeys(["quick_recovery", "rewind", "hand_back"], "marked jump")


@pytest.mark.parametrize(("name", "published"), SWITCHES)
def test_each_additions_switch_changes_the_result(name, published):
    story = STORIES.get(name, "start")
    usual = {"published": published, "sources": 2 if name == "spare_mics" else None}
    flipped = usual | {name: not Settings(**usual).uses(name)}
    assert difference(through(story, **usual), through(story, **flipped)) > -50


@pytest.mark.parametrize("options", [{}, {"low_latency": True}, {"published": True}, {"method": "sw-csv"}])
def test_a_restored_separator_goes_on_exactly_from_the_middle_of_a_move(options):
    original, restored = (Separator(channels=4, rate=RATE, **options) for _ in range(2))
    before, during, after = np.split(sound(9), [6 * RATE, 7 * RATE + 123])
    original.process(before)
    original.mark_moved(0 if "method" in options else mover())  # an extractor has one talker
    original.process(during)
    restored.restore(original.state())
    np.testing.assert_array_equal(restored.process(after, rest=True), original.process(after, rest=True))
    assert (restored.events, restored.turns) == (original.events, original.turns)


def largest(arrays):
    return max(arrays, key=lambda name: arrays[name].size)


DAMAGE = {
    "version": lambda arrays: arrays | {"version": np.array(999)},
    "missing": lambda arrays: {name: arrays[name] for name in arrays.keys() - {largest(arrays)}},
    "extra": lambda arrays: arrays | {"stray": np.zeros(1)},
    "shape": lambda arrays: arrays | {largest(arrays): arrays[largest(arrays)][1:]},
    "type": lambda arrays: arrays | {largest(arrays): arrays[largest(arrays)].astype(int)},
    "number": lambda arrays: arrays | {"position": np.zeros(2)},
    "record": lambda arrays: arrays | {"events": np.frombuffer(b"[1", np.uint8)},
    "other mics": lambda arrays: Separator(channels=3, rate=RATE).state(),
    "other outputs": lambda arrays: Separator(channels=4, rate=RATE, sources=2).state(),
    "other method": lambda arrays: Separator("csv", channels=4, rate=RATE).state(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_state_that_does_not_fit_is_refused_and_changes_nothing(damage):
    separator = Separator(channels=4, rate=RATE)
    separator.process(sound(1))
    arrays = separator.state()
    separator.process(sound(1))
    untouched = separator.copy()
    with pytest.raises(InputError, match="does not fit"):
        separator.restore(DAMAGE[damage](arrays))
    np.testing.assert_array_equal(separator.process(sound(1)), untouched.process(sound(1)))


def test_misuse_is_named():
    separator = Separator(channels=2, rate=RATE, sources=2)
    with pytest.raises(InputError, match="shaped"):
        separator.process(np.zeros((2, 100)))
    with pytest.raises(InputError, match="source 3"):
        separator.mark_moved(2)
    with pytest.raises(InputError, match="aimed"):
        separator.aim(30)
    with pytest.raises(InputError, match="geometry"):
        Separator("csv", channels=2, rate=RATE).aim(30)
    with pytest.raises(InputError, match="learn"):
        Separator("csv-batch", channels=2, rate=RATE).process(np.zeros((100, 2)))


def test_the_package_loads_neither_qt_nor_portaudio():
    code = "import sys, bssgui; bssgui.Separator; print({'PyQt6', 'sounddevice'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
