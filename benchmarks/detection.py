"""How well moves are detected, where all talk at once and where they take turns.

python benchmarks/detection.py [SCENES]

One talker jumps at 45 s. The delay counts from when they first speak from the new place, and the scores
are SI-SDR improvements over the 20 s after that. False alarms are counted in the same scenes without the
jump. Outputs are matched to talkers before it and never again.
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
from speech import converse, gain, match, render, separate
from tables import print_table

from bssgui.scenes.experiments import meeting
from bssgui.scenes.scene import Scene

MOVE, SECONDS = 45, 90
CASES = [(2, 4, False), (4, 4, False), (2, 4, True), (3, 4, True), (4, 4, True)]
HEADER = ["", "right talker first, %", "median delay, s", "false alarms in 5 min"]
SCORES = ["still", "still, `--no-detect`", "moved", "moved, `--no-detect`", "moved and clicked"]


def trial(scene: Scene, turns: bool) -> list[float]:
    def play(scene: Scene) -> tuple:
        return converse(scene) if turns else (*render(scene), [(0, 0, SECONDS)])

    def run(mixture: np.ndarray, **options: object) -> tuple:
        outputs, separator = separate(mixture, sources=len(scene.talkers), **options)
        return outputs, [event for event in separator.events if event.by == "detector"]

    mixture, images, spoken = play(scene)
    heard = next(max(start, MOVE) for who, start, end in spoken if who == 0 and end > MOVE + 0.5)
    outputs, events = run(mixture)
    order = match(images, outputs, 20, MOVE)
    runs = [outputs, run(mixture, detect=False)[0], run(mixture, marks=[(heard + 0.5, order[0])])[0]]
    moved = [gain(mixture, images, each, heard, heard + 20, order) for each in runs]
    first = next((event for event in events if event.time >= MOVE), None)

    stayed = replace(scene.talkers[0], path=scene.talkers[0].path[:1])
    mixture, images, _ = play(replace(scene, talkers=(stayed, *scene.talkers[1:])))
    outputs, alarms = run(mixture)
    runs = [outputs, run(mixture, detect=False)[0]]
    still = [gain(mixture, images, each, heard, heard + 20, order) for each in runs]
    right, delay = (first.source == order[0], first.time - heard) if first else (False, np.inf)
    return [100 * right, delay, len(alarms) * 300 / SECONDS, *still, *moved]


def summary(trials: list[list[float]]) -> list[float]:
    right, delay, *rest = np.transpose(trials)
    return [right.mean(), np.median(delay), *np.mean(rest, 1)]


def rows(scenes: int) -> Iterator[list]:
    for talkers, mics, turns in CASES:
        rooms = [meeting(seed, talkers, mics, seconds=SECONDS, start=MOVE) for seed in range(scenes)]
        name = f"{talkers} talkers {'in turn' if turns else 'at once'}"
        yield [name, *summary([trial(room, turns) for room in rooms])]


if __name__ == "__main__":
    print_table(HEADER + SCORES, rows(int(sys.argv[1]) if len(sys.argv) > 1 else 12))
