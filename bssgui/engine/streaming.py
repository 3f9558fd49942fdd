"""Separate a stream of any length for another program: chosen outputs, and who speaks where."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bssgui.engine.floor import Floor
from bssgui.engine.pipeline import Pipeline
from bssgui.errors import InputError
from bssgui.separation.method import Talker

REPORT_SECONDS = 0.1
type Selection = int | Literal["current"] | None  # one output, whoever is speaking, or every output


@dataclass(frozen=True)
class TalkerReport:
    """The talkers, once `time` seconds of the input have been heard."""

    time: float
    talkers: list[Talker]


class Streamer:
    """What it gives is lined up with the input, and does not depend on the blocks' sizes."""

    def __init__(self, pipeline: Pipeline, selection: Selection, reports: bool) -> None:
        setup = pipeline.setup
        if isinstance(selection, int) and selection >= setup.outputs:
            raise InputError(f"there can be no talker {selection + 1}: these settings give {setup.outputs}")
        self.channels = setup.outputs if selection is None else 1
        self._pipeline = pipeline
        self._selection = selection
        self._reports = reports
        self._floor = Floor(setup.outputs, setup.rate)

    def run(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray | TalkerReport]:
        """(samples, channels) blocks -> (samples, self.channels) blocks, with reports between them."""
        pipeline = self._pipeline
        step = round(REPORT_SECONDS * pipeline.setup.rate)
        for block in blocks:
            for piece in np.split(block, range(step - pipeline.position % step, len(block), step)):
                yield self._select(pipeline.process(piece))
                if self._reports and len(piece) and not pipeline.position % step:
                    yield TalkerReport(pipeline.position / pipeline.setup.rate, pipeline.separator.talkers)
        yield self._select(pipeline.flush())

    def _select(self, outputs: np.ndarray) -> np.ndarray:
        if self._selection is None:
            return outputs
        if self._selection == "current":
            return self._floor.follow(outputs)[:, None]
        return outputs[:, self._selection, None]
