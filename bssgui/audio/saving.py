"""Replace files only once their replacements are whole, so that a crash or a full disk loses nothing."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from filelock import FileLock, Timeout

from bssgui.errors import InputError

_UNFINISHED = "unfinished-"
_BUSY = ".being-written"


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        error.filename = str(path)
        raise


@contextmanager
def staged(folder: Path, stale: Callable[[], Iterable[Path]]) -> Iterator[Path]:
    """A scratch folder. If all goes well, its files move into `folder`, and the `stale` ones go.

    Otherwise `folder` stays as it was. What a killed run has left in it is cleared away.
    """
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for left in folder.glob(f"{_UNFINISHED}*/{_BUSY}"):
        if not is_busy(left.parent):
            shutil.rmtree(left.parent, ignore_errors=True)
    try:
        with tempfile.TemporaryDirectory(prefix=_UNFINISHED, dir=folder) as name, busy(Path(name)):
            scratch = Path(name, "files")
            scratch.mkdir()
            yield scratch
            exchange(folder, stale(), scratch.iterdir())
    except BaseException:
        with suppress(OSError):
            for path in created:
                path.rmdir()
        raise


def exchange(folder: Path, old: Iterable[Path], new: Iterable[Path] = ()) -> None:
    """Remove the `old` files from `folder` and move the `new` ones in: all of them, or none."""
    shutil.rmtree(set_aside(folder, old, new), ignore_errors=True)


def set_aside(folder: Path, old: Iterable[Path], new: Iterable[Path] = ()) -> Path:
    """As `exchange`, but the `old` files stay, in the new folder inside `folder` that this gives."""
    new = list(new)
    replaced = [folder / path.name for path in new if (folder / path.name).exists()]
    old = list(dict.fromkeys([*old, *replaced]))
    for path in old:
        if path.is_dir():
            raise InputError(f"{path} is a folder, and is in the way of a file of that name")
    aside = Path(tempfile.mkdtemp(prefix="replaced-", dir=folder))
    moves = [(path, aside / path.name) for path in old]
    moves += [(path, folder / path.name) for path in new]
    done = []
    try:
        for source, target in moves:
            if os.path.lexists(source):  # where case does not count, one file may be listed twice
                source.replace(target)
                done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        aside.rmdir()
        raise
    return aside


@contextmanager
def busy(folder: Path) -> Iterator[None]:
    """Let others see that `folder` is being written, for as long as this process lives to do it."""
    try:
        with FileLock(folder / _BUSY, timeout=1):
            yield
    finally:
        with suppress(OSError):
            (folder / _BUSY).unlink()


def is_busy(folder: Path) -> bool:
    if not (folder / _BUSY).exists():
        return False
    try:
        with FileLock(folder / _BUSY, blocking=False):
            return False
    except Timeout:
        return True
