"""The IVA methods' post-filter, this project's addition."""

import numpy as np

from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import complexes, power, spread, sqrt
from bssgui.dsp.linalg import TINY


@kernel
def postfilter(images: np.ndarray) -> None:
    """Scale each of the (tiles, K) outputs by the fourth root of its share of the bin's power."""
    images = complexes(images)
    for t in range(len(images)):
        total = spread(TINY)
        for k in range(images.shape[1]):
            total += power(images[t, k])
        for k in range(images.shape[1]):
            images[t, k] *= sqrt(sqrt(power(images[t, k]) / total))
