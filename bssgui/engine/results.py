"""Write what a separation gives: a file per talker, the Rest, who spoke when, and from where."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from bssgui.audio.rttm import write_rttm
from bssgui.audio.writer import IntegerWriter, WaveWriter, open_mono
from bssgui.engine.folder import DIRECTIONS, REST, TURNS, source_path
from bssgui.separation.method import Talker, Turn, View
from bssgui.separation.setup import Setup

DIRECTION_SECONDS = 0.25  # between the rows of directions.csv


def talkers_in(view: View, azimuths: Sequence[float | None] | None) -> tuple[Talker, ...]:
    """The outputs in use, with their directions."""
    if not azimuths:
        return view.talkers
    return tuple(replace(talker, azimuth=azimuths[talker.output]) for talker in view.talkers)


class Results:
    """An output that waits for a talker gets its file with their first sound, and silence before it."""

    def __init__(self, folder: Path, setup: Setup, format: str = "wav", length: int = 0) -> None:
        """`format` is one of `audio.writer.FORMATS`, and `length` the samples to come, if that is known."""
        self._folder, self._setup, self._format, self._length = folder, setup, format, length
        self._samples = 0
        self._writers: dict[int, WaveWriter | IntegerWriter] = {}  # by column
        with ExitStack() as self._files:
            for column in range(setup.outputs if setup.finds_talkers else 0, setup.outputs + setup.has_rest):
                self._open(column)
            if setup.settings.array:
                self._directions = self._files.enter_context((folder / DIRECTIONS).open("x", buffering=1))
                self._directions.write("time_s,source,azimuth_deg,speaking\n")
            self._files = self._files.pop_all()

    @property
    def found(self) -> tuple[int, ...]:
        """The outputs that have a file."""
        return tuple(sorted(column for column in self._writers if column < self._setup.outputs))

    @property
    def notes(self) -> tuple[str, ...]:
        clipped = sorted(writer.path.name for writer in self._writers.values() if writer.clipped)
        advice = "passed full scale and clipped, which float WAV would not"
        return (f"{', '.join(clipped)} {advice}",) if clipped else ()

    def write(self, outputs: np.ndarray) -> None:
        """Append (samples, outputs), with the Rest as one more column if the setup has one."""
        for column, samples in enumerate(outputs.T):
            if column not in self._writers and samples.any():
                self._open(column)
            if column in self._writers:
                self._writers[column].write(samples)
        self._samples += len(outputs)

    def write_directions(self, time: float, talkers: Iterable[Talker]) -> None:
        for talker in talkers if self._setup.settings.array else ():
            azimuth = "" if talker.azimuth is None else f"{round(talker.azimuth, 1) % 360:.1f}"
            self._directions.write(f"{time:.2f},{talker.output + 1},{azimuth},{talker.speaking:d}\n")

    def write_turns(self, name: str, turns: Iterable[Turn], start: float = 0) -> None:
        """As far as the sound has been written. `start` is when it began, by the clock of `turns`."""
        if not self._setup.has_rest:
            return  # the method does not tell who speaks
        seconds = self._samples / self._setup.rate
        spans = (
            (
                source_path(self._folder, turn.output).stem,
                max(turn.start - start, 0),
                min(turn.end - start, seconds),
            )
            for turn in turns
            if turn.output in self._writers
        )
        write_rttm(self._folder / TURNS, name, (span for span in spans if span[1] < span[2]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def _open(self, column: int) -> None:
        path = source_path(self._folder, column) if column < self._setup.outputs else self._folder / REST
        writer = open_mono(path, self._setup.rate, self._format, self._length)
        self._writers[column] = self._files.enter_context(closing(writer))
        writer.skip(self._samples)
