"""The switching CSV paper's table, rebuilt: one talker walks an arc among five noises.

python benchmarks/switching.py [SCENES] [walk|seats]

With `seats`, the talker jumps between the ends of the arc every 5 s.

Cells are iSDR / iSIR in dB, the mean over the scenes: BSS-eval with 512 taps, the talker's and each noise's
image at mic 1 as references, less the score of mic 1.
"""

import os
import sys

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from tables import print_table
from trials import rendered

from bssgui.engine.cues import Cues
from bssgui.engine.starting import start_pipeline
from bssgui.scenes import Scene
from bssgui.scenes.experiments import arc_walk, two_seats
from bssgui.scenes.renderer import Renderer
from bssgui.scoring.bss_eval import BssEval
from bssgui.separation.settings import Settings

MICS = range(2, 7)
LINEAR = {"postfilter": False}
VARIANTS = {
    "`csv-batch --published`": ("csv-batch", {"published": True}),
    "`sw-csv-batch --published`": ("sw-csv-batch", {"published": True}),
    "`csv-batch --no-postfilter`": ("csv-batch", LINEAR),
    "`sw-csv-batch --no-postfilter`": ("sw-csv-batch", LINEAR),
    "`csv --no-postfilter`": ("csv", LINEAR),
    "`sw-csv --no-postfilter`": ("sw-csv", LINEAR),
    "`sw-csv-batch`, with the post-filter": ("sw-csv-batch", {}),
    "`sw-csv`, with the post-filter": ("sw-csv", {}),
}


def scores(scene: Scene) -> np.ndarray:
    """(variants, mics, 2)."""
    mixture, images = Renderer(scene).render()
    result = np.empty((len(VARIANTS), len(MICS), 2))
    with rendered(scene) as room:
        for row, (method, options) in enumerate(VARIANTS.values()):
            for column, mics in enumerate(MICS):
                settings = Settings(method, mics=tuple(range(mics)), **options)
                pipeline = start_pipeline(room.take, settings, Cues(), lambda task: None)
                meter = BssEval(images.shape[1], 1)
                meter.add(images, pipeline.pull(room.take, len(mixture))[:, :1], mixture[:, 0])
                result[row, column] = np.array(meter.improvements(np.zeros(images.shape[1], int)))[:, 0]
    return result


if __name__ == "__main__":
    make = two_seats if "seats" in sys.argv else arc_walk
    scenes = np.array([scores(make(seed)) for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 10)])
    rows = [
        [name, *(f"{sdr:.2f} / {sir:.2f}" for sdr, sir in row)]
        for name, row in zip(VARIANTS, scenes.mean(0), strict=True)
    ]
    print_table(["", *(f"{mics} mics" for mics in MICS)], rows)
    wins = scenes[:, 1, :, 0] > scenes[:, 0, :, 0]
    print(f"As published, switching has the higher iSDR in {wins.sum()} of {wins.size} cases.")
