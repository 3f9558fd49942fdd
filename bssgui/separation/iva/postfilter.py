"""This project's post-filter for the published IVA methods."""

import numpy as np

from bssgui.dsp import spatial
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import complexes, maximum, power, reals, spread, sqrt
from bssgui.dsp.linalg import TINY

LEAK = 0.4  # how much the other outputs' power counts against an output
NEARBY = 0.3  # the neighbouring bins' part in an output's own power
REACH = 2  # bins


def postfilter(images: np.ndarray) -> None:
    """Turn each of the (tiles, K) outputs down where the others are louder, by the root of a Wiener gain."""
    _suppress(images, spatial.smooth(spatial.powers(images), REACH))


@kernel
def _suppress(images: np.ndarray, nearby: np.ndarray) -> None:
    images, nearby = complexes(images), reals(nearby)
    for t in range(len(images)):
        total = spread(0.0)
        for k in range(len(nearby)):
            total += nearby[k, t]
        for k in range(len(nearby)):
            own = (1 - NEARBY) * power(images[t, k]) + NEARBY * nearby[k, t]
            images[t, k] *= sqrt(own / (own + LEAK * maximum(total - nearby[k, t], 0.0) + TINY))
