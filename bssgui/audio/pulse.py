"""Ask PulseAudio, or PipeWire in its place, what it hides from PortAudio.

Through PortAudio its devices all claim 32 or 64 inputs and are remixed to any count and order, and when a
microphone is unplugged, capture silently moves to another.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

POLL_SECONDS = 0.2
LINKING_SECONDS = 2.0  # for a new stream to be joined to its source
# Left alone, PipeWire takes an array's unnamed channels for stereo, and makes up the others from those two.
RAW_CAPTURE = "{ stream.dont-remix = true node.dont-reconnect = true }"


@dataclass(frozen=True)
class PulseSource:
    index: int
    channels: int
    rate: int
    remixed: bool  # the channels that are captured are not its own
    order: tuple[int, ...] | None  # the captured channel that holds each of its own, if they go by name


@contextmanager
def raw_capture() -> Iterator[None]:
    """A PipeWire stream that starts meanwhile gets its source's own channels, and never another source's."""
    if "PIPEWIRE_PROPS" in os.environ:  # the user's own wishes
        yield
        return
    os.environ["PIPEWIRE_PROPS"] = RAW_CAPTURE
    try:
        yield
    finally:
        del os.environ["PIPEWIRE_PROPS"]


def captured_source(flowing: threading.Event) -> PulseSource | None:
    """The source that this process last began to capture from, if it is one of the server's.

    `flowing` is set by the first block, before which PipeWire has not chosen the source.
    """
    with _connection() as pulse:
        if pulse:
            flowing.wait(LINKING_SECONDS)
            return _look(pulse)[0]
    return None


def await_removal(source: PulseSource, stop: threading.Event) -> bool:
    """Wait until `stop` is set, or, giving True, until the captured source is unplugged."""
    with _connection() as pulse:
        while pulse and not stop.wait(POLL_SECONDS):
            captured, present = _look(pulse)
            if source.index not in present:
                return True
            source = captured or source  # the user may choose another on purpose, in a mixer
    return False


def _look(pulse: Any) -> tuple[PulseSource | None, set[int]]:
    """The captured source, and the index of every source."""
    process = str(os.getpid())
    clients = [
        one.index for one in pulse.client_list() if one.proplist.get("application.process.id") == process
    ]
    ours = [one for one in pulse.source_output_list() if one.client in clients]
    sources = {source.index: source for source in pulse.source_list()}
    stream = max(ours, key=lambda one: one.index, default=None)
    source = stream and sources.get(stream.source)
    if not stream or not source:
        return None, set(sources)
    captured, own = stream.channel_list, source.channel_list
    by_name = sorted(captured) == sorted(own) and len(set(own)) == len(own)
    in_order = stream.proplist.get("stream.dont-remix") == "true" and len(captured) == len(own)
    remixed = not (by_name or in_order or captured == own)
    order = tuple(map(captured.index, own)) if by_name else None
    return PulseSource(source.index, source.channel_count, source.rate, remixed, order), set(sources)


@contextmanager
def _connection() -> Iterator[Any]:
    """None where there is no such server. Losing it ends the block."""
    try:
        import pulsectl
    except ImportError, OSError:  # not Linux, or no libpulse
        yield None
        return
    # pulsectl's own `sample_spec` points into memory that is freed after the call.
    pulsectl.PulseSourceInfo._init_from_struct = lambda info, raw: setattr(info, "rate", raw.sample_spec.rate)
    lost = suppress(pulsectl.PulseError, pulsectl.PulseDisconnected)
    with pulsectl.Pulse("bssgui", connect=False) as pulse, lost:
        with lost:
            pulse.connect()  # with a timeout, pulsectl waits it out even when the server answers
        yield pulse if pulse.connected else None
