"""The folder that a run leaves: source1.wav ..., run.json, and for a take also input.wav."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from bssgui import __version__
from bssgui.audio.saving import is_busy, write_atomically
from bssgui.engine.cues import Aiming, Cues, Joining, Name, Shedding
from bssgui.engine.people import PersonSighting
from bssgui.engine.state import Beginning
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.settings import MAX_MICS, Settings
from bssgui.separation.setup import Setup
from bssgui.versioned import read_versioned, to_bytes

VERSION = 2
RECORD, INPUT, STATE = "run.json", "input.wav", "state.npz"
REST, TURNS, DIRECTIONS, FILTERS = "rest.wav", "talkers.rttm", "directions.csv", "filters.npz"
_SOUND = re.compile(r"(source\d+|rest)\.(wav|flac)")
_Source = Annotated[int, Meta(ge=1)]


class _Mark(Struct):
    time: float
    source: _Source
    by: Literal["user", "detector"] = "user"


class _Join(Struct):
    time: float
    source: _Source
    into: _Source | None


class _Name(Struct):
    source: _Source
    name: str


class _RunFile(Struct, kw_only=True):
    """run.json. Sources count from 1, but in the sightings. Format 1 had only some of these fields."""

    version: int
    bssgui: str = ""
    input: str = ""
    region: tuple[float, float] | None = None
    quality: str = "live"
    take: bool = False
    mid_stream: bool = False
    state: bool = False
    identity: str = ""
    rate: int = 0
    fft: int = 0
    hop: int = 0
    settings: dict[str, Any]
    sources: list[int] = []
    names: list[_Name] = []
    events: list[_Mark] = []
    dismissed: list[_Mark] = []
    joins: list[_Join] = []
    aims: list[Aiming] = []
    shedding: list[Shedding] = []
    azimuths: list[float | None] | None = None
    faults: list[str] = []
    notes: list[str] = []
    dropouts: int = 0
    basis: str = ""
    sightings: list[PersonSighting] = []


@dataclass(frozen=True)
class Run:
    """What run.json tells."""

    setup: Setup
    cues: Cues = field(default_factory=Cues)
    events: tuple[Event, ...] = ()
    azimuths: tuple[float | None, ...] | None = None
    faults: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # sentences for the user, with no final stop
    found: tuple[int, ...] = ()  # the outputs that have a file
    input: str = ""  # its name
    region: tuple[float, float] | None = None
    dropouts: int = 0
    take: bool = False
    mid_stream: bool = False  # the separator had heard something before the take began
    identity: str = ""  # of the take's state.npz, if it has one


@dataclass(frozen=True)
class SavedTake:
    input: Path
    settings: Settings
    cues: Cues
    state: Beginning | None

    def with_settings(self, settings: Settings) -> SavedTake:
        """What was learnt before the take, and when the CPU fell behind, hold only for its own settings."""
        if settings == self.settings:
            return self
        state = self.state and Beginning(self.state.outputs)
        return SavedTake(self.input, settings, replace(self.cues, shedding=()), state)


def source_path(folder: Path, output: int) -> Path:
    return folder / f"source{output + 1}.wav"


def run_files(folder: Path, take: bool) -> list[Path]:
    """The files in `folder` that writing a run, or a take, there would replace or make stale."""
    names = (RECORD, TURNS, DIRECTIONS, FILTERS, *((INPUT, STATE) if take else ()))
    present = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in present if _SOUND.fullmatch(path.name.lower()) or path.name.lower() in names]


def holds_run(folder: Path) -> bool:
    return bool(run_files(folder, take=True))


def check_free(folder: Path, overwrite: bool, take: bool = False, inputs: Sequence[Path] = ()) -> None:
    """Refuse a folder in which something would be lost."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    if is_busy(folder):
        raise InputError(f"a take is being recorded in {folder}: choose another folder")
    present = run_files(folder, take)
    for path in present:
        if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
            raise InputError(f"{path} is an input, and would be overwritten: choose another folder")
    if not take and _may_be_take(folder):
        raise InputError(f"{folder} holds a take, whose marks would be lost: choose another folder")
    if present and not overwrite:
        raise InputError(f"{folder} already holds {present[0].name}: choose another folder, or overwrite it")


def write_run(folder: Path, run: Run) -> None:
    """Replace run.json in one step, so that a crash or a full disk leaves the old one whole."""
    setup, cues = run.setup, run.cues
    record = _RunFile(
        version=VERSION,
        bssgui=__version__,
        input=run.input,
        region=run.region,
        quality="live" if setup.settings.causal else "best",
        take=run.take,
        mid_stream=run.mid_stream,
        state=bool(run.identity),
        identity=run.identity,
        rate=setup.rate,
        fft=setup.fft,
        hop=setup.hop,
        settings=setup.settings.to_json(),
        sources=[output + 1 for output in run.found],
        names=[_Name(name.source + 1, name.text) for name in cues.names if name.source < setup.outputs],
        events=[_Mark(event.time, event.source + 1, event.by) for event in run.events],
        dismissed=[_Mark(event.time, event.source + 1, event.by) for event in cues.dismissed],
        joins=[_Join(join.time, join.source + 1, _counted(join.into, 1)) for join in cues.joins],
        aims=list(cues.aims),
        shedding=list(cues.shedding),
        azimuths=list(run.azimuths[: max(run.found, default=-1) + 1]) if run.azimuths else None,
        faults=list(run.faults),
        notes=list(run.notes),
        dropouts=run.dropouts,
        basis=cues.basis if run.take else "",
        sightings=list(cues.sightings) if run.take else [],
    )
    write_atomically(folder / RECORD, to_bytes(msgspec.to_builtins(record)))


def find_take(paths: Sequence[Path]) -> SavedTake | None:
    """The take that `paths` name, by its folder or its run.json; None if they are audio files."""
    if len(paths) != 1 or not (paths[0].is_dir() or paths[0].suffix.lower() == ".json"):
        return None
    path = paths[0] / RECORD if paths[0].is_dir() else paths[0]
    if paths[0].is_dir() and not path.is_file():
        raise InputError(f"{paths[0]} is a folder that holds no take ({INPUT} and {RECORD})")
    if not path.is_file():
        raise InputError(f"{path} does not exist")
    return read_versioned(path, "take", VERSION, lambda record, version: _take(path.parent, record, version))


def _take(folder: Path, fields: dict[str, Any], version: int) -> SavedTake:
    record = msgspec.convert(fields, _RunFile, strict=False)
    if not record.take:
        raise InputError("it tells of separated outputs with no recorded input: open the recording")
    cues = Cues(
        marks=tuple(Event(mark.time, mark.source - 1) for mark in record.events if mark.by == "user"),
        dismissed=tuple(Event(mark.time, mark.source - 1, "detector") for mark in record.dismissed),
        aims=tuple(record.aims),
        shedding=tuple(record.shedding),
        joins=tuple(Joining(join.time, join.source - 1, _counted(join.into, -1)) for join in record.joins),
        names=tuple(Name(name.source - 1, name.name) for name in record.names),
        sightings=tuple(record.sightings),
        basis=record.basis,
    )
    cues.check()
    state = None
    if record.state or record.mid_stream or version < 2:
        outputs = tuple(source_path(folder, output) for output in range(MAX_MICS))
        state = Beginning(outputs, folder / STATE if record.state else None, record.identity)
    return SavedTake(folder / INPUT, Settings.from_json(record.settings, version), cues, state)


def _counted(source: int | None, shift: int) -> int | None:
    return None if source is None else source + shift


def _may_be_take(folder: Path) -> bool:
    """Unless its run.json can be read, and says that it is none."""
    if not ((folder / INPUT).exists() and (folder / RECORD).exists()):
        return False
    try:
        return read_versioned(
            folder / RECORD, "take", VERSION, lambda record, _: bool(record.get("take", True))
        )
    except InputError, OSError:
        return True
