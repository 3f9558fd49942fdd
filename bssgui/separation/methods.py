"""The table of methods. A new method is one file with a `Method` subclass, and one row here."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class MethodInfo:
    """One row. `traits` says which settings and controls apply:

    iva: one output per talker. extract: output 1 is the talker and output 2 the rest.
    marks: obeys the Moved button. online: causal. batch: needs the whole file. switching: has states.
    """

    label: str
    summary: str
    traits: frozenset[str]
    implementation: str  # imported on first use, because kernels are slow to load
    window: float  # default window in seconds
    published_window: float


_IVA, _LIVE, _BATCH = "iva.online:OnlineIva", "csv.live:LiveCsv", "csv.batch:BatchCsv"


def _row(label: str, traits: str, implementation: str, summary: str) -> MethodInfo:
    windows = (0.256, 0.256) if "iva" in traits else (0.128, 0.064)
    return MethodInfo(label, summary, frozenset(traits.split()), implementation, *windows)


METHODS = {
    "fastoss": _row(
        "FastOSS",
        "iva online marks",
        _IVA,
        "Separates every talker, and follows the one that moved at the least cost.",
    ),
    "oss": _row(
        "OSS", "iva online marks", _IVA, "The same result as FastOSS, updating the whole demixing matrix."
    ),
    "iss": _row(
        "Online ISS",
        "iva online marks",
        _IVA,
        "AuxIVA by source steering: every talker until a mark, then the marked one.",
    ),
    "ip": _row(
        "Online IP",
        "iva online",
        _IVA,
        "AuxIVA by iterative projection: adapts every filter all the time, and ignores marks.",
    ),
    "csv": _row("CSV, live", "extract online", _LIVE, "Extracts one walking talker, frame by frame."),
    "sw-csv": _row(
        "Switching CSV, live",
        "extract online switching",
        _LIVE,
        "Extracts one walking talker frame by frame, switching between several filters.",
    ),
    "csv-batch": _row(
        "CSV, whole file",
        "extract batch",
        _BATCH,
        "Extracts one walking talker with one filter learnt from the whole file.",
    ),
    "sw-csv-batch": _row(
        "Switching CSV, whole file",
        "extract batch switching",
        _BATCH,
        "Extracts one walking talker with several filters learnt from the whole file.",
    ),
}
