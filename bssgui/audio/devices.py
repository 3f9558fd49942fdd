"""Find sound devices through PortAudio. Any call here can hang if the sound server does."""

import ctypes
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any, Literal

from bssgui.audio.choice import Device
from bssgui.audio.pulse import raw_capture
from bssgui.errors import InputError

type Direction = Literal["input", "output"]
CLOSING_SECONDS = 1.0
QUICK_SECONDS = 0.05

_lock = threading.Lock()  # PortAudio's own calls are not thread-safe
_restart_seconds = 0.0  # how long PortAudio last took to restart
_streams: set[Any] = set()
_closing: deque[threading.Thread] = deque(maxlen=4)


def portaudio() -> Any:
    """The sounddevice module, ready for use on this thread."""
    _join_com()
    try:
        import sounddevice
    except OSError as error:
        raise InputError("PortAudio is not installed (on Debian or Ubuntu: libportaudio2)") from error
    except Exception as error:  # its own error type cannot be named before it has loaded
        raise InputError(f"PortAudio could not start: {error}") from error
    return sounddevice


def _join_com() -> None:
    """WASAPI needs COM on each thread that calls it. 0 is the apartment that all threads can share."""
    if sys.platform == "win32":
        ctypes.windll.ole32.CoInitializeEx(None, 0)


def list_devices() -> list[Device]:
    """In PortAudio's order."""
    with _turn():
        return _scan(restart=True)


def _scan(restart: bool) -> list[Device]:
    """PortAudio sees new devices only by restarting, which it can while no stream is open."""
    global _restart_seconds
    sd = portaudio()
    if restart and not _streams:
        started = time.perf_counter()
        sd._terminate()
        sd._initialize()
        _restart_seconds = time.perf_counter() - started
    hosts = sd.query_hostapis()
    return [
        Device(
            *(entry["name"], hosts[entry["hostapi"]]["name"]),
            *(entry["max_input_channels"], entry["max_output_channels"]),
            round(entry["default_samplerate"]),
        )
        for entry in sd.query_devices()
    ]


def match_device(devices: list[Device], name: str, host: str | None, direction: Direction) -> Device:
    """The device of that name, or the only one whose name holds it.

    Host APIs spell one device's name differently, so only one of them is asked: the one that gives the
    most channels, and of those the most direct.
    """
    usable = [device for device in devices if getattr(device, f"{direction}s")]
    hosted = [device for device in usable if host is None or device.host.casefold() == host.casefold()]
    found = [
        device for device in hosted if name.casefold() in (device.name.casefold(), str(device).casefold())
    ]
    found = found or [device for device in hosted if name.casefold() in device.name.casefold()]
    if found:
        best = max(found, key=lambda device: (getattr(device, f"{direction}s"), device.directness))
        rivals = [device for device in found if device.host == best.host]
        if len({device.name for device in rivals}) > 1:
            raise InputError(f"{name!r} fits several devices: {', '.join(map(str, rivals))}")
        return best
    others = (
        f"There is: {', '.join(map(str, usable))}" if usable else f"There is no {direction} device at all"
    )
    raise InputError(
        f"no {direction} device is called {name!r}: it is unplugged, or busy in another program. {others}"
    )


def open_stream(direction: Direction, name: str | None, host: str | None, make: Callable[..., Any]) -> Any:
    """Start the stream that `make(sounddevice, index, device)` returns. No name is the default device."""

    def attempt(devices: list[Device]) -> Any:
        sd = portaudio()
        index = (
            devices.index(match_device(devices, name, host, direction))
            if name
            else sd.default.device[direction]
        )
        if index < 0:
            raise InputError(f"there is no {direction} device")
        stream = None
        try:
            with raw_capture() if direction == "input" else nullcontext():
                stream = make(sd, index, devices[index])
                stream.start()
        except sd.PortAudioError as error:
            if stream:
                stream.close()
            raise InputError(_explain(error, devices[index])) from error
        _streams.add(stream)
        return stream

    with _turn():
        if _restart_seconds > QUICK_SECONDS:  # then Play should not wait for a restart unless it must
            with suppress(InputError):
                return attempt(_scan(restart=False))
        return attempt(_scan(restart=True))


def close_stream(stream: Any) -> None:
    """Returns at once, since closing hangs for as long as the sound server does."""

    def close() -> None:
        _join_com()
        stream.abort()
        with _lock:
            stream.close()
            _streams.discard(stream)

    thread = threading.Thread(target=close, daemon=True)
    thread.start()
    _closing.append(thread)


def _turn() -> threading.Lock:
    """The lock, once the streams that are being closed have let go of their devices."""
    for thread in list(_closing):
        thread.join(CLOSING_SECONDS)
    return _lock


def _explain(error: Exception, device: Device) -> str:
    """The codes are PaErrorCode's, from portaudio.h."""
    reasons = {
        -9998: f"does not offer that many channels (it has {device.inputs} inputs)",
        -9997: f"does not run at that sample rate (its own is {device.rate} Hz)",
        -9985: "is busy or unplugged: close the other programs that use it",
    }
    code = error.args[1] if len(error.args) > 1 else 0
    return f"{device.name} {reasons.get(code, f'cannot be opened: is it plugged in? ({error.args[0]})')}"
