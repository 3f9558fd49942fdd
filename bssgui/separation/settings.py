"""Every choice that changes the result. The options, the window's form and run.json follow from it."""

from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from bssgui.arrays.geometry import Geometry
from bssgui.errors import InputError
from bssgui.separation.methods import METHODS, MethodInfo, Trait, method_info
from bssgui.separation.outside import spelling

MAX_MICS = 16
NOT_AS_PUBLISHED = ("spare_mics", "rewind", "detect", "prime")  # these additions need the talkers found
FOR_EVERY_METHOD = ("method", "sources", "mics", "array", "reference_mic", "fft", "hop")


@dataclass(frozen=True)
class Option:
    """How one setting is named, shown and checked."""

    label: str
    help: str
    kind: type  # bool, int, float, str, tuple (of channels) or Geometry
    needs: Trait = Trait.NONE  # the method traits that it takes for the setting to apply
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    addition: bool = False  # this project's own, and so off when `published` is on
    usual: bool = False  # a switch that is on unless it is turned off, or the method runs as published
    flag: str = ""  # on the command line, where that is not the setting's name


def _option(default: Any, *arguments: Any, **keywords: Any) -> Any:
    return field(default=default, metadata={"option": Option(*arguments, **keywords)})


def _addition(label: str, help: str, needs: Trait, usual: bool = True) -> Any:
    return _option(None if usual else False, label, help, bool, needs, addition=True, usual=usual)


@dataclass(frozen=True)
class Settings:
    """None means "choose for me". Channels and microphones count from 0.

    A setting that does not apply to the method is kept, and has no effect. With `published`, only the
    additions that are set to True are on. `method` may also be a baseline or a user's own, followed by its
    parameters: "ilrma+iterations=50", "mine.py:Name+key=value".
    """

    method: str = _option("fastoss", "Method", "how to separate", str, choices=tuple(METHODS))
    published: bool = _option(
        False, "As published", "the method exactly as in its paper, with none of the additions", bool
    )
    sources: int | None = _option(
        None,
        "Talkers",
        "how many talkers there are; by default up to 8 are found as they first speak",
        *(int, Trait.SEPARATES, (1, MAX_MICS)),
        addition=True,
    )
    mics: tuple[int, ...] | None = _option(
        None, "Channels", "which input channels are microphones, such as 2-5 or 1,3,4", tuple, flag="channels"
    )
    array: Geometry | None = _option(  # noqa: RUF009
        None, "Array", "where the microphones are: a preset or a geometry file", Geometry
    )
    reference_mic: int | None = _option(
        None,
        "Reference mic",
        "outputs sound as they would at this microphone; by default the first, or a talker's own lapel mic",
        int,
        limits=(0, MAX_MICS - 1),
    )
    fft: int | None = _option(None, "Window", "window length in samples", int, limits=(32, 65536))
    hop: int | None = _option(
        None, "Hop", "samples between frames; by default a quarter of the window", int, limits=(8, 32768)
    )
    forget: float | None = _option(
        None,
        "Forgetting",
        "forgetting factor per frame; nearer 1 remembers longer",
        float,
        Trait.ONLINE,
        (0.5, 0.99999),
    )
    weight: str | None = _option(
        None,
        "Source model",
        "how a published method weights its frames; by default laplace",
        *(str, Trait.SEPARATES),
        choices=("gaussian", "laplace"),
    )
    direction: float | None = _option(
        None,
        "Direction",
        "whom to extract, in degrees counter-clockwise from +x; needs an array",
        *(float, Trait.EXTRACTS, (-360, 360)),
        addition=True,
    )
    states: int | None = _option(
        None, "States", "how many filters to switch between", int, Trait.SWITCHING, (1, 8)
    )
    quick_start: bool | None = _addition("Quick start", "learn fast at first, then settle", Trait.SEPARATES)
    local_model: bool | None = _addition(
        "Local model", "weight each band by the talker's power near it", Trait.SEPARATES
    )
    skip_pauses: bool | None = _addition(
        "Skip pauses", "leave out whoever is silent, and learn nothing from pauses", Trait.SEPARATES
    )
    spare_mics: bool | None = _addition(
        "Spare mics", "use every microphone, even when the talkers are said to be fewer", Trait.SEPARATES
    )
    align: bool | None = _addition(
        "Bin alignment", "keep every frequency of a talker on one output", Trait.SEPARATES
    )
    keep_talkers: bool | None = _addition(
        "Keep talkers", "remember each talker through their pauses", Trait.SEPARATES
    )
    quick_recovery: bool | None = _addition(
        "Quick recovery", "forget a mover's old place at once", Trait.MARKS
    )
    rewind: bool | None = _addition(
        "Rewind", "track from when the move happened, even if the click is late", Trait.MARKS
    )
    hand_back: bool | None = _addition(
        "Hand-back", "adapt everything again once the mover is still", Trait.MARKS
    )
    detect: bool | None = _addition("Detect moves", "find who moved without a click", Trait.MARKS)
    postfilter: bool | None = _addition(
        "Post-filter", "suppress what the linear filters let through", Trait.NONE
    )
    dereverb: bool = _addition(
        "Dereverberate", "first take the room's late echoes out of every microphone", Trait.NONE, False
    )
    prime: bool = _addition(
        "Prime", "best quality: learn from the whole file, then play it (not causal)", Trait.SEPARATES, False
    )
    low_latency: bool = _addition(
        "Low latency", "at most 16 ms of delay, with no post-filter", Trait.ONLINE, False
    )

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            value = getattr(self, name)
            if value is not None or getattr(Settings, name) is not None:
                object.__setattr__(self, name, _checked(name, option, value))
        self._check_parameters()
        if self.fft and self.hop and 2 * self.hop > self.fft:
            raise InputError(f"hop ({self.hop}) must be at most half of fft ({self.fft})")
        if self.uses("direction") and self.array is None:
            raise InputError("aiming at a direction needs the array's geometry")

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached `info`, so that another process looks at a user's file as it is by then."""
        return {name: getattr(self, name) for name in OPTIONS}

    @cached_property
    def info(self) -> MethodInfo:
        return method_info(self.method)

    @property
    def parameters(self) -> dict[str, Any]:
        """A baseline's own, with its defaults for those that were not given."""
        return (self.info.parameters or {}) | spelling.parameters(self.method)

    @property
    def plain(self) -> bool:
        """Whether the method is given the frames untouched, and has its outputs from the start."""
        if Trait.OUTSIDE in self.info.traits:
            return Trait.STEERED not in self.info.traits
        return self.published

    def applies(self, name: str) -> bool:
        """Whether the setting `name` has any effect with this method."""
        option = OPTIONS[name]
        if Trait.OUTSIDE in self.info.traits:
            return name in FOR_EVERY_METHOD
        if name == "weight" and not self.published:
            return False  # the default separator has a source model of its own
        if name == "postfilter" and self.uses("low_latency"):
            return False  # it needs the whole frame
        if name == "low_latency" and self.uses("prime"):
            return False
        if self.published and option.addition and (option.kind is not bool or name in NOT_AS_PUBLISHED):
            return False
        return option.needs in self.info.traits

    def uses(self, name: str) -> bool:
        """Whether the setting `name` applies, and is on or given."""
        value = getattr(self, name)
        if value is None and OPTIONS[name].usual:
            value = not self.published
        return value is not None and value is not False and self.applies(name)

    @property
    def causal(self) -> bool:
        return Trait.ONLINE in self.info.traits and not self.uses("prime")

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"method": spelling.for_saving(self.method)}

    @classmethod
    def from_json(cls, record: dict[str, Any], version: int = 2) -> Settings:
        """`version` is that of the take or session that holds them. A user's method is not yet approved."""
        try:
            record = _from_version_1(record) if version < 2 else record
            array = record.get("array") and Geometry(**record["array"])
            method = spelling.from_saved(record.get("method", cls.method))
            return cls(**{**record, "array": array, "method": method})
        except (TypeError, AttributeError) as error:
            raise InputError(f"these settings cannot be read: {error}") from error

    def _check_parameters(self) -> None:
        known = self.info.parameters
        for name in spelling.parameters(self.method):
            if known is not None and name not in known:
                listed = f", only {', '.join(known)}" if known else ""
                raise InputError(f"{self.info.label} has no parameter {name!r}{listed}")


OPTIONS: dict[str, Option] = {entry.name: entry.metadata["option"] for entry in fields(Settings)}
_KINDS: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
    tuple: ((tuple, list, range), "a list of channels"),
    Geometry: (Geometry, "a geometry"),
}


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """There the defaults were stored as if chosen, and no addition had any effect on a published method."""
    record = record | {"reference_mic": record.get("reference_mic") or None}
    switches = [name for name, option in OPTIONS.items() if option.addition and option.kind is bool]
    if record.get("published"):
        return {name: value for name, value in record.items() if name not in switches}
    unchanged = [name for name in switches if OPTIONS[name].usual and record.get(name) is True]
    return {name: value for name, value in record.items() if name not in unchanged}


def _checked(name: str, option: Option, value: Any) -> Any:
    """`value` as the option's own type, or an InputError."""
    accepted, described = _KINDS[option.kind]
    if not isinstance(value, accepted):
        raise InputError(f"{name} must be {described}, not {value!r}")
    if name == "method":  # `method_info` checks it; an `Unapproved` one must stay so
        return value if spelling.address(value) else value.strip().lower()
    if option.choices and value not in option.choices:
        raise InputError(f"{name} must be one of {', '.join(option.choices)}, not {value!r}")
    if option.limits and not option.limits[0] <= value <= option.limits[1]:
        raise InputError(f"{name} must be between {option.limits[0]:g} and {option.limits[1]:g}, not {value}")
    if option.kind is tuple:
        if not all(isinstance(channel, Integral) and int(channel) >= 0 for channel in value):
            raise InputError(f"{name} must be {described}, not {value!r}")
        if len(set(value)) < len(value):
            raise InputError("a channel is listed twice")
        return tuple(map(int, value))
    return value if option.kind is Geometry else option.kind(value)
