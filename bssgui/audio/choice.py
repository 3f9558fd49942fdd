"""Sound devices as plain values, which can be shown and remembered without loading PortAudio."""

from dataclasses import dataclass

# Windows lists a device under each of these. The first two know its true rate and channels, and MME
# cuts its name to 31 characters.
WINDOWS_HOSTS = ("Windows WASAPI", "Windows WDM-KS", "Windows DirectSound", "MME")


@dataclass(frozen=True)
class Device:
    """Known by name and host API, because PortAudio's numbers shift when something is plugged in."""

    name: str
    host: str
    inputs: int
    outputs: int
    rate: int

    @property
    def directness(self) -> int:
        """The higher, the less its host API hides of the hardware."""
        return -WINDOWS_HOSTS.index(self.host) if self.host in WINDOWS_HOSTS else 0

    def __str__(self) -> str:
        return f"{self.name} ({self.host})"


@dataclass(frozen=True)
class Microphone:
    """What to capture. None means the device's own."""

    device: str  # a name, or a part of one that fits only one device
    host: str | None = None
    inputs: int | None = None
    rate: int | None = None
