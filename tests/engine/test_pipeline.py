from dataclasses import replace

import numpy as np
import pytest
from driving import talkers
from hypothesis import given
from hypothesis import strategies as st

from bssgui import Separator
from bssgui.arrays import circle
from bssgui.engine.cues import Aiming, Cues, Shedding
from bssgui.engine.pipeline import Pipeline
from bssgui.engine.snapshot import DB_RANGE, ROWS, top_frequency
from bssgui.engine.spectrogram import columns
from bssgui.engine.state import load_state, save_state
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.methods import METHODS, Trait
from bssgui.separation.settings import Settings

SOUND = talkers(4)
SMALL = Settings(fft=512, sources=3)
CUES = Cues(marks=(Event(2.5, 1), Event(1.50003, 0)), shedding=(Shedding(3, False), Shedding(3.3, True)))


def separator(settings=SMALL):
    return Separator(settings, channels=3, rate=16000)


def run(pipeline, cuts=(), sound=SOUND):
    return np.concatenate([*map(pipeline.process, np.split(sound, sorted(cuts))), pipeline.flush()])


def test_outputs_line_up_with_the_input():
    outputs = run(Pipeline(separator(replace(SMALL, published=True)), Cues()))
    np.testing.assert_allclose(outputs.sum(1), SOUND[:, 0], atol=1e-4)


@given(st.lists(st.integers(0, len(SOUND)), max_size=8))
def test_cues_fall_on_their_samples_whatever_the_blocks(cuts):
    plain, parts = separator(), []
    acts = [lambda: plain.mark_moved(0), lambda: plain.mark_moved(1)]
    acts += [lambda adapt=adapt: setattr(plain, "adapt", adapt) for adapt in (False, True, True)]
    for block, act in zip(np.split(SOUND, [24000, 40000, 48000, 52800]), acts, strict=True):
        parts.append(plain.process(block))
        act()
    outputs = run(Pipeline(separator(), CUES), cuts)
    np.testing.assert_array_equal(outputs[: -plain.latency], np.concatenate(parts)[plain.latency :])


ONLINE = [replace(SMALL, method=name) for name, info in METHODS.items() if Trait.ONLINE in info.traits]
OTHERS = [replace(SMALL, sources=2), replace(SMALL, low_latency=True), replace(SMALL, published=True)]


@pytest.mark.parametrize("settings", ONLINE + OTHERS, ids=lambda settings: settings.method)
def test_a_stored_separator_goes_on_exactly(tmp_path, settings):
    settings = replace(settings, array=circle(3, 0.05))
    original = separator(settings)
    Pipeline(original, replace(CUES, aims=(Aiming(1, 40),))).process(SOUND[:44_321])
    save_state(tmp_path / "state.npz", "mine", original)
    restored = load_state(tmp_path / "state.npz", "mine", separator(settings))
    np.testing.assert_array_equal(*(run(Pipeline(each, CUES)) for each in (original, restored)))


@pytest.mark.parametrize(("identity", "fft"), [("mine", 1024), ("another take's", 512)])
def test_a_state_that_does_not_belong_is_refused(tmp_path, identity, fft):
    save_state(tmp_path / "state.npz", "mine", separator())
    with pytest.raises(InputError, match=r"state\.npz"):
        load_state(tmp_path / "state.npz", identity, separator(replace(SMALL, fft=fft)))


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("damage", ["pickle", "shape", "missing array", "cut short"])
def test_a_damaged_state_is_not_used_and_runs_no_code(tmp_path, damage):
    save_state(path := tmp_path / "state.npz", "mine", separator())
    with np.load(path) as archive:
        arrays = dict(archive)
    largest = max(arrays, key=lambda name: arrays[name].size)
    stored = arrays.pop(largest)
    changed = {"pickle": np.array([Payload(tmp_path / "ran")]), "shape": stored[..., 1:], "cut short": stored}
    np.savez(path, **arrays, **({largest: changed[damage]} if damage in changed else {}))
    if damage == "cut short":
        path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"state\.npz"):
        load_state(path, "mine", separator())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 96000])
def test_a_tone_is_drawn_at_its_frequency_and_level(rate):
    frequency = top_frequency(rate) * 100 / ROWS

    def read(start, count):
        return 0.01 * np.sin(2 * np.pi * frequency / rate * np.arange(start, start + count))[:, None]

    column = columns(read, rate, np.array([rate]))[0, 0]
    assert abs(int(column.argmax()) - 100) <= 1
    assert np.interp(column.max(), (0, 255), DB_RANGE) == pytest.approx(-40, abs=1.6)
