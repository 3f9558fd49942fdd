"""The delay from microphone to ear on a virtual PulseAudio array, and how much of it is the devices' own.

python benchmarks/delay.py [SECONDS]    how long to listen for dropouts, 600 unless given; it settles in 150

What is heard is wired back into the array's spare channels, so that one take holds both ends.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
import soundfile as sf
from driving import Driver, ready
from rig import Rig
from scipy.signal import correlate

from bssgui.arrays import circle
from bssgui.audio.capture import SERVER_BUFFER
from bssgui.audio.choice import Device, Microphone
from bssgui.audio.devices import list_devices, portaudio
from bssgui.audio.speaker import BLOCKS, LOW_LATENCY
from bssgui.engine import commands
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import Renderer
from bssgui.separation.settings import Settings

RATE = 48000
SETTLING_SECONDS = 15
CLICKS = 20


def listen(rig: Rig, low_latency: bool, seconds: float) -> tuple[float, float, int]:
    """The measured and the shown delay in seconds, and the dropouts."""
    room = Renderer(meeting(0, 2, circle(4, 0.06), seconds=30, rate=RATE)).render()[0]
    sound = np.tile(np.pad(room, ((0, 0), (0, 2))), (int(seconds // 30) + 2, 1))
    settings = Settings(sources=2, mics=(0, 1, 2, 3), low_latency=low_latency)
    with Driver() as engine, tempfile.TemporaryDirectory() as folder:
        speaker = commands.ChooseSpeaker(Device("wired", "ALSA", 0, 2, RATE))
        engine.do(speaker, commands.OpenMicrophone(Microphone("array"), settings), until=ready)
        feeding = rig.feed(sound)
        end = engine.do(commands.Mute(False)).position + seconds
        engine.do(until=lambda snapshot: snapshot.position > end, timeout=2 * seconds)
        engine.notice(commands.Record(Path(folder), seconds=1.5))
        feeding.kill()
        sent, heard = sf.read(Path(folder, "input.wav"))[0].T[[0, 4]]
        lag = correlate(heard, sent).argmax() - len(sent) + 1
        return lag / RATE, engine.snapshot.delay, engine.snapshot.dropouts


def devices_alone() -> float:
    """Seconds from handing a click to the output until the input hands it back, with the same buffers."""
    list_devices()  # so that PortAudio looks again
    sd = portaudio()
    due, sent, received = [], [], []

    def play(out: np.ndarray, *_: object) -> None:
        out[:] = 0
        if due:
            out[0] = due.pop()
            sent.append(time.perf_counter())

    def capture(block: np.ndarray, *_: object) -> None:
        if block[:, 4].max() > 0.5:
            received.append(time.perf_counter())

    size = round(LOW_LATENCY * RATE / BLOCKS)
    with (
        sd.InputStream(RATE, 0, "array", 6, latency=SERVER_BUFFER, callback=capture),
        sd.OutputStream(RATE, size, "wired", 2, latency=LOW_LATENCY, callback=play),
    ):
        time.sleep(2)
        for _ in range(CLICKS):
            due.append(1.0)
            time.sleep(0.25)
    return float(np.median([min(back for back in received if back > out) - out for out in sent[:-1]]))


def main() -> None:
    seconds = max(float(sys.argv[1]) if sys.argv[1:] else 600, SETTLING_SECONDS)
    with Rig(6, RATE) as rig:
        os.environ.update(rig.environment)
        rig.wire_back()
        print("| What | Measured |\n|---|---|")
        print(f"| The virtual devices alone, with low latency's buffers | {1000 * devices_alone():.0f} ms |")
        for name, low_latency, length in (
            ("Low latency", True, seconds),
            ("Ordinary", False, SETTLING_SECONDS),
        ):
            measured, shown, dropouts = listen(rig, low_latency, length)
            print(f"| {name}: true and shown delay | {1000 * measured:.0f}, {1000 * shown:.0f} ms |")
            print(f"| {name}: dropouts in {length:g} s | {dropouts} |", flush=True)


if __name__ == "__main__":
    main()
