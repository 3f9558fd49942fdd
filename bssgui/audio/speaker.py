"""Play a playhead on a sound device, or keep its time in silence where there is none."""

import threading
import time
from typing import Any

import numpy as np

from bssgui.audio.choice import Device
from bssgui.audio.devices import close_stream, open_stream
from bssgui.audio.playhead import Playhead
from bssgui.errors import InputError

SAFE_LATENCY, LOW_LATENCY = 0.06, 0.02  # seconds held in the device
BLOCKS = 4  # that the latency is divided into
LINGER_SECONDS = 1.5  # of not playing, before the device is let go
PATIENCE_SECONDS = 1.0  # without a callback, before the device counts as stopped
TICK_SECONDS = 0.02


class Speaker:
    """No call waits for the device, which is open only while there is something to play."""

    def __init__(
        self, playhead: Playhead, device: Device | None = None, latency: float = SAFE_LATENCY
    ) -> None:
        self.playhead, self.device, self.latency = playhead, device, latency
        self.problem = ""  # why nothing can be heard
        self.dropouts = 0
        self._closed = threading.Event()
        self._pulse = 0.0  # when the device was last known to be alive
        self._changed = threading.Condition()
        for job in (self._hold_device, self._keep_time):
            threading.Thread(target=job, daemon=True).start()

    def play(self, playing: bool) -> None:
        with self._changed:
            if playing and not self.playhead.playing and not self.problem:
                self._pulse = time.perf_counter()
            self.playhead.playing = playing
            self._changed.notify_all()

    def close(self) -> None:
        self._closed.set()
        self.play(False)

    def _await_playing(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self.playhead.playing or self._closed.is_set())
        return not self._closed.is_set()

    def _hold_device(self) -> None:
        while self._await_playing():
            choice = self.device, self.latency
            try:
                name, host = (self.device.name, self.device.host) if self.device else (None, None)
                stream = open_stream("output", name, host, self._make_stream)
            except InputError as error:
                stream, self.problem, self._pulse = None, f"No sound: {error}", 0.0
            self._hold(stream, choice)
            if stream:
                close_stream(stream)

    def _hold(self, stream: Any, choice: tuple[Device | None, float]) -> None:
        """Wait until the stream is no longer wanted or has died, or until it is time to try for one again."""
        until = time.perf_counter() + LINGER_SECONDS
        while choice == (self.device, self.latency) and time.perf_counter() < until:
            if self._closed.wait(5 * TICK_SECONDS) or (stream and not stream.active):
                return
            if stream and self.playhead.playing:
                until = time.perf_counter() + LINGER_SECONDS

    def _make_stream(self, sd: Any, index: int, device: Device) -> Any:
        channels, rate, calls = min(2, device.outputs), self.playhead.rate, 0
        try:
            sd.check_output_settings(index, channels, samplerate=rate)
        except sd.PortAudioError:
            rate = device.rate

        def fill(out: np.ndarray, count: int, times: Any, status: Any) -> None:
            nonlocal calls
            calls += 1
            self._pulse, self.problem = time.perf_counter(), ""
            self.dropouts += status.output_underflow and self.playhead.playing and calls > 4 * BLOCKS
            ahead = times.outputBufferDacTime - times.currentTime  # some host APIs give no times
            out[:] = self.playhead.render(count, rate, ahead if 0 < ahead < 1 else stream.latency)[:, None]

        size = round(self.latency * rate / BLOCKS)
        stream = sd.OutputStream(rate, size, index, channels, latency=self.latency, callback=fill)
        return stream

    def _keep_time(self) -> None:
        while self._await_playing():
            before = time.perf_counter()
            while self.playhead.playing:
                silent = before > self._pulse + PATIENCE_SECONDS
                time.sleep(TICK_SECONDS if silent else 5 * TICK_SECONDS)
                now = time.perf_counter()
                if silent:
                    self.problem = self.problem or "No sound: the output device does not answer"
                    self.playhead.render(
                        max(1, round((now - before) * self.playhead.rate)), self.playhead.rate
                    )
                before = now
