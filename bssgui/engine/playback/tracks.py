"""Change settings without a gap: the old track plays on until the new one has reached the playhead."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path

from bssgui.engine.cues import Cues
from bssgui.engine.folder import SavedTake
from bssgui.engine.job import Job, Report
from bssgui.engine.pipeline import PREPARING, Pipeline, rehearse, start_pipeline
from bssgui.engine.playback.track import URGENT, Track
from bssgui.engine.snapshot import Task
from bssgui.engine.sound import Sound
from bssgui.separation.settings import Settings


class Tracks:
    """The track before the current one is kept at rest, so that going back and forth costs nothing."""

    def __init__(
        self, sound: Sound, settings: Settings, cues: Cues, take: SavedTake | None, talkers: int
    ) -> None:
        self.cues = cues
        self.current: Track | None = None
        self._sound, self._take, self._talkers = sound, take, talkers
        self._preparing: Job[Pipeline] | None = None
        self._next: Track | None = None
        self._previous: Track | None = None
        self.prepare(settings)

    @property
    def task(self) -> Task | None:
        if self._preparing:
            return self._preparing.task
        if self._next:
            return Task("Catching up with the playhead", self._next.catching_up, cancellable=True)
        if self.current and self.current.chunks.count and not self.current.chunks.stored:
            return PREPARING
        done = self.current.catching_up if self.current else None
        return None if done is None else Task("Catching up with the playhead", done)

    def script(self, settings: Settings) -> tuple[Cues, Path | None]:
        """The cues for these settings, and the stored state to start from. A take's hold only for its own."""
        if self._take and settings == self._take.settings:
            return self.cues, self._take.state
        return replace(self.cues, shedding=()), None

    def prepare(self, settings: Settings, anew: bool = False) -> None:
        self._abandon()
        self.wanted, sound, state = settings, self._sound, self.script(settings)[1]
        if not anew and self.current and self.current.setup.settings == settings:
            return
        if not anew and self._previous and self._previous.setup.settings == settings:
            self._next, self._previous = self._previous, None
            return

        def work(report: Report) -> Pipeline:
            if not self.current:  # later, there is a track that can play meanwhile
                rehearse(settings, sound.channels)
            return start_pipeline(sound, settings, Cues(), report, state)

        self._preparing = Job(PREPARING, work)

    def cancel(self) -> None:
        if self.current:
            self.prepare(self.current.setup.settings)
        elif not self.wanted.causal:  # there is nothing to go back to, so play without learning first
            self.prepare(replace(self.wanted, prime=False, method=self.wanted.method.removesuffix("-batch")))

    def change(self, cues: Cues, sound: Sound | None = None, since: float = math.inf) -> None:
        """Go on with other cues, or with a sound that is the same before the sample `since`."""
        self.cues, self._sound = cues, sound or self._sound
        if sound:
            self._rest(None)
            if not self.wanted.causal:
                self.prepare(self.wanted, anew=True)
        for track in filter(None, (self.current, self._next, self._previous)):
            track.change(self._sound, self.script(track.setup.settings)[0], since)

    def follow(self, sample: float) -> None:
        """The playhead is here. Raises what has gone wrong in the background."""
        if self._preparing and self._preparing.done:
            job, self._preparing, settings = self._preparing, None, self.wanted
            self.wanted = self.current.setup.settings if self.current else settings  # in case it failed
            self._next = Track(
                self._sound, job.result(), self.script(settings)[0], round(sample), self._talkers
            )
            self.wanted = settings
        for track in filter(None, (self.current, self._next)):
            track.follow(sample)
        if (new := self._next) and (
            not self.current or new.chunks.read(round(sample), (URGENT - 1) * new.size, slice(0))[1]
        ):
            self._rest(self.current)
            self.current, self._next = new, None
        if self.current and (error := self.current.error):
            self.current.error = None
            raise error

    def close(self) -> None:
        self._abandon()
        self._rest(self.current)
        self._rest(None)
        self.current = None

    def _rest(self, track: Track | None) -> None:
        if self._previous:
            self._previous.close()
        self._previous = track
        if track:
            track.rest()

    def _abandon(self) -> None:
        if self._preparing:
            self._preparing.cancel()
        if self._next:
            self._next.close()
        self._preparing = self._next = None
