"""An open microphone: its separation, what is heard of it, and its takes."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.engine import commands
from bssgui.engine.beams import thin
from bssgui.engine.checks import check_aim, check_source, joining
from bssgui.engine.cues import Joining
from bssgui.engine.display import FULL_SCALE, METER_SECONDS, join_lanes, measure
from bssgui.engine.folder import check_free
from bssgui.engine.job import Job
from bssgui.engine.live import health, history
from bssgui.engine.live.changeover import Changeover
from bssgui.engine.live.excerpt import save_excerpt
from bssgui.engine.live.history import LiveHistory, TimelinePoint
from bssgui.engine.live.monitor import Monitor
from bssgui.engine.live.replay import ReplayedSound
from bssgui.engine.live.separation import Separation
from bssgui.engine.live.takes import Takes
from bssgui.engine.open_input import OpenInput, notice_of
from bssgui.engine.people import Seating
from bssgui.engine.results import talkers_in
from bssgui.engine.snapshot import KEEP_SECONDS, Beams, Notice, Stream, lane_count
from bssgui.engine.starting import PREPARING
from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

RING_SECONDS = KEEP_SECONDS + 4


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
        self._monitor = Monitor(capture, self._separation, self.sound)
        self.speaker = self._monitor.speaker
        self._changeover = Changeover(capture, self._separation)
        self._takes = Takes(capture)
        self._faults: tuple[str, ...] = ()
        self._health = health.HealthCheck(capture)
        self._view: object = None
        self._beams: Beams | None = None
        self._history = LiveHistory()
        if setup:
            self._changeover.prepare(setup)

    @property
    def audible(self) -> bool:
        return bool(self._monitor.replay) or not self.muted

    @property
    def busy(self) -> bool:
        return not self._stopped or bool(self._takes.current or self._monitor.replay)

    def obey(self, command: commands.Command) -> None:
        separation, setup = self._separation, self.stream.setup
        match command:
            case commands.Configure(settings):
                self._changeover.prepare(self._resolve(settings))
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
                if separation.view:
                    self._history.note_join(join, Seating.in_view(0, *separation.view))
                self._join(join)
            case commands.Replay(seconds) if setup:
                self._start_replay(seconds)
            case commands.StopReplay():
                self._monitor.stop_replay()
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
        separation, changeover = self._separation, self._changeover
        if not self._stopped and (fault := self._capture.fault()):
            self._stop(fault)
        if (setup := separation.setup) and setup is not self.stream.setup:
            self._take_up(setup)
        changeover.note_running(self.stream.setup)
        self.notices.extend(self._takes.ended())
        if self._takes.wanted and separation.setup and not changeover.under_way:
            separation.ask(separation.begin_take, self._takes.start_wanted())
        self._monitor.tend(self.muted, capturing=not self._stopped)
        self._take_readings()
        if changeover.ready:
            changeover.hand_over(self._takes.start_with_new_settings)
        if separation.errors:
            self.notices.append(notice_of(separation.errors.popleft(), reconnect=not separation.running))

    def describe(self) -> dict[str, Any]:
        separation, monitor = self._separation, self._monitor
        state = {
            "playing": not self._stopped,
            "faults": self._faults,
            "dropouts": self._capture.dropouts + monitor.dropouts,
            "inputs": None if self._stopped else measure(self._just_heard()),
        }
        if not self.stream.setup:
            return state
        state |= {
            "task": PREPARING if self._changeover.under_way else None,
            "take": self._takes.current,
            "marks": separation.events,
            "timeline": self._history.timeline,
            "names": tuple(map(self._history.cues.name, range(self.stream.setup.outputs))),
            "load": round(separation.load, 3),
            "shedding": time.perf_counter() < separation.shed_at + 1,
            "delay": round(monitor.delay, 3),
        }
        if replaying := monitor.replay and monitor.replay.now:
            state |= {"replay": replaying, "listening": replaying.source}
        return state | self._picture(monitor.now)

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

    def _take_up(self, setup: Setup) -> None:
        """The separation has begun to run `setup`."""
        self.stream = replace(self.stream, setup=setup)
        if (moved := self._changeover.moved) is not None:
            self._history.renumber(moved, setup)
            self._monitor.restart(setup)
            self._painter.spoil()

    def _want_take(self, command: commands.Record) -> None:
        if self._stopped:
            raise InputError("The microphone has stopped: reconnect it first.")
        self._takes.want(command)
        if command.afresh:
            self._changeover.prepare(self._changeover.wanted, afresh=True)

    def _take_readings(self) -> None:
        setup, rate = self.stream.setup, self.stream.rate
        if not self._stopped:
            self._faults = self._health.faults(setup.mics if setup else self._mics, setup)
        if (latest := self._separation.view) is not self._view:
            self._view = latest
            self._beams = None
            if latest:
                view, its_setup = latest
                heard = self._just_heard()[:, its_setup.mics]
                now = self._separation.outputs.end / rate
                self._beams = thin(view, its_setup, view.azimuths(its_setup), now, heard)
        end = self._separation.outputs.end
        if latest and latest[1] is setup and self._beams and self._history.is_due(end / rate):
            count = round(history.STEP * rate)
            levels = measure(self.lanes(end - count, count)).rms
            talkers = talkers_in(self._beams.view, self._beams.azimuths)
            names = self._history.cues.names
            self._history.add(TimelinePoint(end / rate, levels, talkers), *latest)
            if self._history.cues.names != names:
                self._separation.ask(self._separation.name, self._history.cues.names)
            for join in self._history.joins_due():
                self._join(join)

    def _just_heard(self) -> np.ndarray:
        """(samples, channels) for the meters."""
        ring, count = self._capture.ring, round(METER_SECONDS * self.stream.rate)
        return ring.read(ring.end - count, count)

    def _join(self, join: Joining) -> None:
        self._separation.ask(self._separation.act, "join", join)
        if join.into is not None:
            self._rename(join.into, self._history.cues.with_join(join).name(join.into))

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
        parts: dict[int | None, np.ndarray] = {None: lanes[:, 0]}
        parts.update((output, lanes[:, output + 1]) for output in spoke)
        self._monitor.start_replay(ReplayedSound(parts, start, rate))

    def _stop(self, fault: str) -> None:
        self._release()
        self._takes.cut_short()
        self._separation.ask(self._separation.end_take)
        self._faults = ()
        kept = f" The take is kept in {take.folder}" if (take := self._takes.current) else ""
        self.notices.append(Notice(fault + kept, reconnect=True))

    def _release(self) -> None:
        self._stopped = True
        self._takes.wanted = None
        self._changeover.cancel()
        self._capture.close()
