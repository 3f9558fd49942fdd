"""Replace files only once their replacements are whole, so that a crash or a full disk loses nothing."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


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
    """A scratch folder. If all goes well, its files move into `folder`, and the `stale` ones go."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=folder) as scratch:
            yield Path(scratch)
            for old in stale():
                old.unlink()
            for new in Path(scratch).iterdir():
                new.replace(folder / new.name)
    except BaseException:
        with suppress(OSError):
            for path in created:
                path.rmdir()
        raise
