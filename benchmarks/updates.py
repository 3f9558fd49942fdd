"""What one update costs against the number of channels: the OSS poster's timing figure.

python benchmarks/updates.py

CPU time per frame of 1025 bins, with no STFT. Each rule gets the frame's outputs and weights, and leaves
the new outputs and their gains to the reference mic. Demixing comes before any of them, and has its own row.
"""

import os
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from tables import print_table

from bssgui.dsp import tiles
from bssgui.separation.iva.demixer import Adapter, Demixer
from bssgui.separation.iva.trackers import FastOssTracker, IssTracker, OssTracker

BINS, FRAMES, CHANNELS = 1025, 100, (2, 4, 6, 8, 16)


def microseconds(adapter: Adapter, frames: list[np.ndarray], update: bool = True) -> float:
    """The median over the frames."""
    weights, spent = tiles.real_zeros(frames[0].shape[1], len(frames[0])) + 1, []
    for x in frames:
        start = time.perf_counter()
        y = adapter.separate(x)
        demixed = time.perf_counter()
        adapter.update(x, y, weights, 0.99)
        spent.append(time.perf_counter() - demixed if update else demixed - start)
    return 1e6 * float(np.median(spent))


def costs(channels: int) -> dict[str, float]:
    parts = np.random.default_rng(0).normal(size=(2, FRAMES, channels, BINS))
    frames = [tiles.tiled(frame) for frame in parts[0] + 1j * parts[1]]
    ip, iss = (Demixer(len(frames[0]), channels, 0, rule) for rule in ("IP", "ISS"))
    return {
        "IP": microseconds(ip, frames),
        "ISS, every source": microseconds(iss, frames),
        "ISS, one source": microseconds(IssTracker(ip.copy(), 0), frames),
        "OSS": microseconds(OssTracker(ip.copy(), 0), frames),
        "FastOSS": microseconds(FastOssTracker(ip.copy(), 0), frames),
        "demixing": microseconds(ip, frames, update=False),
    }


if __name__ == "__main__":
    columns = [costs(channels) for channels in CHANNELS]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    rows.append(["one-source ISS over FastOSS", *(c["ISS, one source"] / c["FastOSS"] for c in columns)])
    print_table(["µs per frame", *(f"{channels} ch" for channels in CHANNELS)], rows)
