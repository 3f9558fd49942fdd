"""An open file or scene: the playhead, the cues, and the track that is being heard."""

from __future__ import annotations

import copy
import math
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bssgui.audio.playhead import Playhead
from bssgui.audio.recording import Recording
from bssgui.audio.speaker import Speaker
from bssgui.engine import commands
from bssgui.engine.cues import Aiming, Cues
from bssgui.engine.export import separate_to_folder
from bssgui.engine.folder import SavedTake, check_free, find_take
from bssgui.engine.job import Job, Report
from bssgui.engine.pipeline import PREPARING, Pipeline, check_aim, check_source, rehearse, start_pipeline
from bssgui.engine.playback.track import BEHIND, URGENT, Chunk, Track
from bssgui.engine.snapshot import Beams, Notice, Stream, Task, Timeline
from bssgui.engine.sound import fit, probe
from bssgui.engine.source import Source, notice_of
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings

if TYPE_CHECKING:
    from bssgui.scenes.renderer import Renderer

TIMELINE_SECONDS = 0.2  # between updates of the timeline


def open_files(command: commands.OpenFiles) -> Playback:
    paths = [Path(path) for path in command.paths]
    if take := find_take(paths):
        return Playback(Recording(take.input), command.settings, command.cues, take)
    return Playback(Recording(paths), command.settings, command.cues)


def open_scene(command: commands.OpenScene) -> Playback:
    from bssgui.scenes.renderer import Renderer

    return Playback(Renderer(command.scene), command.settings, command.cues)


class Playback(Source):
    """After a change of settings, the old track plays on until the new one has reached the playhead."""

    def __init__(
        self, sound: Recording | Renderer, settings: Settings, cues: Cues, take: SavedTake | None = None
    ) -> None:
        self._sound, self._cues, self._take = sound, cues, take
        recorded = isinstance(sound, Recording)
        self._excerpt = probe(sound) if recorded else np.zeros((0, sound.channels), np.float32)
        setup, self._faults = fit(settings, self._excerpt, sound.rate)
        stream = Stream("file", sound.name, sound.channels, sound.rate, sound.seconds, setup)
        if isinstance(sound, Recording):
            stream = replace(stream, paths=sound.paths, name=take.input.parent.name if take else sound.name)
        else:
            stream = replace(stream, kind="scene", scene=sound.scene)
        super().__init__(stream)
        self._track: Track | None = None
        self._next: Track | None = None
        self._preparing: Job[Pipeline] | None = None
        self._drawn: dict[int, Chunk | None] = {}
        self._timeline: Timeline | None = None
        self._charted: tuple[float, object] = (0.0, None)  # when the timeline was last looked at, and its key
        self._playhead = Playhead(self.sound, sound.rate, sound.samples)
        self.speaker = Speaker(self._playhead)
        self._prepare(setup.settings)

    @property
    def busy(self) -> bool:
        return bool(
            self._playhead.playing or self._preparing or self._next or (self._track and self._track.busy)
        )

    @property
    def now(self) -> float:
        return self._playhead.heard() / self.stream.rate

    def obey(self, command: commands.Command) -> None:
        assert self.stream.setup
        match command:
            case commands.Play(playing):
                if playing and self._playhead.position >= self._sound.samples:
                    self._playhead.seek(0)
                self.speaker.play(playing)
            case commands.Seek(seconds):
                self._playhead.seek(round(self._within(seconds) * self.stream.rate))
            case commands.Configure(settings):
                self._prepare(fit(settings, self._excerpt, self.stream.rate)[0].settings)
            case commands.Cancel():
                self._cancel()
            case commands.Mark(source, seconds):
                check_source(source, self.stream.setup)
                self._recue(
                    self._cues.with_mark(
                        Event(self._within(self.now if seconds is None else seconds), source)
                    )
                )
            case commands.MoveMark(mark, seconds):
                self._recue(
                    self._cues.without_mark(mark).with_mark(Event(self._within(seconds), mark.source))
                )
            case commands.RemoveMark(mark):
                self._recue(self._cues.without_mark(mark))
            case commands.Aim(azimuth):
                self._aim(azimuth)
            case commands.EditScene(scene, since) if not isinstance(self._sound, Recording):
                self._edit(self._sound.edited(scene), since)
            case commands.Record() | commands.KeepLast():
                raise InputError("Only a microphone can be recorded. Export saves a file's sources.")

    def export(self, command: commands.Export) -> Job[Notice]:
        folder, settings, sound = Path(command.folder), self._wanted, self._sound
        cues, state = self._cues_for(settings), self._state_for(settings)
        check_free(folder, command.overwrite, inputs=self.stream.paths)

        def work(report: Report) -> Notice:
            with copy.copy(sound) as own:  # opened anew, so that another input may be opened meanwhile
                separate_to_folder(
                    own, settings, cues, folder, report, overwrite=command.overwrite, state=state
                )
            return Notice(f"Saved the sources in {folder}", "info", folder=folder)

        return Job(Task("Separating", 0, cancellable=True), work)

    def refresh(self) -> None:
        heard = self._playhead.heard()
        if self._preparing and self._preparing.done:
            self._start_track(self._preparing, round(heard))
        for track in filter(None, (self._track, self._next)):
            track.follow(heard)
            if track.error:
                self.notices.append(notice_of(track.error))
                track.error = None
                self._playhead.samples = track.count * track.size
        ready = self._next and self._next.read(round(heard), (URGENT - 1) * self._next.size, slice(0))[1]
        if self._next and (ready or not self._track):
            self._switch_to(self._next)

    def describe(self) -> dict[str, Any]:
        now, track, rate = self.now, self._track, self.stream.rate
        state = {"playing": self._playhead.playing, "cues": self._cues, "task": self._task()}
        state |= {"faults": tuple(map(str, self._faults)), "dropouts": self.speaker.dropouts, "exact": False}
        detected = [event for event in track.detected if event not in self._cues.dismissed] if track else []
        assert self.stream.setup
        marks = [mark for mark in self._cues.marks if mark.source < self.stream.setup.outputs]
        state["marks"] = tuple(sorted([*marks, *detected], key=lambda event: event.time))
        if track:
            state["exact"] = track.is_exact(now * rate, now * rate)
            state |= {"load": round(track.load, 3), "delay": track.latency / rate}
            state["timeline"] = self._chart(track, now)
            self._spoil_changed(track, track.index(now * rate))
        return state | self._picture(now)

    def sound(self, start: int, count: int) -> np.ndarray | None:
        track, listening = self._track, self.listening
        if not track:
            return None
        lane = listening + 1 if listening is not None and 0 <= listening < track.setup.outputs else 0
        block, whole = track.read(start, count, slice(lane, lane + 1))
        return block[:, 0] if whole else None

    def lanes(self, start: int, count: int) -> np.ndarray:
        assert self.stream.setup
        if self._track:
            return self._track.read(start, count)[0]
        return np.zeros((count, self.stream.setup.outputs + 1), np.float32)

    def beams(self, time: float) -> Beams | None:
        track, sample = self._track, time * self.stream.rate
        chunk = track and track.chunks.get(track.index(sample))
        return (
            chunk.beams[int(sample % track.size * len(chunk.beams) / track.size)] if track and chunk else None
        )

    def clips(self, start: int, count: int) -> bool:
        chunk = self._track and self._track.chunks.get(self._track.index(start + count - 1))
        return bool(chunk and chunk.clipped)

    def close(self) -> None:
        self.speaker.close()
        self._abandon()
        if self._track:
            self._track.close()
        self._sound.close()

    def _within(self, seconds: float) -> float:
        """On a sample of the sound."""
        if not math.isfinite(seconds):
            raise InputError(f"{seconds} is not a time")
        return min(max(round(seconds * self.stream.rate), 0), self._sound.samples) / self.stream.rate

    def _cues_for(self, settings: Settings) -> Cues:
        return (
            self._cues if self._take and settings == self._take.settings else replace(self._cues, shedding=())
        )

    def _state_for(self, settings: Settings) -> Path | None:
        return self._take.with_settings(settings).state if self._take else None

    def _prepare(self, settings: Settings) -> None:
        self._abandon()
        self._wanted, sound, state = settings, self._sound, self._state_for(settings)

        def work(report: Report) -> Pipeline:
            rehearse(settings, sound.channels)
            return start_pipeline(sound, settings, Cues(), report, state)

        self._preparing = Job(PREPARING, work)

    def _abandon(self) -> None:
        if self._preparing:
            self._preparing.cancel()
        if self._next:
            self._next.close()
        self._preparing = self._next = None

    def _cancel(self) -> None:
        if self._track:
            self._abandon()
            self._wanted = self._track.setup.settings
        elif not self._wanted.causal:  # there is nothing to go back to, so play it without learning first
            self._prepare(
                replace(self._wanted, prime=False, method=self._wanted.method.removesuffix("-batch"))
            )

    def _start_track(self, job: Job[Pipeline], heard: int) -> None:
        self._preparing = None
        try:
            pipeline = job.result()
        except Exception:
            self.failed = not self._track
            self._wanted = self._track.setup.settings if self._track else self._wanted
            raise
        talkers = len(self.stream.scene.talkers) if self.stream.scene else 0
        self._next = Track(self._sound, pipeline, self._cues_for(self._wanted), heard, talkers)

    def _switch_to(self, track: Track) -> None:
        old, self._track, self._next = self._track, track, None
        if old:
            old.close()
        self._faults = fit(track.setup.settings, self._excerpt, self.stream.rate)[1]
        self._playhead.samples = min(self._sound.samples, track.count * track.size)
        self.stream = replace(self.stream, setup=track.setup)
        self._charted = 0.0, None
        self._painter.spoil()

    def _recue(self, cues: Cues, since: float = math.inf) -> None:
        self._cues = cues
        for track in filter(None, (self._track, self._next)):
            track.change(self._sound, self._cues_for(track.setup.settings), since)

    def _aim(self, azimuth: float | None) -> None:
        check_aim(self._wanted, azimuth)
        if self._wanted.causal:
            self._recue(self._cues.with_aim(Aiming(self._within(self.now), azimuth)))
        else:
            self._prepare(replace(self._wanted, direction=azimuth))

    def _edit(self, renderer: Renderer, since: float) -> None:
        assert self.stream.scene
        scenes = renderer.scene, self.stream.scene
        if len({(scene.rate, len(scene.array), scene.seconds, len(scene.talkers)) for scene in scenes}) > 1:
            raise InputError("a scene with another array, length or number of talkers must be opened anew")
        self._sound, self.stream = renderer, replace(self.stream, scene=renderer.scene)
        self._recue(self._cues, math.floor(self._within(since) * renderer.rate))
        if not self._wanted.causal:
            self._prepare(self._wanted)

    def _task(self) -> Task | None:
        if self._preparing:
            return self._preparing.task
        if self._next:
            return Task("Catching up", self._next.catching_up, cancellable=True)
        if self._track and self._track.count and not self._track.chunks:
            return PREPARING
        done = self._track.catching_up if self._track else None
        return None if done is None else Task("Catching up with the playhead", done)

    def _chart(self, track: Track, now: float) -> Timeline | None:
        looked, key = self._charted
        if time.monotonic() > looked + TIMELINE_SECONDS:
            talkers = track.curves.match(now)
            self._charted = time.monotonic(), (track.curves.version, talkers)
            if self._charted[1] != key:
                self._timeline = track.curves.timeline(talkers)
        return self._timeline

    def _spoil_changed(self, track: Track, last: int) -> None:
        shown = {index: track.chunks.get(index) for index in range(max(0, last - BEHIND), last + 2)}
        seconds = track.size / self.stream.rate
        for index, chunk in shown.items():
            if self._drawn.get(index, chunk) is not chunk:
                self._painter.spoil(index * seconds, (index + 1) * seconds)
        self._drawn = shown
