"""What is done to the IVA methods' linear outputs. Both are this project's additions."""

import numpy as np

from bssgui.dsp import spatial
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import complexes, maximum, minimum, power, reals, spread, sqrt
from bssgui.dsp.linalg import TINY

LEAK = 0.4  # how much the other outputs' power counts against an output
NEARBY = 0.3  # the neighbouring bins' part in an output's own power
REACH = 2  # bins
CEILING = 100.0  # times the mixture's power


def cap(images: np.ndarray, x: np.ndarray) -> None:
    """Should a bin go astray, keep the (tiles, K) outputs from far outdoing the (tiles, 1) mixture."""
    _cap(images, spatial.smooth(spatial.powers(x), REACH))


def postfilter(images: np.ndarray) -> None:
    """Turn each of the (tiles, K) outputs down where the others are louder, by the root of a Wiener gain."""
    _suppress(images, spatial.smooth(spatial.powers(images), REACH))


@kernel
def _cap(images: np.ndarray, mixture: np.ndarray) -> None:
    images, mixture = complexes(images), reals(mixture)
    for t in range(len(images)):
        for k in range(images.shape[1]):
            images[t, k] *= sqrt(minimum(CEILING * mixture[0, t] / (power(images[t, k]) + TINY), 1.0))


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
