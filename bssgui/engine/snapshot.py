"""What the engine reports.

Lane 0 is the mixture at the reference mic, and lane k + 1 is output k, silent while it has no talker.
If there is a Rest, it is the last lane, and counts as the output after the last.
"""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from bssgui.audio.choice import Device
from bssgui.audio.raw import RawFormat
from bssgui.engine.beams import TOP_HZ
from bssgui.engine.beams import Beams as Beams
from bssgui.engine.cues import Cues
from bssgui.separation.method import Event, Talker
from bssgui.separation.setup import Setup
lazy from bssgui.scenes.scene import Scene

COLUMN_RATE = 60  # spectrogram columns per second; column n is centred on n / COLUMN_RATE seconds
HISTORY_COLUMNS = 12 * COLUMN_RATE  # how many are kept, up to the playhead
ROWS = 256  # evenly spaced from 0 Hz up to `Stream.top_frequency`
DB_RANGE = (-100.0, -20.0)  # what 0 and 255 stand for, in dB re a full-scale sine
NO_STATE = 255
KEEP_SECONDS = 30


def top_frequency(rate: int) -> float:
    """The highest that is drawn: speech has little above it."""
    return min(rate / 2, TOP_HZ)


def lane_count(setup: Setup) -> int:
    return 1 + setup.outputs + setup.has_rest


@dataclass(frozen=True)
class Stream:
    """The open input. A new object whenever anything in it changes."""

    kind: Literal["file", "scene", "live"]
    name: str
    channels: int
    rate: int
    duration: float | None  # None when live
    setup: Setup | None  # what is running, with its settings; None when only metering
    paths: tuple[Path, ...] = ()
    take: Path | None = None  # the folder, if `paths` is the input of a take that was opened as one
    raw: RawFormat | None = None
    scene: Scene | None = None
    number: int = field(default_factory=time.monotonic_ns)  # higher for each input that is opened

    @property
    def top_frequency(self) -> float:
        return top_frequency(self.rate)


@dataclass(frozen=True)
class Columns:
    """Spectrogram columns `first`, `first + 1`, ... They replace any that had those numbers.

    After a seek or a change they cover the whole history, with zeros before the input's start.
    """

    first: int
    levels: np.ndarray  # (lanes, columns, ROWS) uint8 over DB_RANGE
    states: np.ndarray | None = None  # (columns, ROWS) uint8: the active switching state, or NO_STATE
    beams: tuple[Beams, ...] = ()  # five a second over these columns, for pictures of the past

    @property
    def end(self) -> int:
        return self.first + self.levels.shape[1]


@dataclass(frozen=True)
class Meters:
    """Levels of the last moment, in dB re full scale."""

    peak: np.ndarray
    rms: np.ndarray
    clipped: np.ndarray  # bool


@dataclass(frozen=True)
class Timeline:
    """Curves over the whole file, or over the last minute when live. NaN where not known yet."""

    times: np.ndarray  # (points,) seconds
    levels: np.ndarray  # (points, lanes) RMS in dB re full scale
    azimuths: np.ndarray  # (points, outputs) degrees
    scores: np.ndarray | None = None  # (points, outputs) running SI-SDR improvement in dB; scenes only
    talkers: tuple[int | None, ...] = ()  # the scene's talker that each output carries
    speaking: np.ndarray | None = None  # (points, outputs) bool
    likest: tuple[int | None, ...] = ()  # the talker that each output is most like, over all the sound


@dataclass(frozen=True)
class Task:
    """Long work in progress."""

    label: str
    done: float | None = None  # the share, if it is known
    cancellable: bool = False
    saving: bool = False  # its files would be lost by quitting now


@dataclass(frozen=True)
class Notice:
    """Something for the banner, in the user's words. Plain text."""

    text: str
    level: Literal["info", "warning", "error"] = "error"
    reconnect: bool = False  # offer a button that calls `Engine.reconnect`
    folder: Path | None = None  # something was saved here


@dataclass(frozen=True)
class Take:
    """The recording in progress."""

    folder: Path
    seconds: float


@dataclass(frozen=True)
class Replaying:
    """The instant replay in progress. Times are the live input's."""

    source: int | None  # None is the mixture
    start: float
    end: float
    position: float


@dataclass(frozen=True)
class Snapshot:
    """`columns`, `notices` and `sound` are news, delivered once. The rest is the present state.

    A part that has not changed is the same object as in the snapshot before, so `is` tells what to redraw.
    """

    columns: Columns | None = None
    notices: tuple[Notice, ...] = ()
    sound: np.ndarray | None = None  # after `Tap`: the listened lane since the last snapshot, at unit gain

    obeyed: int = 0  # how many commands have been dealt with; see `Engine.settled`
    stream: Stream | None = None
    position: float = 0.0  # the moment being heard, in seconds
    playing: bool = False
    looping: bool = False
    region: tuple[float, float] | None = None
    region_scores: tuple[float | None, ...] = ()  # per output, SI-SDR improvement in dB; scenes only
    exact: bool = True  # False while a stand-in plays, until the run from the start has caught up
    task: Task | None = None

    listening: int | None = None  # an output, or None for the mixture
    muted: bool = False
    gain: float = 0.0  # dB
    silent: str = ""  # why no sound can be played, if none can

    meters: Meters | None = None  # per lane; the mixture's clip light covers every microphone
    inputs: Meters | None = None  # per raw channel; live only
    beams: Beams | None = None
    timeline: Timeline | None = None
    talkers: tuple[Talker, ...] = ()  # the outputs in use at the playhead
    names: tuple[str, ...] = ()  # per output; empty for one that has none
    marks: tuple[Event, ...] = ()  # the user's and the detector's, in order of time
    cues: Cues = field(default_factory=Cues)  # what to hand to a comparison or a saved session

    faults: tuple[str, ...] = ()  # what is wrong with the input now: dead, copied, clipping, all zeros
    load: float = 0.0  # the separation's share of real time
    shedding: bool = False  # adaptation is being skipped to keep up
    delay: float = 0.0  # seconds from microphone to ear when live; otherwise the method's own
    dropouts: int = 0
    take: Take | None = None
    replay: Replaying | None = None
    devices: tuple[Device, ...] | None = None
