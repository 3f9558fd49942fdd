"""How fast every method runs from Python and from the command line.

python benchmarks/speed.py [methods] [blocks] [command] [hour]      # by default all four

The input is speech in a simulated room, in which one talker jumps. Python times are CPU time on one core.
"""

import os
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from commands import run, write_rounds
from tables import print_table

from bssgui import Separator, score
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import Renderer
from bssgui.separation.methods import METHODS, Trait

RATE = 16000
SHAPES = [
    (2, 16000),
    (4, 16000),
    (6, 16000),
    (8, 16000),
    (16, 16000),
    (2, 48000),
    (4, 48000),
    (8, 48000),
    (16, 48000),
]


@cache
def sound(channels: int, rate: int) -> np.ndarray:
    return Renderer(meeting(50, min(channels, 4), channels, seconds=30, rate=rate, start=18)).render()[0]


def separate(mixture: np.ndarray, method: str = "fastoss", rate: int = RATE, **options: object) -> None:
    separator = Separator(method, channels=mixture.shape[1], rate=rate, **options)
    if not separator.settings.causal:
        separator.learn(lambda: [mixture], len(mixture), lambda done: None)
    separator.process(mixture)


def seconds_per_block(separator: Separator, mixture: np.ndarray, size: int) -> np.ndarray:
    spent = []
    for start in range(0, len(mixture), size):
        before = time.thread_time()
        separator.process(mixture[start : start + size])
        spent.append(time.thread_time() - before)
    return np.array(spent)


def pace(method: str, mixture: np.ndarray, rate: int) -> str:
    """Times real time and, for an online method, the slowest hop as a share of its duration."""
    separator = Separator(method, channels=mixture.shape[1], rate=rate)
    if separator.settings.causal:
        spent = seconds_per_block(separator, mixture, separator.setup.hop)
        return f"{len(mixture) / rate / spent.sum():.0f} ({spent.max() * rate / separator.setup.hop:.0%})"
    before = time.thread_time()
    separate(mixture, method, rate=rate)
    return f"{len(mixture) / rate / (time.thread_time() - before):.0f}"


def methods() -> None:
    for method in METHODS:  # load every kernel
        separate(sound(6, RATE), method)
    columns = [[pace(method, sound(*shape), shape[1]) for method in METHODS] for shape in SHAPES]
    header = ["× real time", *(f"{channels} ch, {rate // 1000} kHz" for channels, rate in SHAPES)]
    print_table(header, zip((f"`{method}`" for method in METHODS), *columns, strict=True))


def blocks() -> None:
    sizes, mixture, rows = (64, 1024, 65536), sound(4, RATE), []
    for name, options in {
        "defaults": {},
        "low latency": {"low_latency": True},
        "`--published`": {"published": True},
        "`sw-csv`": {"method": "sw-csv"},
    }.items():
        separate(mixture, **options)
        spent = [
            seconds_per_block(Separator(channels=4, rate=RATE, **options), mixture, size).sum()
            for size in sizes
        ]
        rows.append([name, *(len(mixture) / RATE / seconds for seconds in spent)])
    print_table(["× real time, 4 ch at 16 kHz", *(f"blocks of {size}" for size in sizes)], rows, 0)


def command() -> None:
    cases = [("fastoss", 4, RATE, seconds) for seconds in (5, 60, 360, 3600)]
    cases += [("fastoss", 16, 48000, 60), ("sw-csv", 6, RATE, 360)]
    cases += [
        ("sw-csv-batch", 6, RATE, 360),
        ("sw-csv-batch", 6, RATE, 3600),
        ("sw-csv-batch", 16, 48000, 60),
    ]
    with tempfile.TemporaryDirectory() as folder:
        take, out = Path(folder, "take.wav"), Path(folder, "out")
        rows = [["`--help`", *run("--help"), np.nan]]
        for method, channels, rate, seconds in cases:
            piece = Renderer(
                meeting(50, 4, channels, seconds=min(seconds, 60), rate=rate, movers=0)
            ).render()[0]
            write_rounds(take, piece, rate, max(seconds // 60, 1))
            words = "separate", take, "-o", out, "--overwrite", "--method", method
            if seconds == 5:
                rows.append(["the first run ever, 5 s", *run(*words, NUMBA_CACHE_DIR=folder), np.nan])
                run(*words)
            wall, memory = run(*words)
            rows.append(
                [
                    f"`{method}`, {channels} ch at {rate // 1000} kHz, {seconds} s",
                    wall,
                    memory,
                    seconds / wall,
                ]
            )
    print_table(["`bssgui separate`", "seconds", "peak MB", "× real time"], rows)


def hour() -> None:
    """Every method on an hour: a scene of 186 s, over and over, scored in its second and its last round."""
    rows = []
    for method, info in METHODS.items():
        talkers = {"talkers": 3} if Trait.SEPARATES in info.traits else {"talkers": 1, "noises": 3}
        mixture, images = Renderer(meeting(50, mics=3, seconds=186, movers=0, **talkers)).render()
        separator, scores = Separator(method, channels=3, rate=RATE), []
        if not separator.settings.causal:
            separator.learn(lambda sound=mixture: [sound] * 20, 20 * len(mixture), lambda done: None)
        for _ in range(20):
            outputs = separator.process(mixture)[separator.latency :]
            known = slice(len(outputs))
            found = score(images[known, : talkers["talkers"]], outputs, mixture[known], RATE)
            scores.append(found.between(1, 185).mean())
        rows.append([f"`{method}`", scores[1], scores[-1], min(scores[1:]), len(separator.events)])
    print_table(
        ["SI-SDR improvement, dB", "minutes 3–6", "minutes 59–62", "worst 3 minutes", "false alarms"], rows
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (methods, blocks, command, hour)}
    for name in sys.argv[1:] or parts:
        parts[name]()
