"""One setting, parameter or property of the room, at several values: `forget=0.9,0.98`, `rt60=0.2,0.4`."""

import math
import re
from dataclasses import dataclass

from bssgui.engine.comparison.experiment.rooms import PROPERTIES
from bssgui.engine.variant import CHANGEABLE, Variant
from bssgui.errors import InputError
from bssgui.scenes import Scene
from bssgui.separation.methods import Trait
from bssgui.separation.settings import OPTIONS, Settings

MOST_VALUES = 100


@dataclass(frozen=True)
class Sweep:
    name: str
    values: tuple[str, ...]  # as typed

    @classmethod
    def parse(cls, text: str) -> Sweep:
        name, _, listed = (part.strip() for part in text.replace("−", "-").partition("="))
        values = tuple(dict.fromkeys(filter(None, re.split(r"[,;\s]+", listed))))
        if not name or not 0 < len(values) <= MOST_VALUES:
            raise InputError(f"a sweep is a name and up to {MOST_VALUES} values, such as forget=0.9,0.98")
        sweep = cls(name.lower() if name.lower() in (*PROPERTIES, *CHANGEABLE) else name, values)
        if sweep.of_room and sweep.numbers is None:
            raise InputError(f"the values of {name} must be numbers, not {listed!r}")
        return sweep

    @property
    def of_room(self) -> bool:
        return self.name in PROPERTIES

    @property
    def numbers(self) -> list[float] | None:
        try:
            numbers = [float(value) for value in self.values]
        except ValueError:
            return None
        return numbers if all(map(math.isfinite, numbers)) else None

    @property
    def axis(self) -> str:
        """Its name on a plot."""
        if self.of_room:
            return PROPERTIES[self.name].axis
        return f"{self.name} (samples)" if self.name in ("fft", "hop") else self.name

    def room(self, scene: Scene, value: str) -> Scene:
        return PROPERTIES[self.name].change(scene, float(value))

    def variants(self, base: Variant) -> tuple[Variant, ...]:
        """One for each value. A variant that has no such setting is the same at all of them."""
        if self.of_room or not self.applies_to(base):
            return (base,) * len(self.values)
        return tuple(Variant.parse(f"{base.name}+{self._word(base, value)}") for value in self.values)

    def applies_to(self, variant: Variant) -> bool:
        if variant.outputs:
            return False
        settings = Settings(variant.method, published=dict(variant.changes).get("published", False))
        if self._key in CHANGEABLE and settings.applies(self._key):
            return True
        return settings.info.parameters is None or self._key in settings.info.parameters

    @property
    def _key(self) -> str:
        return self.name.replace("-", "_")

    def _word(self, base: Variant, value: str) -> str:
        if Trait.OUTSIDE in base.traits or OPTIONS[self._key].kind is not bool:
            return f"{self.name}={value}"
        if value.lower() not in ("on", "off"):
            raise InputError(f"{self.name} is a switch: sweep it with {self.name}=off,on")
        return self.name if value.lower() == "on" else f"no-{self.name}"
