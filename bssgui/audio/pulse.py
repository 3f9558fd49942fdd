"""Ask PulseAudio, or PipeWire in its place, what it hides from PortAudio.

Through PortAudio its devices all claim 32 inputs and are remixed to any count, and when a microphone is
unplugged, capture silently moves to another.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

POLL_SECONDS = 0.2


@dataclass(frozen=True)
class PulseSource:
    index: int
    channels: int
    rate: int
    remixed: bool  # the channels that are captured are not its own


def captured_source() -> PulseSource | None:
    """The source that this process last began to capture from, if it is one of PulseAudio's."""
    with _connection() as pulse:
        return pulse and _look(pulse)[0]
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
    ours = [
        one for one in pulse.source_output_list() if one.proplist.get("application.process.id") == process
    ]
    sources = {source.index: source for source in pulse.source_list()}
    stream = max(ours, key=lambda one: one.index, default=None)
    source = stream and sources.get(stream.source)
    if not stream or not source:
        return None, set(sources)
    remixed = sorted(stream.channel_list) != sorted(source.channel_list)
    return PulseSource(source.index, source.channel_count, source.rate, remixed), set(sources)


@contextmanager
def _connection() -> Iterator[Any]:
    """None where there is no such server. Losing it ends the block."""
    try:
        import pulsectl
    except (ImportError, OSError):  # not Linux, or no libpulse
        yield None
        return
    # pulsectl's own `sample_spec` points into memory that is freed after the call.
    pulsectl.PulseSourceInfo._init_from_struct = lambda info, raw: setattr(info, "rate", raw.sample_spec.rate)
    lost = suppress(pulsectl.PulseError, pulsectl.PulseDisconnected)
    with pulsectl.Pulse("bssgui", connect=False) as pulse, lost:
        with lost:
            pulse.connect(timeout=1)
        yield pulse if pulse.connected else None
