"""Rebuild the voices beside this file: `python rebuild.py`.

It needs ffmpeg and Debian's asterisk-core-sounds-{en,fr,it,ru}-g722.
"""

import subprocess
from pathlib import Path

SOUNDS = Path("/usr/share/asterisk/sounds")
SPEAKERS = {"en": "en_US_f_Allison", "fr": "fr_CA_f_June", "it": "it_IT_m_Carlo", "ru": "ru_RU_f_IvrvoiceRU"}
PROMPTS = ("demo-congrats", "demo-echotest", "demo-instruct")  # prose rather than menus
SECONDS = 62
FILTERS = (
    "highpass=60",
    "silenceremove=start_periods=1:start_threshold=-45dB"
    ":stop_periods=-1:stop_duration=0.4:stop_threshold=-45dB",
    f"atrim=0:{SECONDS}",
    f"afade=out:st={SECONDS - 0.2}:d=0.2",
    "volume=0.7",
)

if __name__ == "__main__":
    for turn, (language, speaker) in enumerate(SPEAKERS.items()):
        # Each starts with another prompt, so that they do not pause together.
        order = [PROMPTS[(turn + step) % len(PROMPTS)] for step in range(len(PROMPTS))]
        speech = b"".join((SOUNDS / speaker / f"{prompt}.g722").read_bytes() for prompt in order)
        command = ["ffmpeg", "-v", "error", "-y", "-f", "g722", "-i", "-", "-af", ",".join(FILTERS)]
        command += [
            "-c:a",
            "libvorbis",
            "-q:a",
            "4",
            "-bitexact",
            str(Path(__file__).with_name(f"{language}.ogg")),
        ]
        subprocess.run(command, input=speech, check=True)
