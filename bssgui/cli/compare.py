"""bssgui compare: several variants on one take, many takes or many rooms, with scores and a report."""

import argparse
import math
import re
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from bssgui.cli.options import add_raw, add_settings, settings_from
from bssgui.cli.progress import ProgressBar
from bssgui.engine.comparison.presets import FIGURES
from bssgui.engine.variant import Variant
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.settings import OPTIONS, Settings
from bssgui.ticks import counted
lazy from bssgui.engine.comparison.experiment import page
lazy from bssgui.engine.comparison.experiment.design import Experiment, Request, TypedMark, figure_request
lazy from bssgui.engine.comparison.experiment.findings import Findings
lazy from bssgui.engine.comparison.experiment.running import Runner
lazy from bssgui.engine.comparison.experiment.sweep import Sweep
lazy from bssgui.engine.comparison.report.tables import Column, as_lines
lazy from bssgui.engine.comparison.report.writing import REPORT

_PLAIN = str.maketrans({"−": "-", "–": "-", "µ": "u", "×": "x", "±": "+-"})  # for pipes of any encoding
_MARK = re.compile(r"(?P<seconds>[^:]+):\s*(?P<kind>talker|output|source)?\s*(?P<number>\d+)", re.IGNORECASE)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="a multichannel file, one mono file per microphone, a take's or simulate's folder, "
        "a folder of takes or scenes, a session, a scene, or a demo's name",
    )
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="where the audio and the report go"
    )
    parser.add_argument(
        "--methods",
        action="append",
        default=[],
        metavar="A,B",
        help="such as ip,fastoss,ilrma,mine.py:Name; add settings with +, as in fastoss+published or "
        "ip+forget=0.98+no-postfilter",
    )
    parser.add_argument(
        "--outputs",
        action="append",
        default=[],
        metavar="NAME=DIR",
        help="another tool's results: a mono file per talker, or one multichannel file; repeatable",
    )
    parser.add_argument(
        "--reference",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="one talker alone, as the reference mic hears them; repeat it for each talker",
    )
    parser.add_argument(
        "--images",
        action="store_true",
        help="each FILE is one talker at every microphone: mix them, and score against them",
    )
    parser.add_argument(
        "--oracle", action="store_true", help="with a scene or simulate's folder, mark its true moves"
    )
    parser.add_argument(
        "--moved",
        action="append",
        default=[],
        type=_mark,
        metavar="SECONDS:N",
        help="mark a move: of talker N if there are references, or else (or as 30:output2) of an output",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result in DIR")
    add_raw(parser)
    _add_experiments(parser.add_argument_group("experiments (the same command resumes an interrupted one)"))
    add_settings(parser, skip=("method",))


def _add_experiments(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--rooms", type=int, metavar="N", help="N seeded rooms like the scene, in place of it")
    group.add_argument("--seed", type=int, metavar="S", help="that of the first room; by default 0")
    group.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="try each value of a setting (forget=0.9,0.98), or of the room's rt60, mics or noise",
    )
    group.add_argument(
        "--figure", choices=FIGURES, help="a paper's experiment, in place of FILE and --methods"
    )
    group.add_argument("--audio", action="store_true", default=None, help="keep each room's audio and report")
    group.add_argument("--no-audio", dest="audio", action="store_false", help="keep only the takes' scores")
    group.add_argument(
        "--jobs", type=int, metavar="N", help="at most N processes; by default one for each core"
    )


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    if arguments.jobs is not None and arguments.jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {arguments.jobs}")
    experiment = Experiment(_request(arguments), output)
    runner = Runner(experiment, output, arguments.overwrite, arguments.jobs)
    if not experiment.single:
        page.check_room(output, arguments.overwrite or runner.ledger.resumed)
        if runner.ledger.resumed:
            print(f"Going on with the unfinished experiment in {output}")
    with ProgressBar() as progress, closing(runner.entries(progress.show)) as entries:
        findings = Findings(experiment, list(entries))
    for problem in findings.problems():
        print(f"bssgui: {problem}", file=sys.stderr)
    failed = any(entry.errors for entry in findings.entries)
    if not findings.rooms:
        return 1
    if experiment.single:
        _print_table([variant.name for variant in experiment.variants], runner.columns)
    else:
        page.write_report(findings, output, linked=experiment.audio)
        _print_findings(findings)
        if not failed:
            runner.ledger.clear()
    print(f"Wrote {output / REPORT}")
    return int(failed)


def _request(arguments: argparse.Namespace) -> Request:
    if bool(arguments.figure) == bool(arguments.files):
        raise InputError("give a take, a folder or a scene to compare on, or else --figure")
    request = figure_request(arguments.figure) if arguments.figure else Request(tuple(arguments.files))
    rooms = request.rooms if arguments.rooms is None else arguments.rooms
    if arguments.seed is not None and rooms is None:
        raise InputError("--seed chooses the rooms of --rooms")
    methods = Variant.parse_list(",".join(arguments.methods))
    return replace(
        request,
        methods=(*request.methods, *methods, *map(Variant.of_outputs, arguments.outputs)),
        groups=_with_guests(request, methods),
        sweeps=(*request.sweeps, *map(Sweep.parse, arguments.sweep)),
        rooms=rooms,
        seed=arguments.seed or 0,
        oracle=request.oracle or arguments.oracle,
        marks=tuple(TypedMark(*typed) for typed in arguments.moved),
        references=tuple(arguments.reference),
        images=arguments.images,
        raw=arguments.raw,
        audio=arguments.audio,
        shared=_given_settings(arguments),
    )


def _with_guests(request: Request, methods: tuple[Variant, ...]) -> dict[str, tuple[Variant, ...]]:
    """Methods that are added to a paper's figure appear in each of its panels."""
    return {title: (*group, *methods) for title, group in request.groups.items()}


def _given_settings(arguments: argparse.Namespace) -> dict[str, object]:
    """Checked here, so that an impossible one is named once and not for every take."""
    typed = {name: value for name, value in vars(arguments).items() if name in OPTIONS}
    direction = {"direction": typed.pop("direction")} if "direction" in typed else {}  # a scene has the array
    settings = settings_from(argparse.Namespace(**typed), Settings())
    return {name: getattr(settings, name) for name in typed} | direction


def _mark(text: str) -> tuple[Event, str]:
    """The mark, and what its number was said to count: "talker", "output" or nothing."""
    typed = _MARK.fullmatch(text.strip())
    try:
        event = Event(float(typed["seconds"]), int(typed["number"]) - 1) if typed else None
    except ValueError:
        event = None
    if not (typed and event and 0 <= event.time < math.inf and event.source >= 0):
        raise argparse.ArgumentTypeError(f"{text!r} is not SECONDS:N, such as 30.5:2, with N counted from 1")
    return event, (typed["kind"] or "").lower().replace("source", "output")


def _print_findings(findings: Findings) -> None:
    rooms = counted(len(findings.rooms), findings.experiment.unit)
    print(f"Mean of {rooms}" + (", with its 95% interval" if len(findings.rooms) > 1 else ""))
    _print_table(list(map(findings.name, findings.arms)), findings.summary())
    if differences := findings.differences():
        print("\nPaired differences")
        pairs = [
            f"{findings.name(arm)} - {findings.baseline(arm).variant.name}" for arm in findings.compared()
        ]
        _print_table(pairs, differences)


def _print_table(names: Sequence[str], columns: Sequence[Column]) -> None:
    lines = [[cell.translate(_PLAIN) for cell in line] for line in as_lines(names, columns)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for first, *others in lines:
        print("  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:], strict=True)]))
