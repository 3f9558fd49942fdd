"""The table of methods. A new method is one file with a `Method` subclass, and one row here."""

from dataclasses import dataclass, field
from enum import Flag, auto
from pathlib import PurePath
from typing import Any, Literal

from bssgui.errors import InputError
from bssgui.separation.outside import source, spelling

type Tracking = Literal["ISS", "OSS", "FastOSS"]


class Trait(Flag):
    """What a method can do, and so which settings and controls apply to it."""

    NONE = 0
    SEPARATES = auto()  # one output per talker
    EXTRACTS = auto()  # output 1 is the talker, and output 2 the rest
    ONLINE = auto()  # frame by frame; without it, the method needs the whole file
    MARKS = auto()  # obeys the Moved button
    SWITCHING = auto()  # has states
    OUTSIDE = auto()  # a baseline or a user's own: it has parameters, and none of this project's additions
    STEERED = auto()  # aims at the talkers that FastOSS finds, so it needs the geometry
    DETERMINED = auto()  # an outside method that separates at most one talker per microphone


@dataclass(frozen=True)
class MethodInfo:
    """One row of the table."""

    label: str
    summary: str
    traits: Trait
    implementation: str  # imported on first use, because kernels are slow to load
    window: float  # default window in seconds
    published_window: float
    overlap: int = 4  # frames per window
    parameters: dict[str, Any] | None = field(default_factory=dict)  # with defaults; None if it takes any
    live_form: str = ""  # of a whole-file method: the one that does the same frame by frame
    learner: Literal["IP", "ISS"] = "IP"  # of an IVA method: how it adapts every filter
    tracker: Tracking | None = None  # and how it follows a marked source


_IVA, _LIVE, _BATCH = "iva.online:OnlineIva", "csv.live:LiveCsv", "csv.batch:BatchCsv"


def _row(label: str, traits: Trait, implementation: str, summary: str, **others: Any) -> MethodInfo:
    windows = (0.256, 0.256) if Trait.SEPARATES in traits else (0.128, 0.064)
    return MethodInfo(label, summary, traits, implementation, *windows, **others)


METHODS = {
    "fastoss": _row(
        "FastOSS",
        Trait.SEPARATES | Trait.ONLINE | Trait.MARKS,
        _IVA,
        "Separates every talker, and follows the one that moved at the least cost.",
        tracker="FastOSS",
    ),
    "oss": _row(
        "OSS",
        Trait.SEPARATES | Trait.ONLINE | Trait.MARKS,
        _IVA,
        "The same result as FastOSS, updating the whole demixing matrix.",
        tracker="OSS",
    ),
    "iss": _row(
        "Online ISS",
        Trait.SEPARATES | Trait.ONLINE | Trait.MARKS,
        _IVA,
        "AuxIVA by source steering: every talker until a mark, then the marked one.",
        learner="ISS",
        tracker="ISS",
    ),
    "ip": _row(
        "Online IP",
        Trait.SEPARATES | Trait.ONLINE,
        _IVA,
        "AuxIVA by iterative projection: adapts every filter all the time, and ignores marks.",
    ),
    "csv": _row(
        "CSV, live", Trait.EXTRACTS | Trait.ONLINE, _LIVE, "Extracts one walking talker, frame by frame."
    ),
    "sw-csv": _row(
        "Switching CSV, live",
        Trait.EXTRACTS | Trait.ONLINE | Trait.SWITCHING,
        _LIVE,
        "Extracts one walking talker frame by frame, switching between several filters.",
    ),
    "csv-batch": _row(
        "CSV, whole file",
        Trait.EXTRACTS,
        _BATCH,
        "Extracts one walking talker with one filter learnt from the whole file.",
        live_form="csv",
    ),
    "sw-csv-batch": _row(
        "Switching CSV, whole file",
        Trait.EXTRACTS | Trait.SWITCHING,
        _BATCH,
        "Extracts one walking talker with several filters learnt from the whole file.",
        live_form="sw-csv",
    ),
}


def _batch(name: str, implementation: str, traits: Trait, summary: str, **parameters: int) -> MethodInfo:
    return MethodInfo(
        f"{name} (pyroomacoustics)",
        f"{summary} A baseline that reads the whole file, run by pyroomacoustics.",
        Trait.SEPARATES | Trait.OUTSIDE | traits,
        f"outside.batch:{implementation}",
        window=0.128,  # with twice that, bands end up on the wrong outputs in takes of under a minute
        published_window=0.128,
        overlap=2,
        parameters=parameters,
    )


def _beam(label: str, implementation: str, summary: str, **parameters: float) -> MethodInfo:
    return MethodInfo(
        label,
        f"{summary} A baseline, aimed at the directions that FastOSS finds. It needs the array.",
        Trait.SEPARATES | Trait.ONLINE | Trait.MARKS | Trait.OUTSIDE | Trait.STEERED,
        f"outside.beams:{implementation}",
        window=METHODS["fastoss"].window,
        published_window=METHODS["fastoss"].window,
        parameters=parameters,
    )


BASELINES = {
    "auxiva": _batch("AuxIVA", "AuxIva", Trait.DETERMINED, "Ono, 2011.", iterations=30),
    "ilrma": _batch(
        "ILRMA", "Ilrma", Trait.DETERMINED, "Kitamura et al., 2016.", iterations=50, components=2
    ),
    "fastmnmf": _batch(
        "FastMNMF", "FastMnmf", Trait.NONE, "Sekiguchi et al., 2019.", iterations=30, components=8
    ),
    "delay-and-sum": _beam("Delay-and-sum beam", "DelayAndSum", "The textbook fixed beam."),
    "mvdr": _beam("MVDR beam", "Mvdr", "Capon's adaptive beam, 1969.", loading=0.01),
}


def method_info(method: str) -> MethodInfo:
    """Of a method in the tables, or a user's own, with any parameters after it. None of their code runs."""
    if own := spelling.address(method):
        return _own(*own)
    name, known = spelling.split(method)[0], METHODS | BASELINES
    if name not in known:
        raise InputError(
            f"{name!r} is not a method: choose from {', '.join(known)}, or name your own as FILE.py:NAME"
        )
    return known[name]


def _own(place: str, name: str) -> MethodInfo:
    definition = source.describe(place, name)
    traits = Trait.SEPARATES | Trait.OUTSIDE
    if definition.is_class:
        traits |= Trait.ONLINE
    if definition.obeys_marks:
        traits |= Trait.MARKS
    manner = "frame by frame" if definition.is_class else "on the whole file"
    return MethodInfo(
        name,
        f"{definition.summary} Your own method from {PurePath(place).name}, {manner}.".strip(),
        traits,
        "outside.frames:OwnFrames" if definition.is_class else "outside.whole:OwnFunction",
        window=0.256,
        published_window=0.256,
        parameters=definition.parameters,
    )
