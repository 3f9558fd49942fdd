"""What the whole file is worth: `--prime` beside frame by frame, and beside pyroomacoustics' batch methods.

python benchmarks/whole.py [--scenes 4] [--seconds 60]      # score and CPU time
python benchmarks/whole.py --long 60                        # so many minutes of 8 channels, by the command

The scenes are conversations at 4 mics. The score is the SI-SDR improvement in dB over a whole scene, the mean
over talkers. The batch methods are told how many talkers there are, and this project's are not.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from commands import run, write_rounds
from pyroomacoustics.bss import fastmnmf2
from scipy.signal import ShortTimeFFT
from tables import print_table
from trials import evaluate, rendered

from bssgui import score
from bssgui.engine.comparison.inputs import Inputs
from bssgui.scenes.experiments import conversation
from bssgui.scenes.renderer import Renderer
from bssgui.scoring.scores import Scores
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

RATE = 16000
TALKERS = (3, 4)  # by turns


def by_bssgui(room: Inputs, settings: Settings) -> tuple[Scores, float]:
    """The scores, and the CPU seconds for a minute of sound."""
    run = evaluate(room, settings)
    return run.scores, 60 / run.cost.speed


def by_fastmnmf2(room: Inputs, talkers: int) -> tuple[Scores, float]:
    """The `fastmnmf` baseline is the first FastMNMF. This, its successor, has the same settings."""
    mixture = room.take.read(0, room.take.samples)
    setup = Setup.resolve(Settings("fastmnmf"), room.take.channels, RATE)
    values = setup.settings.parameters
    before = time.process_time()
    stft = ShortTimeFFT.from_window("hann", RATE, setup.fft, setup.fft - setup.hop)
    spectra = stft.stft(mixture.T / mixture.std()).T
    np.random.seed(0)
    separated = fastmnmf2(spectra, talkers, values["iterations"], values["components"])
    outputs = stft.istft(separated.T, k1=len(mixture)).T
    spent = time.process_time() - before
    scores = score(room.references.read(0, len(mixture)), outputs, mixture, RATE)
    return scores, 60 * spent / room.take.seconds


METHODS: dict[str, Callable[[Inputs, int], tuple[Scores, float]]] = {
    "frame by frame": lambda room, talkers: by_bssgui(room, Settings()),
    "`--prime`": lambda room, talkers: by_bssgui(room, Settings(prime=True)),
    "`ilrma`": lambda room, talkers: by_bssgui(room, Settings("ilrma", sources=talkers)),
    "`fastmnmf`": lambda room, talkers: by_bssgui(room, Settings("fastmnmf", sources=talkers)),
    "FastMNMF2": by_fastmnmf2,
}


def compare(scenes: int, seconds: float) -> None:
    gains, spent = np.zeros((2, len(METHODS), scenes))
    for seed in range(scenes):
        talkers = TALKERS[seed % len(TALKERS)]
        with rendered(conversation(seed, talkers, seconds=seconds)) as room:
            for row, method in enumerate(METHODS.values()):
                scores, spent[row, seed] = method(room, talkers)
                gains[row, seed] = scores.mean(scores.si_sdri)
    print_table(
        ["", "SI-SDR improvement, dB", "worst scene", "CPU seconds per minute"],
        zip(METHODS, gains.mean(1), gains.min(1), spent.mean(1), strict=True),
    )


def long_file(minutes: int) -> None:
    """One minute's conversation of 4 talkers, over and over."""
    mixture = Renderer(conversation(0, 4, 8, seconds=60)).render()[0]
    with tempfile.TemporaryDirectory() as folder:
        take = Path(folder, "take.wav")
        write_rounds(take, mixture[: 10 * RATE], RATE, 1)
        run("separate", take, "-o", Path(folder, "first"), "--prime")  # compiles the kernels
        write_rounds(take, mixture, RATE, minutes)
        wall, memory = run("separate", take, "-o", Path(folder, "out"), "--prime")
    row = [f"{minutes} min of 8 ch at 16 kHz", wall, memory, 60 * minutes / wall]
    print_table(["`bssgui separate --prime`", "seconds", "peak MB", "× real time"], [row])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scenes", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--long", type=int, metavar="MINUTES")
    arguments = parser.parse_args()
    if arguments.long:
        long_file(arguments.long)
    else:
        compare(arguments.scenes, arguments.seconds)
