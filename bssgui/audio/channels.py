"""Channels as people type them, counted from 1."""

import re

from bssgui.errors import InputError

HIGHEST_CHANNEL = 1024  # libsndfile's limit


def parse_channel(text: str) -> int:
    """The same channel counted from 0."""
    if not re.fullmatch(r"\d{1,9}", text.strip()) or not 1 <= int(text) <= HIGHEST_CHANNEL:
        raise InputError(f"a channel must be a number from 1 to {HIGHEST_CHANNEL}, not {text!r}")
    return int(text) - 1


def parse_channels(text: str) -> tuple[int, ...]:
    """Such as "2-5" or "1,3,6-8". A falling range reverses the order."""
    channels: list[int] = []
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-–]\s*", "-", text).strip(",; ")):
        start, dash, end = part.partition("-")
        first, last = parse_channel(start), parse_channel(end if dash else start)
        step = 1 if first <= last else -1
        channels += range(first, last + step, step)
    return tuple(channels)
