"""What the whole file is worth: `--prime` beside frame by frame, and beside pyroomacoustics' batch methods.

python benchmarks/whole.py [--scenes 4] [--seconds 60]      # score and CPU time
python benchmarks/whole.py --long 60                        # so many minutes of 8 channels, by the command

The scenes are conversations at 4 mics. The score is the SI-SDR improvement in dB over a whole scene, the mean
over talkers. The batch methods are told how many talkers there are, and this project's are not.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
from commands import run, write_rounds
from pyroomacoustics.bss import fastmnmf2
from scipy.signal import ShortTimeFFT
from speech import RATE, gain, render, separate
from tables import print_table

from bssgui.scenes.experiments import conversation
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

TALKERS = (3, 4)  # by turns


def by_fastmnmf2(mixture: np.ndarray, talkers: int) -> np.ndarray:
    """The `fastmnmf` baseline is the first FastMNMF. This, its successor, has the same settings."""
    setup = Setup.resolve(Settings("fastmnmf"), mixture.shape[1], RATE)
    values = setup.settings.parameters
    stft = ShortTimeFFT.from_window("hann", RATE, setup.fft, setup.fft - setup.hop)
    level = mixture.std()
    np.random.seed(0)
    spectra = fastmnmf2(stft.stft(mixture.T / level).T, talkers, values["iterations"], values["components"])
    return level * stft.istft(spectra.T, k1=len(mixture))


METHODS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "frame by frame": lambda mixture, talkers: separate(mixture)[0],
    "`--prime`": lambda mixture, talkers: separate(mixture, prime=True)[0],
    "`ilrma`": lambda mixture, talkers: separate(mixture, "ilrma", sources=talkers)[0],
    "`fastmnmf`": lambda mixture, talkers: separate(mixture, "fastmnmf", sources=talkers)[0],
    "FastMNMF2": by_fastmnmf2,
}


def compare(scenes: int, seconds: float) -> None:
    separate(render(conversation(0, 2, seconds=12))[0], prime=True)  # load the kernels
    scores, spent = np.zeros((2, len(METHODS), scenes))
    for seed in range(scenes):
        talkers = TALKERS[seed % len(TALKERS)]
        mixture, images = render(conversation(seed, talkers, seconds=seconds))
        for row, method in enumerate(METHODS.values()):
            before = time.process_time()
            outputs = method(mixture, talkers)
            spent[row, seed] = time.process_time() - before
            scores[row, seed] = gain(mixture, images, outputs, 0, seconds)
    print_table(
        ["", "SI-SDR improvement, dB", "worst scene", "CPU seconds per minute"],
        zip(METHODS, scores.mean(1), scores.min(1), spent.mean(1) * 60 / seconds, strict=True),
    )


def long_file(minutes: int) -> None:
    """One minute's conversation of 4 talkers, over and over."""
    mixture = render(conversation(0, 4, 8, seconds=60))[0]
    separate(mixture[: 10 * RATE], prime=True)  # compile the kernels
    with tempfile.TemporaryDirectory() as folder:
        take = Path(folder, "take.wav")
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
