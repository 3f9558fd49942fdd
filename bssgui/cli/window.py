"""bssgui with no command: the window."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from bssgui.cli.options import add_marks, add_raw, add_settings, idle_options, settings_from, tell
from bssgui.errors import InputError
from bssgui.scenes import DEMOS, load_scene
from bssgui.separation.settings import Settings
lazy from bssgui.engine import opening
lazy from bssgui.engine.session import Session
lazy from bssgui.gui import app

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="a multichannel file, one mono file per microphone, a take's folder, a session or a scene",
    )
    parser.add_argument(
        "--demo",
        nargs="?",
        const="jump",
        type=str.lower,
        choices=tuple(DEMOS),
        help="play a simulated room, with a guide; jump unless another is named",
    )
    add_raw(parser)
    add_marks(parser)
    add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.demo and arguments.files:
        raise InputError("give either files or --demo, not both")
    if arguments.demo:
        session = opening.scene_session(load_scene(arguments.demo), Settings())
    else:
        session = opening.open_paths(arguments.files, raw=arguments.raw) if arguments.files else Session()
    cues = replace(session.cues, marks=(*session.cues.marks, *arguments.moved))
    session = replace(session, settings=settings_from(arguments, session.settings), cues=cues)
    if session.files or session.scene:
        session = opening.playable(session, arguments.moved)
    elif arguments.moved:
        raise InputError("--moved needs a recording or --demo")
    tell(idle_options(arguments, session.settings))
    if sys.platform == "linux" and not any(map(os.environ.get, DISPLAY_VARIABLES)):  # Qt would abort
        raise InputError("there is no display for the window; bssgui separate and compare need none")
    return app.run(session, arguments.files)
