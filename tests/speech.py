"""Seeded scenes of real speech, and a separator run on them, for tests and benchmarks."""

import tempfile
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy.optimize import linear_sum_assignment

from bssgui import Separator
from bssgui.scenes.renderer import Renderer
from bssgui.scenes.sounds import dry_sound
from bssgui.scoring.si_sdr import si_sdr

RATE = 16000


@lru_cache(maxsize=4)
def render(scene):
    """The mixture, (samples, mics), and the talkers' images at mic 1, (talkers, samples)."""
    mixture, images = Renderer(scene).render()
    return mixture, images.T[: len(scene.talkers)].astype(float)


@lru_cache(maxsize=4)
def converse(scene):
    """Like `render`, but the talkers take turns of 1.5 to 6 s, which may overlap or leave a gap.

    Also returns the turns, as (talker, start, end) in seconds.
    """
    random, turns, time = np.random.default_rng(scene.seed), [], 0.0
    while time < scene.seconds:
        for talker in random.permutation(len(scene.talkers)):
            turns.append((talker, time, time + random.uniform(1.5, 6)))
            time = turns[-1][2] + random.uniform(-0.5, 0.5)
    times = np.arange(round(scene.seconds * RATE)) / RATE
    with tempfile.TemporaryDirectory() as folder:
        talkers = []
        for k, source in enumerate(scene.talkers):
            voice = np.roll(dry_sound(source.voice, RATE, ()), -round(source.offset * RATE))
            inside = [np.minimum(times - start, end - times) for who, start, end in turns if who == k]
            gate = np.clip(np.max(inside, 0) / 0.02, 0, 1)
            sf.write(Path(folder, f"{k}.wav"), gate * np.resize(voice, len(times)), RATE, "FLOAT")
            talkers.append(replace(source, voice=Path(folder, f"{k}.wav"), offset=0))
        return *render(replace(scene, talkers=tuple(talkers))), turns


def separate(mixture, method="fastoss", marks=(), rate=RATE, **options):
    """Aligned (outputs, samples), and the separator. `marks` are (seconds, output), in order."""
    separator = Separator(method, channels=mixture.shape[1], rate=rate, **options)
    if not separator.settings.causal:
        separator.learn(lambda: [mixture], len(mixture), lambda done: None)
    first, *rest = np.split(mixture, [round(seconds * rate) for seconds, _ in marks])
    outputs = [separator.process(first)]
    for (_, output), part in zip(marks, rest, strict=True):
        separator.mark_moved(output)
        outputs.append(separator.process(part))
    outputs.append(separator.process(np.zeros((separator.latency, mixture.shape[1]))))
    return np.vstack(outputs)[separator.latency :].T.astype(float), separator


def span(start, end):
    return slice(round(start * RATE), round(end * RATE))


def match(images, outputs, start, end):
    """The output that carries each talker in that time."""
    part = span(start, end)
    scores = [[float(si_sdr(image[part], output[part])) for output in outputs] for image in images]
    return linear_sum_assignment(scores, maximize=True)[1]


def gain(mixture, images, outputs, start, end, order=None):
    """Mean SI-SDR improvement in dB, with outputs in `order` or else in the best one."""
    part = span(start, end)
    order = match(images, outputs, start, end) if order is None else order
    pairs = zip(images[:, part], outputs[order, part], strict=True)
    return float(
        np.mean([si_sdr(image, output) - si_sdr(image, mixture[part, 0]) for image, output in pairs])
    )


def difference(one, other):
    """The power of the difference against that of `one`, in dB."""
    return 10 * np.log10(np.sum(abs(one - other) ** 2) / np.sum(abs(one) ** 2) + 1e-30)
