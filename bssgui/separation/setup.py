"""Settings worked out for one input: every "choose for me" chosen, and checked against the audio."""

import math
import pkgutil
from dataclasses import dataclass, replace

import numpy as np

from bssgui.errors import InputError
from bssgui.separation.method import Method
from bssgui.separation.methods import Trait
from bssgui.separation.settings import MAX_MICS, Settings

RATES = (8000, 192000)
MOST_TALKERS = 8
# The settings that shape nothing of what the default separator learns.
SWITCHABLE = ("method", "array", "direction", "postfilter", "detect", "rewind", "hand_back", "quick_recovery")


@dataclass(frozen=True)
class Setup:
    """Cheap to make and loads no kernel, so the window can check settings with it."""

    settings: Settings
    channels: int  # in the input
    rate: int
    mics: tuple[int, ...]  # the input channels that are used
    outputs: int  # the most that there can be; `View.talkers` says which are in use
    fft: int
    hop: int

    @classmethod
    def resolve(cls, settings: Settings, channels: int, rate: int) -> Setup:
        if not RATES[0] <= rate <= RATES[1]:
            raise InputError(f"the sample rate must be between {RATES[0]} and {RATES[1]} Hz, not {rate}")
        mics = _mics(settings, channels)
        if settings.array and len(settings.array) != len(mics):
            settings = replace(settings, array=settings.array.subset(mics))
        if Trait.STEERED in settings.info.traits and not settings.array:
            raise InputError(f"{settings.info.label} needs the array's geometry")
        window = settings.info.published_window if settings.published else settings.info.window
        fft = settings.fft or _fast_length(window * rate)
        hop = settings.hop or fft // settings.info.overlap
        if not fft / 64 <= hop <= fft / 2:
            raise InputError(f"hop ({hop}) must be between a 64th and a half of fft ({fft})")
        return cls(settings, channels, int(rate), mics, _outputs(settings, len(mics)), fft, hop)

    @property
    def bins(self) -> int:
        return self.fft // 2 + 1

    @property
    def frequencies(self) -> np.ndarray:
        """(bins,) in Hz."""
        return np.arange(self.bins) * self.rate / self.fft

    @property
    def reference(self) -> int:
        """The reference microphone, counted among `mics`."""
        return self.settings.reference_mic or 0

    @property
    def reference_channel(self) -> int:
        return self.mics[self.reference]

    @property
    def finds_talkers(self) -> bool:
        """Whether outputs come into use one by one, as their talkers first speak."""
        return self.has_rest and self.settings.sources is None

    @property
    def has_rest(self) -> bool:
        """Whether there is a Rest beside the outputs, for what no talker owns."""
        return self.settings.applies("sources") and not self.settings.plain

    def implementation(self) -> type[Method]:
        """The class that runs these settings. Importing it loads its kernels."""
        name = self.settings.info.implementation
        if self._is_default_separator:
            name = "talkers.whole:WholeFile" if self.settings.uses("prime") else "talkers.online:TalkerIva"
        return pkgutil.resolve_name(f"bssgui.separation.{name}")

    def continues(self, earlier: Setup) -> bool:
        """Whether a separator that runs `earlier` can go on with this, and keep all that it has learnt."""
        if not (self._is_default_separator and earlier._is_default_separator and self.settings.causal):
            return False
        unswitched = {name: getattr(earlier.settings, name) for name in SWITCHABLE}
        return replace(self, settings=replace(self.settings, **unswitched)) == earlier

    def band(self, low: float, high: float) -> slice:
        """The bins from `low` up to `high` Hz."""
        return slice(*(min(self.bins, round(hz * self.fft / self.rate)) for hz in (low, high)))

    def frames(self, seconds: float) -> int:
        """How many frames take about `seconds`; at least one."""
        return max(1, round(seconds * self.rate / self.hop))

    def decay(self, seconds: float) -> float:
        """The forgetting factor per frame of a memory `seconds` long."""
        return math.exp(-self.hop / self.rate / seconds)

    @property
    def _is_default_separator(self) -> bool:
        return self.has_rest and Trait.OUTSIDE not in self.settings.info.traits


def _mics(settings: Settings, channels: int) -> tuple[int, ...]:
    array = settings.array
    mics = settings.mics
    if mics is None and array and array.channels and channels > max(array.channels):
        mics = array.channels
    count = channels if mics is None else len(mics)
    if count < 2:
        raise InputError(f"separation needs at least 2 microphone channels, and there is only {count}")
    if count > MAX_MICS:
        raise InputError(f"{count} channels are more than the limit of {MAX_MICS}: choose which to use")
    if mics and max(mics) >= channels:
        raise InputError(f"channel {max(mics) + 1} was chosen, but the input has only {channels} channels")
    if array and len(array) not in (count, channels):
        raise InputError(f"the array has {len(array)} microphones, but {count} channels are in use")
    if settings.reference_mic is not None and settings.reference_mic >= count:
        raise InputError(
            f"the reference mic is number {settings.reference_mic + 1}, but there are only {count}"
        )
    return mics or tuple(range(channels))


def _outputs(settings: Settings, mics: int) -> int:
    if Trait.EXTRACTS in settings.info.traits:
        return 2
    if not settings.applies("sources"):
        return mics
    outputs = settings.sources or (mics if settings.plain else MOST_TALKERS)
    if outputs > mics and Trait.DETERMINED in settings.info.traits:
        raise InputError(f"{settings.info.label} cannot separate {outputs} talkers with {mics} microphones")
    return outputs


def _fast_length(samples: float) -> int:
    """The nearest length that is a power of two, or three times one."""
    lengths = [factor << power for power in range(5, 17) for factor in (1, 3)]
    return min(lengths, key=lambda length: abs(math.log(length / samples)))
