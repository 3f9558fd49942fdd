"""Online IP, ISS, OSS and FastOSS as published: one output per microphone. Single additions may be on."""

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.separation.iva.demixer import Adapter
from bssgui.separation.iva.learner import Learner
from bssgui.separation.iva.postfilter import postfilter
from bssgui.separation.iva.trackers import TRACKERS, IssTracker, Tracker, recovering_memory
from bssgui.separation.method import Event, Method, Phase, View
from bssgui.separation.pauses import PauseGate
from bssgui.separation.setup import Setup

HAND_BACK_SECONDS = 4.0  # of sound after a mark
NOBODY = -1


class OnlineIva(Method):
    """Adapts every filter until a mark, and then tracks the marked source."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._gate = PauseGate(setup, setup.settings.uses("skip_pauses"))
        self._learner = Learner(setup, setup.outputs, self.reference)
        self._postfilter = setup.settings.uses("postfilter")
        self._recovers = setup.settings.uses("quick_recovery")
        self._hands_back = setup.settings.uses("hand_back")
        self._mover = NOBODY
        self._marked = 0  # the learner's count of frames at the mark
        self._tracker: Tracker | None = None

    @property
    def _adapter(self) -> Adapter:
        return self._tracker or self._learner.demixer

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        x = tiles.tiled(frame)
        y = self._adapter.separate(x)
        if adapt and self._gate.holds_sound(frame):
            self._learner.observe(x, y)
            y = self._track(self._tracker, x, y) if self._tracker else self._learner.update(x, y)
        images = spatial.multiply(y, self._adapter.gains)
        if self._postfilter:
            postfilter(images)
        return tiles.untiled(images, self.setup.bins)

    def mark_moved(self, event: Event) -> None:
        if not self.setup.settings.info.tracker or not self._learner.demixer.started:
            return
        if event.source != self._mover:
            self._hand_back()
            self._mover = event.source
            self._tracker = self._new_tracker()
        self._marked = self._learner.frames

    def prepare_to_restore(self) -> None:
        if self._mover != NOBODY:
            if not 0 <= self._mover < self.setup.outputs:
                raise ValueError("no such source")
            self._tracker = self._new_tracker()

    def filters(self) -> np.ndarray:
        return tiles.untiled(
            spatial.rescaled(self._adapter.matrices()[0], self._adapter.gains), self.setup.bins
        )

    def view(self) -> View:
        phases: list[Phase] = ["learning" if self._learner.learning else "adapting"] * self.setup.outputs
        if self._tracker:
            phases = ["tracking" if k == self._mover else "held" for k in range(len(phases))]
        steering = tiles.untiled(self._adapter.matrices()[1], self.setup.bins)
        return View(self.filters(), steering, tuple(phases), self._adapter.rule)

    def _new_tracker(self) -> Tracker:
        tracking = self.setup.settings.info.tracker
        if not tracking:
            raise ValueError("this method follows nobody")
        return TRACKERS[tracking](self._learner.demixer, self._mover)

    def _track(self, tracker: Tracker, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        setup, learner = self.setup, self._learner
        seconds = (learner.frames - self._marked) * setup.hop / setup.rate
        forget = setup.decay(recovering_memory(seconds)) if self._recovers else learner.forget
        y = tracker.update(x, y, learner.model.weights(y, tracker.gains), forget)
        if self._hands_back and seconds > HAND_BACK_SECONDS:
            self._hand_back()
        return y

    def _hand_back(self) -> None:
        """Leave the learner with the tracker's filters. ISS has kept the covariances up to date itself."""
        if self._tracker and not isinstance(self._tracker, IssTracker):
            self._learner.take_over(*self._tracker.matrices(), self._marked)
        self._mover = NOBODY
        self._tracker = None
