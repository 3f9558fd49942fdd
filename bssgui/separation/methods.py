"""The table of methods. A new method is one file with a `Method` subclass, and one row here."""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bssgui.separation.method import Method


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

    def load(self) -> type[Method]:
        return pkgutil.resolve_name(f"bssgui.separation.{self.implementation}")


def _row(label: str, summary: str, traits: str, implementation: str, *windows: float) -> MethodInfo:
    return MethodInfo(label, summary, frozenset(traits.split()), implementation, *windows)


METHODS = {
    "fastoss": _row(
        "FastOSS",
        "Separates every talker, and follows the one that moved at the least cost.",
        *("iva online marks", "iva.online:OnlineIva", 0.256, 0.256),
    ),
    "oss": _row(
        "OSS",
        "The same result as FastOSS, updating the whole demixing matrix.",
        *("iva online marks", "iva.online:OnlineIva", 0.256, 0.256),
    ),
    "iss": _row(
        "Online ISS",
        "AuxIVA by source steering: every talker until a mark, then the marked one.",
        *("iva online marks", "iva.online:OnlineIva", 0.256, 0.256),
    ),
    "ip": _row(
        "Online IP",
        "AuxIVA by iterative projection: adapts every filter all the time, and ignores marks.",
        *("iva online", "iva.online:OnlineIva", 0.256, 0.256),
    ),
    "csv": _row(
        "CSV, live",
        "Extracts one walking talker, frame by frame.",
        *("extract online", "csv.live:LiveCsv", 0.128, 0.064),
    ),
    "sw-csv": _row(
        "Switching CSV, live",
        "Extracts one walking talker frame by frame, switching between several filters.",
        *("extract online switching", "csv.live:LiveCsv", 0.128, 0.064),
    ),
    "csv-batch": _row(
        "CSV, whole file",
        "Extracts one walking talker with one filter learnt from the whole file.",
        *("extract batch", "csv.batch:BatchCsv", 0.128, 0.064),
    ),
    "sw-csv-batch": _row(
        "Switching CSV, whole file",
        "Extracts one walking talker with several filters learnt from the whole file.",
        *("extract batch switching", "csv.batch:BatchCsv", 0.128, 0.064),
    ),
}
