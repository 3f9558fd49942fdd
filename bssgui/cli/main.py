"""The `bssgui` command: pick the subcommand, and turn bad input into one message.

A subcommand is the module `bssgui.cli.<name>`, with `configure(parser)` and `run(arguments) -> int`.
Only the one that is asked for is imported.
"""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from bssgui import __version__
from bssgui.errors import InputError, explain

COMMANDS = {
    "separate": "separate a recording into a file per talker",
    "compare": "run several methods on a recording, score them and write a report",
    "record": "record from a microphone array, separating as it goes",
    "simulate": "render a simulated room: the mixture, the array and the references",
    "devices": "list the sound devices",
}
# The matrices are tiny, so a pool of BLAS threads only takes the core that the audio needs.
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28)

    def _format_usage(self, usage, actions, groups, prefix):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        """Name only what must be given; the options are listed below anyway."""
        needed = [action for action in actions if action.required or not action.option_strings]
        line = super()._format_usage(usage, needed, [], prefix)
        return line if usage else f"{line.rstrip()} [options]\n\n"


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """The parser of one subcommand, or with None the window's."""
    if command:
        program, description = f"bssgui {command}", f"{COMMANDS[command][0].upper()}{COMMANDS[command][1:]}."
    else:
        listed = "".join(f"\n  {name:10}{summary}" for name, summary in COMMANDS.items())
        program = "bssgui"
        description = (
            "Watch and hear moving talkers being separated. With no command, open the window.\n\n"
            f"commands (bssgui COMMAND --help says more):{listed}"
        )
    parser = _Parser(program, description=description, formatter_class=_Formatter, allow_abbrev=False)
    if not command:
        parser.add_argument("--version", action="version", version=f"bssgui {__version__}")
    _module(command).configure(parser)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    for name in THREAD_LIMITS:  # read when numpy loads, here and in every process that starts from here
        os.environ.setdefault(name, "1")
    words = list(sys.argv[1:] if words is None else words)
    command = words.pop(0) if words and words[0] in COMMANDS else None
    try:
        return _module(command).run(build_parser(command).parse_intermixed_args(words))
    except (InputError, OSError) as error:
        print(f"bssgui: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def _module(command: str | None) -> ModuleType:
    return importlib.import_module(f"bssgui.cli.{command or 'window'}")
