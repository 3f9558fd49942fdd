"""bssgui separate: a recording in, a file per talker out."""

import argparse
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bssgui.audio.writer import FORMATS
from bssgui.cli.options import add_marks, add_raw, add_settings, idle_options, settings_from, tell
from bssgui.cli.progress import ProgressBar
lazy from bssgui.engine.cues import Cues
lazy from bssgui.engine.export import check_marks, separate_to_folder
lazy from bssgui.engine.opening import open_paths
lazy from bssgui.separation.setup import Setup


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a multichannel file, one mono file per microphone, a take's folder, a session or a scene",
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
    parser.add_argument(
        "--format",
        default="wav",
        type=str.lower,
        choices=FORMATS,
        metavar="NAME",
        help=f"of the outputs: {'; '.join(f'{name} ({label})' for name, label in FORMATS.items())}",
    )
    parser.add_argument(
        "--filters", action="store_true", help="also write the filters and beampatterns over time, as arrays"
    )
    add_raw(parser)
    add_marks(parser)
    add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    session = open_paths(arguments.files, raw=arguments.raw)
    settings = settings_from(arguments, session.settings)
    typed = Cues(marks=tuple(arguments.moved))
    cues = replace(session.cues_for(settings), marks=session.cues.marks + typed.marks)
    with _stopped_like_ctrl_c(), session.open_sound() as sound, ProgressBar() as progress:
        check_marks(typed, Setup.resolve(settings, sound.channels, sound.rate), sound.seconds)
        result = separate_to_folder(
            *(sound, settings, cues, arguments.output, progress.show),
            overwrite=arguments.overwrite,
            state=session.state(settings),
            format=arguments.format,
            filters=arguments.filters,
        )
    tell([*idle_options(arguments, settings), *result.faults, *result.notes])
    count = len(result.found)
    written = {0: "no talker was found, so only the rest", 1: "1 source"}.get(count, f"{count} sources")
    folder = os.fsencode(arguments.output).decode(errors="replace")
    print(f"Wrote {sound.seconds:.1f} s to {folder}: {written}")
    if (
        count
        and settings.applies("prime")
        and not (settings.prime or settings.published or settings.low_latency)
    ):
        print("That was frame by frame, as it would be live. --prime uses the whole file, and is cleaner.")
    return 0


@contextmanager
def _stopped_like_ctrl_c() -> Iterator[None]:
    """Let `kill` and a closed terminal clear away the unfinished files too."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # not under nohup
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
