"""What each addition is worth: the defaults with one taken away, and the published method with one added.

python benchmarks/additions.py [SCENES]

SI-SDR improvement in dB, the mean over talkers and scenes. Outputs are matched to talkers before anyone
moves and never again, so a talker who changes output costs score.
"""

import os
import sys
from dataclasses import replace

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from tables import print_table
from trials import evaluate, mean_gain, rendered

from bssgui.engine.comparison.inputs import Inputs
from bssgui.scenes.experiments import conversation, meeting
from bssgui.separation.method import Event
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


def variants() -> dict[str, Settings]:
    """The settings of each row. Dereverberation has its own benchmark, with other references."""
    switches = [name for name, option in OPTIONS.items() if option.addition and option.kind is bool]
    switches.remove("dereverb")
    rows = {}
    for base in Settings(), Settings(published=True):
        rows["`--published`" if base.published else "defaults"] = base
        for name in filter(base.applies, switches):
            flag = ("--no-" if base.uses(name) else "--") + name.replace("_", "-")
            label = f"`--published {flag}`" if base.published else f"`{flag}`"
            rows[label] = replace(base, **{name: not base.uses(name)})
    return rows


def jump(room: Inputs, settings: Settings) -> dict[str, float]:
    """4 talkers at once and 4 mics. One jumps; the marked runs have no detector, to show what marks do."""
    alone = evaluate(room, settings).scores
    marked, late = (
        evaluate(room, replace(settings, detect=False), [Event(MOVE + delay, 0)]).scores for delay in (0, 1.5)
    )
    return {
        "start": mean_gain(alone, 6, 10),
        "settled": mean_gain(alone, 22, MOVE - 0.5),
        "marked": mean_gain(marked, MOVE, MOVE + 4),
        "late": mean_gain(late, MOVE + 1.5, MOVE + 5.5),
        "end": mean_gain(marked, MOVE + 20, MOVE + 30),
        "unmarked": mean_gain(alone, MOVE + 2, MOVE + 10),
    }


def trial(seed: int) -> dict[str, dict[str, float]]:
    """Each row's scores. The conversation is matched in its first half, and scored in its second."""
    with (
        rendered(meeting(seed), MOVE) as jumping,
        rendered(conversation(seed, 4, 4, seconds=80), 40) as turns,
        rendered(meeting(seed, 3, 8, seconds=30, movers=0)) as spare,
    ):
        return {
            name: {
                **jump(jumping, settings),
                "turns": mean_gain(evaluate(turns, settings).scores, 40, 80),
                "spare": mean_gain(evaluate(spare, replace(settings, sources=3)).scores, 22, 29.5),
            }
            for name, settings in variants().items()
        }


if __name__ == "__main__":
    results: dict[str, list[list[float]]] = {name: [] for name in variants()}
    for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 8):
        for name, scores in trial(seed).items():
            results[name].append([scores[key] for key in COLUMNS])
    print_table(["", *COLUMNS.values()], [[name, *np.mean(runs, 0)] for name, runs in results.items()])
