"""One band of one frame through the full-rank model, in a single kernel. Arrays are as in `updates`."""

from __future__ import annotations

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, reals
from bssgui.separation.talkers import powers, updates

SPECTRUM_SECONDS = 2.0  # the memory of a source's usual spectrum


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
    levels: np.ndarray,
    speech: np.ndarray,
    frame: int,
    rows: np.ndarray,
    parts: np.ndarray,
    references: np.ndarray,
    reach: int,
    blur: float,
    frames_a_second: float,
    first: int,
    last: int,
    rounds: int,
    slower: int,
    ruled: np.ndarray,
    images: np.ndarray,
) -> None:
    """In the tiles from `first` up to `last`: find the likeliest powers, learn from them, and share out x.

    `unit` is x at unit power, and `levels` is `Levels.frame`, whose noise is left holding what the first of
    the `rounds` made of it. `rows` and `parts` are `Guidance`'s. Fills in `ruled`, the `speech` weights and
    the power of the bins that each source rules; and `images`, the sources as each row of `references` hears
    them.
    """
    at = slice(first, last)
    F, R, B, seen, spectra, shares = F[at], R[at], B[at], seen[at], spectra[at], shares[at]
    x, unit, level, noise, above = x[at], unit[at], levels[0][at], levels[1][at], levels[2][at]
    activities = parts[:, 0]
    count, mics = x.shape[:2]
    v = np.empty((len(rows), count, LANES), np.float32)
    terms = np.empty((2, len(rows), count, LANES), np.float32)
    pooled = np.empty_like(terms)
    p, inverse = np.empty_like(x), np.empty((count, R.shape[2], 2, LANES), np.float32)
    sources, frame_of_unit = complexes(R), complexes(unit)
    L, outer = complexes(np.empty((2, R.shape[2], 2, LANES), np.float32))
    column, other = complexes(np.empty((2, mics, 2, LANES), np.float32))

    powers.guess(reals(shares), rows, activities, reals(noise), reals(v))
    for step in range(rounds):
        updates.weigh(
            sources,
            rows,
            reals(v),
            frame_of_unit,
            complexes(p),
            complexes(inverse),
            reals(terms),
            blur,
            L,
            outer,
            column,
        )
        final = step == rounds - 1
        if final:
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
                parts,
                frames_a_second,
                slower,
                frame,
                L,
                column,
                other,
            )
        # The last step is for the outputs alone, which gain from more detail than learning does.
        bins = count * LANES
        powers.pool(terms.reshape(-1, bins), 1 if final and reach < bins else reach, pooled.reshape(-1, bins))
        powers.improve(reals(v), reals(pooled), reals(noise), step == 0)

    sums = np.zeros((2, shares.shape[1], LANES), np.float32)
    rate = min(1 / (SPECTRUM_SECONDS * frames_a_second), 1.0)
    powers.count_ruled(reals(v), rows, reals(above), reals(speech[at]), reals(level), reals(sums))
    powers.note(reals(v), rows, reals(level), reals(shares), reals(spectra), rate)
    for row in rows:
        ruled[0, row], ruled[1, row] = sums[0, row].sum(), sums[1, row].sum()
    powers.temper(reals(v), rows, activities, reals(level), reals(spectra))
    updates.images(sources, rows, reals(v), complexes(x), references, complexes(images[at]), blur, L, column)
