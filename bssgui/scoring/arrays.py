"""`bssgui.score`: the scores of a comparison, for signals that are already in memory."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bssgui.errors import InputError
from bssgui.scoring.references import MOST_REFERENCES, SLACK_SECONDS
from bssgui.scoring.scores import Scorer, Scores

BLOCK = 1 << 16
MOST_OUTPUTS = 64


def score(
    references: ArrayLike, outputs: ArrayLike, mixture: ArrayLike, rate: int, *, moves: Sequence[float] = ()
) -> Scores:
    """Match (samples, outputs) to (samples, talkers) references, and score them against the mixture.

    `mixture` is the reference mic, (samples,), or (samples, mics) with that mic first. The three must be
    aligned in time. `moves` are the seconds at which someone moved.
    """
    if rate < 1:
        raise InputError(f"rate must be the sample rate in Hz, not {rate}")
    talkers = _columns(references, "references", MOST_REFERENCES)
    estimates = _columns(outputs, "outputs", MOST_OUTPUTS)
    heard = _columns(mixture, "mixture", MOST_OUTPUTS)[:, 0]
    lengths = [len(talkers), len(estimates), len(heard)]
    if max(lengths) - min(lengths) > SLACK_SECONDS * rate:
        raise InputError(f"references, outputs and mixture must be equally long, not {lengths} samples")
    for silent in np.flatnonzero(~talkers.any(0)):
        raise InputError(f"reference {silent + 1} is silent")
    scorer = Scorer(int(rate), talkers.shape[1], estimates.shape[1], moves=moves)
    for start in range(0, min(lengths), BLOCK):
        part = slice(start, min(start + BLOCK, *lengths))
        scorer.add(talkers[part], estimates[part], heard[part])
    return scorer.scores()


def _columns(signal: ArrayLike, name: str, most: int) -> np.ndarray:
    array = np.asarray(signal)
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{name} must be real samples, (samples, channels), not {array.dtype} {array.shape}")
    array = array.reshape(len(array), -1)
    if array.shape[1] > most:
        raise InputError(
            f"{name} must be (samples, channels) with at most {most} channels, not {array.shape}"
        )
    if not np.isfinite(array).all():
        raise InputError(f"there is NaN or infinity in the {name}")
    return array
