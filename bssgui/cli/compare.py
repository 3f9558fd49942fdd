"""bssgui compare: several variants on one take or a folder of takes, with scores and a report."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.cli.options import add_marks, add_settings, settings_from
from bssgui.cli.progress import Progress
from bssgui.engine.session import Session
from bssgui.engine.variant import SHARED, Variant, check_variants
from bssgui.errors import InputError
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings

if TYPE_CHECKING:
    from bssgui.engine.comparison.report.tables import Column

DEFAULT_VARIANTS = (Variant.parse("fastoss"), Variant.parse("fastoss+published"))
_PLAIN = str.maketrans("−–µ×", "--ux")  # for terminals and pipes of any encoding


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a multichannel file, one mono file per microphone, a take's folder, a folder of takes, "
        "a session, or a scene",
    )
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="where the audio and the report go"
    )
    parser.add_argument(
        "--methods",
        action="append",
        default=[],
        metavar="A,B",
        help="up to six, such as ip,fastoss; add settings with +, as in fastoss+published or "
        "ip+forget=0.98+no-postfilter",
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
    parser.add_argument("--oracle", action="store_true", help="with a scene, mark its true moves")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result in DIR")
    add_marks(parser)
    add_settings(parser, skip=("method",))


def run(arguments: argparse.Namespace) -> int:
    from bssgui.engine.comparison.batch import compare_takes
    from bssgui.engine.comparison.report import page
    from bssgui.engine.comparison.takes import references_beside, takes_in

    files, output = arguments.files, arguments.output
    settings_from(arguments)  # an impossible option is named once, and not for every take
    variants = _variants(arguments.methods)
    takes = takes_in(files[0], output) if len(files) == 1 else None
    if takes is None:
        plans = {"": partial(_plan, arguments, variants, files, arguments.reference)}
    elif arguments.reference or arguments.images:
        raise InputError(
            "--reference and --images are for one take; in a folder, name them TAKE.reference1.wav"
        )
    else:
        page.check_room(output, Session(), arguments.overwrite)
        variants = variants or DEFAULT_VARIANTS
        plans = {
            name: partial(_plan, arguments, variants, [path], references_beside(path))
            for name, path in takes.items()
        }

    entries = []
    with (
        Progress() as progress,
        closing(compare_takes(plans, output, arguments.overwrite, progress.show)) as done,
    ):
        for entry in done:
            progress.clear()
            entries.append(entry)
            for problem in (*entry.errors, *entry.faults):
                print("bssgui:", *filter(None, [entry.name and f"{entry.name}:", problem]), file=sys.stderr)
    if takes:
        page.write_index(output, files[0].resolve().name, variants, entries)
    if good := [entry for entry in entries if entry.rows]:
        if takes:
            print(f"Mean of {len(good)} take{'s' * (len(good) > 1)}")
        _print_table(good[0].variants, page.means(good) if takes else good[0].columns)
        print(f"Wrote {output / page.REPORT}")
    return int(any(entry.errors for entry in entries))


def _variants(texts: Sequence[str]) -> tuple[Variant, ...]:
    spellings = re.split(r"[,;]", ",".join(texts))
    variants = tuple(Variant.parse(spelling) for spelling in spellings if spelling.strip())
    check_variants(variants)
    return variants


def _plan(
    arguments: argparse.Namespace,
    variants: tuple[Variant, ...],
    files: list[Path],
    references: Sequence[Path],
) -> tuple[Session, Settings]:
    """What `files` bring with them, changed by what was typed; and the settings that the variants share."""
    from bssgui.engine.comparison.takes import open_take

    session = Session(files=tuple(files), mixed=True) if arguments.images else open_take(files)
    if references and (session.mixed or session.scene):
        raise InputError("--reference is not needed: source images and scenes bring their own")
    if arguments.oracle and (arguments.moved or not session.scene):
        raise InputError("--oracle marks a scene's true moves: it needs a scene, and no --moved")
    shared = settings_from(arguments, session.shared)
    variants = variants or session.variants or DEFAULT_VARIANTS
    each = [variant.settings(shared) for variant in variants]
    if session.cues.marks or session.names:  # they number the outputs of the session's own settings
        own = replace(session.settings, **{name: getattr(shared, name) for name in SHARED})
    else:
        own = next((settings for settings in each if Trait.MARKS in settings.info.traits), each[0])
    return replace(
        session,
        references=tuple(references) or session.references,
        settings=own,
        cues=replace(session.cues, marks=(*session.cues.marks, *arguments.moved)),
        variants=variants,
        oracle=arguments.oracle or (session.oracle and not arguments.moved),
    ), shared


def _print_table(variants: Sequence[Variant], columns: Sequence[Column]) -> None:
    table = [
        ["Method", *(variant.name for variant in variants)],
        *([one.title, *one.cells] for one in columns),
    ]
    widths = [max(map(len, column)) for column in table]
    for first, *others in zip(*table, strict=True):
        line = "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])])
        print(line.translate(_PLAIN))
