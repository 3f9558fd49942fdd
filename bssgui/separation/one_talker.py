"""What the IVA methods do when told that there is one talker."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bssgui.separation.csv.live import LiveCsv
from bssgui.separation.method import Progress, View


class OneTalker(LiveCsv):
    """One talker has nobody to be independent of, so they are extracted from the background instead."""

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        return super().process(frame, adapt)[:1]

    def view(self) -> View:
        view = super().view()
        return replace(
            view, filters=view.filters[:1], phases=("learning" if "learning" in view.phases else "adapting",)
        )

    def learn(self, frames: Callable[[], Iterator[np.ndarray]], count: int, progress: Progress) -> None:
        """Priming has nothing to add: extraction converges within a second of speech."""
