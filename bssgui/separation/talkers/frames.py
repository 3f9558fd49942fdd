"""One frame through the full-rank model, in a single kernel. Arrays are as in `updates`."""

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
    G: np.ndarray,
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
    whole: float,
    blur: float,
    frames_a_second: float,
    ruled: np.ndarray,
    images: np.ndarray,
    bands: np.ndarray,
) -> None:
    """In each of the `bands`: find the likeliest powers, learn from them, and share out x.

    A band is its number, its first tile and the one after its last, its rounds, how much slower it
    learns, and its batch. `unit` is x at unit power, and `levels` is `Levels.frame`, whose noise is left
    holding what the first round made of it. `rows` and `parts` are `Guidance`'s. Fills in `ruled`, the
    `speech` weights and the power of the bins that each source rules in each band; and `images`, the
    sources as each row of `references` hears them.
    """
    F, R, B, G = complexes(F), complexes(R), complexes(B), complexes(G)
    x, unit = complexes(x), complexes(unit)
    spectra, shares, speech, y = reals(spectra), reals(shares), reals(speech), complexes(images)
    mics, activities = x.shape[1], parts[:, 0]
    L, outer = complexes(np.empty((2, R.shape[2], 2, LANES), np.float32))
    column, other = complexes(np.empty((2, mics, 2, LANES), np.float32))
    for number, first, last, rounds, slower, batch in bands:
        at, count = slice(first, last), last - first
        level, noise, above = reals(levels[0][at]), reals(levels[1][at]), reals(levels[2][at])
        v = reals(np.empty((len(rows), count, LANES), np.float32))
        terms = np.empty((2, len(rows), count, LANES), np.float32)
        pooled = np.empty_like(terms)
        p = complexes(np.empty((count, mics, 2, LANES), np.float32))
        inverse = complexes(np.empty((count, len(L), 2, LANES), np.float32))

        powers.guess(shares[at], rows, activities, noise, v)
        for step in range(rounds):
            updates.weigh(R[at], rows, v, unit[at], p, inverse, reals(terms), blur, L, outer, column)
            final = step == rounds - 1
            if final:
                learnt = F[at], R[at], B[at], G[at], reals(seen[at]), seen[at][:, :, 0]
                pace = parts, frames_a_second, slower, batch, frame
                updates.steer(*learnt, rows, v, reals(terms[1]), p, inverse, *pace, L, outer, column, other)
            # The last step is for the outputs alone, which gain from more detail than learning does.
            bins = count * LANES
            width = 1 if final and reach < bins else reach
            powers.pool(terms.reshape(-1, bins), width, pooled.reshape(-1, bins))
            if not final:
                powers.add_mean(reals(terms), whole * (2 * reach + 1), reals(pooled))
            powers.improve(v, reals(pooled), noise, step == 0)

        sums = np.zeros((2, shares.shape[1], LANES), np.float32)
        rate = min(1 / (SPECTRUM_SECONDS * frames_a_second), 1.0)
        powers.count_ruled(v, rows, above, speech[at], level, reals(sums))
        powers.note(v, rows, level, shares[at], spectra[at], rate)
        for row in rows:
            ruled[number, 0, row] = sums[0, row].sum()
            ruled[number, 1, row] = sums[1, row].sum()
        powers.temper(v, rows, activities, level, spectra[at])
        updates.images(R[at], rows, v, x[at], references, y[at], blur, L, column)
