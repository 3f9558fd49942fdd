"""A progress bar for the engine's tasks, drawn only on a terminal."""

import sys
from typing import Any, Self

lazy from tqdm import tqdm

lazy from bssgui.engine.snapshot import Task

_KNOWN, _UNKNOWN = "{desc} {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left", "{desc}"


class ProgressBar:
    """One bar, which starts again with each new label and is wiped at the end."""

    def __init__(self) -> None:
        self._bar: Any = None

    def show(self, task: Task) -> None:
        if not sys.stderr.isatty():
            return
        if self._bar is None or self._bar.desc != task.label:
            self.clear()
            layout = _UNKNOWN if task.done is None else _KNOWN
            self._bar = tqdm(desc=task.label, total=1, bar_format=layout, leave=False, miniters=0)
        self._bar.update(min(task.done or 0, 1) - self._bar.n)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
