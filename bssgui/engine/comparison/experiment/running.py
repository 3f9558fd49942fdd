"""Run an experiment's cases with no display, on every core."""

import os
import tempfile
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from bssgui.engine.comparison.comparison import Comparison
from bssgui.engine.comparison.experiment.charts import sweep_charts
from bssgui.engine.comparison.experiment.design import Case, Experiment, Plan
from bssgui.engine.comparison.experiment.findings import Entry, Findings
from bssgui.engine.comparison.experiment.ledger import Ledger
from bssgui.engine.comparison.experiment.outcome import Outcome
from bssgui.engine.comparison.report import page, tables
from bssgui.engine.comparison.workers import Workers
from bssgui.engine.export import check_marks
from bssgui.engine.job import Report
from bssgui.engine.snapshot import Task
from bssgui.engine.variant import Variant
from bssgui.errors import InputError, explain
from bssgui.separation.setup import Setup

POLL_SECONDS = 0.1


@dataclass
class Runner:
    """Audio, if it is kept, goes to a folder for each case in `folder`. `jobs` limits the processes."""

    experiment: Experiment
    folder: Path
    overwrite: bool = False
    jobs: int | None = None
    columns: Sequence[tables.Column] = ()  # a single take's own table, once it has run
    _running: dict[Case, Comparison] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.ledger = Ledger(self.folder, self.experiment.audio)

    def entries(self, report: Report) -> Generator[Entry]:
        """Each case as it finishes. One that cannot be used has only `errors`."""
        cases = self.experiment.cases
        count = min(self.jobs or os.process_cpu_count() or 1, len(cases) * len(self.experiment.variants))
        with ThreadPoolExecutor(count) as threads, closing(Workers(count)) as workers:
            left = {threads.submit(self._entry, case, workers) for case in cases}
            try:
                while left:
                    begun = sum(one.share_done for one in list(self._running.values()))
                    report(Task("Comparing", min(1, (len(cases) - len(left) + begun) / len(cases))))
                    done, left = wait(left, POLL_SECONDS, FIRST_COMPLETED)
                    yield from (future.result() for future in done)
            finally:
                threads.shutdown(wait=False, cancel_futures=True)

    def _entry(self, case: Case, workers: Workers) -> Entry:
        try:
            plan = case.plan()
            variants = plan.session.variants
            kept = {} if self.experiment.single else self._kept(plan)
            if len(kept) == len(variants):
                return Entry(case, kept)
            if self.experiment.audio:  # the take's own report needs all of them
                kept = {}
            missing = [variant for variant in variants if variant.name not in kept]
            return self._compare(case, plan, missing, kept, workers)
        except (InputError, OSError) as error:
            return Entry(case, errors=[explain(error)])
        finally:
            self._running.pop(case, None)

    def _kept(self, plan: Plan) -> dict[str, Outcome]:
        outcomes = {variant.name: self.ledger.get(plan, variant) for variant in plan.session.variants}
        return {name: outcome for name, outcome in outcomes.items() if outcome}

    def _compare(
        self, case: Case, plan: Plan, variants: list[Variant], kept: dict[str, Outcome], workers: Workers
    ) -> Entry:
        experiment = self.experiment
        folder = self.folder / case.folder_name
        with ExitStack() as stack:
            if not experiment.audio:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bssgui-room-")))
            elif experiment.single:
                page.check_room(folder, plan.session, self.overwrite)
            else:
                page.check_room(
                    folder, plan.session, self.overwrite or self.ledger.has_begun(case.folder_name)
                )
                self.ledger.begin(case.folder_name)
            comparison = Comparison(
                plan.session, folder, workers, shared=plan.shared, moved=plan.moved, audio=experiment.audio
            )
            self._running[case] = stack.enter_context(closing(comparison))
            _check(comparison, plan)
            comparison.run(variants)
            comparison.wait()
            rows = comparison.rows()
            finished = [result for result in comparison.results if result.finished]
            fresh = {
                result.variant.name: Outcome.of(result, rows, comparison.moments()) for result in finished
            }
            errors = [f"{one.variant.name}: {one.error}" for one in comparison.results if one.error]
            entry = Entry(case, kept | fresh, errors, comparison.faults)
            if finished and experiment.single:
                self.columns = tables.summarise(comparison.results)
                page.write_report(comparison, folder, sweep_charts(Findings(experiment, [entry])))
            elif finished:
                if experiment.audio:
                    page.write_report(comparison, folder)
                for result in finished:
                    self.ledger.put(plan, result.variant, fresh[result.variant.name])
            return entry


def _check(comparison: Comparison, plan: Plan) -> None:
    """Refuse at once what would spoil the whole take."""
    session = plan.session
    inputs = comparison.opened.result()
    take = inputs.take
    if inputs.refusal:
        raise InputError(inputs.refusal)
    for variant in session.variants:
        Setup.resolve(variant.settings(plan.shared), take.channels, take.rate)
    check_marks(session.cues, Setup.resolve(session.settings, take.channels, take.rate), take.seconds)
    for mark in plan.moved:
        said = f"talker {mark.source + 1} cannot have moved"
        if mark.source >= len(inputs.talkers):
            raise InputError(f"{said}: there are only {len(inputs.talkers)} references")
        if mark.time > take.seconds:
            raise InputError(f"{said} at {mark.time:g} s: the recording lasts {take.seconds:.1f} s")
