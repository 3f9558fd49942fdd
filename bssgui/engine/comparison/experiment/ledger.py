"""The outcomes that an unfinished experiment has so far, so that the same command goes on from there."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from bssgui import __version__
from bssgui.audio.saving import write_atomically
from bssgui.engine import trust
from bssgui.engine.comparison.experiment.design import Plan
from bssgui.engine.comparison.experiment.outcome import Outcome
from bssgui.engine.comparison.other_tool import output_files
from bssgui.engine.variant import Variant
from bssgui.separation.outside.source import locate
from bssgui.separation.settings import Settings

NAME = "resume"
VERSION = 1
_OUTCOME, _BEGUN = ".outcome.json", ".begun"


class Ledger:
    """An outcome is filed under all that decides it, so a change of input, setting or code is a new one."""

    def __init__(self, output: Path, audio: bool) -> None:
        self.folder = output / NAME
        self._audio = audio
        self.resumed = bool(self._files())

    def get(self, plan: Plan, variant: Variant) -> Outcome | None:
        with suppress(OSError, ValueError, TypeError):
            return Outcome(**json.loads(self._path(plan, variant).read_bytes()))
        return None

    def put(self, plan: Plan, variant: Variant, outcome: Outcome) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path(plan, variant), json.dumps(asdict(outcome)).encode())

    def has_begun(self, name: str) -> bool:
        """Whether the audio in the case's folder is this experiment's, and so may be replaced."""
        return (self.folder / f"{_digest(name)}{_BEGUN}").exists()

    def begin(self, name: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / f"{_digest(name)}{_BEGUN}").touch()

    def clear(self) -> None:
        for file in self._files():
            file.unlink()
        with suppress(OSError):
            self.folder.rmdir()

    def _files(self) -> list[Path]:
        return [file for ending in (_OUTCOME, _BEGUN) for file in self.folder.glob(f"*{ending}")]

    def _path(self, plan: Plan, variant: Variant) -> Path:
        session = plan.session
        files = [*session.files, *session.references]
        if session.scene:
            files += [Path(source.voice) for source in session.scene.sources]
        if variant.outputs:
            files += output_files(variant.outputs)
        elif (program := trust.program(variant.method)) and (file := locate(program)):
            files.append(file)
        stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
        take = replace(session, variants=(), settings=session.settings if session.cues.marks else Settings())
        key = (VERSION, __version__, self._audio, take, plan.shared, plan.moved, variant, stamps)
        return self.folder / f"{_digest(key)}{_OUTCOME}"


def _digest(key: object) -> str:
    return hashlib.sha256(ascii(key).encode()).hexdigest()[:24]
