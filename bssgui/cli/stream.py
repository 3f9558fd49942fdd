"""bssgui stream: sound in from a file, a pipe or a device, and separated sound out as it is made."""

import argparse
import errno
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from bssgui.cli.devices import add_device, microphone_from
from bssgui.cli.options import add_raw, add_settings, idle_options, settings_from, tell
from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup
from bssgui.system import take_over
lazy from bssgui.audio.pipe import Pipe
lazy from bssgui.audio.recording import Recording
lazy from bssgui.engine.cues import Cues
lazy from bssgui.engine.live.reader import MicrophoneReader
lazy from bssgui.engine.pipeline import Pipeline
lazy from bssgui.engine.sound import blocks, fit, probe
lazy from bssgui.engine.starting import load_kernels, new_separator, start_pipeline
lazy from bssgui.engine.streaming import Selection, Streamer, TalkerReport

STANDARD = Path("-")
FULL_SCALE = 1 << 15
type Warn = Callable[[str], None]
type Opened = tuple[Pipeline, Iterable[np.ndarray]]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="a recording, or - for standard input")
    add_raw(parser)
    add_device(parser, required=False)
    add("--seconds", type=float, metavar="S", help="stop after this much of the input")
    add(
        "--talker",
        type=_selection,
        metavar="N|current",
        help="write one channel: that talker, or whoever is speaking. Without it, a channel per output",
    )
    add(
        "--events",
        type=Path,
        metavar="FILE",
        help="write who speaks, and from where, as JSON Lines; - writes them in place of the sound",
    )
    add("--overwrite", action="store_true", help="replace the file of --events")
    add_settings(parser)
    parser.epilog = "The sound goes to standard output, as raw s16le at the input's rate."


def run(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments)
    _check(arguments)
    tell(idle_options(arguments, settings))
    warn = lru_cache(maxsize=100)(lambda warning: tell([warning]))  # each of them once
    with ExitStack() as stack:
        pipeline, blocks = _open(arguments, settings, stack, warn)
        rate = pipeline.setup.rate
        if arguments.seconds:
            blocks = _first(round(arguments.seconds * rate), blocks)
        streamer = Streamer(pipeline, arguments.talker, reports=bool(arguments.events))
        events = sys.stdout.buffer
        if arguments.events and arguments.events != STANDARD:
            events = stack.enter_context(arguments.events.open("wb", buffering=0))
        if arguments.events != STANDARD:
            tell([f"Writing s16le:{streamer.channels}:{rate} to standard output"])
        for item in streamer.run(blocks):
            if isinstance(item, TalkerReport):
                wanted = _write(events, _json_line(item))
            else:
                wanted = arguments.events == STANDARD or _write(sys.stdout.buffer, _s16le(item))
            if not wanted:
                break
            for fault in pipeline.separator.faults:
                warn(str(fault))
    return 0


def _check(arguments: argparse.Namespace) -> None:
    """Refuse what can be refused before any input is waited for."""
    files, events = arguments.files, arguments.events
    if bool(files) == bool(arguments.device):
        raise InputError("give one input: a FILE, - for standard input, or --device NAME")
    if arguments.device and arguments.raw:
        raise InputError("--raw describes a file or a pipe; a device takes --inputs and --rate")
    if files and (arguments.host or arguments.inputs is not None or arguments.rate is not None):
        raise InputError("--host, --inputs and --rate are for --device; a file with no header takes --raw")
    if arguments.seconds is not None and not 0 < arguments.seconds < math.inf:
        raise InputError(f"--seconds must be more than 0, not {arguments.seconds:g}")
    if files == [STANDARD] and (not sys.stdin or sys.stdin.isatty()):
        raise InputError("nothing is piped into this command, so - has no sound to read")
    if events != STANDARD and sys.stdout.isatty():
        raise InputError(
            "the sound would be printed here: pipe it into a program, or use > FILE or --events -"
        )
    if events and events != STANDARD and events.is_file() and events.stat().st_size:
        if any(file.exists() and file.samefile(events) for file in files):
            raise InputError(f"{events} is the input, and cannot also take the events")
        if not arguments.overwrite:
            raise InputError(f"{events} exists: choose another name, or add --overwrite")


def _open(arguments: argparse.Namespace, settings: Settings, stack: ExitStack, warn: Warn) -> Opened:
    files = arguments.files
    piped = files == [STANDARD] or (len(files) == 1 and files[0].is_fifo())
    if files and not piped:
        return _open_recording(arguments, settings, stack, warn)
    if not settings.causal:
        what = "--prime" if settings.uses("prime") else settings.method
        raise InputError(f"{what} needs a whole recording, and cannot run on a pipe or a device")
    if piped:
        stream = sys.stdin.buffer if files == [STANDARD] else stack.enter_context(files[0].open("rb"))
        pipe = Pipe(stream, arguments.raw)
        setup = Setup.resolve(settings, pipe.channels, pipe.rate)
        blocks = pipe.blocks()
    else:
        reader = stack.enter_context(
            MicrophoneReader(microphone_from(arguments), hurried=settings.uses("low_latency"))
        )
        setup = Setup.resolve(settings, reader.channels, reader.rate)
        blocks = reader.blocks(setup, warn)
        load_kernels(setup.settings)
    return Pipeline(new_separator(setup), Cues()), blocks


def _open_recording(
    arguments: argparse.Namespace, settings: Settings, stack: ExitStack, warn: Warn
) -> Opened:
    recording = stack.enter_context(Recording(arguments.files, arguments.raw))
    setup, faults = fit(settings, probe(recording), recording.rate)
    for warning in (*recording.notes, *faults):
        warn(warning)
    return start_pipeline(recording, setup.settings, Cues(), lambda task: None), blocks(recording)


def _first(samples: int, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    for block in blocks:
        yield block[:samples]
        samples -= len(block)
        if samples <= 0:
            return


def _write(file: BinaryIO, data: bytes) -> bool:
    """False if its reader has gone, which is an ordinary end."""
    try:
        file.write(data)
        file.flush()
    except OSError as error:
        os.close(take_over(file.fileno()))  # or Python would try again as it exits, and complain
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows' word for it
            raise
        return False
    return True


def _s16le(samples: np.ndarray) -> bytes:
    return np.rint(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()


def _json_line(report: TalkerReport) -> bytes:
    talkers = [
        {
            "source": talker.output + 1,
            "azimuth": None if talker.azimuth is None else round(float(talker.azimuth), 1),
            "speaking": bool(talker.speaking),
        }
        for talker in report.talkers
    ]
    return json.dumps({"time": round(report.time, 3), "talkers": talkers}).encode() + b"\n"


def _selection(text: str) -> Selection:
    if text.lower() == "current":
        return "current"
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a talker's number, from 1, nor current")
    return int(text) - 1
