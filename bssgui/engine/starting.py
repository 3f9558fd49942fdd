"""Make the pipeline for a sound: load its kernels, restore or learn what it needs, and number its cues."""

from dataclasses import replace
from functools import cache
from operator import attrgetter

import numpy as np

from bssgui.arrays import circle
from bssgui.engine.cues import Cues
from bssgui.engine.job import Report
from bssgui.engine.pipeline import Pipeline
from bssgui.engine.recognition import basis_of, find_again, keep_order, sight
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import Sound, blocks
from bssgui.engine.state import Beginning, load_state
from bssgui.errors import InputError
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup
lazy from bssgui.separation.separator import Separator

PREPARING = Task("Preparing the method (the first time, this compiles it)")
_FEW_MICS = 4  # the kernels are the same for any number


def new_separator(setup: Setup) -> Separator:
    return Separator(setup.settings, channels=setup.channels, rate=setup.rate)


def load_kernels(settings: Settings) -> None:
    """Run a small copy of the method through its paces, so that no kernel is first loaded in mid-sound."""
    if settings.causal and Trait.OUTSIDE not in settings.info.traits:
        small = replace(
            settings,
            sources=settings.sources and min(settings.sources, _FEW_MICS),
            array=settings.array and circle(_FEW_MICS, 0.05),
            fft=1024,
            hop=512,
            mics=None,
            reference_mic=None,
            forget=None,
            direction=None,
        )
        _load_kernels(small)


@cache
def _load_kernels(settings: Settings) -> None:
    separator = new_separator(Setup.resolve(settings, _FEW_MICS, 8000))
    random = np.random.default_rng(0)
    mixing = 0.01 * random.normal(size=(separator.sources, _FEW_MICS))
    for seconds, movers in ((6, ()), (8, (0,)), (2, (0, 1))):
        for mover in (mover % separator.sources for mover in movers):
            mixing[mover] = 0.01 * random.normal(size=_FEW_MICS)
            separator.mark_moved(mover)
        if movers and settings.applies("direction") and settings.array:
            separator.aim(0)
        syllables = random.random((5 * seconds, separator.sources)).repeat(8000 // 5, axis=0) ** 6
        sound = syllables * random.normal(size=syllables.shape) @ mixing
        separator.process(sound + 1e-4 * random.normal(size=sound.shape))
        separator.view()


def start_pipeline(
    sound: Sound, settings: Settings, cues: Cues, report: Report, state: Beginning | None = None
) -> Pipeline:
    """A pipeline at the start of `sound`. Settings that are not causal learn from all of it first.

    Its `cues` are the given ones, renumbered for its own outputs. `state` is how a take begins.
    """
    report(PREPARING)
    pipeline = _begin(Setup.resolve(settings, sound.channels, sound.rate), state)
    if not settings.causal:
        _learn(pipeline, sound, cues, report, state)
    if state and not pipeline.separator.position:
        cues = keep_order(pipeline, sound, cues, state.outputs, report)
    pipeline.recue(find_again(pipeline, sound, cues, report))
    return pipeline


def sighted(sound: Sound, settings: Settings, cues: Cues, report: Report, state: Beginning | None) -> Cues:
    """`cues`, which number the outputs of `settings`, with what finds those people under any settings."""
    if all(cues.sighting(*mention) for mention in cues.mentions()):
        return cues
    return sight(start_pipeline(sound, settings, cues, report, state), sound, report)


def _learn(pipeline: Pipeline, sound: Sound, cues: Cues, report: Report, state: Beginning | None) -> None:
    """The marks are evidence. They are given as the frame-by-frame run, which comes first, numbers them."""
    setup, marks = pipeline.setup, []
    if cues.marks and setup.settings.uses("prime") and Trait.MARKS in setup.settings.info.traits:
        plain = start_pipeline(sound, replace(setup.settings, prime=False), cues, report, state)
        numbered = (mark for mark in plain.cues.marks if mark.source < setup.outputs)
        marks = [replace(mark, source=plain.inner(mark.source)) for mark in numbered]
    pipeline.separator.learn(
        lambda: blocks(sound),
        sound.samples,
        lambda done: report(Task("Learning from the whole recording", done, True)),
        sorted(marks, key=attrgetter("time")),
    )
    pipeline.cues = Cues(basis=basis_of(setup, sorted((mark.time, mark.source) for mark in marks)))


def _begin(setup: Setup, state: Beginning | None) -> Pipeline:
    """With what a take had learnt before it began, if that can be used."""
    notes: tuple[str, ...] = ()
    if state and state.file:
        try:
            separator = load_state(state.file, state.identity, new_separator(setup))
            return Pipeline(separator, Cues(basis=basis_of(setup, state.identity)))
        except InputError as error:
            notes = (f"{error}, so the take is separated from a cold start",)
    pipeline = Pipeline(new_separator(setup), Cues(basis=basis_of(setup)))
    pipeline.notes = notes
    return pipeline
