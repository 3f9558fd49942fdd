"""How soon a drag in the Room tab is heard, and how fast scenes render.

python benchmarks/room.py [DRAGS]     # the drags need PulseAudio, for a virtual loudspeaker

A talker hums one note, and the mixture is overheard at the loudspeaker. A drag is heard once the note's
waveform has changed by a tenth (about 1 dB or 6 degrees).
A click would be sound above 3 kHz, where the scene has none; it is given against the hum.
"""

import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", QT_QPA_PLATFORM="offscreen")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
import soundfile as sf
from driving import Driver, ready
from PyQt6.QtWidgets import QApplication
from rig import AVAILABLE, Rig
from scipy.signal import butter, sosfilt

from bssgui.engine import commands
from bssgui.gui.room import RoomPanel
from bssgui.scenes import Scene, load_scene
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import Renderer

RATE, NOTE = 48000, 400  # Hz: the loudspeaker's, and the hum's
WINDOW = RATE // 200  # samples that are compared at a time: two periods of the note
ROOMS = {
    "4 talkers, 4 mics, RT60 0.3 s": {"talkers": 4, "mics": 4},
    "4 talkers, 8 mics, RT60 0.6 s": {"talkers": 4, "mics": 8, "rt60": 0.6},
    "4 talkers, 4 noises, 16 mics, RT60 1 s": {"talkers": 4, "mics": 16, "rt60": 1.0, "noises": 4},
}


def humming(scene: Scene, folder: Path) -> Scene:
    """Talker 1 hums. The others cost as much as ever, but are too faint to hide it."""
    sf.write(
        folder / "hum.wav", np.sin(2 * np.pi * NOTE * np.arange(scene.rate) / scene.rate), scene.rate, "FLOAT"
    )
    for index, source in enumerate(scene.sources):
        scene = scene.with_source(
            index, replace(source, voice=folder / "hum.wav", level_db=-60 * bool(index))
        )
    return replace(scene, sensor_noise_db=-120)


def delay(heard: np.ndarray, dragged: int) -> float:
    """Milliseconds from the sample `dragged` to the first change in the note."""
    windows = heard[dragged - WINDOW :]
    windows = windows[: len(windows) // WINDOW * WINDOW].reshape(-1, WINDOW)
    changed = np.flatnonzero((windows - windows[0]).std(1) > 0.1 * windows[0].std())
    return 1000 * changed[0] * WINDOW / RATE if len(changed) else math.inf


def drag_row(scene: Scene, engine: Driver, listen: Callable[[], np.ndarray], drags: int) -> str:
    panel = RoomPanel()
    panel.scene_dragged.connect(lambda scene, since: engine.send(commands.EditScene(scene, since)))

    def play(seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            QApplication.processEvents()
            panel.show_snapshot(engine.poll(0.002) or engine.snapshot, engine.settled)

    def drag(azimuth: float, distance: float) -> None:
        x, y, _ = scene.array_at
        panel.view.dragged.emit(0, x + distance * math.cos(azimuth), y + distance * math.sin(azimuth))

    engine.do(commands.OpenScene(scene, scene.settings()), until=ready)
    engine.do(commands.Listen(None), commands.Play())
    play(3)
    first, dropouts, jumps, sweeps = len(listen()), engine.snapshot.dropouts, [], []
    for turn in range(drags):
        start = len(listen())
        drag(turn, 0.7 + turn % 2)
        play(1 + scene.rt60)
        jumps.append(delay(listen(), start))
    for turn in range(drags):  # as a mouse does it: 60 small moves a second
        start = len(listen())
        for step in range(60):
            drag(drags - 1 + turn + step / 60, 0.7 + (drags - 1) % 2)
            play(1 / 60)
        play(1 + scene.rt60)
        sweeps.append(delay(listen(), start))
    heard = listen()[first:]
    clicks = sosfilt(butter(8, 3000, "high", fs=RATE, output="sos"), heard)[RATE // 10 :]
    loudest = 20 * np.log10(np.abs(clicks).max() / heard.std())
    delays = " | ".join(f"{np.median(kind):.0f} ({max(kind):.0f})" for kind in (jumps, sweeps))
    return f"{delays} | {loudest:.0f} | {engine.snapshot.dropouts - dropouts}"


def main(drags: int = 8) -> None:
    print("| Scene | Set-up, s | Rendering, times real time |\n|---|---|---|")
    scenes = {f"demo `{name}`": load_scene(name) for name in ("jump", "walk")}
    scenes |= {
        f"{name}, one walking": meeting(0, seconds=10, start=0, walk=10, **room)
        for name, room in ROOMS.items()
    }
    for name, scene in scenes.items():
        start = time.process_time()
        renderer = Renderer(scene)
        middle = time.process_time()
        renderer.render()
        print(f"| {name} | {middle - start:.2f} | {scene.seconds / (time.process_time() - middle):.0f} |")
    if not AVAILABLE:
        sys.exit("The drags need pulseaudio and pulseaudio-utils.")

    print("\n| Room | Jump heard, ms: median (most) | Sweep heard, ms | Loudest click, dB | Dropouts |")
    print("|---|---|---|---|---|")
    _app = QApplication([])
    for name, room in ROOMS.items():
        with Rig(speaker_rate=RATE) as rig:
            os.environ.update(rig.environment)
            scene = humming(meeting(0, movers=0, seconds=20 + 6 * drags, **room), rig.folder)
            with Driver() as engine:
                print(f"| {name} | {drag_row(scene, engine, rig.overhear(), drags)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
