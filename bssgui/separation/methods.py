"""The table of methods. A new method is one file with a `Method` subclass, and one row here."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto


class Trait(Flag):
    """What a method can do, and so which settings and controls apply to it."""

    NONE = 0
    SEPARATES = auto()  # one output per talker
    EXTRACTS = auto()  # output 1 is the talker, and output 2 the rest
    ONLINE = auto()  # frame by frame; without it, the method needs the whole file
    MARKS = auto()  # obeys the Moved button
    SWITCHING = auto()  # has states


@dataclass(frozen=True)
class MethodInfo:
    """One row of the table."""

    label: str
    summary: str
    traits: Trait
    implementation: str  # imported on first use, because kernels are slow to load
    window: float  # default window in seconds
    published_window: float


_IVA, _LIVE, _BATCH = "iva.online:OnlineIva", "csv.live:LiveCsv", "csv.batch:BatchCsv"


def _row(label: str, traits: Trait, implementation: str, summary: str) -> MethodInfo:
    windows = (0.256, 0.256) if Trait.SEPARATES in traits else (0.128, 0.064)
    return MethodInfo(label, summary, traits, implementation, *windows)


METHODS = {
    "fastoss": _row(
        "FastOSS",
        Trait.SEPARATES | Trait.ONLINE | Trait.MARKS,
        _IVA,
        "Separates every talker, and follows the one that moved at the least cost.",
    ),
    "oss": _row(
        "OSS",
        Trait.SEPARATES | Trait.ONLINE | Trait.MARKS,
        _IVA,
        "The same result as FastOSS, updating the whole demixing matrix.",
    ),
    "iss": _row(
        "Online ISS",
        Trait.SEPARATES | Trait.ONLINE | Trait.MARKS,
        _IVA,
        "AuxIVA by source steering: every talker until a mark, then the marked one.",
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
    ),
    "sw-csv-batch": _row(
        "Switching CSV, whole file",
        Trait.EXTRACTS | Trait.SWITCHING,
        _BATCH,
        "Extracts one walking talker with several filters learnt from the whole file.",
    ),
}
