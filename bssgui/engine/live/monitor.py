"""What the loudspeaker plays of a microphone: one lane as it is made, or an instant replay."""

import time

from bssgui.audio.capture import Capture
from bssgui.audio.playhead import LivePlayhead, Playhead, Read
from bssgui.audio.speaker import LOW_LATENCY, SAFE_LATENCY, Speaker
from bssgui.engine.live.replay import ReplayedSound
from bssgui.engine.live.separation import PATIENCE, URGENT_PATIENCE, Separation
from bssgui.separation.setup import Setup

RING_OUT_SECONDS = 1.0  # after a replay, until it has left the room and the last frame
PICTURE_LAG = 0.02  # a spectrogram column needs sound from a little after its time
MARGIN, LOW_MARGIN = 0.08, 0.008  # the least seconds to spare between the separation and the speaker


class Monitor:
    def __init__(self, capture: Capture, separation: Separation, read: Read) -> None:
        self.replay: ReplayedSound | None = None
        self.delay = 0.0  # seconds from the microphone to the ear, or to the picture while nothing is heard
        self._capture = capture
        self._separation = separation
        self._playhead = LivePlayhead(read, capture.rate, lambda: separation.outputs.end)
        self.speaker = Speaker(self._playhead)
        self._held_to = 0  # the sample up to which the room may carry a replay

    @property
    def dropouts(self) -> int:
        return 0 if self.speaker.problem else self._playhead.dropouts + self.speaker.dropouts

    @property
    def now(self) -> float:
        """The time that the picture is to show."""
        rate = self._capture.rate
        newest = max(0, self._separation.outputs.end / rate - PICTURE_LAG)
        heard = self._playhead.heard() / rate
        return heard if self._playhead.playing and newest - 1 < heard < newest else newest

    def restart(self, setup: Setup) -> None:
        """Another separator has taken over."""
        self.stop_replay()
        hurried = setup.settings.uses("low_latency")
        self.speaker.latency = LOW_LATENCY if hurried else SAFE_LATENCY
        self._playhead.restart(LOW_MARGIN if hurried else MARGIN)

    def tend(self, muted: bool, capturing: bool) -> None:
        if self.replay and self.replay.now:
            return
        self.stop_replay()
        separation = self._separation
        separation.held = separation.outputs.end < self._held_to
        running = capturing and separation.setup is not None
        audible = running and not muted
        if audible != self._playhead.playing:
            self._playhead.restart()
            self.speaker.play(audible)
        separation.patience = URGENT_PATIENCE if audible else PATIENCE
        if running:
            change = self._present_delay() - self.delay
            self.delay += change * (0.03 if abs(change) < 0.04 else 0.5)

    def start_replay(self, replay: ReplayedSound) -> None:
        self.replay = replay
        self._separation.held = True
        self._play_through(replay.playhead, True)

    def stop_replay(self) -> None:
        if self.replay:
            self.replay = None
            self._held_to = self._capture.ring.end + round(RING_OUT_SECONDS * self._capture.rate)
            self._play_through(self._playhead, False)

    def _present_delay(self) -> float:
        now, rate = time.perf_counter(), self._capture.rate
        captured = now - self._capture.clock
        if self._playhead.playing and self._playhead.due > now:
            return captured - self._playhead.heard() / rate
        return captured - self._separation.outputs.end / rate + PICTURE_LAG

    def _play_through(self, playhead: Playhead, playing: bool) -> None:
        self.speaker.play(False)
        self.speaker.playhead = playhead
        self.speaker.play(playing)
