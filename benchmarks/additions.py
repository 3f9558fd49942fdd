"""What each addition is worth: the defaults with one taken away, and the published method with one added.

python benchmarks/additions.py [SCENES]

SI-SDR improvement in dB, the mean over talkers and scenes. Outputs are matched to talkers before anyone
moves and never again, so a talker who changes output costs score.
"""

import os
import sys
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
from speech import gain, match, render, separate, span
from tables import print_table

from bssgui.scenes.experiments import conversation, meeting
from bssgui.separation.settings import OPTIONS, Settings

MOVE = 30
COLUMNS = {
    "start": "6–10 s",
    "settled": "settled",
    "marked": "4 s after a mark",
    "late": "4 s after a mark 1.5 s late",
    "end": "20–30 s after",
    "unmarked": "2–10 s after, no mark",
    "turns": "4 in turns",
    "spare": "3 at once, 8 mics",
}


def variants() -> dict[str, dict[str, bool]]:
    """The options of each row. Dereverberation has its own benchmark, with other references."""
    switches = [name for name, option in OPTIONS.items() if option.addition and option.kind is bool]
    switches.remove("dereverb")
    rows: dict[str, dict[str, bool]] = {}
    for base in Settings(), Settings(published=True):
        common = {"published": base.published}
        rows["`--published`" if base.published else "defaults"] = common
        for name in filter(base.applies, switches):
            flag = ("--no-" if base.uses(name) else "--") + name.replace("_", "-")
            label = f"`--published {flag}`" if base.published else f"`{flag}`"
            rows[label] = common | {name: not base.uses(name)}
    return rows


def jump(seed: int, options: dict) -> dict[str, float]:
    """4 talkers at once and 4 mics. One jumps; the marked runs have no detector, to show what marks do."""
    mixture, images = render(meeting(seed))
    outputs, _ = separate(mixture[span(0, MOVE + 11)], **options)
    order = match(mixture, images, outputs, 22, MOVE - 0.5)
    marked, late = (
        separate(mixture, marks=[(MOVE + delay, max(order[0], 0))], **options | {"detect": False})[0]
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


def turns(seed: int, options: dict) -> dict[str, float]:
    """The second half of a conversation, with the outputs matched in the first."""
    mixture, images = render(conversation(seed, 4, 4, seconds=80))
    outputs, _ = separate(mixture, **options)
    return {"turns": gain(mixture, images, outputs, 40, 80, match(mixture, images, outputs, 0, 40))}


def spare(seed: int, options: dict) -> dict[str, float]:
    mixture, images = render(meeting(seed, 3, 8, seconds=30, movers=0))
    return {"spare": gain(mixture, images, separate(mixture, sources=3, **options)[0], 22, 29.5)}


if __name__ == "__main__":
    results: dict[str, list[list[float]]] = {name: [] for name in variants()}
    for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 8):
        for name, options in variants().items():
            scores = jump(seed, options) | turns(seed, options) | spare(seed, options)
            results[name].append([scores[key] for key in COLUMNS])
    print_table(["", *COLUMNS.values()], [[name, *np.mean(runs, 0)] for name, runs in results.items()])
