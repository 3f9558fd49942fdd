"""The options that subcommands share. They follow from `OPTIONS`, and count from 1."""

import argparse
import math
import sys
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from bssgui.arrays.geometry import Geometry
from bssgui.audio.channels import parse_channel, parse_channels
from bssgui.audio.raw import EXAMPLE, RawFormat
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.methods import BASELINES, Trait
from bssgui.separation.settings import OPTIONS, Option, Settings
lazy from bssgui.arrays import load_geometry

_METAVARS = {int: "N", float: "X", tuple: "LIST", Geometry: "NAME|FILE"}
_NAMED_METAVARS = {
    "method": "NAME",
    "weight": "NAME",
    "direction": "DEG",
    "forget": "A",
    "states": "J",
    "sources": "N|auto",
}


def add_settings(parser: argparse.ArgumentParser, skip: Collection[str] = ()) -> None:
    """Add an option for every field of `Settings` but those in `skip`."""
    basics = parser.add_argument_group("separation")
    additions = parser.add_argument_group("this project's additions (--published turns them all off)")
    for name, option in OPTIONS.items():
        if name not in skip:
            add = partial(
                (additions if option.addition and option.kind is bool else basics).add_argument,
                dest=name,
                default=argparse.SUPPRESS,
            )
            text = option.help.replace("%", "%%")
            if option.kind is bool:  # only the one that changes the default is listed
                on = option.usual
                add(_flag(name), action="store_true", help=argparse.SUPPRESS if on else text)
                add(
                    _flag(name, False),
                    action="store_false",
                    help=f"turn off: {text}" if on else argparse.SUPPRESS,
                )
            else:
                add(_flag(name), **_keywords(name, option, text))


def settings_from(arguments: argparse.Namespace, base: Settings | None = None) -> Settings:
    """`base`, or the defaults, changed by the options that were given."""
    given = {name: value for name, value in vars(arguments).items() if name in OPTIONS}
    if "array" in given:
        given["array"] = load_geometry(given["array"])
    return replace(base or Settings(), **given)


def idle_options(arguments: argparse.Namespace, settings: Settings) -> list[str]:
    """A sentence for each option that was given and has no effect with `settings`."""
    given = {name: value for name, value in vars(arguments).items() if name in OPTIONS and value is not None}
    flags = [_flag(name, value) for name, value in given.items() if not settings.applies(name)]
    if getattr(arguments, "moved", None) and Trait.MARKS not in settings.info.traits:
        flags.append("--moved")
    method = f"{settings.method} as published" if settings.published else settings.method
    return [f"{flag} has no effect on {method}" for flag in flags]


def tell(notes: Iterable[str]) -> None:
    """A line for each, on standard error."""
    for note in notes:
        print(f"bssgui: {note}.", file=sys.stderr)


def add_raw(parser: argparse.ArgumentParser) -> None:
    """Add `--raw`; `arguments.raw` is then a `RawFormat`, or None."""
    parser.add_argument(
        "--raw",
        type=_typed(RawFormat.parse),
        metavar="FORMAT:CHANNELS:RATE",
        help=f"the input has no header: its samples as FFmpeg names them, such as {EXAMPLE}",
    )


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


def _flag(name: str, value: Any = True) -> str:
    """As it is typed."""
    word = (OPTIONS[name].flag or name).replace("_", "-")
    return f"--no-{word}" if value is False else f"--{word}"


def _keywords(name: str, option: Option, text: str) -> dict[str, Any]:
    keywords = {"metavar": _NAMED_METAVARS.get(name) or _METAVARS.get(option.kind, "NAME"), "help": text}
    listed = ", ".join(
        f"{one} (default)" if one == getattr(Settings, name) else one for one in option.choices
    )
    if name == "method":
        others = f"a baseline ({', '.join(BASELINES)}), or your own as FILE.py:NAME"
        return {**keywords, "help": f"{text}: {listed}; {others}"}
    if name == "sources":
        return {**keywords, "type": _sources}
    if option.choices:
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


def _sources(text: str) -> int | None:
    try:
        return None if text.strip().lower() == "auto" else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number of talkers nor auto") from None


def _mark(text: str) -> Event:
    try:
        seconds, source = text.split(":")
        event = Event(float(seconds), int(source) - 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not SECONDS:SOURCE, such as 30.5:2") from None
    if not 0 <= event.time < math.inf or event.source < 0:
        raise argparse.ArgumentTypeError(f"in {text!r}, seconds count from 0 and sources from 1")
    return event
