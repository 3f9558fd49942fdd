"""The kernels against the plain double-precision forms of the papers' methods."""

import numpy as np
import plain
import pytest
from speech import difference, render, separate

from bssgui.dsp import spatial, tiles
from bssgui.dsp.stft import Analyser
from bssgui.scenes.experiments import meeting
from bssgui.separation.csv import auxive
from bssgui.separation.csv.filters import select
from bssgui.separation.iva.learner import Learner
from bssgui.separation.iva.online import OnlineIva
from bssgui.separation.iva.trackers import TRACKERS
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

FFT, BINS = 62, 32  # whole tiles, so that no lane is spare


def mixed_frames(count, size, seed=0):
    """(frames, bins, mics): sources whose loudness changes from frame to frame. The last moves half-way."""
    random = np.random.default_rng(seed)

    def noise(*shape):
        return random.normal(size=shape) + 1j * random.normal(size=shape)

    sources = noise(count, BINS, size) * (0.05 + random.exponential(size=(count, 1, size)))
    mixing = np.tile(np.eye(size) + 0.2 * noise(BINS, size, size), (count, 1, 1, 1))
    mixing[count // 2 :, :, :, -1] += 0.3 * noise(BINS, size)
    return np.einsum("tfmk,tfk->tfm", mixing, sources)


def by_kernels(frames, method, fft, mark=None, **options):
    settings = Settings(method, published=True, fft=fft, forget=0.98, **options)
    fast, outputs = OnlineIva(Setup.resolve(settings, frames.shape[2], 16000)), []
    for t, frame in enumerate(frames):
        if mark and t == mark[0]:
            fast.mark_moved(Event(0, mark[1]))
        outputs.append(fast.process(np.ascontiguousarray(frame.T, "c8"), True).T)
    return np.array(outputs)


@pytest.mark.parametrize("size", [2, 3, 8])
@pytest.mark.parametrize("weight", ["gaussian", "laplace"])
@pytest.mark.parametrize("method", ["ip", "iss", "oss", "fastoss"])
def test_the_kernels_follow_the_equations(method, weight, size):
    frames, mark = mixed_frames(200, size), (100, size - 1)
    expected = plain.online_iva(frames, method, 0.98, weight == "laplace", mark)
    assert difference(expected[60:], by_kernels(frames, method, FFT, mark, weight=weight)[60:]) < -35


def test_single_source_iss_oss_and_fastoss_are_one_algorithm():
    frames, mark = mixed_frames(300, 4), (150, 3)
    settings = Settings("iss", published=True, fft=FFT)
    learner = Learner(Setup.resolve(settings, 4, 16000), 4, 0)
    packed = [tiles.tiled(frame.T) for frame in frames]
    for x in packed[: mark[0]]:
        y = learner.demixer.separate(x)
        learner.observe(x, y)
        learner.update(x, y)

    def tracked(method):
        tracker, outputs = TRACKERS[method](learner.demixer.copy(), mark[1]), []
        for x in packed[mark[0] :]:
            y = tracker.separate(x)
            y = tracker.update(x, y, learner.model.weights(y, tracker.gains), 0.98)
            outputs.append(spatial.multiply(y, tracker.gains))
        return np.array(outputs)

    assert difference(tracked("OSS"), tracked("FastOSS")) < -80
    assert difference(tracked("OSS"), tracked("ISS")) < -80


def test_single_precision_holds_on_speech_at_a_small_array():
    mixture, _ = render(meeting(0, 3, 3, seconds=10, movers=0))
    analyser = Analyser(510, 255, range(3))
    frames = np.array([analyser.spectrum().T for _ in analyser.fill(mixture)])
    frames = frames[abs(frames).max((1, 2)) > 1e-6]
    expected = plain.online_iva(frames.astype(complex), "fastoss", 0.98, True, (400, 0))
    assert difference(expected[200:], by_kernels(frames, "fastoss", 510, (400, 0))[200:]) < -25


@pytest.mark.parametrize("method", ["iss", "oss", "fastoss"])
def test_outputs_sum_to_the_reference_mic_through_marks_on_one_source_after_another(method):
    mixture, _ = render(meeting(0, 3, 3, seconds=10, movers=0))
    marks = [(0, 0), (3, 0), (4, 0), (5, 2), (5, 1), (8, 0)]
    outputs, separator = separate(mixture, method, marks, published=True, reference_mic=1)
    assert difference(mixture[:, 1], outputs.sum(0)) < -60
    assert separator.view().phases == ("tracking", "held", "held")


@pytest.mark.parametrize("states", [1, 3])
def test_the_csv_kernels_follow_the_equations(states):
    blocks = mixed_frames(360, 3).reshape(6, 60, BINS, 3)
    packed = [np.array([tiles.tiled(frame.T) for frame in block]) for block in blocks]
    solution = auxive.extract(packed, states, 0, auxive.Preset(8, 3, 1, paper=True), None, lambda done: None)
    outputs = []
    for block, mixing, active in zip(packed, solution.mixing, solution.states, strict=True):
        filters = select(spatial.rescaled(solution.filters, mixing[:, :, 0].copy()), active)
        outputs.append([tiles.untiled(spatial.apply(filters, x), BINS)[0] for x in block])
    assert difference(plain.switching_csv(blocks, states, 8, 3), np.array(outputs)) < -50
