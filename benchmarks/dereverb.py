"""What --dereverb gains in conversations of three talkers at four microphones.

python benchmarks/dereverb.py [--scenes N] [--voices FILE...] [--words]

The score is the SI-SDR improvement in dB over each talker's turns, against their direct sound and the
50 ms after it. --words adds word error rates by Whisper, which needs torch, transformers and English
--voices. The words that count as right are Whisper's own for each talker alone in a dry room, and
a transcript counts at most as wholly wrong.
"""

import argparse
import os
import re
import time
from collections.abc import Callable
from dataclasses import replace

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from scipy.optimize import linear_sum_assignment
from tables import print_table

from bssgui import Separator
from bssgui.scenes import Scene
from bssgui.scenes.experiments import conversation
from bssgui.scenes.renderer import Renderer
from bssgui.scenes.scene import VOICES
from bssgui.scoring.si_sdr import si_sdr

RT60S = (0.3, 0.6, 0.9)
DRY_RT60 = 0.1
SECONDS = 45
MODEL = "openai/whisper-tiny"
VARIANTS = {
    "defaults": {},
    "`--dereverb`": {"dereverb": True},
    "`--prime`": {"prime": True},
    "`--prime --dereverb`": {"prime": True, "dereverb": True},
}
MIXTURE = "the mixture"

Transcriber = Callable[[np.ndarray], list[str]]


def separate(mixture: np.ndarray, rate: int, options: dict[str, bool]) -> np.ndarray:
    """(outputs, samples), lined up with the mixture."""
    separator = Separator(channels=mixture.shape[1], rate=rate, **options)
    if not separator.settings.causal:
        separator.learn(lambda: [mixture], len(mixture), lambda done: None)
    return separator.process(np.pad(mixture, ((0, separator.latency), (0, 0))))[separator.latency :].T


def turn_masks(scene: Scene, samples: int) -> np.ndarray:
    """(talkers, samples): who has the floor."""
    masks = np.zeros((len(scene.talkers), samples), bool)
    for turn in scene.turns():
        masks[turn.talker, round(turn.start * scene.rate) : round(turn.end * scene.rate)] = True
    return masks


def whisper() -> Transcriber:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

    logging.set_verbosity_error()

    processor = WhisperProcessor.from_pretrained(MODEL)
    model = WhisperForConditionalGeneration.from_pretrained(MODEL)

    def transcribe(sound: np.ndarray) -> list[str]:
        level = 0.5 / (np.abs(sound).max() + 1e-9)
        features = processor(level * sound, sampling_rate=16000, return_tensors="pt").input_features
        tokens = model.generate(features, language="en", task="transcribe", max_new_tokens=120)
        return re.findall(r"[a-z0-9']+", processor.batch_decode(tokens, skip_special_tokens=True)[0].lower())

    return transcribe


def word_errors(right: list[str], heard: list[str]) -> int:
    """The edit distance between two lists of words."""
    row = list(range(len(heard) + 1))
    for count, word in enumerate(right, 1):
        above, row = row, [count]
        for index, other in enumerate(heard):
            row.append(min(above[index] + (word != other), above[index + 1] + 1, row[index] + 1))
    return min(row[-1], len(right))


def measure(scene: Scene, transcribe: Transcriber | None) -> dict[str, tuple[float, int, int, float]]:
    """For each row: the mean gain in dB, the wrong words, all words, and CPU seconds."""
    mixture, early = Renderer(scene).render(early=True)
    masks = turn_masks(scene, len(mixture))
    talkers = range(len(masks))
    right = []
    if transcribe:
        dry = Renderer(replace(scene, rt60=DRY_RT60)).references(0, len(mixture), early=True)
        right = [transcribe(dry[masks[k], k]) for k in talkers]

    results = {}
    before = np.mean([si_sdr(early[masks[k], k], mixture[masks[k], 0]) for k in talkers])
    for name, options in {MIXTURE: None, **VARIANTS}.items():
        started = time.process_time()
        outputs = mixture.T[[0] * len(masks)] if options is None else separate(mixture, scene.rate, options)
        cpu = time.process_time() - started
        scores = np.array([si_sdr(early[masks[k], k], outputs[:, masks[k]]) for k in talkers])
        chosen = linear_sum_assignment(-np.nan_to_num(scores, nan=-100, neginf=-100))[1]
        wrong = 0
        if transcribe:
            wrong = sum(word_errors(right[k], transcribe(outputs[chosen[k], masks[k]])) for k in talkers)
        results[name] = scores[talkers, chosen].mean() - before, wrong, sum(map(len, right)), cpu
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=4)
    parser.add_argument("--voices", nargs="+", default=list(VOICES))
    parser.add_argument("--words", action="store_true")
    arguments = parser.parse_args()
    transcribe = whisper() if arguments.words else None
    rows = [MIXTURE, *VARIANTS]
    results = np.zeros((len(rows), len(RT60S), arguments.scenes, 4))
    for column, rt60 in enumerate(RT60S):
        for seed in range(arguments.scenes):
            scene = conversation(seed, seconds=SECONDS, rt60=rt60, voices=arguments.voices)
            results[:, column, seed] = list(measure(scene, transcribe).values())
    gains, wrong, words, cpu = np.moveaxis(results, -1, 0)
    rooms = [f"RT60 {rt60} s" for rt60 in RT60S]
    costs = 1000 * np.median(cpu, axis=(1, 2)) / SECONDS
    print_table(
        ["SI-SDR improvement, dB", *rooms, "CPU, ms per second"],
        [[rows[row], *gains[row].mean(1), costs[row]] for row in range(1, len(rows))],
    )
    if transcribe:
        rates = 100 * wrong.sum(2) / words.sum(2)
        header = [f"Word errors in {words[0, 0].sum():.0f} words, %", *rooms]
        print_table(header, [[name, *rate] for name, rate in zip(rows, rates, strict=True)], digits=0)


if __name__ == "__main__":
    main()
