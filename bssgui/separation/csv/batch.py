"""The batch methods: learn from the whole recording, then play it with each block's filter."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from bssgui.dsp import spatial, tiles
from bssgui.dsp.lanes import LANES
from bssgui.separation.csv import auxive
from bssgui.separation.csv.filters import responses, select
from bssgui.separation.csv.output import Splitter, state_count
from bssgui.separation.csv.pilot import Pilot
from bssgui.separation.method import Method, Progress, View
from bssgui.separation.past import Past
from bssgui.separation.setup import Setup

BLOCK_SECONDS = 1.6
STRETCH_SECONDS = 64.0  # a longer recording is solved in equal stretches of at most this
STRETCH_BYTES = 120e6
STEERING_HZ = 4000


@dataclass(frozen=True)
class Block:
    """What is kept for playing one block. Arrays are tiled."""

    end: int  # frame
    filters: np.ndarray  # (tiles, states, mics), shared by the stretch
    noise: np.ndarray  # (tiles, triangle), likewise
    gains: np.ndarray  # (tiles, states) complex: to the reference mic
    states: np.ndarray  # (tiles,) int8
    steering: np.ndarray  # (tiles up to STEERING_HZ, 1, mics) float16: the active state's phases
    sector: tuple[float, float] | None


class BatchCsv(Method):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._splitter = Splitter(setup)
        self._blocks = Past()
        self._frames = self._index = 0
        self._playing: tuple[np.ndarray, np.ndarray] | None = None  # the block's filter and noise power

    def learn(self, frames: Callable[[], Iterator[np.ndarray]], count: int, progress: Progress) -> None:
        setup = self.setup
        stream = map(tiles.tiled, frames())
        blocks = max(1, round(count / setup.frames(BLOCK_SECONDS)))
        longest = min(setup.frames(STRETCH_SECONDS), STRETCH_BYTES / (8 * setup.bins * len(setup.mics)))
        stretches = np.array_split(np.arange(blocks), min(math.ceil(count / longest), blocks))
        edges = np.arange(blocks + 1) * count // blocks
        direction = setup.settings.direction if setup.settings.uses("direction") else None
        pilot = None if direction is None else Pilot(setup, direction)
        self._blocks.clear()
        for done, numbers in enumerate(stretches):
            stretch = [np.array(list(islice(stream, edges[n + 1] - edges[n]))) for n in numbers]
            self._solve(stretch, edges[numbers + 1], pilot, _part(progress, done, len(stretches)))

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        if self._frames >= self._blocks[self._index].end and self._index + 1 < len(self._blocks):
            self._index += 1
            self._playing = None
        self._frames += 1
        if self._playing is None:
            block = self._blocks[self._index]
            active = select(spatial.rescaled(block.filters, block.gains), block.states.astype(np.float32))
            self._playing = active, responses(block.noise, active)[0]
        active, noise = self._playing
        return self._splitter.split(frame[self.reference], spatial.apply(active, tiles.tiled(frame)), noise)

    def view(self) -> View:
        block = self._blocks[self._index]
        steering = np.zeros_like(block.filters[:, :1])
        steering[: len(block.steering)] = block.steering
        return self._splitter.view(
            self.reference,
            spatial.rescaled(block.filters, block.gains),
            steering,
            block.states,
            "fixed",
            block.sector,
        )

    def _solve(
        self, stretch: list[np.ndarray], ends: np.ndarray, pilot: Pilot | None, progress: Progress
    ) -> None:
        settings = self.setup.settings
        strengths = []
        sectors = []
        for block in stretch:
            strengths += [pilot.strength(x) for x in block] if pilot else []
            sectors.append(pilot.sector if pilot else None)
        preset = auxive.PAPER if settings.published else auxive.FAST
        guide = np.array(strengths) if pilot else None
        solution = auxive.extract(stretch, state_count(self.setup), self.reference, preset, guide, progress)
        shown = self.setup.band(0, STEERING_HZ).stop // LANES + 1
        for end, mixing, states, sector in zip(ends, solution.mixing, solution.states, sectors, strict=True):
            steering = select(mixing, states)[:shown]
            steering = (steering / (abs(steering).max((2, 3), keepdims=True) + 1e-30)).astype(np.float16)
            gains = mixing[:, :, self.reference].copy()
            self._blocks.append(
                Block(
                    int(end),
                    solution.filters,
                    solution.noise,
                    gains,
                    states.astype(np.int8),
                    steering,
                    sector,
                )
            )


def _part(progress: Progress, done: int, parts: int) -> Progress:
    return lambda share: progress((done + share) / parts)
