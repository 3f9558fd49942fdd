"""Refuse a mark, a join or an aim that the method cannot obey."""

from dataclasses import replace

from bssgui.engine.cues import Joining
from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup
lazy from bssgui.engine.commands import Drop, Join


def check_source(source: int, setup: Setup) -> None:
    if not 0 <= source < setup.outputs:
        raise InputError(f"source {source + 1} cannot have moved: there are only {setup.outputs} sources")


def joining(command: Join | Drop, time: float, setup: Setup) -> Joining:
    """The cue for a command, if it can be obeyed."""
    join = Joining(time, command.source, getattr(command, "into", None))
    if not setup.has_rest:
        raise InputError(
            f"{method_name(setup.settings)} has fixed outputs, which cannot be joined or dropped"
        )
    if join.source == join.into or not all(0 <= one < setup.outputs for one in (join.source, join.into or 0)):
        raise InputError("only a talker's lane can be dropped, or joined to another talker's")
    return join


def method_name(settings: Settings) -> str:
    return f"{settings.info.label} as published" if settings.published else settings.info.label


def check_aim(settings: Settings, azimuth: float | None) -> None:
    if not settings.applies("direction"):
        raise InputError(f"{method_name(settings)} cannot be aimed")
    replace(settings, direction=azimuth or 0)  # refuses a missing geometry, or an angle that is none
