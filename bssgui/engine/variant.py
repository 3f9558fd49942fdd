"""A method with its settings, and how to spell one: `fastoss+published`, `ip+forget=0.98+no-postfilter`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from bssgui.errors import InputError
from bssgui.separation.methods import METHODS
from bssgui.separation.settings import OPTIONS, Settings

MOST_VARIANTS = 6
SHARED = ("mics", "array", "reference_mic")  # these describe the input, so every variant has the same
CHANGEABLE = tuple(name for name in OPTIONS if name not in ("method", *SHARED))

Changes = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Variant:
    """A method, and the settings in which it differs from those that all variants share."""

    method: str
    changes: Changes = ()

    @classmethod
    def parse(cls, spelling: str) -> Variant:
        method, *words = (word.strip() for word in spelling.lower().split("+"))
        if method not in METHODS:
            raise InputError(f"{method!r} is not a method: choose from {', '.join(METHODS)}")
        changes = dict(_change(word, spelling) for word in words)
        return cls(method, tuple((name, changes[name]) for name in CHANGEABLE if name in changes))

    @classmethod
    def between(cls, shared: Settings, settings: Settings) -> Variant:
        """The variant that turns `shared` into `settings`, as far as that changes the result."""
        changes = differences(shared, settings)
        return cls(settings.method, tuple((name, value) for name, value in changes if settings.applies(name)))

    def settings(self, shared: Settings) -> Settings:
        try:
            settings = replace(shared, method=self.method, **dict(self.changes))
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        for name, _ in self.changes:
            if not settings.applies(name):
                published = " as published" * settings.published
                raise InputError(f"{self.name}: {_word(name)} has no effect on {self.method}{published}")
        return settings

    @property
    def name(self) -> str:
        """The spelling, which is also its folder's name."""
        words = [
            {True: _word(name), False: f"no-{_word(name)}"}[value]
            if isinstance(value, bool)
            else f"{_word(name)}={_text(value)}"
            for name, value in self.changes
        ]
        return "+".join([self.method, *words])

    @property
    def label(self) -> str:
        """The same in words."""
        return ", ".join([METHODS[self.method].label, *in_words(self.changes)])


def same_result(one: Settings, other: Settings) -> bool:
    """Whether two settings for one take differ only in what has no effect."""
    return Variant.between(one, other) == Variant(one.method)


def differences(shared: Settings, settings: Settings) -> Changes:
    values = [(name, getattr(settings, name)) for name in CHANGEABLE]
    return tuple((name, value) for name, value in values if value != getattr(shared, name))


def in_words(changes: Changes) -> list[str]:
    return [
        "no " * (not value) + OPTIONS[name].label.lower() + " (not causal)" * (value and name == "prime")
        if isinstance(value, bool)
        else f"{OPTIONS[name].label.lower()} {_text(value)}"
        for name, value in changes
    ]


def check_variants(variants: Sequence[Variant]) -> None:
    if len(variants) > MOST_VARIANTS:
        raise InputError(f"up to {MOST_VARIANTS} methods can be compared at once, not {len(variants)}")
    for index, variant in enumerate(variants):
        if variant in variants[:index]:
            raise InputError(f"the method {variant.name} is listed twice")


def _word(name: str) -> str:
    return name.replace("_", "-")


def _text(value: Any) -> str:
    return "auto" if value is None else str(value).removesuffix(".0")


def _change(word: str, spelling: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in word.partition("="))
    name = key.replace("-", "_").removeprefix("no_")
    if name not in CHANGEABLE:
        listed = ", ".join(map(_word, CHANGEABLE))
        raise InputError(f"in {spelling!r}, {key!r} is not a setting of one method: choose from {listed}")
    kind, negated = OPTIONS[name].kind, len(name) < len(key)
    if kind is bool:
        if equals:
            raise InputError(f"in {spelling!r}, write {_word(name)} or no-{_word(name)}, with no value")
        return name, not negated
    if negated or not text:
        raise InputError(f"in {spelling!r}, {_word(name)} needs a value: {_word(name)}=...")
    try:
        return name, None if text == "auto" else kind(text)
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"in {spelling!r}, {key} must be {wanted}, not {text!r}") from None
