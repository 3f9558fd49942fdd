"""How a method is named with its parameters: `ilrma+iterations=50`, `mine.py:Name+key=value`."""

import ast
import re
from pathlib import Path
from typing import Any

from bssgui.errors import InputError

_OWN = re.compile(r"(?P<place>.+?\.py|[\w.]+):(?P<name>\w+)(?=\s*(\+|$))", re.IGNORECASE)
_JOINT = re.compile(r"\+(?![\d.])")  # the plus of 1e+3 joins nothing


class Unapproved(str):
    """A user's method that a take or a session named. It is code, so it does not run until they agree."""


def split(spelling: str) -> tuple[str, list[str]]:
    """The method, and the words that follow it."""
    spelling = spelling.strip()
    own = _OWN.match(spelling)
    if own:
        return own[0], [word.strip() for word in _JOINT.split(spelling[own.end() :])[1:]]
    method, *words = (word.strip() for word in _JOINT.split(spelling.lower()))
    return method, words


def address(spelling: str) -> tuple[str, str] | None:
    """The file or module of a user's method, and its name in there. None for any other method."""
    own = _OWN.match(spelling.strip())
    return (own["place"], own["name"]) if own else None


def is_file(place: str) -> bool:
    return place.lower().endswith(".py")


def parameters(spelling: str) -> dict[str, Any]:
    """`key=value` is a number, true, false, none or else text. A bare `key` is true, and `no-key` false."""
    return dict(_parameter(word, spelling) for word in split(spelling)[1])


def for_saving(spelling: str) -> str:
    """With an absolute path, so that it means the same from any folder."""
    own = address(spelling)
    if own and is_file(own[0]):
        return str(Path(own[0]).expanduser().absolute()) + spelling.removeprefix(own[0])
    return str(spelling)


def from_saved(spelling: str) -> str:
    return Unapproved(spelling) if address(spelling) else spelling


def _parameter(word: str, spelling: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in word.partition("="))
    name = key.replace("-", "_")
    if not name.isidentifier() or (equals and not text):
        raise InputError(f"in {spelling!r}, {word!r} is not KEY=VALUE")
    if not equals:
        return (name[3:], False) if key.startswith("no-") else (name, True)
    constants = {"true": True, "false": False, "none": None}
    if text.lower() in constants:
        return name, constants[text.lower()]
    try:
        return name, ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError:
        return name, text
