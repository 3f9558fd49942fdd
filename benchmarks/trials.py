"""Variants in a simulated room, run and scored by the evaluation that `bssgui compare` uses."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from bssgui.engine.comparison.inputs import Inputs, open_inputs
from bssgui.engine.comparison.job import run_variant
from bssgui.engine.comparison.result import VariantProgress
from bssgui.engine.cues import Cues
from bssgui.engine.session import Session
from bssgui.scenes import Scene
from bssgui.scenes.saving import write_scene
from bssgui.scoring.scores import Scores
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings


@contextmanager
def rendered(scene: Scene, matched_by: float | None = None) -> Iterator[Inputs]:
    """Outputs will be matched to talkers before `matched_by` seconds, or else over the whole scene."""
    with tempfile.TemporaryDirectory() as folder:
        mixture, references = write_scene(scene, Path(folder))
        moves = () if matched_by is None else (matched_by,)
        with closing(open_inputs(Session(scene=scene), (mixture,), tuple(references), moves)) as inputs:
            yield inputs


def evaluate(inputs: Inputs, settings: Settings, moved: Sequence[Event] = ()) -> VariantProgress:
    """The run's scores, events and cost. The marks in `moved` name talkers."""
    news: list[VariantProgress | None] = []
    run_variant(inputs, settings, Cues(), moved, None, news.append)
    assert news[-1]
    return news[-1]


def mean_gain(scores: Scores, start: float, end: float) -> float:
    """SI-SDR improvement in dB, the mean over those who speak in that time."""
    return float(scores.mean(scores.between(start, end)))
