"""How each device was last set up."""

from dataclasses import dataclass

import msgspec
from PyQt6.QtCore import QSettings

from bssgui.arrays import Geometry
from bssgui.audio.choice import Device, Microphone

KEY = "microphones"
MOST = 12


@dataclass(frozen=True)
class Choice:
    microphone: Microphone
    array: Geometry | None
    mics: str  # as typed

    def is_of(self, name: str, host: str | None) -> bool:
        return (self.microphone.device, self.microphone.host) == (name, host)


def choices(memory: QSettings) -> list[Choice]:
    """The latest first."""
    try:
        return msgspec.json.decode(memory.value(KEY, "[]", str), type=list[Choice])
    except msgspec.DecodeError:
        return []


def recall(memory: QSettings, device: Device) -> Choice | None:
    return next((choice for choice in choices(memory) if choice.is_of(device.name, device.host)), None)


def remember(memory: QSettings, choice: Choice) -> None:
    others = [
        old for old in choices(memory) if not old.is_of(choice.microphone.device, choice.microphone.host)
    ]
    memory.setValue(KEY, msgspec.json.encode([choice, *others][:MOST]).decode())
