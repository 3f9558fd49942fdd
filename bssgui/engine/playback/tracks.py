"""Change settings without a gap: the old track plays on until the new one has reached the playhead."""

import time
from dataclasses import dataclass, replace

from bssgui.engine.cues import Cues
from bssgui.engine.folder import SavedTake
from bssgui.engine.job import Job, Report
from bssgui.engine.pipeline import Pipeline
from bssgui.engine.playback.track import URGENT, Track
from bssgui.engine.recognition import find_again
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import Sound
from bssgui.engine.starting import PREPARING, load_kernels, start_pipeline
from bssgui.engine.state import Beginning
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

_CATCHING_UP = "Catching up with the playhead"


@dataclass
class _Coming:
    """A track on its way. Its job gives the pipeline that it starts from, and the cues in its numbering."""

    job: Job[tuple[Pipeline, Cues]]
    asked: Cues  # what the job was given
    track: Track | None  # from the start if an earlier one serves, and otherwise once the job is done
    cues: Cues | None = None  # once the job is done


class Tracks:
    """The track before the current one is kept at rest, so that going back and forth costs nothing.

    If new settings can go on from what has been learnt, a stand-in plays them until their track is exact.
    `cues` number the outputs of the current track, and are renumbered when another takes its place.
    """

    def __init__(self, sound: Sound, settings: Settings, cues: Cues, take: SavedTake | None) -> None:
        self.cues = cues
        self.current: Track | None = None
        self.wanted = settings
        self._sound, self._take = sound, take
        self._coming: _Coming | None = None
        self._stand_in: Track | None = None  # until it becomes the current one
        self._previous: Track | None = None
        self._outdated: Track | None = None  # it plays on, though what it learnt from has changed
        self.prepare(settings)

    @property
    def task(self) -> Task | None:
        if coming := self._coming:
            if coming.track and coming.cues:
                return Task(_CATCHING_UP, coming.track.catching_up, cancellable=True)
            return coming.job.task
        if self.current and self.current.chunks.count and not self.current.chunks.stored:
            return PREPARING
        done = self.current.catching_up if self.current else None
        return None if done is None else Task(_CATCHING_UP, done)

    def script(self, settings: Settings, cues: Cues) -> tuple[Cues, Beginning | None]:
        """The cues for these settings, and how to begin. Some of a take's hold only for its own."""
        if not self._take:
            return replace(cues, shedding=()), None
        take = replace(self._take, cues=cues).with_settings(settings)
        return take.cues, take.state

    def learnt(self, settings: Settings) -> Pipeline | None:
        """What starts a run with these settings and the present cues, if that is at hand."""
        track = self._serving(settings)
        return track.start if track and track is self.current and self._numbers(track) else None

    def prepare(self, settings: Settings, anew: bool = False) -> None:
        """With `anew`, no earlier track is used again."""
        self.wanted = settings
        if anew:
            self._outdated = self.current
            self._abandon()
            self._rest(None)
        if not self.current and settings.uses("prime"):
            settings = replace(settings, prime=False)  # so that there is something to play meanwhile
        track = self._serving(settings)
        self._abandon(keep=track)
        if track is self._previous:
            self._previous = None
        if track and track is self.current and self._numbers(track):
            track.change(self._sound, self.script(settings, self.cues)[0])
        else:
            if self.current:
                self._make_stand_in(self.current, settings)
            self._launch(settings, track.start if track else None, track)

    def cancel(self) -> None:
        last = self._previous if self.current and self.current.provisional else self.current
        if last and self._serving(last.setup.settings):
            self.prepare(last.setup.settings)
        else:  # there is nothing to go back to, so play without learning first
            self.prepare(_frame_by_frame(self.current.setup.settings if self.current else self.wanted))

    def change(self, cues: Cues) -> None:
        """Go on with other cues. A track that is on its way takes them up when it arrives."""
        relearn = not self.wanted.causal and _mark_times(cues, self.wanted) != _mark_times(
            self.cues, self.wanted
        )
        self.cues = cues
        self.sight()
        if self.current and self._numbers(self.current):
            self.current.change(self._sound, self.script(self.current.setup.settings, cues)[0])
        if relearn or not self._coming:
            self.prepare(self.wanted)

    def change_sound(self, sound: Sound, since: float) -> None:
        """Go on with a sound that is the same before the sample `since`."""
        self._sound = sound
        self._rest(None)
        for track in filter(None, (self.current, self._stand_in, self._coming_track)):
            track.change(sound, track.cues, since)
        if not self.wanted.causal:
            self.prepare(self.wanted, anew=True)

    def sight(self) -> None:
        """Let the cues know their people by what the current track has seen so far."""
        if self.current and self._numbers(self.current) and self.cues.mentions():
            self.cues = self.cues.sighted(list(self.current.seatings.values()))

    def follow(self, sample: float) -> None:
        """The playhead is here. Raises what has gone wrong in the background."""
        if self._stand_in:
            self._bring_on_stand_in(self._stand_in, round(sample))
        if self._coming and self._coming.job.done:
            self._bring_on(self._coming, round(sample))
        if self.current:
            self.current.follow(sample)
            if error := self.current.error:
                self.current.error = None
                raise error

    def close(self) -> None:
        self._abandon()
        self._rest(self.current)
        self._rest(None)
        self.current = self._outdated = None

    @property
    def _coming_track(self) -> Track | None:
        return self._coming.track if self._coming else None

    def _numbers(self, track: Track) -> bool:
        """Whether the cues are in that track's numbering."""
        return self.cues.basis == track.start.cues.basis

    def _serving(self, settings: Settings) -> Track | None:
        """A track that these settings would make again."""
        for track in (self._coming_track, self.current, self._previous):
            usable = track and not track.provisional and track is not self._outdated
            if track and usable and self._starts(track.start, settings):
                return track
        return None

    def _starts(self, start: Pipeline, settings: Settings) -> bool:
        learnt_alike = settings.causal or _mark_times(start.cues, settings) == _mark_times(
            self.cues, settings
        )
        return start.setup.settings == settings and learnt_alike

    def _make_stand_in(self, current: Track, settings: Settings) -> None:
        setup = Setup.resolve(settings, self._sound.channels, self._sound.rate)
        if setup.continues(current.setup) and self._numbers(current):
            self._stand_in = current.stand_in(setup)

    def _bring_on_stand_in(self, track: Track, sample: int) -> None:
        track.follow(sample)
        if _can_play(track, sample):
            track.change(self._sound, self.script(track.setup.settings, self.cues)[0])
            self._stand_in = None
            self._make_current(track)

    def _launch(self, settings: Settings, start: Pipeline | None, track: Track | None) -> None:
        sound, cues, first = self._sound, self.cues, not self.current
        script, state = self.script(settings, cues)

        def work(report: Report) -> tuple[Pipeline, Cues]:
            while self._stand_in:  # which is not to be held up
                report(PREPARING)
                time.sleep(0.02)
            if start:
                return start, find_again(start, sound, cues, report)
            if first:  # later, there is a track that can play meanwhile
                load_kernels(settings)
            pipeline = start_pipeline(sound, settings, script, report, state)
            return pipeline, replace(pipeline.cues, shedding=cues.shedding)

        self._coming = _Coming(Job(PREPARING, work), cues, track)

    def _bring_on(self, coming: _Coming, sample: int) -> None:
        try:
            start, cues = coming.job.result()
        except Exception:
            self._abandon()
            self._outdated = None
            self.wanted = self.current.setup.settings if self.current else self.wanted
            raise
        settings = start.setup.settings
        if coming.asked != self.cues:
            return self._launch(settings, start, coming.track)
        script = self.script(settings, cues)[0]
        coming.track = track = coming.track or Track(self._sound, start, script, sample)
        if not coming.cues:
            coming.cues = cues
            track.change(self._sound, script)
        track.follow(sample)
        if self.current and track is not self.current:
            stood_in = self.current.provisional and self.current.setup == track.setup
            if not _can_play(track, sample) or (stood_in and not track.is_exact(sample)):
                return None
        self._make_current(track)
        self.cues = cues
        self._abandon()
        if self._previous is self._outdated:
            self._rest(None)
            self._outdated = None
        if settings != self.wanted:
            self.prepare(self.wanted)

    def _make_current(self, track: Track) -> None:
        old, self.current = self.current, track
        if old and old.provisional:
            old.close()
        elif old and old is not track:
            self._rest(old)

    def _rest(self, track: Track | None) -> None:
        if self._previous:
            self._previous.close()
        self._previous = track
        if track:
            track.rest()

    def _abandon(self, keep: Track | None = None) -> None:
        if self._stand_in:
            self._stand_in.close()
            self._stand_in = None
        coming, self._coming = self._coming, None
        if coming:
            coming.job.cancel()
        if coming and coming.track and coming.track not in (keep, self.current):
            coming.track.close()


def _can_play(track: Track, sample: int) -> bool:
    return track.is_ready(sample, (URGENT - 1) * track.size)


def _mark_times(cues: Cues, settings: Settings) -> list[float]:
    return sorted(mark.time for mark in cues.marks) if Trait.MARKS in settings.info.traits else []


def _frame_by_frame(settings: Settings) -> Settings:
    if Trait.ONLINE in settings.info.traits:
        return replace(settings, prime=False)
    return replace(settings, prime=False, method=settings.info.live_form or Settings.method)
