"""What the rooms add up to: means with their intervals, and differences that are paired by room."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bssgui.engine.comparison.experiment.design import Case, Experiment
from bssgui.engine.comparison.experiment.outcome import MEASURES, Outcome
from bssgui.engine.comparison.report.tables import Column
from bssgui.engine.variant import Variant
from bssgui.scoring.interval import Estimate, estimate

PAIRED = ("si_sdri", "isdr", "isir", "before", "after")  # the measures whose differences are shown


@dataclass(frozen=True)
class Entry:
    """How one case went."""

    case: Case
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by the variant's name
    errors: Sequence[str] = ()
    faults: Sequence[str] = ()


@dataclass(frozen=True)
class Arm:
    """A variant in the rooms of one level of a sweep."""

    variant: Variant
    level: str = ""


class Findings:
    """Of the `entries` so far, in any order."""

    def __init__(self, experiment: Experiment, entries: Sequence[Entry]) -> None:
        self.experiment = experiment
        place = {case: index for index, case in enumerate(experiment.cases)}
        self.entries = sorted(entries, key=lambda entry: place[entry.case])
        self.levels = experiment.room_sweep.values if experiment.room_sweep else ("",)
        self.arms = [Arm(variant, level) for level in self.levels for variant in experiment.variants]
        self._outcomes = {
            (entry.case.room, entry.case.level, name): outcome
            for entry in self.entries
            for name, outcome in entry.outcomes.items()
        }
        self.rooms = list(dict.fromkeys(room for room, _, _ in self._outcomes))
        longest = max(self._outcomes.values(), key=lambda outcome: len(outcome.times), default=None)
        self.times = np.array(longest.times if longest else [])

    def name(self, arm: Arm) -> str:
        return ", ".join(filter(None, [arm.variant.name, self.condition(arm.level)]))

    def label(self, arm: Arm) -> str:
        return "; ".join(filter(None, [arm.variant.label, self.condition(arm.level)]))

    def condition(self, level: str) -> str:
        sweep = self.experiment.room_sweep
        return f"{sweep.name}={level}" if sweep else ""

    def problems(self) -> list[str]:
        """Each once, with the cases that it is of."""
        where: dict[str, list[str]] = {}
        for entry in self.entries:
            for problem in (*entry.errors, *entry.faults):
                where.setdefault(problem, []).append(entry.case.folder_name)
        return [
            ": ".join(
                filter(None, [names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more", text])
            )
            for text, names in where.items()
        ]

    def moments(self) -> list[tuple[float, str]]:
        """The moves, if they come at the same times in every room."""
        each = {
            tuple((time, words) for time, words in outcome.moments) for outcome in self._outcomes.values()
        }
        return list(each.pop()) if len(each) == 1 else []

    def values(self, arm: Arm, measure: str) -> np.ndarray:
        """(rooms,), with NaN where there is none."""
        return np.array([one.values.get(measure, math.nan) if one else math.nan for one in self._of(arm)])

    def curves(self, arm: Arm) -> np.ndarray:
        """(rooms, times) SI-SDRi, with NaN where there is none."""
        curves = np.full((len(self.rooms), len(self.times)), np.nan)
        for curve, outcome in zip(curves, self._of(arm), strict=True):
            if outcome and outcome.times:
                curve[:] = np.interp(self.times, outcome.times, outcome.curve, right=np.nan)
        return curves

    def baseline(self, arm: Arm) -> Arm:
        """What `arm` is set against: the first variant of its group, in the same rooms."""
        groups = (*self.experiment.request.groups.values(), self.experiment.variants)
        return Arm(next(group[0] for group in groups if arm.variant in group), arm.level)

    def mean(self, arm: Arm, measure: str) -> Estimate:
        return estimate(self.values(arm, measure))

    def gains(self, arm: Arm, other: Arm, measure: str) -> np.ndarray:
        """(rooms,): `arm` less `other`."""
        return self.values(arm, measure) - self.values(other, measure)

    def measures(self) -> list[str]:
        """Those that some arm has, but for Found where everyone always is."""
        values = {name: np.array([self.values(arm, name) for arm in self.arms]) for name in MEASURES}
        known = [name for name in MEASURES if np.isfinite(values[name]).any()]
        return [name for name in known if name != "found" or np.nanmin(values[name]) < 100]

    def summary(self) -> list[Column]:
        """A cell for each arm."""
        counts = [float(sum(map(bool, self._of(arm)))) for arm in self.arms]
        columns = [
            MEASURES[name].column([self.mean(arm, name) for arm in self.arms], out_of=int(min(counts)))
            for name in self.measures()
        ]
        if len(set(counts)) > 1:
            meaning = "How many the means are over. Means over different ones do not compare."
            columns.append(Column(f"{self.experiment.unit.title()}s", meaning, counts, "{:g}".format))
        return columns

    def compared(self) -> list[Arm]:
        return [arm for arm in self.arms if arm != self.baseline(arm)]

    def differences(self) -> list[Column]:
        """A cell for each of `compared`: its mean lead over its baseline."""
        arms = self.compared()
        shown = [name for name in self.measures() if name in PAIRED]
        if not arms or not shown:
            return []
        gains = {name: [self.gains(arm, self.baseline(arm), name) for arm in arms] for name in shown}
        columns = [MEASURES[name].column(list(map(estimate, gains[name])), signed=True) for name in shown]
        ahead = [f"{np.sum(each > 0)} of {np.isfinite(each).sum()}" for each in gains[shown[0]]]
        meaning = f"In how many {self.experiment.unit}s its {MEASURES[shown[0]].title} is the higher."
        return [*columns, Column("Ahead in", meaning, ahead, str)]

    def _of(self, arm: Arm) -> list[Outcome | None]:
        return [self._outcomes.get((room, arm.level, arm.variant.name)) for room in self.rooms]
