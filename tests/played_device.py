"""A microphone whose blocks the test delivers, on a clock that runs with the sound."""

from types import SimpleNamespace

from bssgui.audio import capture as capturing
from bssgui.audio.choice import Device, Microphone


class PlayedDevice:
    def __init__(self, monkeypatch, sound, rate):
        self.now = 0.0
        self._sound = sound
        sounddevice = SimpleNamespace(InputStream=lambda *_, callback, **__: callback)
        device = Device("array", "Core Audio", sound.shape[1], 0, rate)

        def open_stream(direction, name, host, make):
            self._callback = make(sounddevice, 0, device)

        monkeypatch.setattr(capturing, "open_stream", open_stream)
        monkeypatch.setattr(capturing, "close_stream", id)
        monkeypatch.setattr(capturing, "captured_source", lambda flowing: None)
        monkeypatch.setattr(capturing, "time", SimpleNamespace(perf_counter=lambda: self.now))
        self.capture = capturing.Capture(Microphone("array"), len(sound) / rate + 2)

    def deliver(self, blocks):
        """Blocks that come back to back, once the last of their sound has met the microphone."""
        self.now += sum(blocks) / self.capture.rate
        times = SimpleNamespace(currentTime=0, inputBufferAdcTime=0)
        for size in blocks:
            block = self._sound[self.capture.ring.end :][:size]
            self._callback(block, len(block), times, SimpleNamespace(input_overflow=False))
