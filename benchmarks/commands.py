"""Time the command line on long files."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile as sf


def write_rounds(path: Path, sound: np.ndarray, rate: int, rounds: int) -> None:
    """A 16-bit file of (samples, channels), over and over."""
    with sf.SoundFile(path, "w", rate, sound.shape[1], "PCM_16") as file:
        for _ in range(rounds):
            file.write(sound)


def run(*words: object, **environment: str) -> tuple[float, float]:
    """Wall seconds and peak megabytes of a command."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "bssgui", *map(str, words)]
    with psutil.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
    ) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, peak / 1e6
