"""The log of unexpected exceptions, which the window and the engine share."""

import sys
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from platformdirs import user_log_path

from bssgui import __version__

LARGEST = 1 << 20  # bytes; a longer log starts again


def log_path() -> Path:
    return user_log_path("bssgui", appauthor=False) / "bssgui.log"


def log_exception(error: BaseException) -> None:
    """Write it to standard error and to the log. The file is not kept open, since processes share it."""
    heading = f"{datetime.now():%Y-%m-%d %H:%M:%S} bssgui {__version__}\n"
    entry = heading + "".join(traceback.format_exception(error))
    print(entry, file=sys.stderr)
    with suppress(OSError):
        path = log_path()
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = "w" if path.exists() and path.stat().st_size > LARGEST else "a"
        with path.open(mode, encoding="utf-8", errors="backslashreplace") as file:
            print(entry, file=file)
