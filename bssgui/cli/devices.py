"""bssgui devices: what can be recorded from and listened on."""

import argparse

from bssgui.audio.choice import Microphone
lazy from bssgui.arrays import PRESETS
lazy from bssgui.engine import commands
lazy from bssgui.engine.client import Engine
lazy from bssgui.errors import InputError


def add_device(parser: argparse.ArgumentParser, required: bool) -> None:
    """Add the options that `microphone_from` reads."""
    add = parser.add_argument
    add("--device", required=required, metavar="NAME", help="a name from `bssgui devices`, or a part of one")
    add("--host", metavar="API", help="its host API, if it is listed under several")
    add("--inputs", type=int, metavar="N", help="how many channels to open; by default all of the device's")
    add("--rate", type=int, metavar="HZ", help="sample rate; by default the device's own")


def microphone_from(arguments: argparse.Namespace) -> Microphone:
    return Microphone(arguments.device, arguments.host, arguments.inputs, arguments.rate)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Give --device a name, or any part of it that fits only one device."


def run(arguments: argparse.Namespace) -> int:
    with Engine() as engine:  # in a process that can be left behind if the sound server hangs
        engine.send(commands.ListDevices())
        while (snapshot := engine.poll(1)) is None or snapshot.devices is None or snapshot.notices:
            if snapshot and snapshot.notices:
                raise InputError(snapshot.notices[0].text)
    if not snapshot.devices:
        print("No sound device was found.")
        return 0
    notes: dict[str, str] = {}
    rows = [("Device", "Host API", "Inputs", "Outputs", "Rate", "")]
    for device in snapshot.devices:
        keys = [key for key, preset in PRESETS.items() if device.inputs and preset.fits(device.name)]
        notes |= {key: PRESETS[key].note for key in keys[:1] if PRESETS[key].note}
        hint = f"try --array {' or '.join(keys)}" if keys else ""
        rows.append(
            (device.name, device.host, str(device.inputs), str(device.outputs), str(device.rate), hint)
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<>>><", widths, strict=True))
        print("  ".join(cells).rstrip())
    for key, note in notes.items():
        print(f"{key}: {note}")
    return 0
