"""The options that subcommands share. They follow from `OPTIONS`, and count from 1."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from bssgui.arrays.geometry import Geometry
from bssgui.audio.channels import parse_channel, parse_channels
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.settings import OPTIONS, Option, Settings

_METAVARS = {int: "N", float: "X", tuple: "LIST", Geometry: "NAME|FILE"}
_NAMED_METAVARS = {"method": "NAME", "weight": "NAME", "direction": "DEG", "forget": "A", "states": "J"}


def add_settings(parser: argparse.ArgumentParser, skip: Collection[str] = ()) -> None:
    """Add an option for every field of `Settings` but those in `skip`."""
    basics = parser.add_argument_group("separation")
    additions = parser.add_argument_group("this project's additions (--published turns them all off)")
    for name, option in OPTIONS.items():
        if name not in skip:
            flag = (option.flag or name).replace("_", "-")
            add = partial(
                (additions if option.addition and option.kind is bool else basics).add_argument,
                dest=name,
                default=argparse.SUPPRESS,
            )
            text = option.help.replace("%", "%%")
            if option.kind is bool:  # only the one that changes the default is listed
                on = option.usual
                add(f"--{flag}", action="store_true", help=argparse.SUPPRESS if on else text)
                add(
                    f"--no-{flag}",
                    action="store_false",
                    help=f"turn off: {text}" if on else argparse.SUPPRESS,
                )
            else:
                add(f"--{flag}", **_keywords(name, option, text))


def settings_from(arguments: argparse.Namespace, base: Settings | None = None) -> Settings:
    """`base`, or the defaults, changed by the options that were given."""
    given = {name: value for name, value in vars(arguments).items() if name in OPTIONS}
    if "array" in given:
        from bssgui.arrays import load_geometry

        given["array"] = load_geometry(given["array"])
    return replace(base or Settings(), **given)


def add_marks(parser: argparse.ArgumentParser) -> None:
    """Add `--moved`; `arguments.moved` is then a list of `Event`, in the order typed."""
    parser.add_argument(
        "--moved",
        action="append",
        default=[],
        type=_mark,
        metavar="SECONDS:SOURCE",
        help="press the Moved button of that source at that time; repeatable",
    )


def _keywords(name: str, option: Option, text: str) -> dict[str, Any]:
    keywords = {"metavar": _NAMED_METAVARS.get(name) or _METAVARS.get(option.kind, "NAME"), "help": text}
    if option.choices:
        listed = ", ".join(
            choice + " (default)" * (choice == getattr(Settings, name)) for choice in option.choices
        )
        return {**keywords, "type": str.lower, "choices": option.choices, "help": f"{listed}: {text}"}
    if name == "reference_mic":
        return {**keywords, "type": _typed(parse_channel)}
    return {**keywords, "type": {tuple: _typed(parse_channels), Geometry: str}.get(option.kind, option.kind)}


def _typed(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """argparse shows the reason only for its own kind of error."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def _mark(text: str) -> Event:
    try:
        seconds, source = text.split(":")
        event = Event(float(seconds), int(source) - 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not SECONDS:SOURCE, such as 30.5:2") from None
    if not 0 <= event.time < math.inf or event.source < 0:
        raise argparse.ArgumentTypeError(f"in {text!r}, seconds count from 0 and sources from 1")
    return event
