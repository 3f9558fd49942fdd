"""How well moves are detected, where all talk at once and where they take turns.

python benchmarks/detection.py [SCENES]

One talker jumps at 45 s, or in their next pause. The delay counts from when they first speak from the new
place, and the scores are SI-SDR improvements over the 20 s after that. False alarms are counted in the same
scenes without the jump. Outputs are matched to talkers before it and never again.
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from tables import print_table
from trials import evaluate, mean_gain, rendered

from bssgui.scenes.experiments import conversation, meeting
from bssgui.scenes.scene import Scene
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings

MOVE = 45
SECONDS = 100
CASES = [(2, 4, False), (4, 4, False), (2, 4, True), (3, 4, True), (4, 4, True)]
HEADER = ["", "right talker first, %", "median delay, s", "false alarms in 5 min"]
SCORES = ["still", "moved", "moved, `--no-detect`", "moved and clicked"]


def trial(scene: Scene) -> list[float]:
    mover = scene.talkers[0]
    heard = mover.next_heard(mover.path[-1][0])
    stayed = replace(mover, path=mover.path[:1])
    with rendered(replace(scene, talkers=(stayed, *scene.talkers[1:])), MOVE) as room:
        still = evaluate(room, Settings())
    with rendered(scene, MOVE) as room:
        moved = evaluate(room, Settings())
        undetected = evaluate(room, Settings(detect=False))
        clicked = evaluate(room, Settings(), [Event(heard + 0.5, 0)])
    first = next((event for event in moved.events if event.time >= heard), None)
    right = first is not None and first.source == moved.scores.order[0]
    delay = first.time - heard if first else np.inf
    gains = [mean_gain(run.scores, heard, heard + 20) for run in (still, moved, undetected, clicked)]
    return [100 * right, delay, len(still.events) * 300 / SECONDS, *gains]


def summary(trials: list[list[float]]) -> list[float]:
    right, delay, *rest = np.transpose(trials)
    return [right.mean(), np.median(delay), *np.mean(rest, 1)]


def rows(scenes: int) -> Iterator[list]:
    for talkers, mics, turns in CASES:
        kind = conversation if turns else meeting
        rooms = [kind(seed, talkers, mics, seconds=SECONDS, movers=1, start=MOVE) for seed in range(scenes)]
        name = f"{talkers} talkers {'in turn' if turns else 'at once'}"
        yield [name, *summary([trial(room) for room in rooms])]


if __name__ == "__main__":
    print_table(HEADER + SCORES, rows(int(sys.argv[1]) if len(sys.argv) > 1 else 12))
