"""Talkers who come and go, and a stand-in method that finds them without fail, for testing the engine."""

import numpy as np
import soundfile as sf

from bssgui.audio.recording import Recording
from bssgui.separation.method import Method, View

RATE = 8000
DELAYS = np.array([[0, 1, 2, 3], [3, 2, 1, 0], [0, 3, 0, 3]])  # (talkers, mics) samples
TURNS = [[(1, 3), (9, 11.5)], [(3.5, 6)], [(6.5, 8.5)]]  # seconds; the talkers are in order of first speech


def voices(seconds=12):
    """(samples, talkers) as mic 1 hears them."""
    times = np.arange(round(seconds * RATE)) / RATE
    gates = [np.any([(start <= times) & (times < end) for start, end in turns], 0) for turns in TURNS]
    return 0.05 * np.random.default_rng(0).normal(size=(len(times), len(TURNS))) * np.transpose(gates)


def mixture():
    """(samples, mics)."""
    said = voices()
    mics = [sum(np.roll(said[:, k], row[m] - row[0]) for k, row in enumerate(DELAYS)) for m in range(4)]
    return np.transpose(mics).astype("f4")


def meeting(path):
    sf.write(path, mixture(), RATE, "FLOAT")
    return Recording(path)


class Seated(Method):
    """Gives each frame to the talker whom it fits best. A window of 256 fills the first outputs backwards."""

    def __init__(self, setup):
        super().__init__(setup)
        delays = (DELAYS - DELAYS[:, :1])[:, setup.mics, None] / RATE
        self.places = np.exp(-2j * np.pi * delays * setup.frequencies).astype(np.complex64)
        self.free = [2, 1, 0] if setup.fft == 256 else [0, 1, 2]
        self.outputs = {}  # by talker
        self.joined = {}
        self.speaker = None

    def process(self, frame, adapt):
        result = np.zeros((self.setup.outputs, self.setup.bins), np.complex64)
        self.speaker = None
        if np.abs(frame).mean() > 0.01:
            talker = int(np.abs(np.einsum("tmf,mf->tf", self.places.conj(), frame)).sum(1).argmax())
            if talker not in self.outputs:
                self.outputs[talker] = self.free.pop(0)
            self.speaker = self.joined.get(self.outputs[talker], self.outputs[talker])
        if self.speaker in range(len(result)):
            result[self.speaker] = frame[0]
        return result

    def speaking(self):
        used = sorted(set(self.outputs.values()).intersection(range(self.setup.outputs)) - set(self.joined))
        return {output: output == self.speaker for output in used}

    def view(self):
        steering = np.zeros((self.setup.outputs, *self.places.shape[1:]), np.complex64)
        for talker, output in self.outputs.items():
            if output in self.speaking():
                steering[output] = self.places[talker]
        return View(steering.conj() / len(self.setup.mics), steering, ("held",) * len(steering), "none")

    def join(self, output, into):
        self.joined[output] = into

    def drop(self, output):
        self.joined[output] = None

    def follow_settings(self):
        pass

    def learn(self, frames, count, progress, marks=()):
        progress(1)
