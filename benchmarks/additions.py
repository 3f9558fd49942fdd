"""What each addition to online IVA is worth: the defaults with one thing changed at a time.

python benchmarks/additions.py [SCENES]

SI-SDR improvement in dB, the mean over talkers and scenes. Outputs are matched to talkers before the move
or pause and never again, so a talker who changes output costs score.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
from speech import RATE, gain, match, render, separate, span
from tables import print_table

from bssgui.scenes.experiments import meeting
from bssgui.separation.methods import METHODS
from bssgui.separation.settings import OPTIONS

MOVE = 30
COLUMNS = {
    "start": "6–10 s",
    "settled": "settled",
    "marked": "4 s after a mark",
    "late": "4 s after a mark 1.5 s late",
    "end": "20–30 s after",
    "unmarked": "2–10 s after, no mark",
    "alone": "after one talked alone",
    "hiss": "after a pause",
    "spare": "3 talkers, 8 mics",
}
STAGES = [
    name for name, option in OPTIONS.items() if option.addition and option.needs in METHODS["fastoss"].traits
]
VARIANTS = {
    "defaults": {},
    **{
        f"`--no-{name.replace('_', '-')}`": {name: False}
        for name in STAGES
        if name not in ("sources", "prime")
    },
    "`--low-latency`": {"low_latency": True},
    "`--prime`": {"prime": True},
    "`--published`": {"published": True},
}


def jump(seed: int, options: dict) -> dict[str, float]:
    """4 talkers and 4 mics. One talker jumps; the marked runs have no detector, to show what marks do."""
    mixture, images = render(meeting(seed))
    outputs, _ = separate(mixture[span(0, MOVE + 11)], **options)
    order = match(images, outputs, 22, MOVE - 0.5)
    marked, late = (
        separate(mixture, marks=[(MOVE + delay, order[0])], **{**options, "detect": False})[0]
        for delay in (0, 1.5)
    )
    return {
        "start": gain(mixture, images, outputs, 6, 10),
        "settled": gain(mixture, images, outputs, 22, MOVE - 0.5, order),
        "marked": gain(mixture, images, marked, MOVE, MOVE + 4, order),
        "late": gain(mixture, images, late, MOVE + 1.5, MOVE + 5.5, order),
        "end": gain(mixture, images, marked, MOVE + 20, MOVE + 30, order),
        "unmarked": gain(mixture, images, outputs, MOVE + 2, MOVE + 10, order),
    }


def pauses(seed: int, options: dict) -> dict[str, float]:
    """The first 4 s after 40 s in which one of three talkers goes on alone, or there is only hiss."""
    scene = meeting(seed, 3, 3, seconds=69, movers=0)
    mixture, images = render(scene)
    fillings = {
        "alone": render(replace(scene, talkers=scene.talkers[:1]))[0][span(24, 64)],
        "hiss": 0.01 * mixture.std() * np.random.default_rng(seed).normal(size=(40 * RATE, 3)),
    }
    scores = {}
    for name, filling in fillings.items():
        outputs, _ = separate(np.vstack([mixture[span(0, 24)], filling, mixture[span(64, 69)]]), **options)
        scores[name] = gain(mixture, images, outputs, 64.3, 68.3, match(images, outputs, 14, 24))
    return scores


def spare(seed: int, options: dict) -> dict[str, float]:
    mixture, images = render(meeting(seed, 3, 8, seconds=30, movers=0))
    return {"spare": gain(mixture, images, separate(mixture, sources=3, **options)[0], 22, 29.5)}


if __name__ == "__main__":
    results: dict[str, list[dict[str, float]]] = {name: [] for name in VARIANTS}
    for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 8):
        for name, options in VARIANTS.items():
            results[name].append(jump(seed, options) | pauses(seed, options) | spare(seed, options))
    rows = [
        [name, *(float(np.mean([run[key] for run in runs])) for key in COLUMNS)]
        for name, runs in results.items()
    ]
    print_table(["", *COLUMNS.values()], rows)
