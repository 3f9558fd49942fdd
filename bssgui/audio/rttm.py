"""Who spoke when, as an RTTM file, which diarization tools read."""

from collections.abc import Iterable
from pathlib import Path

from bssgui.audio.saving import write_atomically


def write_rttm(path: Path, recording: str, turns: Iterable[tuple[str, float, float]]) -> None:
    """`turns` are (speaker, start, end) in seconds. Fields are split at spaces, so names lose theirs."""
    lines = (
        f"SPEAKER {_word(recording)} 1 {start:.3f} {end - start:.3f} <NA> <NA> {_word(speaker)} <NA> <NA>\n"
        for speaker, start, end in turns
    )
    write_atomically(path, "".join(lines).encode(errors="replace"))


def _word(name: str) -> str:
    return "_".join(name.split()) or "_"
