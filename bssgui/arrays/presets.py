"""Arrays that people own. docs/arrays.md says where each one's figures come from."""

import re
from dataclasses import dataclass

from bssgui.arrays.geometry import Geometry, circle


@dataclass(frozen=True)
class ArrayPreset:
    geometry: Geometry  # with the array's name and channel map
    inputs: int  # how many channels to open
    rate: int | None  # the rate that it is known to run at
    device: str  # a pattern that matches the device's name
    doubt: str = ""  # which of its figures are unconfirmed
    note: str = ""  # what it takes to get the raw microphones

    def fits(self, device_name: str) -> bool:
        return bool(re.search(self.device, device_name, re.IGNORECASE))

    @property
    def unconfirmed(self) -> bool:
        return bool(self.doubt)

    @property
    def label(self) -> str:
        return self.geometry.name + (" (unconfirmed)" if self.unconfirmed else "")


def _board(name: str, millimetres: str, first_channel: int = 0) -> Geometry:
    pairs = [pair.split(",") for pair in millimetres.split()]
    points = tuple((float(x) / 1000, float(y) / 1000, 0.0) for x, y in pairs)
    return Geometry(points, name, tuple(range(first_channel, first_channel + len(points))))


_ROTATES = "Its driver can rotate the channels whenever it is opened. That spoils directions, not separation."
_SAME_NAME = "The MATRIX Voice and Creator have the same device name: check which this is."

PRESETS: dict[str, ArrayPreset] = {
    "respeaker-usb": ArrayPreset(
        _board("ReSpeaker USB 4-mic v2", "-32,0 0,-32 32,0 0,32", first_channel=1),
        inputs=6,
        rate=16000,
        device=r"respeaker.4.mic.arr",
        note="It needs the 6-channel firmware.",
    ),
    "respeaker-hat": ArrayPreset(
        _board("ReSpeaker 4-mic HAT", "-40.5,0 0,40.5 40.5,0 0,-40.5"),
        inputs=4,
        rate=16000,
        device=r"seeed.?4mic",
        note=_ROTATES,
    ),
    "respeaker-6": ArrayPreset(
        _board("ReSpeaker 6-mic circular", "-23.2,40.1 -46.3,0 -23.2,-40.1 23.2,-40.1 46.3,0 23.2,40.1"),
        inputs=8,
        rate=16000,
        device=r"seeed.?8mic",
        note=f"{_ROTATES} The 4-mic linear kit has the same device name, and needs a geometry of its own.",
    ),
    "respeaker-xvf3800": ArrayPreset(
        _board("ReSpeaker XVF3800", "33,-33 33,33 -33,33 -33,-33", first_channel=2),
        inputs=6,
        rate=16000,
        device=r"^(?!.*flex).*xvf.?3800",
        doubt="The order of the microphones on channels 3 to 6 is assumed.",
        note="It needs the 6-channel firmware.",
    ),
    "respeaker-flex": ArrayPreset(
        _board("ReSpeaker Flex circular", "22,-22 22,22 -22,22 -22,-22", first_channel=2),
        inputs=6,
        rate=16000,
        device=r"^(?!.*(linear|l\d\dk\dch)).*respeaker.*flex",
        doubt="The maker gives a spacing of 44 mm. The order of the microphones is assumed.",
        note="It needs the 6-channel firmware.",
    ),
    "respeaker-flex-linear": ArrayPreset(
        _board("ReSpeaker Flex linear", "-49.5,0 -16.5,0 16.5,0 49.5,0", first_channel=2),
        inputs=6,
        rate=16000,
        device=r"respeaker.*flex.*(linear|l\d\dk\dch)",
        doubt="The maker gives a spacing of 33 mm. The order of the microphones is assumed.",
        note="It needs the 6-channel firmware.",
    ),
    "uma-8": ArrayPreset(
        _board("miniDSP UMA-8", "0,0 0,43 37,21 37,-21 0,-43 -37,-21 -37,21"),
        inputs=8,
        rate=48000,
        device=r"\buma.?8|micarray.raw",
        doubt="The positions come from a file that names the maker but not the model.",
        note="It probably needs the raw firmware.",
    ),
    "uma-16": ArrayPreset(
        _board(
            "miniDSP UMA-16",
            "21,-63 63,-63 21,-21 63,-21 21,21 63,21 21,63 63,63 "
            "-63,63 -21,63 -63,21 -21,21 -63,-21 -21,-21 -63,-63 -21,-63",
        ),
        inputs=16,
        rate=None,
        device=r"\buma.?16|micarray16",
        doubt="Its rate is not confirmed, and a mirrored copy of these positions is also in use.",
    ),
    "ps3-eye": ArrayPreset(
        _board("PS3 Eye", "0,-30 0,10 0,-10 0,30"),
        inputs=4,
        rate=None,
        device=r"\bps3?.?eye|playstation.*eye|usb.camera.b4\.0\d\.",
        doubt="Its rate is given as 48 kHz, and as 16 kHz on Linux.",
    ),
    "azure-kinect": ArrayPreset(
        _board("Azure Kinect", "0,0 -40,0 -20,35 20,35 40,0 20,-35 -20,-35"),
        inputs=7,
        rate=48000,
        device=r"azure kinect",
        doubt="The positions come from a user, not the maker, and another user's differ.",
    ),
    "matrix-voice": ArrayPreset(
        _board(
            "MATRIX Voice",
            "0,0 -38.133,3.576 -20.980,32.043 11.971,36.381 "
            "35.908,13.323 32.805,-19.767 4.999,-37.972 -26.571,-27.584",
        ),
        inputs=8,
        rate=48000,
        device=r"matrix.?voice|matrixio",
        note=_SAME_NAME,
    ),
    "matrix-creator": ArrayPreset(
        _board(
            "MATRIX Creator",
            "20.091,-48.504 -20.091,-48.504 -48.504,-20.091 -48.504,20.091 "
            "-20.091,48.504 20.091,48.504 48.504,20.091 48.504,-20.091",
        ),
        inputs=8,
        rate=48000,
        device=r"matrix.?creator|matrixio",
        note=_SAME_NAME,
    ),
    "tamago-03": ArrayPreset(
        Geometry(circle(8, 0.0365).points, "TAMAGO-03", tuple(range(8))),
        inputs=8,
        rate=16000,
        device=r"tamago",
        doubt="The order of the microphones comes from a user, not the maker.",
    ),
}


def suggest_preset(device_name: str) -> ArrayPreset | None:
    """The array that a sound device of this name probably is."""
    return next((preset for preset in PRESETS.values() if preset.fits(device_name)), None)
