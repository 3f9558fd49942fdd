"""A method with its settings, and how to spell one: `fastoss+published`, `ip+forget=0.98+no-postfilter`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from bssgui.errors import InputError
from bssgui.separation.methods import Trait, method_info
from bssgui.separation.outside import spelling
from bssgui.separation.settings import FOR_EVERY_METHOD, OPTIONS, Settings

SHARED = ("mics", "array", "reference_mic")  # these describe the input, so every variant has the same
CHANGEABLE = tuple(name for name in OPTIONS if name not in ("method", *SHARED))
_FILES = "outputs:"  # begins another tool's results in a session file
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')  # in a folder's name, on some system

type Changes = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Variant:
    """A method, and the settings in which it differs from those that all variants share.

    With `outputs`, it is what another tool left in that folder or file, and `method` is only its name.
    """

    method: str
    changes: Changes = ()
    outputs: Path | None = None

    @classmethod
    def parse(cls, text: str) -> Variant:
        """After a baseline or a user's method, a word that is not one of its settings is its parameter."""
        method, words = spelling.split(text)
        if Trait.OUTSIDE in method_info(method).traits:
            parameters = [word for word in words if _key(word) not in FOR_EVERY_METHOD]
            words = [word for word in words if word not in parameters]
            method = "+".join([method, *{_key(word): word for word in parameters}.values()])
            Settings(method)  # checks the parameters' names
        changes = dict(_change(word.lower(), text) for word in words)
        return cls(method, tuple((name, changes[name]) for name in CHANGEABLE if name in changes))

    @classmethod
    def parse_list(cls, text: str) -> tuple[Variant, ...]:
        """Commas, semicolons or new lines part them."""
        return tuple(cls.parse(part) for part in re.split(r"[,;\n]", text) if part.strip())

    @classmethod
    def of_outputs(cls, text: str) -> Variant:
        """From NAME=PATH, or a PATH that gives its own name."""
        name, equals, place = text.partition("=")
        if not equals or Path(text).exists():
            return cls(Path(text).absolute().name, outputs=Path(text))
        if not name.strip() or not place:
            raise InputError(f"{text!r} is not NAME=DIR")
        return cls(name.strip(), outputs=Path(place).expanduser())

    @classmethod
    def between(cls, shared: Settings, settings: Settings) -> Variant:
        """The variant that turns `shared` into `settings`, as far as that changes the result."""
        changes = differences(shared, settings)
        return cls(settings.method, tuple((name, value) for name, value in changes if settings.applies(name)))

    @classmethod
    def from_json(cls, text: str) -> Variant:
        """A user's method comes back `Unapproved`."""
        if text.startswith(_FILES) and "=" in text:
            return cls.of_outputs(text.removeprefix(_FILES))
        variant = cls.parse(text)
        return replace(variant, method=spelling.from_saved(variant.method))

    def to_json(self) -> str:
        if self.outputs:
            return f"{_FILES}{self.method.replace('=', '-')}={self.outputs.absolute()}"
        return spelling.for_saving(self.name)

    def settings(self, shared: Settings) -> Settings:
        """Another tool's results have none of their own."""
        if self.outputs:
            return shared
        try:
            settings = replace(shared, method=self.method, **dict(self.changes))
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        for name, _ in self.changes:
            if not settings.applies(name):
                method = f"{self.method} as published" if settings.published else self.method
                raise InputError(f"{self.name}: {_word(name)} has no effect on {method}")
        return settings

    @cached_property
    def traits(self) -> Trait:
        return Trait.SEPARATES | Trait.OUTSIDE if self.outputs else method_info(self.method).traits

    @property
    def name(self) -> str:
        """The spelling."""
        return "+".join([self.method, *(_spelt(name, value) for name, value in self.changes)])

    @property
    def folder_name(self) -> str:
        """`name` without a user's folders, and without what some file system refuses."""
        own = None if self.outputs else spelling.address(self.method)
        name = PurePath(own[0]).name + self.name.removeprefix(own[0]) if own else self.name
        return _UNSAFE.sub("-", name)

    @cached_property
    def title(self) -> str:
        """The method in words."""
        return self.method if self.outputs else method_info(self.method).label

    @property
    def detail(self) -> str:
        """Its parameters and settings in words."""
        parameters = [] if self.outputs else spelling.split(self.method)[1]
        return ", ".join([*(word.replace("=", " ") for word in parameters), *in_words(self.changes)])

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.title, self.detail]))


def same_result(one: Settings, other: Settings) -> bool:
    """Whether two settings for one take differ only in what has no effect."""
    return Variant.between(one, other) == Variant(one.method)


def differences(shared: Settings, settings: Settings) -> Changes:
    values = [(name, getattr(settings, name)) for name in CHANGEABLE]
    return tuple((name, value) for name, value in values if value != getattr(shared, name))


def in_words(changes: Changes) -> list[str]:
    return [_in_words(name, value) for name, value in changes]


def check_variants(variants: Sequence[Variant]) -> None:
    seen: dict[str, Variant] = {}
    for variant in variants:
        if earlier := seen.get(variant.folder_name.casefold()):
            if earlier == variant:
                raise InputError(f"the method {variant.name} is listed twice")
            raise InputError(f"{earlier.name} and {variant.name} would share a folder: rename one")
        seen[variant.folder_name.casefold()] = variant


def _in_words(name: str, value: Any) -> str:
    label = OPTIONS[name].label.lower()
    if not isinstance(value, bool):
        return f"{label} {_text(value)}"
    if not value:
        return f"no {label}"
    return f"{label} (not causal)" if name == "prime" else label


def _spelt(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return _word(name) if value else f"no-{_word(name)}"
    return f"{_word(name)}={_text(value)}"


def _word(name: str) -> str:
    return name.replace("_", "-")


def _key(word: str) -> str:
    return word.partition("=")[0].strip()


def _text(value: Any) -> str:
    return "auto" if value is None else str(value).removesuffix(".0")


def _change(word: str, whole: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in word.partition("="))
    name = key.replace("-", "_").removeprefix("no_")
    if name not in CHANGEABLE:
        listed = ", ".join(map(_word, CHANGEABLE))
        raise InputError(f"in {whole!r}, {key!r} is not a setting of one method: choose from {listed}")
    kind, negated = OPTIONS[name].kind, len(name) < len(key)
    if kind is bool:
        if equals:
            raise InputError(f"in {whole!r}, write {_word(name)} or no-{_word(name)}, with no value")
        return name, not negated
    if negated or not text:
        raise InputError(f"in {whole!r}, {_word(name)} needs a value: {_word(name)}=...")
    try:
        return name, None if text == "auto" else kind(text)
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"in {whole!r}, {key} must be {wanted}, not {text!r}") from None
