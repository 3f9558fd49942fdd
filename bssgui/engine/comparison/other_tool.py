"""Another tool's results as a variant: they are checked, lined up with the take, copied and evaluated."""

import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from bssgui.audio.recording import SUFFIXES, Recording, in_natural_order
from bssgui.audio.saving import staged
from bssgui.audio.writer import WaveWriter
from bssgui.engine.comparison.evaluation import Destination, Evaluation, Tell
from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.result import Cost
from bssgui.engine.folder import run_files, source_path
from bssgui.engine.snapshot import Task
from bssgui.errors import InputError
from bssgui.scoring.references import EXCERPT, lag

MOST_OUTPUTS = 32
SLACK_SECONDS = 1.0  # by which they may be longer or shorter than the take
NEGLIGIBLE_SECONDS = 0.002  # a lag this short may be the way to another mic, and is left alone
_NOT_A_TALKER = re.compile(r"\..*|rest|input|mix|mixture|reference\d+", re.IGNORECASE)


def output_files(path: Path) -> list[Path]:
    """`path` is a file with a channel per talker, or a folder with that file or a mono one per talker."""
    if not path.is_dir():
        return [path]
    audio = [file for file in path.iterdir() if file.suffix.lower() in SUFFIXES and file.is_file()]
    return in_natural_order(file for file in audio if not _NOT_A_TALKER.fullmatch(file.stem))


def run_outputs(inputs: Inputs, path: Path, destination: Destination | None, tell: Tell) -> None:
    take = inputs.take
    with ExitStack() as stack:
        files = [stack.enter_context(Recording(file)) for file in output_files(path)]
        _check(files, path, take)
        count = sum(file.channels for file in files)

        def read(start: int, length: int) -> np.ndarray:
            return np.hstack([file.read(start, length) for file in files])

        middle = max(0, (take.samples - EXCERPT) // 2)
        late = _delay(read(middle, EXCERPT), take.read(middle, EXCERPT)[:, inputs.channel], take.rate)
        writers = _writers(stack, destination, count, take.rate) if destination else []
        evaluation = Evaluation(inputs, count, None, tell, interim=bool(destination and destination.live))
        for start in range(0, take.samples, evaluation.block):
            outputs = read(start + late, min(evaluation.block, take.samples - start))
            for writer, samples in zip(writers, outputs.T, strict=False):
                writer.write(samples)
            evaluation.add(outputs)
            evaluation.report(Task("Scoring"))
    how = "late" if late > 0 else "early"
    notes = (
        (f"The outputs in {path.name} were {abs(late)} samples {how}, and have been lined up",)
        if late
        else ()
    )
    tell(replace(evaluation.scored(), faults=notes, cost=Cost()))


def _check(files: list[Recording], path: Path, take: Recording) -> None:
    if not files:
        raise InputError(f"{path} holds no audio files")
    if sum(file.channels for file in files) > MOST_OUTPUTS:
        raise InputError(f"{path} holds more outputs than the limit of {MOST_OUTPUTS}")
    for file in files:
        if file.rate != take.rate:
            raise InputError(f"{file.name} has a sample rate of {file.rate} Hz, but the take {take.rate} Hz")
        if abs(file.seconds - take.seconds) > SLACK_SECONDS:
            raise InputError(f"{file.name} lasts {file.seconds:.2f} s, but the take {take.seconds:.2f} s")
        if file.channels > 1 and len(files) > 1:
            raise InputError(
                f"{file.name} has {file.channels} channels: give a mono file per talker, or one file for all"
            )


def _delay(outputs: np.ndarray, mixture: np.ndarray, rate: int) -> int:
    """By how many samples the tool is late. Its outputs together are most like the mixture."""
    samples = lag(outputs.sum(1), mixture) or 0
    return samples if abs(samples) > NEGLIGIBLE_SECONDS * rate else 0


def _writers(stack: ExitStack, destination: Destination, count: int, rate: int) -> list[WaveWriter]:
    folder = destination.folder
    if destination.live:
        folder.mkdir(parents=True, exist_ok=True)
    else:
        folder = stack.enter_context(staged(folder, lambda: run_files(destination.folder, take=False)))
    return [stack.enter_context(WaveWriter(source_path(folder, output), rate, 1)) for output in range(count)]
