"""An open file or scene: the playhead, the cues, and the track that is being heard."""

import copy
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.audio.playhead import Playhead
from bssgui.audio.recording import Recording
from bssgui.audio.samples import shown_name, stamp
from bssgui.audio.speaker import Speaker
from bssgui.engine import commands
from bssgui.engine.checks import check_aim, check_source, joining
from bssgui.engine.cues import Aiming, Cues
from bssgui.engine.export import separate_to_folder
from bssgui.engine.folder import SavedTake, find_take
from bssgui.engine.job import Job, Report
from bssgui.engine.open_input import OpenInput
from bssgui.engine.playback.chunks import BEHIND, Chunk
from bssgui.engine.playback.overview import Overview
from bssgui.engine.playback.track import Track
from bssgui.engine.playback.tracks import Tracks
from bssgui.engine.snapshot import Beams, Notice, Stream, Task, lane_count
from bssgui.engine.sound import fit, probe
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup
lazy from bssgui.scenes.renderer import Renderer

SHORTEST_REGION = 0.05  # seconds


def open_files(command: commands.OpenFiles) -> Playback:
    paths = [Path(path) for path in command.paths]
    if take := find_take(paths):
        return Playback(Recording(take.input), command.settings, command.cues, take)
    return Playback(Recording(paths, command.raw), command.settings, command.cues)


def open_scene(command: commands.OpenScene) -> Playback:
    cues = command.cues
    if cues.sightings:
        cues = replace(cues, basis="")  # they may be from before a change to the room
    return Playback(Renderer(command.scene), command.settings, cues)


def _wiring(setup: Setup | None) -> object:
    """What the faults of an input depend on."""
    return setup and (setup.mics, setup.settings.array)


class Playback(OpenInput):
    def __init__(
        self, sound: Recording | Renderer, settings: Settings, cues: Cues, take: SavedTake | None = None
    ) -> None:
        self._sound = sound
        recorded = isinstance(sound, Recording)
        self._excerpt = probe(sound) if recorded else np.zeros((0, sound.channels), np.float32)
        setup, self._faults = fit(settings, self._excerpt, sound.rate)
        stream = Stream("file", sound.name, sound.channels, sound.rate, sound.seconds, setup)
        if isinstance(sound, Recording):
            folder = sound.paths[0].parent if take else None
            name = shown_name(folder) if folder else sound.name
            stream = replace(stream, name=name, paths=sound.paths, take=folder, raw=sound.raw)
        else:
            stream = replace(stream, kind="scene", scene=sound.scene)
        super().__init__(stream)
        self._stamps = list(map(stamp, stream.paths))
        self._tracks = Tracks(sound, setup.settings, cues, take)
        self._track: Track | None = None  # the one that `stream` tells of
        self._told: set[str] = set()
        self._drawn: dict[int, Chunk | None] = {}
        self._overview = Overview()
        self._playhead = Playhead(self.sound, sound.rate, sound.samples)
        self.speaker = Speaker(self._playhead)

    @property
    def busy(self) -> bool:
        return bool(self._playhead.playing or self._tracks.task or (self._track and self._track.busy))

    @property
    def now(self) -> float:
        return self._playhead.heard() / self.stream.rate

    def obey(self, command: commands.Command) -> None:
        tracks = self._tracks
        match command:
            case commands.Play(playing):
                if playing and self._playhead.position >= self._playhead.samples:
                    self._playhead.seek(0)
                self.speaker.play(playing)
            case commands.Seek(seconds):
                self._playhead.seek(round(self._within(seconds) * self.stream.rate))
                self._tapped_to = None
            case commands.Select(region):
                self._select(region)
            case commands.Configure(settings):
                may_be_edited = Trait.OUTSIDE in settings.info.traits
                self._configure(settings, anew=may_be_edited)
            case commands.Restore(settings, cues):
                self._configure(settings, cues=cues)
            case commands.Cancel():
                tracks.cancel()
            case commands.Aim(azimuth) if not tracks.wanted.causal:
                check_aim(tracks.wanted, azimuth)
                tracks.prepare(replace(tracks.wanted, direction=azimuth))
            case commands.EditScene(scene, since) if not isinstance(self._sound, Recording):
                self._edit(self._sound.edited(scene), since)
            case commands.Record() | commands.KeepLast():
                raise InputError("Only a microphone can be recorded. Export saves a file's sources.")
            case commands.Replay():
                raise InputError(
                    "Only live sound has an instant replay. In a file, select a stretch and loop it."
                )
            case _:
                if (cues := self._edited(tracks.cues, command)) is not tracks.cues:
                    tracks.change(cues)

    def rebuilt(self, command: commands.Restore) -> Playback:
        """What takes this one's place, in another room."""
        assert command.scene
        new = open_scene(commands.OpenScene(command.scene, command.settings, command.cues))
        new.stream = replace(new.stream, number=self.stream.number)
        new.listening, new.muted, new.tapped = self.listening, self.muted, self.tapped
        new.speaker.device = self.speaker.device
        new.obey(commands.Select(self._overview.region))
        new.obey(commands.Seek(self.now))
        new.speaker.play(self._playhead.playing)
        return new

    def export(self, command: commands.Export) -> Job[Notice]:
        folder, tracks, sound = Path(command.folder), self._tracks, self._sound
        settings = tracks.wanted
        if command.best and settings.applies("prime"):
            settings = replace(settings, prime=True, low_latency=False)
        tracks.sight()
        cues, state = tracks.script(settings, tracks.cues)
        learnt = None if settings.causal else tracks.learnt(settings)

        def work(report: Report) -> Notice:
            def go_on(task: Task) -> None:
                self._check_unchanged()
                report(replace(task, saving=True))

            self._check_unchanged()
            start = learnt.copy() if learnt else None
            if start:
                start.recue(cues)
            with copy.copy(sound) as own:  # opened anew, so that another input may be opened meanwhile
                run = separate_to_folder(
                    *(own, settings, cues, folder, go_on),
                    overwrite=command.overwrite,
                    state=state,
                    start=start,
                    region=command.region,
                    format=command.format,
                    filters=command.filters,
                )
            news = [note for note in run.notes if note not in self._told]
            text = ". ".join([f"Saved the sources in {folder}", *news])
            return Notice(text, "warning" if news else "info", folder=folder)

        return Job(Task("Separating", 0, cancellable=True, saving=True), work)

    def refresh(self) -> None:
        try:
            self._tracks.follow(self._playhead.heard())
        finally:
            track = self._tracks.current
            self.failed = not track and not self._tracks.task
            if track:
                self._playhead.samples = min(self._sound.samples, track.chunks.count * track.size)
                self._tell((*getattr(self._sound, "notes", ()), *track.notes))
            if track and track is not self._track:
                self._track = track
                self._overview.spoil()
                if _wiring(track.setup) != _wiring(self.stream.setup):
                    self._faults = fit(track.setup.settings, self._excerpt, self.stream.rate)[1]
                self.stream = replace(self.stream, setup=track.setup)
                if not track.provisional:  # which begins with the last one's picture
                    self._painter.spoil()

    def describe(self) -> dict[str, Any]:
        now, track, rate = self.now, self._track, self.stream.rate
        if track and self._overview.update(track.curves, now):
            self._tracks.sight()
        assert self.stream.setup
        cues, outputs = self._tracks.cues, self.stream.setup.outputs
        marks = [mark for mark in cues.marks if mark.source < outputs]
        detected = [event for event in track.detected if event not in cues.dismissed] if track else []
        state = {
            "playing": self._playhead.playing,
            "cues": cues,
            "task": self._tracks.task,
            "timeline": self._overview.timeline,
            "region": self._overview.region,
            "region_scores": self._overview.region_scores,
            "faults": tuple(self._faults),
            "dropouts": self.speaker.dropouts,
            "marks": tuple(sorted([*marks, *detected], key=lambda event: event.time)),
            "names": tuple(map(cues.name, range(outputs))),
            "exact": False,
        }
        if track:
            state["exact"] = track.is_exact(now * rate)
            state |= {"load": round(track.load, 3), "delay": track.latency / rate}
            self._spoil_changed(track, track.chunks.index(now * rate))
        return state | self._picture(now)

    def sound(self, start: int, count: int) -> np.ndarray | None:
        track, listening = self._track, self.listening
        if not track:
            return None
        lane = listening + 1 if listening is not None and 0 < listening + 1 < lane_count(track.setup) else 0
        block, whole = track.chunks.read(start, count, slice(lane, lane + 1))
        return block[:, 0] if whole else None

    def lanes(self, start: int, count: int) -> np.ndarray:
        assert self.stream.setup
        if self._track:
            return self._track.chunks.read(start, count)[0]
        return np.zeros((count, lane_count(self.stream.setup)), np.float32)

    def beams(self, time: float) -> Beams | None:
        track, sample = self._track, time * self.stream.rate
        if not track or not (chunk := track.chunks.at(sample)):
            return None
        return chunk.beams[int(sample % track.size * len(chunk.beams) / track.size)]

    def clips(self, start: int, count: int) -> bool:
        chunk = self._track.chunks.at(start + count - 1) if self._track else None
        return bool(chunk and chunk.clipped)

    def close(self) -> None:
        self.speaker.close()
        self._tracks.close()
        self._track, self._drawn = None, {}
        self._sound.close()

    def _within(self, seconds: float | None) -> float:
        """The time of the nearest sample. None is now."""
        seconds = self.now if seconds is None else seconds
        if not math.isfinite(seconds):
            raise InputError(f"{seconds} is not a time")
        return min(max(round(seconds * self.stream.rate), 0), self._sound.samples) / self.stream.rate

    def _edited(self, cues: Cues, command: commands.Command) -> Cues:
        """`cues` after a command that changes nothing else."""
        setup = self.stream.setup
        assert setup
        match command:
            case commands.Mark(source, seconds):
                check_source(source, setup)
                return cues.with_mark(Event(self._within(seconds), source))
            case commands.MoveMark(mark, seconds):
                return cues.without_mark(mark).with_mark(Event(self._within(seconds), mark.source))
            case commands.RemoveMark(mark):
                return cues.without_mark(mark)
            case commands.Rename(source, name) if 0 <= source < setup.outputs:
                return cues.with_name(source, name)
            case commands.Join() | commands.Drop():
                return cues.with_join(joining(command, 0, setup))
            case commands.Aim(azimuth):
                check_aim(self._tracks.wanted, azimuth)
                return cues.with_aim(Aiming(self._within(None), azimuth))
        return cues

    def _configure(self, settings: Settings, cues: Cues | None = None, anew: bool = False) -> None:
        settings = Setup.resolve(settings, self.stream.channels, self.stream.rate).settings
        if cues:
            self._tracks.change(cues)
        self._tracks.sight()
        self._tracks.prepare(settings, anew)

    def _select(self, region: tuple[float, float] | None) -> None:
        start, end = sorted(map(self._within, region or (0, 0)))
        if end - start >= SHORTEST_REGION:
            self._overview.region = start, end
            self._playhead.region = round(start * self.stream.rate), round(end * self.stream.rate)
        else:
            self._overview.region = self._playhead.region = None
        self._overview.spoil()

    def _tell(self, notes: tuple[str, ...]) -> None:
        """Each only once."""
        self.notices.extend(Notice(f"{note}.", "warning") for note in notes if note not in self._told)
        self._told.update(notes)

    def _check_unchanged(self) -> None:
        for path, opened in zip(self.stream.paths, self._stamps, strict=True):
            if stamp(path) != opened:
                raise InputError(
                    f"{shown_name(path)} has changed since it was opened: open it again, and export"
                )

    def _edit(self, renderer: Renderer, since: float) -> None:
        assert self.stream.scene
        scenes = renderer.scene, self.stream.scene
        if len({(scene.rate, len(scene.array), scene.seconds, len(scene.talkers)) for scene in scenes}) > 1:
            raise InputError("a scene with another array, length or number of talkers must be opened anew")
        self._sound, self.stream = renderer, replace(self.stream, scene=renderer.scene)
        self._tracks.change_sound(renderer, math.floor(self._within(since) * renderer.rate))

    def _spoil_changed(self, track: Track, last: int) -> None:
        shown = {index: track.chunks.stored.get(index) for index in range(max(0, last - BEHIND), last + 2)}
        seconds = track.size / self.stream.rate
        for index, chunk in shown.items():
            if self._drawn.get(index, chunk) is not chunk:
                self._painter.spoil(index * seconds, (index + 1) * seconds)
        self._drawn = shown
