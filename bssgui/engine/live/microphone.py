"""An open microphone: its separation, what is heard of it, and its takes."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.audio.playhead import Follower
from bssgui.audio.speaker import LOW_LATENCY, SAFE_LATENCY, Speaker
from bssgui.engine import commands
from bssgui.engine.beams import thin
from bssgui.engine.cues import Cues
from bssgui.engine.display import FULL_SCALE, METER_SECONDS, join_lanes, measure
from bssgui.engine.folder import check_free
from bssgui.engine.job import Job, Report
from bssgui.engine.live import health
from bssgui.engine.live.excerpt import save_excerpt
from bssgui.engine.live.separation import PATIENCE, URGENT_PATIENCE, Separation, warm_up
from bssgui.engine.live.takes import Takes
from bssgui.engine.pipeline import PREPARING, Pipeline, check_aim, check_source, new_separator, rehearse
from bssgui.engine.snapshot import KEEP_SECONDS, Beams, Notice, Stream, Timeline
from bssgui.engine.sound import fit
from bssgui.engine.source import Source, notice_of
from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

RING_SECONDS = KEEP_SECONDS + 4
LISTEN_SECONDS = 0.4  # of sound that the number of usable channels is judged from, at least
WARM_UP_SECONDS, WARM_UP_PATIENCE = 10.0, 1.5  # of sound that a new method learns from, and of waiting for it
HEALTH_SECONDS = 0.5
CHART_STEP, CHART_SECONDS = 0.2, 60
PICTURE_LAG = 0.02  # a spectrogram column needs sound from a little after its time
MARGIN, LOW_MARGIN = 0.08, 0.02  # seconds to spare between the separation and the speaker


def open_microphone(command: commands.OpenMicrophone) -> LiveSource:
    settings = command.settings
    seconds = RING_SECONDS if settings else 2 * health.SECONDS
    capture = Capture(command.microphone, seconds, hurried=bool(settings and settings.uses("low_latency")))
    try:
        return LiveSource(capture, settings)
    except BaseException:
        capture.close()
        raise


class LiveSource(Source):
    def __init__(self, capture: Capture, settings: Settings | None) -> None:
        self._capture = capture
        setup = self._resolve(settings) if settings else None
        super().__init__(Stream("live", capture.name, capture.channels, capture.rate, None, setup))
        self.muted = True
        self._stopped = False
        self._mics = tuple(range(capture.channels))  # while there is no setup to say
        self._separation = Separation(capture, setup.outputs if setup else 1)
        self._follower = Follower(self.sound, capture.rate, lambda: self._separation.outputs.end)
        self.speaker = Speaker(self._follower)
        self._preparing: Job[tuple[Pipeline, int]] | None = None
        self._awaited: Setup | None = None  # handed to the separation, which has yet to take it up
        self._takes = Takes(capture)
        self._faults: tuple[str, ...] = ()
        self._judged = self._delay = 0.0
        self._view: object = None
        self._beams: Beams | None = None
        self._points: deque[tuple[float, np.ndarray, np.ndarray]] = deque(
            maxlen=round(CHART_SECONDS / CHART_STEP)
        )
        self._timeline: Timeline | None = None
        if settings:
            self._prepare(settings)

    @property
    def busy(self) -> bool:
        return not self._stopped or bool(self._takes.current)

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
        return save_excerpt(folder, setup, self._capture.ring, separation.outputs, separation.events)

    def refresh(self) -> None:
        separation = self._separation
        if not self._stopped and (fault := self._capture.fault()):
            self._stop(fault)
        if separation.setup and separation.setup is not self.stream.setup:
            self.stream = replace(self.stream, setup=separation.setup)
            self._painter.spoil()
        if self._awaited is self.stream.setup or separation.errors:
            self._awaited = None
        self._tend_takes()
        self._tend_monitor()
        self._take_readings()
        if self._preparing and self._preparing.done:
            job, self._preparing = self._preparing, None
            self._swap(*job.result())
        if separation.errors:
            self.notices.append(notice_of(separation.errors.popleft(), reconnect=True))

    def describe(self) -> dict[str, Any]:
        capture, separation, rate = self._capture, self._separation, self.stream.rate
        count = round(METER_SECONDS * rate)
        heard_dropouts = 0 if self.speaker.problem else self._follower.dropouts + self.speaker.dropouts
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
            "timeline": self._timeline,
            "load": round(separation.load, 3),
            "shedding": time.perf_counter() < separation.shed_at + 1,
            "delay": round(self._delay, 3),
        }
        newest = max(0, separation.outputs.end / rate - PICTURE_LAG)
        heard = self._follower.heard() / rate
        return state | self._picture(
            heard if self._follower.playing and newest - 1 < heard < newest else newest
        )

    def sound(self, start: int, count: int) -> np.ndarray:
        listening, setup = self.listening, self.stream.setup
        if listening is not None and 0 <= listening < (outputs := self._separation.outputs).channels:
            return outputs.read(start, count, slice(listening, listening + 1))[:, 0]
        mic = setup.mics[setup.settings.reference_mic] if setup else 0
        return self._capture.ring.read(start, count, slice(mic, mic + 1))[:, 0]

    def lanes(self, start: int, count: int) -> np.ndarray:
        setup = self.stream.setup
        assert setup
        mic = setup.mics[setup.settings.reference_mic]
        outputs = self._separation.outputs.read(start, count)
        if outputs.shape[1] != setup.outputs:  # in the moment of a change
            outputs = np.zeros((count, setup.outputs), np.float32)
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
            what = "Priming" if settings.uses("prime") else settings.info.label
            raise InputError(f"{what} needs a whole recording, and cannot run live")
        if self._capture.channels == 1:
            raise InputError(
                f"{self._capture.name} gives only one channel, and separation needs at least 2. Open more "
                "inputs; if it has no more, the array is probably running its mono firmware"
            )
        return Setup.resolve(settings, self._capture.channels, self._capture.rate)

    def _prepare(self, settings: Settings, warm: bool = True) -> None:
        capture, self._settings = self._capture, settings

        def work(report: Report) -> tuple[Pipeline, int]:
            while capture.ring.end < LISTEN_SECONDS * capture.rate:
                report(PREPARING)
                time.sleep(0.02)
            setup = fit(settings, health.excerpt(capture), capture.rate)[0]
            rehearse(setup.settings, setup.channels)
            pipeline = Pipeline(new_separator(setup), Cues())
            return pipeline, warm_up(pipeline, capture.ring, WARM_UP_SECONDS, WARM_UP_PATIENCE) if warm else 0

        if self._preparing:
            self._preparing.cancel()
        self._preparing = Job(PREPARING, work)

    def _swap(self, pipeline: Pipeline, base: int) -> None:
        wanted = self._takes.wanted
        recorder = self._takes.start_wanted() if wanted and wanted.afresh else self._takes.start_next_part()
        margin = LOW_MARGIN if pipeline.setup.settings.uses("low_latency") else MARGIN
        self._awaited = pipeline.setup
        self._separation.ask(
            self._separation.swap, pipeline, base, recorder, lambda: self._follower.restart(margin)
        )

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
        setup, follower, rate = self._separation.setup, self._follower, self.stream.rate
        audible = bool(setup) and not self.muted and not self._stopped
        self.speaker.latency = LOW_LATENCY if setup and setup.settings.uses("low_latency") else SAFE_LATENCY
        if audible != follower.playing:
            follower.restart()
            self.speaker.play(audible)
        self._separation.patience = URGENT_PATIENCE if audible else PATIENCE
        now = time.perf_counter()
        if audible and follower.due > now:
            delay = now - self._capture.clock - follower.heard() / rate
        else:  # to the picture, since nothing is heard
            delay = now - self._capture.clock - self._separation.outputs.end / rate + PICTURE_LAG
        if setup and not self._stopped:
            self._delay += (delay - self._delay) * (0.03 if abs(delay - self._delay) < 0.04 else 0.5)

    def _take_readings(self) -> None:
        capture, setup, rate = self._capture, self.stream.setup, self.stream.rate
        if capture.ring.end / rate >= self._judged + HEALTH_SECONDS:
            self._judged = capture.ring.end / rate
            mics = setup.mics if setup else self._mics
            self._faults = (*health.remixing(capture), *health.diagnose(health.excerpt(capture), mics))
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
        if setup and self._beams and end / rate >= (self._points[-1][0] if self._points else 0) + CHART_STEP:
            count = round(CHART_STEP * rate)
            if self._points and len(self._points[-1][2]) != len(self._beams.azimuths):
                self._points.clear()
            if len(self._beams.azimuths) == setup.outputs:
                levels = measure(self.lanes(end - count, count)).rms
                self._points.append((end / rate, levels, np.array(self._beams.azimuths, float)))
                times, levels, azimuths = map(np.array, zip(*self._points, strict=True))
                self._timeline = Timeline(times, levels, azimuths)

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
