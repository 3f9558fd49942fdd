"""Seeded scenes of real speech, and a separator run on them, for tests."""

from functools import lru_cache

import numpy as np

from bssgui import Separator
from bssgui.scenes.renderer import Renderer
from bssgui.scoring.si_sdr import Tally
from bssgui.separation.method import Event

RATE = 16000


@lru_cache(maxsize=8)
def render(scene):
    """The mixture, (samples, mics), and the talkers' images at mic 1, (talkers, samples)."""
    mixture, images = Renderer(scene).render()
    return mixture, images.T[: len(scene.talkers)].astype(float)


def separate(mixture, method="fastoss", marks=(), rate=RATE, rest=False, **options):
    """Aligned (outputs, samples), and the separator. `marks` are (seconds, output), in order."""
    separator = Separator(method, channels=mixture.shape[1], rate=rate, **options)
    if not separator.settings.causal:
        separator.learn(lambda: [mixture], len(mixture), lambda done: None, [Event(*mark) for mark in marks])
    first, *later = np.split(mixture, [round(seconds * rate) for seconds, _ in marks])
    outputs = [separator.process(first, rest)]
    for (_, output), part in zip(marks, later, strict=True):
        separator.mark_moved(output)
        outputs.append(separator.process(part, rest))
    outputs.append(separator.process(np.zeros((separator.latency, mixture.shape[1])), rest))
    return np.vstack(outputs)[separator.latency :].T.astype(float), separator


def span(start, end):
    return slice(round(start * RATE), round(end * RATE))


def _tally(mixture, images, outputs):
    tally, length = Tally(RATE), outputs.shape[1]
    tally.add(images[:, :length].T, outputs.T, mixture[:length, 0])
    return tally


def match(mixture, images, outputs, start, end):
    """The output that carries each talker in that time, or -1."""
    return _tally(mixture, images, outputs).match(start, end)


def gain(mixture, images, outputs, start, end, order=None):
    """Mean SI-SDR improvement in dB of those who speak, with outputs in `order` or else in the best one.

    A talker who has no output counts as 0 dB.
    """
    tally = _tally(mixture, images, outputs)
    order = tally.match(start, end) if order is None else np.array(order)
    return float(np.nanmean(tally.ordered(order).improvement(start, end, np.arange(len(order)))))


def difference(one, other):
    """The power of the difference against that of `one`, in dB."""
    return 10 * np.log10(np.sum(abs(one - other) ** 2) / np.sum(abs(one) ** 2) + 1e-30)
