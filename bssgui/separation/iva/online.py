"""Online IP, ISS, OSS and FastOSS, with this project's additions around them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.separation.iva import microphones
from bssgui.separation.iva.follower import Follower
from bssgui.separation.iva.postfilter import cap, postfilter
from bssgui.separation.iva.spare import SpareMics
from bssgui.separation.method import Event, Method, Phase, Progress, View
from bssgui.separation.methods import Trait
from bssgui.separation.pauses import PauseGate
from bssgui.separation.setup import Setup
from bssgui.separation.steering import Steering

PRIME_SECONDS = 16.0  # of sound; the filters would forget more than this before it was played
PRIME_ROUNDS = 12


class OnlineIva(Method):
    """As many microphones as talkers are separated by a `Follower`; any others then refine the result."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._gate = PauseGate(setup, setup.settings.uses("skip_pauses"))
        self._postfilter = setup.settings.uses("postfilter")
        self._usable = list(range(len(setup.mics)))
        self._start()

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        learn = adapt and self._gate.holds_sound(frame)
        if learn and self._audition is not None:
            self._choose_mics(self._audition, frame)
            learn = False
        images = self._separate(frame, learn)
        if not self.setup.settings.published:
            cap(images, tiles.tiled(frame[self.reference, None]))
        if self._postfilter:
            postfilter(images)
        outputs = tiles.untiled(images, self.setup.bins)
        return outputs if len(outputs) == self.setup.outputs else _padded(outputs, self.setup.outputs)

    def use_mics(self, usable: list[int]) -> None:
        super().use_mics(usable)
        self._usable = usable
        self._start()

    def mark_moved(self, event: Event) -> None:
        size = self._follower.size
        if Trait.MARKS in self.setup.settings.info.traits and size > 1 and event.source < size:
            self._follower.mark(event)
            if self._spare:
                self._spare.hurry()

    def speaking(self) -> dict[int, bool]:
        return dict.fromkeys(range(self._follower.size), True)

    def suspect(self) -> int | None:
        return self._follower.suspect()

    def learn(self, frames: Callable[[], Iterator[np.ndarray]], count: int, progress: Progress) -> None:
        """Prime: converge on the start of the recording, in batch."""
        gate = PauseGate(self.setup, self.setup.settings.uses("skip_pauses"))
        sound = list(islice(filter(gate.holds_sound, frames()), self.setup.frames(PRIME_SECONDS)))
        for frame in sound:
            if self._audition is not None:
                self._choose_mics(self._audition, frame)
            else:
                self._separate(frame, learn=True)
        learner = self._follower.learner
        for done in range(PRIME_ROUNDS if learner.history else 0):
            progress(done / PRIME_ROUNDS)
            learner.converge()
        learner.reordered = None
        if self._spare:
            for frame in sound:
                self._refine(frame, self._follower.process(tiles.tiled(frame[self._chosen]), False), True)
        self._follower.mature()

    def filters(self) -> np.ndarray:
        adapter = self._follower.adapter
        if self._spare:
            return self._by_mic(self._spare.filters, self._usable)
        return self._by_mic(spatial.rescaled(adapter.matrices()[0], adapter.gains), self._chosen)

    def view(self) -> View:
        follower = self._follower
        if self._steering:
            steering = self._by_mic(self._steering.vectors(), self._usable)
        else:
            steering = self._by_mic(follower.adapter.matrices()[1], self._chosen)
        phases: list[Phase] = ["learning" if follower.learner.learning else "adapting"] * self.setup.outputs
        if follower.movers:
            phases = ["tracking" if k in follower.movers else "held" for k in range(len(phases))]
        return View(self.filters(), steering, tuple(phases), follower.adapter.rule)

    def _start(self) -> None:
        """Begin from nothing, with the usable microphones."""
        setup, reference = self.setup, self.reference
        size = min(setup.outputs, len(self._usable), 4 if setup.finds_talkers else 16)
        spare = len(self._usable) > size
        if spare:
            self._usable.sort(key=lambda mic: mic != reference)
        self._chosen = self._usable[:size]
        self._follower = Follower(setup, size, self._chosen.index(reference))
        self._audition: list[np.ndarray] | None = [] if spare else None  # frames to choose the mics by
        refines = spare and setup.settings.uses("spare_mics")
        self._spare = SpareMics(setup, size, len(self._usable)) if refines else None
        self._steering = Steering(setup, size, len(self._usable)) if spare else None

    def _choose_mics(self, heard: list[np.ndarray], frame: np.ndarray) -> None:
        heard.append(frame)
        if len(heard) >= self.setup.frames(microphones.LISTEN_SECONDS):
            band = self.setup.band(*microphones.BAND_HZ)
            self._chosen = microphones.choose(np.array(heard)[:, :, band], self._usable, self._follower.size)
            self._audition = None
            for early in heard:
                self._follower.process(tiles.tiled(early[self._chosen]), learn=True)

    def _separate(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        """(mics, bins) -> the linear outputs, (tiles, K)."""
        chosen = frame if len(self._chosen) == len(frame) else frame[self._chosen]
        images = self._follower.process(tiles.tiled(chosen), learn)
        return self._refine(frame, images, learn) if self._steering else images

    def _refine(self, frame: np.ndarray, images: np.ndarray, learn: bool) -> np.ndarray:
        """Bring in the microphones that were not chosen."""
        x, learner = tiles.tiled(frame[self._usable]), self._follower.learner
        if self._spare:
            if learner.reordered is not None:
                self._spare.reorder(learner.reordered)
                learner.reordered = None
            if learn:
                self._spare.update(x, images)
            images = spatial.apply(self._spare.filters, x)
        if learn and self._steering:
            self._steering.update(x, images)
        return images

    def _by_mic(self, rows: np.ndarray, mics: list[int]) -> np.ndarray:
        """(tiles, K, len(mics)) -> (outputs, all mics, bins), with zeros for the rest."""
        result = np.zeros((self.setup.outputs, len(self.setup.mics), self.setup.bins), np.complex64)
        result[: rows.shape[1], mics] = tiles.untiled(rows, self.setup.bins)
        return result


def _padded(rows: np.ndarray, count: int) -> np.ndarray:
    """Silent outputs stand in for those that faulty microphones have cost."""
    return np.pad(rows, ((0, count - len(rows)), (0, 0)))
