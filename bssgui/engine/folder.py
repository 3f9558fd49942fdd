"""The folder that a run leaves: source1.wav ..., run.json, and for a take also input.wav."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from bssgui import __version__
from bssgui.audio.saving import write_atomically
from bssgui.engine.cues import Aiming, Cues, Shedding
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

VERSION = 1
RECORD, INPUT, STATE = "run.json", "input.wav", "state.npz"
_OUTPUT = re.compile(r"source\d+\.wav|run\.json", re.IGNORECASE)
_LONGEST = 1e9  # seconds


class _Mark(Struct):
    time: Annotated[float, Meta(ge=0, le=_LONGEST)]
    source: Annotated[int, Meta(ge=1)]
    by: Literal["user", "detector"] = "user"


class _Versioned(Struct):
    version: int


class _Record(_Versioned, kw_only=True):
    """run.json. The sources of marks count from 1."""

    bssgui: str = ""
    take: bool = False
    state: bool = False
    rate: int = 0
    fft: int = 0
    hop: int = 0
    settings: dict[str, Any]
    events: list[_Mark] = []
    dismissed: list[_Mark] = []
    aims: list[Aiming] = []
    shedding: list[Shedding] = []
    azimuths: list[float | None] | None = None
    faults: list[str] = []
    dropouts: int = 0


@dataclass(frozen=True)
class Run:
    """What run.json tells."""

    setup: Setup
    cues: Cues = field(default_factory=Cues)
    events: tuple[Event, ...] = ()
    azimuths: tuple[float | None, ...] | None = None
    faults: tuple[str, ...] = ()
    dropouts: int = 0
    take: bool = False
    state: bool = False


@dataclass(frozen=True)
class SavedTake:
    input: Path
    settings: Settings
    cues: Cues
    state: Path | None

    def with_settings(self, settings: Settings) -> SavedTake:
        """What was learnt before the take, and when the CPU fell behind, hold only for its own settings."""
        if settings == self.settings:
            return self
        return SavedTake(self.input, settings, replace(self.cues, shedding=()), None)


def source_path(folder: Path, output: int) -> Path:
    return folder / f"source{output + 1}.wav"


def run_files(folder: Path, take: bool) -> list[Path]:
    """The files in `folder` that writing a run, or a take, there would replace or make stale."""
    names = (INPUT, STATE) if take else ()
    present = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in present if _OUTPUT.fullmatch(path.name) or path.name.lower() in names]


def holds_run(folder: Path) -> bool:
    return bool(run_files(folder, take=True))


def check_free(folder: Path, overwrite: bool, take: bool = False, inputs: Sequence[Path] = ()) -> None:
    """Refuse a folder in which something would be lost."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    for path in run_files(folder, take):
        if any(path.samefile(other) for other in inputs):
            raise InputError(f"{path} is an input, and would be overwritten: choose another folder")
        if not take and (folder / INPUT).exists() and path.name == RECORD and _is_take(path):
            raise InputError(f"{folder} holds a take, whose marks would be lost: choose another folder")
        if not overwrite:
            raise InputError(f"{folder} already holds {path.name}: choose another folder, or overwrite it")


def write_run(folder: Path, run: Run) -> None:
    """Replace run.json in one step, so that a crash or a full disk leaves the old one whole."""
    setup = run.setup
    record = _Record(
        VERSION,
        bssgui=__version__,
        take=run.take,
        state=run.state,
        rate=setup.rate,
        fft=setup.fft,
        hop=setup.hop,
        settings=setup.settings.to_json(),
        events=[_Mark(event.time, event.source + 1, event.by) for event in run.events],
        dismissed=[_Mark(event.time, event.source + 1, event.by) for event in run.cues.dismissed],
        aims=list(run.cues.aims),
        shedding=list(run.cues.shedding),
        azimuths=(run.azimuths and list(run.azimuths)) or None,
        faults=list(run.faults),
        dropouts=run.dropouts,
    )
    write_atomically(folder / RECORD, msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def find_take(paths: Sequence[Path]) -> SavedTake | None:
    """The take that `paths` name, by its folder or its run.json; None if they are audio files."""
    if len(paths) != 1 or not (paths[0].is_dir() or paths[0].suffix.lower() == ".json"):
        return None
    path = paths[0] / RECORD if paths[0].is_dir() else paths[0]
    if not path.is_file():
        what = (
            "is a folder that holds no take (input.wav and run.json)"
            if paths[0].is_dir()
            else "does not exist"
        )
        raise InputError(f"{paths[0]} {what}")
    record = _read(path)
    if not record.take:
        raise InputError(f"{path.parent} holds separated outputs but no recorded input: open the recording")
    marks, dismissed = (
        tuple(Event(mark.time, mark.source - 1, mark.by) for mark in listed if mark.by == by)
        for listed, by in ((record.events, "user"), (record.dismissed, "detector"))
    )
    cues = Cues(marks, dismissed, tuple(record.aims), tuple(record.shedding))
    if not all(
        0 <= time <= _LONGEST for time in (*(a.time for a in cues.aims), *(s.time for s in cues.shedding))
    ):
        raise InputError(f"{path} holds a time that is out of range")
    state = path.with_name(STATE) if record.state else None
    return SavedTake(path.with_name(INPUT), Settings.from_json(record.settings, record.version), cues, state)


def _is_take(path: Path) -> bool:
    try:
        return _read(path).take
    except InputError:
        return False


def _read(path: Path) -> _Record:
    try:
        text = path.read_text("utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned, strict=False).version
        if version > VERSION:
            raise InputError(f"{path} is from a newer bssgui (format {version}): upgrade to open it")
        return msgspec.json.decode(text, type=_Record, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a take's run.json: {error}") from error
