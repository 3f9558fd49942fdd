"""Store what a separator has learnt, so that a take begun in mid-stream can be run again.

The file is a NumPy archive of named arrays. Nothing in it is ever unpickled.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup
lazy from bssgui.separation.separator import Separator

LARGEST = 2 << 30  # bytes, unpacked
_IDENTITY, _SETUP = "take.identity", "take.setup"


@dataclass(frozen=True)
class Beginning:
    """How a take begins that cannot be repeated from its input and settings alone."""

    outputs: tuple[Path, ...]  # where its own outputs would be, which give the talkers' order
    file: Path | None = None  # what had been learnt before it, if that is for the settings in hand
    identity: str = ""  # which that file must bear; empty for a take of format 1


def save_state(path: Path, identity: str, separator: Separator) -> None:
    arrays: dict[str, Any] = {**separator.state(), _IDENTITY: identity, _SETUP: _described(separator.setup)}
    with path.open("xb") as file:
        np.savez(file, **arrays)


def load_state(path: Path, identity: str, fresh: Separator) -> Separator:
    """`fresh`, a new separator with the take's settings, as it was stored. After an error, discard it."""
    if not identity:
        raise InputError(f"{path.name} is in an older format")
    arrays = _read(path)
    if str(arrays.pop(_IDENTITY, "")) != identity:
        raise InputError(f"{path.name} belongs to another take")
    if str(arrays.pop(_SETUP, "")) != _described(fresh.setup):
        raise InputError(f"{path.name} was learnt with other settings or input")
    try:
        fresh.restore(arrays)
    except InputError as error:
        raise InputError(f"{path.name} cannot be used ({error})") from error
    return fresh


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if sum(entry.file_size for entry in archive.zip.infolist()) <= LARGEST:
                return {name: np.asarray(array) for name, array in archive.items()}
    except Exception as error:  # damage can surface as nearly any exception
        raise InputError(f"{path.name} is missing or damaged") from error
    raise InputError(f"{path.name} is larger than the limit of {LARGEST >> 30} GB")


def _described(setup: Setup) -> str:
    """Defaults are left out, so that a setting that a later version adds changes nothing."""
    usual = Settings().to_json()
    chosen = {name: value for name, value in setup.settings.to_json().items() if value != usual[name]}
    return json.dumps([setup.channels, setup.rate, chosen], sort_keys=True)
