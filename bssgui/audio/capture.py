"""An open microphone, whose samples go straight into a ring."""

import threading
import time
from typing import Any

import numpy as np

from bssgui.arrays import suggest_preset
from bssgui.audio.arrivals import Arrivals
from bssgui.audio.choice import Device, Microphone
from bssgui.audio.devices import close_stream, open_stream
from bssgui.audio.pulse import PulseSource, await_removal, captured_source
from bssgui.audio.ring import Ring
from bssgui.errors import InputError

MOST_INPUTS = 64
RATES = (8000, 192000)
GUESSED_RATE = 44100  # what PortAudio gives as a device's own wherever the system would accept it
# Seconds of room in the device for when this process is held up. Sound comes in quarters of it.
SAFE_BUFFER, SMALL_BUFFER = 0.1, 0.04
SERVER_BUFFER = 0.02  # a sound server keeps seconds more on its side
PATIENCE_SECONDS = 2.0  # without a sample, before the device counts as stopped
HIDING_LOSSES = ("Windows WASAPI", "Windows DirectSound")  # host APIs that never report an overflow


class Capture:
    """Opening may hang with the sound server. Nothing else here waits for it."""

    def __init__(self, microphone: Microphone, seconds: float, hurried: bool = False) -> None:
        """The ring keeps `seconds`. If `hurried`, a short delay counts for more than a deep buffer."""
        if microphone.inputs is not None and not 1 <= microphone.inputs <= MOST_INPUTS:
            raise InputError(f"between 1 and {MOST_INPUTS} inputs can be opened, not {microphone.inputs}")
        if microphone.rate is not None and not RATES[0] <= microphone.rate <= RATES[1]:
            raise InputError(
                f"the sample rate must be between {RATES[0]} and {RATES[1]} Hz, not {microphone.rate}"
            )
        self.arrived = threading.Event()  # set with each block, for the one thread that waits on it
        self.clock = 0.0  # when sample 0 met the microphone, by time.perf_counter and the last block
        self._arrivals = Arrivals()
        self._overflows = 0
        self._keeping = False  # blocks are let pass until it is known what they hold
        self._unplugged = False
        self._closed = threading.Event()
        self._open(microphone, microphone.inputs, microphone.rate, SMALL_BUFFER if hurried else SAFE_BUFFER)
        if server := self.server:
            close_stream(self._stream)
            inputs = microphone.inputs or server.channels
            self._open(microphone, inputs, microphone.rate or server.rate, SERVER_BUFFER)
        self._order = list(self.server.order) if self.server and self.server.order else slice(None)
        self.ring = Ring(round(seconds * self.rate), self.channels)
        self._keeping = True
        self._seen = 0, time.perf_counter(), 0.0  # the ring's end, when that was, and how long it has stood
        if self.server:
            threading.Thread(target=self._watch_server, args=(self.server,), daemon=True).start()

    @property
    def dropouts(self) -> int:
        """Times that input was lost."""
        return self._arrivals.gaps if self._host in HIDING_LOSSES else self._overflows

    def overdue(self, sample: int) -> float:
        """Seconds by which a reader at `sample` has fallen behind.

        Some systems hand over a tenth of a second at once, and a reader is not late for that.
        """
        return (self.ring.end - sample) / self.rate - self._arrivals.burst

    def fault(self) -> str:
        """Why no more sound will come, or nothing while it does. Ask several times a second."""
        end, then, stood = self._seen
        now = time.perf_counter()
        # A long gap between two questions means that this whole process was held up, not the device.
        stood = stood + min(now - then, PATIENCE_SECONDS / 4) if self.ring.end == end else 0.0
        self._seen = self.ring.end, now, stood
        if self._unplugged:
            return f"{self.name} was unplugged."
        if self._finished.is_set():
            return f"{self.name} stopped: it was unplugged, or the sound server ended."
        if stood > PATIENCE_SECONDS:
            return f"{self.name} stopped answering: it, or the sound server, has frozen."
        return ""

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            close_stream(self._stream)

    def _open(self, microphone: Microphone, inputs: int | None, rate: int | None, buffer: float) -> None:
        def make(sd: Any, index: int, device: Device) -> Any:
            self.name = device.name
            self._host = device.host
            self.channels = inputs or min(device.inputs, MOST_INPUTS)
            self.rate = rate or _own_rate(sd, index, device, self.channels)
            self._finished = threading.Event()
            self.arrived.clear()
            return sd.InputStream(
                *(self.rate, 0, index, self.channels),
                latency=buffer,
                callback=self._take,
                finished_callback=self._finished.set,
            )

        self._stream = open_stream("input", microphone.device, microphone.host, make)
        self.server = captured_source(self.arrived)

    def _take(self, block: np.ndarray, count: int, times: Any, status: Any) -> None:
        if self._keeping and not self._unplugged and not self._closed.is_set():
            now = time.perf_counter()
            age = times.currentTime - times.inputBufferAdcTime  # some host APIs give no times
            self.clock = now - (age if 0 < age < 1 else count / self.rate) - self.ring.end / self.rate
            self._arrivals.note(now, count / self.rate)
            self._overflows += status.input_overflow
            self.ring.write(block[:, self._order])
        self.arrived.set()

    def _watch_server(self, source: PulseSource) -> None:
        self._unplugged = await_removal(source, self._closed)


def _own_rate(sd: Any, index: int, device: Device, channels: int) -> int:
    """PortAudio's word for it, unless that is a guess and the array is known to run at another."""
    preset = suggest_preset(device.name)
    if device.rate != GUESSED_RATE or not preset or not preset.rate:
        return device.rate
    try:
        sd.check_input_settings(index, channels, samplerate=preset.rate)
    except sd.PortAudioError:
        return device.rate
    return preset.rate
