"""bssgui separate: a recording in, a file per talker out."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from bssgui.cli.options import add_marks, add_settings, settings_from
from bssgui.cli.progress import Progress
from bssgui.separation.methods import Trait


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a multichannel file, one mono file per microphone, or the folder of a take to run again",
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="DIR",
        help="where source1.wav ... and run.json go",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result in DIR")
    add_marks(parser)
    add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    from bssgui.audio.recording import Recording
    from bssgui.engine.cues import Cues
    from bssgui.engine.export import check_marks, separate_to_folder
    from bssgui.engine.folder import find_take
    from bssgui.engine.sound import fit, probe

    take = find_take(arguments.files)
    settings = settings_from(arguments, take.settings if take else None)
    take = take.with_settings(settings) if take else None
    typed = Cues(marks=tuple(arguments.moved))
    cues = replace(take.cues, marks=take.cues.marks + typed.marks) if take else typed
    with Recording(take.input if take else arguments.files) as recording, Progress() as progress:
        check_marks(typed, fit(settings, probe(recording), recording.rate)[0], recording.seconds)
        result = separate_to_folder(
            *(recording, settings, cues, arguments.output, progress.show),
            overwrite=arguments.overwrite,
            state=take.state if take else None,
        )
    for fault in result.faults:
        print(f"bssgui: {fault}.", file=sys.stderr)
    if typed.marks and Trait.MARKS not in settings.info.traits:
        print(f"bssgui: --moved has no effect on {settings.method}.", file=sys.stderr)
    count = result.setup.outputs
    print(f"Wrote {count} source{'s' * (count > 1)} of {recording.seconds:.1f} s to {arguments.output}")
    return 0
