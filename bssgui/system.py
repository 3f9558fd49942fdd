"""The standard streams and the clock, which differ between operating systems."""

import io
import os
import sys
import time

# Seconds that this thread has worked. Windows counts those in steps of 15.6 ms, far longer than a frame
# takes, so there it is the time that has passed.
work_time = time.perf_counter if sys.platform == "win32" else time.thread_time


def take_over(descriptor: int) -> int:
    """A private copy of a standard stream. Whatever else uses that stream now gets the null device."""
    private = os.dup(descriptor)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, descriptor)
    os.close(nowhere)
    return private


def silence_libraries() -> None:
    """Keep standard error for Python. ALSA prints each error that PortAudio then reports properly."""
    if sys.stderr:
        encoding = sys.stderr.encoding
        sys.stderr = os.fdopen(take_over(2), "w", buffering=1, encoding=encoding, errors="backslashreplace")


def print_anything() -> None:
    """Escape what the output's encoding lacks, such as a Japanese path in cp1252, rather than raise."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors in ("strict", "surrogateescape"):
        sys.stdout.reconfigure(errors="backslashreplace")
