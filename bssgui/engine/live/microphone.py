"""An open microphone: its separation, what is heard of it, and its takes."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.audio.playhead import LivePlayhead, Playhead
from bssgui.audio.speaker import LOW_LATENCY, SAFE_LATENCY, Speaker
from bssgui.engine import commands
from bssgui.engine.beams import thin
from bssgui.engine.cues import Cues
from bssgui.engine.display import FULL_SCALE, METER_SECONDS, join_lanes, measure
from bssgui.engine.folder import check_free
from bssgui.engine.job import Job, Report
from bssgui.engine.live import health, history
from bssgui.engine.live.excerpt import save_excerpt
from bssgui.engine.live.history import LiveHistory, Moment
from bssgui.engine.live.replay import Replay
from bssgui.engine.live.separation import PATIENCE, URGENT_PATIENCE, Separation, warm_up
from bssgui.engine.live.takes import Takes
from bssgui.engine.open_input import OpenInput, notice_of
from bssgui.engine.people import Seating
from bssgui.engine.pipeline import (
    PREPARING,
    Pipeline,
    check_aim,
    check_source,
    joining,
    load_kernels,
    new_separator,
)
from bssgui.engine.results import talkers_in
from bssgui.engine.snapshot import KEEP_SECONDS, Beams, Notice, Stream, lane_count
from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

RING_SECONDS = KEEP_SECONDS + 4
WARM_UP_SECONDS, WARM_UP_PATIENCE = 10.0, 1.5  # of sound that a new method learns from, and of waiting for it
RING_OUT_SECONDS = 1.0  # after a replay, until it has left the room and the last frame
PICTURE_LAG = 0.02  # a spectrogram column needs sound from a little after its time
MARGIN, LOW_MARGIN = 0.08, 0.02  # seconds to spare between the separation and the speaker


class _Successor(NamedTuple):
    pipeline: Pipeline
    base: int  # the sample at which it began
    moved: dict[int, int]  # its output for each of the present talkers that it has found


def open_microphone(command: commands.OpenMicrophone) -> LiveInput:
    settings = command.settings
    seconds = RING_SECONDS if settings else 2 * health.SECONDS
    capture = Capture(command.microphone, seconds, hurried=bool(settings and settings.uses("low_latency")))
    try:
        return LiveInput(capture, settings)
    except BaseException:
        capture.close()
        raise


class LiveInput(OpenInput):
    def __init__(self, capture: Capture, settings: Settings | None) -> None:
        self._capture = capture
        setup = self._resolve(settings) if settings else None
        super().__init__(Stream("live", capture.name, capture.channels, capture.rate, None, setup))
        self.muted = True
        self._stopped = False
        self._mics = tuple(range(capture.channels))  # while there is no setup to say
        self._separation = Separation(capture, lane_count(setup) - 1 if setup else 1)
        self._monitor = LivePlayhead(self.sound, capture.rate, lambda: self._separation.outputs.end)
        self.speaker = Speaker(self._monitor)
        self._preparing: Job[_Successor] | None = None
        self._awaited: Setup | None = None  # handed to the separation, which has yet to take it up
        self._takes = Takes(capture)
        self._faults: tuple[str, ...] = ()
        self._health = health.HealthCheck(capture)
        self._delay = 0.0
        self._view: object = None
        self._beams: Beams | None = None
        self._history = LiveHistory()
        self._moved: dict[int, int] = {}  # the outputs that the talkers will have with the awaited setup
        self._replay: Replay | None = None
        self._held_to = 0  # the sample up to which the room may carry a replay
        if settings:
            self._prepare(settings)

    @property
    def audible(self) -> bool:
        return bool(self._replay) or not self.muted

    @property
    def busy(self) -> bool:
        return not self._stopped or bool(self._takes.current or self._replay)

    def obey(self, command: commands.Command) -> None:
        separation, setup = self._separation, self.stream.setup
        match command:
            case commands.Configure(settings):
                self._resolve(settings)
                self._prepare(settings)
            case commands.JudgeChannels(mics):
                self._mics = tuple(mic for mic in mics if 0 <= mic < self.stream.channels) or self._mics
            case commands.Mark(source) if setup:
                check_source(source, setup)
                separation.ask(separation.act, "mark", source)
            case commands.Aim(azimuth) if setup:
                check_aim(setup.settings, azimuth)
                separation.ask(separation.act, "aim", azimuth)
            case commands.Rename(source, name) if setup and 0 <= source < setup.outputs:
                self._rename(source, name)
            case commands.Join() | commands.Drop() if setup:
                join = joining(command, 0, setup)
                separation.ask(separation.act, "join", join)
                if join.into is not None:
                    self._rename(join.into, self._history.cues.with_join(join).name(join.into))
            case commands.Replay(seconds) if setup:
                self._start_replay(seconds)
            case commands.StopReplay():
                self._stop_replay()
            case commands.Record() if setup:
                self._want_take(command)
            case commands.StopRecording():
                self._takes.wanted = None
                separation.ask(separation.end_take)
            case commands.Export():
                raise InputError("A microphone has no file to export: record it, or keep the last 30 s.")

    def keep_last(self, command: commands.KeepLast) -> Job[Notice]:
        folder, setup, separation = Path(command.folder), self._separation.setup, self._separation
        if not setup or not separation.outputs.end:
            raise InputError("Nothing has been separated yet.")
        check_free(folder, command.overwrite, take=True)
        return save_excerpt(folder, setup, self._capture.ring, separation, self._history)

    def refresh(self) -> None:
        separation = self._separation
        if not self._stopped and (fault := self._capture.fault()):
            self._stop(fault)
        if separation.setup and separation.setup is not self.stream.setup:
            self.stream = replace(self.stream, setup=separation.setup)
            self._stop_replay()
            self._history.renumber(self._moved, separation.setup)
            self._monitor.restart(LOW_MARGIN if separation.setup.settings.uses("low_latency") else MARGIN)
            self._painter.spoil()
        if self._awaited is self.stream.setup or separation.errors:
            self._awaited = None
        self._tend_takes()
        if self._replay and not self._replay.now:
            self._stop_replay()
        if not self._replay:
            separation.held = separation.outputs.end < self._held_to
            self._tend_monitor()
        self._take_readings()
        if self._preparing and self._preparing.done and not self._awaited:
            job, self._preparing = self._preparing, None
            self._swap(*job.result())
        if separation.errors:
            self.notices.append(notice_of(separation.errors.popleft(), reconnect=not separation.running))

    def describe(self) -> dict[str, Any]:
        capture, separation, rate = self._capture, self._separation, self.stream.rate
        count = round(METER_SECONDS * rate)
        heard_dropouts = 0 if self.speaker.problem else self._monitor.dropouts + self.speaker.dropouts
        state = {
            "playing": not self._stopped,
            "faults": self._faults,
            "dropouts": capture.dropouts + heard_dropouts,
            "inputs": None if self._stopped else measure(capture.ring.read(capture.ring.end - count, count)),
        }
        if not self.stream.setup:
            return state
        state |= {
            "task": PREPARING if self._preparing or self._awaited else None,
            "take": self._takes.current,
            "marks": separation.events,
            "timeline": self._history.timeline,
            "names": tuple(map(self._history.cues.name, range(self.stream.setup.outputs))),
            "load": round(separation.load, 3),
            "shedding": time.perf_counter() < separation.shed_at + 1,
            "delay": round(self._delay, 3),
        }
        if replaying := self._replay and self._replay.now:
            state |= {"replay": replaying, "listening": replaying.source}
        newest = max(0, separation.outputs.end / rate - PICTURE_LAG)
        heard = self._monitor.heard() / rate
        return state | self._picture(
            heard if self._monitor.playing and newest - 1 < heard < newest else newest
        )

    def sound(self, start: int, count: int) -> np.ndarray:
        listening, setup = self.listening, self.stream.setup
        if listening is not None and 0 <= listening < (outputs := self._separation.outputs).channels:
            return outputs.read(start, count, slice(listening, listening + 1))[:, 0]
        mic = setup.reference_channel if setup else 0
        return self._capture.ring.read(start, count, slice(mic, mic + 1))[:, 0]

    def lanes(self, start: int, count: int) -> np.ndarray:
        setup = self.stream.setup
        assert setup
        mic = setup.reference_channel
        outputs = self._separation.outputs.read(start, count)
        if outputs.shape[1] != lane_count(setup) - 1:  # in the moment of a change
            outputs = np.zeros((count, lane_count(setup) - 1), np.float32)
        return join_lanes(self._capture.ring.read(start, count, slice(mic, mic + 1))[:, 0], outputs)

    def beams(self, time: float) -> Beams | None:
        return self._beams

    def clips(self, start: int, count: int) -> bool:
        assert self.stream.setup
        return bool(
            np.abs(self._capture.ring.read(start, count)[:, self.stream.setup.mics]).max() >= FULL_SCALE
        )

    def close(self) -> None:
        self._release()
        self._separation.close()
        self.speaker.close()
        self.notices.extend(self._takes.ended(wait=True))

    def _resolve(self, settings: Settings) -> Setup:
        if not settings.causal:
            what = "Best quality" if settings.uses("prime") else settings.info.label
            raise InputError(f"{what} needs a whole recording, and cannot run live")
        if self._capture.channels == 1:
            raise InputError(
                f"{self._capture.name} gives only one channel, and separation needs at least 2. Open more "
                "inputs; if it has no more, the array is probably running its mono firmware"
            )
        return Setup.resolve(settings, self._capture.channels, self._capture.rate)

    def _prepare(self, settings: Settings, warm: bool = True) -> None:
        capture, self._settings = self._capture, settings

        def work(report: Report) -> _Successor:
            while not capture.ring.end:
                report(PREPARING)
                time.sleep(0.02)
            setup = Setup.resolve(settings, capture.channels, capture.rate)
            load_kernels(setup.settings, setup.channels)
            pipeline = Pipeline(new_separator(setup), Cues())
            base = warm_up(pipeline, capture.ring, WARM_UP_SECONDS, WARM_UP_PATIENCE) if warm else 0
            present = self._separation.view
            moved = Seating.in_view(0, *present).match(pipeline.seating()) if present and warm else {}
            return _Successor(pipeline, base, moved)

        if self._preparing:
            self._preparing.cancel()
        self._preparing = Job(PREPARING, work)

    def _swap(self, pipeline: Pipeline, base: int, moved: dict[int, int]) -> None:
        wanted = self._takes.wanted
        recorder = self._takes.start_wanted() if wanted and wanted.afresh else self._takes.start_next_part()
        self._awaited, self._moved = pipeline.setup, moved
        self._separation.ask(self._separation.swap, pipeline, base, recorder, moved)

    def _want_take(self, command: commands.Record) -> None:
        if self._stopped:
            raise InputError("The microphone has stopped: reconnect it first.")
        self._takes.want(command)
        if command.afresh:
            self._prepare(self._settings, warm=False)

    def _tend_takes(self) -> None:
        self.notices.extend(self._takes.ended())
        if self._takes.wanted and self._separation.setup and not self._preparing and not self._awaited:
            self._separation.ask(self._separation.begin_take, self._takes.start_wanted())

    def _tend_monitor(self) -> None:
        setup, monitor, rate = self._separation.setup, self._monitor, self.stream.rate
        audible = bool(setup) and not self.muted and not self._stopped
        self.speaker.latency = LOW_LATENCY if setup and setup.settings.uses("low_latency") else SAFE_LATENCY
        if audible != monitor.playing:
            monitor.restart()
            self.speaker.play(audible)
        self._separation.patience = URGENT_PATIENCE if audible else PATIENCE
        now = time.perf_counter()
        if audible and monitor.due > now:
            delay = now - self._capture.clock - monitor.heard() / rate
        else:  # to the picture, since nothing is heard
            delay = now - self._capture.clock - self._separation.outputs.end / rate + PICTURE_LAG
        if setup and not self._stopped:
            self._delay += (delay - self._delay) * (0.03 if abs(delay - self._delay) < 0.04 else 0.5)

    def _take_readings(self) -> None:
        capture, setup, rate = self._capture, self.stream.setup, self.stream.rate
        if not self._stopped:
            self._faults = self._health.faults(setup.mics if setup else self._mics, setup)
        if (latest := self._separation.view) is not self._view:
            self._view = latest
            self._beams = None
            if latest:
                view, its_setup = latest
                count = round(METER_SECONDS * rate)
                heard = capture.ring.read(capture.ring.end - count, count)[:, its_setup.mics]
                now = self._separation.outputs.end / rate
                self._beams = thin(view, its_setup, view.azimuths(its_setup), now, heard)
        end = self._separation.outputs.end
        if latest and latest[1] is setup and self._beams and self._history.is_due(end / rate):
            count = round(history.STEP * rate)
            levels = measure(self.lanes(end - count, count)).rms
            talkers = talkers_in(self._beams.view, self._beams.azimuths)
            names = self._history.cues.names
            self._history.add(Moment(end / rate, levels, talkers), *latest)
            if self._history.cues.names != names:
                self._separation.ask(self._separation.name, self._history.cues.names)

    def _rename(self, source: int, name: str) -> None:
        self._history.rename(source, name)
        self._separation.ask(self._separation.name, self._history.cues.names)

    def _start_replay(self, seconds: float) -> None:
        outputs, rate = self._separation.outputs, self.stream.rate
        if not 0 < seconds <= KEEP_SECONDS:
            raise InputError(f"a replay can be of the last {KEEP_SECONDS} s at most, not {seconds:g}")
        if not outputs.end:
            raise InputError("Nothing has been separated yet.")
        start = max(0, outputs.end - round(seconds * rate))
        lanes = self.lanes(start, outputs.end - start)
        spoke = sorted({turn.output for turn in self._history.turns() if turn.end > start / rate})
        self._replay = Replay({None: lanes[:, 0], **{one: lanes[:, one + 1] for one in spoke}}, start, rate)
        self._separation.held = True
        self._play_through(self._replay.playhead, True)

    def _stop_replay(self) -> None:
        if self._replay:
            self._replay = None
            self._held_to = self._capture.ring.end + round(RING_OUT_SECONDS * self.stream.rate)
            self._play_through(self._monitor, False)

    def _play_through(self, playhead: Playhead, playing: bool) -> None:
        self.speaker.play(False)
        self.speaker.playhead = playhead
        self.speaker.play(playing)

    def _stop(self, fault: str) -> None:
        self._release()
        self._separation.ask(self._separation.end_take)
        self._faults = ()
        kept = f" The take is kept in {take.folder}" if (take := self._takes.current) else ""
        self.notices.append(Notice(fault + kept, reconnect=True))

    def _release(self) -> None:
        self._stopped, self._takes.wanted = True, None
        if self._preparing:
            self._preparing.cancel()
            self._preparing = None
        self._capture.close()
