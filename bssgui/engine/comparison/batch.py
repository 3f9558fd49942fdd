"""Comparisons with no display: each take is run to its end, and written with its report."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

from bssgui.engine.comparison.comparison import Comparison
from bssgui.engine.comparison.report import page, tables
from bssgui.engine.comparison.workers import MOST_WORKERS, Workers
from bssgui.engine.export import check_marks
from bssgui.engine.pipeline import Report
from bssgui.engine.session import Session
from bssgui.engine.snapshot import Task
from bssgui.errors import InputError, explain
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

Plan = Callable[[], tuple[Session, Settings]]  # the take, and the settings that its variants share
POLL_SECONDS = 0.1


def compare_takes(
    plans: Mapping[str, Plan], folder: Path, overwrite: bool, report: Report
) -> Generator[page.Entry, None, None]:
    """Write each take to `folder / name`, several at once. A bad one has only `errors`."""
    running: dict[str, Comparison] = {}

    def compare(name: str) -> page.Entry:
        try:
            session, shared = plans[name]()
            page.check_room(folder / name, session, overwrite)
            with closing(Comparison(session, folder / name, workers, shared=shared)) as running[name]:
                return _finish(name, running[name])
        except (InputError, OSError) as error:
            return page.Entry(name, errors=[explain(error)])
        finally:
            running.pop(name, None)

    with ThreadPoolExecutor(MOST_WORKERS) as threads, closing(Workers()) as workers:
        futures: list[Future[page.Entry]] = [threads.submit(compare, name) for name in plans]
        try:
            for future in futures:
                while not wait([future], POLL_SECONDS).done:
                    done = sum(map(Future.done, futures)) + sum(
                        one.share_done for one in list(running.values())
                    )
                    report(Task("Comparing", done / len(plans)))
                yield future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def _finish(name: str, comparison: Comparison) -> page.Entry:
    session, inputs = comparison.session, comparison.opened.result()
    take = inputs.take
    if inputs.refusal:
        raise InputError(inputs.refusal)
    for settings in (variant.settings(comparison.shared) for variant in session.variants):
        Setup.resolve(settings, take.channels, take.rate)
    check_marks(session.cues, Setup.resolve(session.settings, take.channels, take.rate), take.seconds)
    comparison.run(session.variants)
    comparison.wait()
    results = comparison.results
    errors = [f"{result.variant.name}: {result.error}" for result in results if result.error]
    if len(errors) == len(results):
        raise InputError(results[0].error)
    page.write_report(comparison, comparison.folder)
    rows = list(tables.summary_rows(results, comparison.rows()))
    return page.Entry(name, session.variants, tables.summarise(results), rows, errors, comparison.faults)
