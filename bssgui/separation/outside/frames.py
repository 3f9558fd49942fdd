"""A user's class, run frame by frame."""

import copy
from typing import Any

import numpy as np

from bssgui.separation.method import Event, Method, Phase, View
from bssgui.separation.outside import spelling
from bssgui.separation.outside.running import checked, load, reported
from bssgui.separation.setup import Setup

STEERING_SECONDS = 2.0  # over which each output's direction is averaged
STEERING_EVERY = 4  # frames; those between overlap it


class OwnFrames(Method):
    """It cannot hold its filters still, so it learns from every frame, whatever `adapt` says."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        settings = setup.settings
        self._name = settings.info.label
        build = load(settings.method)
        parameters = spelling.parameters(settings.method)
        with reported(self._name):
            self._theirs = build(len(setup.mics), setup.bins, setup.outputs, **parameters)
        self._steering = np.zeros((setup.outputs, len(setup.mics), setup.bins), np.complex64)
        self._frames = 0

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        setup = self.setup
        who = f"{self._name}.process, at {self._frames * setup.hop / setup.rate:.1f} s,"
        with reported(who):
            answer = self._theirs.process(frame.astype(complex))
        outputs = checked(answer, (setup.outputs, setup.bins), "sources, bins", np.complex64, who)
        if setup.settings.array and self._frames % STEERING_EVERY == 0:
            self._steering *= setup.decay(STEERING_SECONDS / STEERING_EVERY)
            self._steering += outputs.conj()[:, None] * frame
        self._frames += 1
        return outputs

    def view(self) -> View:
        phase: Phase = "adapting"
        return View(self.filters(), self._steering.copy(), (phase,) * self.setup.outputs, self._name)

    def filters(self) -> np.ndarray:
        if not hasattr(self._theirs, "filters"):
            return np.zeros_like(self._steering)
        who = f"{self._name}.filters"
        with reported(who):
            answer = self._theirs.filters()
        return checked(answer, self._steering.shape, "sources, mics, bins", np.complex64, who)

    def mark_moved(self, event: Event) -> None:
        if hasattr(self._theirs, "mark_moved"):
            with reported(f"{self._name}.mark_moved"):
                self._theirs.mark_moved(event.source)

    def __deepcopy__(self, memo: dict[int, Any]) -> OwnFrames:
        twin = copy.copy(self)
        twin._steering = self._steering.copy()
        with reported(f"copy.deepcopy of {self._name}, which seeking needs,"):
            twin._theirs = copy.deepcopy(self._theirs, memo)
        return twin
