"""bssgui devices: what can be recorded from and listened on."""

from __future__ import annotations

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Give `bssgui record --device` a name, or any part of it that fits only one device."


def run(arguments: argparse.Namespace) -> int:
    from bssgui.arrays import PRESETS, suggest_preset
    from bssgui.engine import commands
    from bssgui.engine.client import Engine
    from bssgui.errors import InputError

    with Engine() as engine:  # in a process that can be left behind if the sound server hangs
        engine.send(commands.ListDevices())
        while (snapshot := engine.poll(1)) is None or snapshot.devices is None or snapshot.notices:
            if snapshot and snapshot.notices:
                raise InputError(snapshot.notices[0].text)
    if not snapshot.devices:
        print("No sound device was found.")
        return 0
    keys = {preset: key for key, preset in PRESETS.items()}
    rows = [("Device", "Host API", "Inputs", "Outputs", "Rate", "")]
    for device in snapshot.devices:
        preset = suggest_preset(device.name) if device.inputs else None
        hint = f"try --array {keys[preset]}" if preset else ""
        rows.append(
            (device.name, device.host, str(device.inputs), str(device.outputs), str(device.rate), hint)
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<>>><", widths, strict=True))
        print("  ".join(cells).rstrip())
    return 0
