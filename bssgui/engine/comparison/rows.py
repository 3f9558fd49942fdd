"""Line the variants' outputs up, so that each talker has one row."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bssgui.engine.comparison.result import THE_REST, Result
from bssgui.engine.session import Session
from bssgui.engine.variant import same_result
from bssgui.scoring.si_sdr import assign, si_sdr


@dataclass
class Row:
    name: str
    number: int | None = None  # from 0, which is also its colour; None for what is nobody's voice
    reference: int | None = None
    outputs: dict[Result, int] = field(default_factory=dict)


def arrange(results: Sequence[Result], talkers: Sequence[str], session: Session) -> list[Row]:
    """`talkers` names the references, if there are any.

    Outputs that carry no reference are matched with each other, by how alike their waveforms are.
    """
    rows = [Row(name, index, index) for index, name in enumerate(talkers)]
    free: list[Row] = []
    voices: list[np.ndarray] = []  # what each free row sounds like
    rest = Row("Rest")
    own = [one for one in results if one.setup and same_result(one.settings, session.settings)]
    for result in sorted(results, key=lambda result: (result.extracts, result not in own)):
        progress = result.progress
        if not progress or progress.sketch is None:
            continue
        left = list(progress.found)
        for row, output in zip(rows, () if progress.order is None else progress.order, strict=False):
            if output in left:
                row.outputs[result] = int(output)
                left.remove(output)
        if progress.setup and progress.setup.has_rest:
            rest.outputs[result] = THE_REST
        elif result.extracts and 1 in left and (talkers or len(free) != 2):
            rest.outputs[result] = left.pop()
        for output, index in zip(left, _nearest(progress.sketch.T[left], voices), strict=True):
            if index < 0:
                count = len(free)
                free.append(Row(f"Spare {count + 1}") if talkers else Row(f"Source {count + 1}", count))
                voices.append(progress.sketch[:, output])
            free[index].outputs[result] = output
    rows += free
    if own and session.cues.names:
        rows = _as_in_the_lanes(rows, own[0], session)
    return [*rows, rest] if rest.outputs else rows


def _as_in_the_lanes(rows: list[Row], own: Result, session: Session) -> list[Row]:
    """With the order, numbers and names that the user knows the outputs of `own` by."""
    known = sorted((row for row in rows if own in row.outputs), key=lambda row: row.outputs[own])
    rows = known + [row for row in rows if own not in row.outputs]
    for row in known:
        row.name = session.cues.name(row.outputs[own]) or row.name
    for number, row in enumerate(rows):
        row.number = None if row.number is None else number
    return rows


def _nearest(sketches: np.ndarray, voices: list[np.ndarray]) -> np.ndarray:
    """The voice that each of the (outputs, samples) `sketches` is paired with, or -1."""
    if not voices or not len(sketches):
        return np.full(len(sketches), -1)
    known = min(sketches.shape[1], *map(len, voices))
    return assign(si_sdr(sketches[:, None, :known], np.array([voice[:known] for voice in voices])))
