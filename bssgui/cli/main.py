"""The `bssgui` command: pick the subcommand, and turn bad input into one message.

A subcommand is the module `bssgui.cli.<name>`, with `configure(parser)` and `run(arguments) -> int`.
Only the one that is asked for is imported.
"""

import argparse
import atexit
import difflib
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from bssgui import __version__
from bssgui.errors import InputError, explain
from bssgui.system import print_anything
lazy from bssgui.gui.libraries import advice

COMMANDS = {  # what each must be given, and what it does
    "separate": ("FILE... -o DIR", "Separate a recording into a file per talker"),
    "compare": ("FILE... -o DIR", "Run methods side by side, score them and write a report"),
    "record": ("--device NAME -o DIR", "Record from a microphone array, separating as it goes"),
    "stream": ("FILE|-|--device NAME", "Separate as sound arrives, and pass it on to another program"),
    "simulate": ("SCENE -o DIR", "Render a simulated room, with its array and references"),
    "devices": ("", "List the sound devices"),
}
# The matrices are tiny, so a pool of BLAS threads only takes the core that the audio needs.
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """The parser of one subcommand, or with None the window's."""
    if command:
        needed, summary = COMMANDS[command]
        usage, description = f"%(prog)s {needed}{' [options]' * bool(needed)}", f"{summary}."
    else:
        listed = "".join(f"\n  {name:10}{summary}" for name, (_, summary) in COMMANDS.items())
        usage = "%(prog)s [FILE...] [options]\n       %(prog)s COMMAND ..."
        description = (
            "Watch and hear moving talkers being separated.\nWith no command, this opens the window.\n\n"
            f"commands (bssgui COMMAND --help says more):{listed}"
        )
    layout = partial(argparse.RawDescriptionHelpFormatter, max_help_position=28)
    program = f"bssgui {command}" if command else "bssgui"
    parser = _Parser(program, usage, description, formatter_class=layout, allow_abbrev=False)
    if not command:
        parser.add_argument("--version", action="version", version=f"bssgui {__version__}")
    _module(command).configure(parser)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    for name in THREAD_LIMITS:  # read when numpy loads, here and in every process that starts from here
        os.environ.setdefault(name, "1")
    print_anything()
    if words is None and sys.argv[1:2] and sys.argv[1] in COMMANDS:
        _spare_the_collector()
    words = list(sys.argv[1:] if words is None else words)
    command = words.pop(0) if words and words[0] in COMMANDS else None
    try:
        if words and not command:
            _refuse_typo(words[0])
        return _module(command).run(build_parser(command).parse_intermixed_args(words))
    except (InputError, OSError) as error:
        print(f"bssgui: {explain(error)}", file=sys.stderr)
        return 1
    except ImportError as error:
        if "PyQt6" not in (error.path or "") or not advice():
            raise
        print(f"bssgui: {advice()}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED


def _spare_the_collector() -> None:
    """Sweeping all that numba loads, as it loads and again at the exit, would take a tenth of a second."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


def _refuse_typo(word: str) -> None:
    """A mistyped command would otherwise be taken for a file to open in the window."""
    close = difflib.get_close_matches(word.lower(), COMMANDS, 1, 0.7)
    if close and word.isalpha() and not Path(word).exists():
        raise InputError(f"{word!r} is neither a file nor a command: did you mean {close[0]}?")


def _module(command: str | None) -> ModuleType:
    return importlib.import_module(f"bssgui.cli.{command or 'window'}")
