"""The one evaluation: outputs go in block by block, and what is shown and scored of them comes out."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.result import VariantProgress
from bssgui.engine.snapshot import Task
from bssgui.errors import InputError
from bssgui.scoring.scores import Scorer
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup

BLOCK_SECONDS = 0.5
SKETCH_SAMPLES = 1 << 15
NEWS_SECONDS, SCORES_SECONDS = 0.25, 1.0  # of wall time between reports, and between interim scores

type Tell = Callable[[VariantProgress | None], None]  # raises to cancel


@dataclass(frozen=True)
class Destination:
    """Where a variant's audio goes. With `live`, its files can be read while they grow."""

    folder: Path
    live: bool = False


class Evaluation:
    """Of one variant on one take. Without `interim`, only the share that is done is told before the end."""

    def __init__(self, inputs: Inputs, outputs: int, setup: Setup | None, tell: Tell, interim: bool) -> None:
        self.inputs = inputs
        self.setup = setup
        self.block = round(BLOCK_SECONDS * inputs.take.rate)
        self.samples = 0
        self.scorer = None
        if inputs.references:
            extraction = bool(setup and Trait.EXTRACTS in setup.settings.info.traits)
            self.scorer = Scorer(inputs.take.rate, len(inputs.references), outputs, extraction, inputs.moves)
        self._tell = tell
        self._interim = interim
        self._found = np.zeros(outputs, bool)
        self._sketch = [np.zeros((0, outputs), np.float32)]
        self._told = -math.inf
        self._scored = time.monotonic()

    def add(self, outputs: np.ndarray) -> None:
        """The next (samples, outputs)."""
        take = self.inputs.take
        references = self.inputs.references
        start = self.samples
        if not np.isfinite(outputs).all():
            raise InputError(f"its output stopped being finite at {start / take.rate:.0f} s")
        self._found |= outputs.any(0)
        stride = math.ceil(take.samples / SKETCH_SAMPLES)
        self._sketch.append(outputs[-start % stride :: stride].copy())
        if self.scorer and references:
            mixture = take.read(start, len(outputs))[:, self.inputs.channel]
            self.scorer.add(references.read(start, len(outputs)), outputs, mixture)
        self.samples += len(outputs)

    def report(self, task: Task) -> None:
        now = time.monotonic()
        if now - self._told < NEWS_SECONDS:
            self._tell(None)
            return
        self._told = now
        if not self.samples:
            self._tell(VariantProgress(self.setup, learnt=task.done or 0))
        elif not self._interim:
            self._tell(VariantProgress(self.setup, seconds=self.samples / self.inputs.take.rate))
        elif now - self._scored < SCORES_SECONDS:
            self._tell(self.progress())
        else:
            self._tell(self.scored(interim=True))
            self._scored = time.monotonic()

    def progress(self) -> VariantProgress:
        self._sketch = [np.concatenate(self._sketch)]
        return VariantProgress(
            self.setup,
            seconds=self.samples / self.inputs.take.rate,
            found=tuple(np.flatnonzero(self._found).tolist()),
            sketch=self._sketch[0],
            order=self.scorer.order() if self.scorer else None,
        )

    def scored(self, interim: bool = False) -> VariantProgress:
        return replace(self.progress(), scores=self.scorer.scores(interim) if self.scorer else None)
