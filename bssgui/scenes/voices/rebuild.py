"""Rebuild the voices beside this file: `python rebuild.py`.

It needs ffmpeg and Debian's asterisk-core-sounds-{en,fr,it,ru}-g722. Telephone prompts are edited to run
on at one level, as nobody talks in a room, so their phrases get pauses and levels of their own again.
"""

import subprocess
from pathlib import Path

import numpy as np

SOUNDS = Path("/usr/share/asterisk/sounds")
SPEAKERS = {"en": "en_US_f_Allison", "fr": "fr_CA_f_June", "it": "it_IT_m_Carlo", "ru": "ru_RU_f_IvrvoiceRU"}
PROMPTS = ("demo-congrats", "demo-echotest", "demo-instruct")  # prose rather than menus
RATE, SECONDS = 16000, 62
FRAME = RATE // 100
QUIET_DB, GAP_FRAMES = -25, 9  # a phrase ends at a gap this far below the mean, and this long
PAUSE_SECONDS = (0.15, 0.7)
LEVEL_DB = (-7, -2)


def ffmpeg(data: bytes, *words: str) -> bytes:
    command = ["ffmpeg", "-v", "error", "-y", *words]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def phrases(speech: np.ndarray) -> list[np.ndarray]:
    """Cut within each gap, and fade there."""
    powers = np.mean(speech[: len(speech) // FRAME * FRAME].reshape(-1, FRAME) ** 2, axis=1)
    quiet = powers < powers.mean() * 10 ** (QUIET_DB / 10)
    gaps = np.convolve(quiet, np.ones(GAP_FRAMES), "same") == GAP_FRAMES
    edges = np.flatnonzero(np.diff(gaps, prepend=True, append=True)).reshape(-1, 2) * FRAME
    fades = (np.minimum(1, np.minimum(np.arange(b - a), np.arange(b - a)[::-1]) / FRAME) for a, b in edges)
    return [speech[start:end] * fade for (start, end), fade in zip(edges, fades, strict=True)]


if __name__ == "__main__":
    for turn, (language, speaker) in enumerate(SPEAKERS.items()):
        coded = b"".join((SOUNDS / speaker / f"{prompt}.g722").read_bytes() for prompt in PROMPTS)
        speech = np.frombuffer(
            ffmpeg(coded, *("-f", "g722", "-i", "-", "-af", "highpass=60", "-f", "f32le", "-")), "<f4"
        )
        random = np.random.default_rng(turn)
        spoken = np.zeros(0)
        said = phrases(speech)
        for phrase in said[turn * len(said) // 10 :]:  # each starts elsewhere in the text
            if len(spoken) < SECONDS * RATE:
                pause = np.zeros(round(RATE * random.uniform(*PAUSE_SECONDS)))
                spoken = np.concatenate([spoken, phrase * 10 ** (random.uniform(*LEVEL_DB) / 20), pause])
        ffmpeg(
            spoken.astype("<f4").tobytes(),
            *("-f", "f32le", "-ar", str(RATE), "-i", "-", "-c:a", "libvorbis", "-q:a", "4", "-bitexact"),
            str(Path(__file__).with_name(f"{language}.ogg")),
        )
