"""One band of one frame through the full-rank model, in a single kernel. Arrays are as in `updates`."""

from __future__ import annotations

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, reals
from bssgui.separation.talkers import powers, updates


@kernel
def separate(
    F: np.ndarray,
    R: np.ndarray,
    B: np.ndarray,
    seen: np.ndarray,
    spectra: np.ndarray,
    shares: np.ndarray,
    x: np.ndarray,
    unit: np.ndarray,
    level: np.ndarray,
    noise: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    priors: np.ndarray,
    memories: np.ndarray,
    paces: np.ndarray,
    references: np.ndarray,
    rounds: int,
    reach: int,
    rate: float,
    frame: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Find the likeliest powers in `rounds` steps, learn from them, and share out the frame x.

    `unit` is x at unit power, and `level` its power. `noise`, the background's part of that, is left holding
    what the first step made of it. Returns the sum of the bins' `counts` that each source rules, and the
    sources as each row of `references` hears them, (tiles, references, rows).
    """
    count, mics = x.shape[:2]
    v = np.empty((len(rows), count, LANES), np.float32)
    terms = np.empty((2, len(rows), count, LANES), np.float32)
    pooled = np.empty_like(terms)
    p, inverse = np.empty_like(x), np.empty((count, R.shape[2], 2, LANES), np.float32)
    sources, frame_of_unit = complexes(R), complexes(unit)
    L, outer = complexes(np.empty((2, R.shape[2], 2, LANES), np.float32))
    column, other = complexes(np.empty((2, mics, 2, LANES), np.float32))

    powers.guess(reals(shares), rows, priors, reals(noise), reals(v))
    for step in range(rounds):
        updates.weigh(
            sources,
            rows,
            reals(v),
            frame_of_unit,
            complexes(p),
            complexes(inverse),
            reals(terms),
            L,
            outer,
            column,
        )
        last = step == rounds - 1
        if last:
            updates.steer(
                complexes(F),
                sources,
                complexes(B),
                reals(seen),
                seen[:, :, 0],
                rows,
                reals(v),
                reals(terms[1]),
                complexes(p),
                complexes(inverse),
                memories,
                paces,
                frame,
                L,
                column,
                other,
            )
        # The last step is for the outputs alone, which gain from more detail than learning does.
        bins = count * LANES
        powers.pool(terms.reshape(-1, bins), 1 if last and reach < bins else reach, pooled.reshape(-1, bins))
        powers.improve(reals(v), reals(pooled), reals(noise), step == 0)

    ruled = np.zeros((shares.shape[1], LANES), np.float32)
    powers.note(
        reals(v), rows, reals(level), reals(counts), reals(shares), reals(spectra), rate, reals(ruled)
    )
    powers.temper(reals(v), rows, priors, reals(level), reals(spectra))
    y = np.empty((count, len(references), len(rows), 2, LANES), np.float32)
    updates.images(sources, rows, reals(v), complexes(x), references, complexes(y), L, column)
    return ruled.sum(1), y
