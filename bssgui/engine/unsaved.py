"""Work that the user has not saved, kept as a session for each recording or room."""

import hashlib
import re
from pathlib import Path

from platformdirs import user_state_path

from bssgui.engine.session import SUFFIX, Session, save_session


def keep_unsaved(session: Session) -> Path:
    """Replace what was kept for the same input, in one step."""
    path = _path(session)
    path.parent.mkdir(parents=True, exist_ok=True)
    save_session(session, path)
    return path


def find_unsaved(session: Session) -> Path | None:
    """What is kept for the input of `session`."""
    path = _path(session)
    return path if path.is_file() else None


def forget_unsaved(session: Session) -> None:
    _path(session).unlink(missing_ok=True)


def _path(session: Session) -> Path:
    """A room is known by its title, since all else about it may be the unsaved work."""
    if session.scene:
        name = key = session.scene.title.removesuffix(" (edited)")
    else:
        name = session.take.name if session.take else session.files[0].stem
        key = ascii([str(path.resolve()) for path in (*session.files, *filter(None, [session.take]))])
    words = " ".join(re.findall(r"\w+", name))[:40]
    digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]
    return (
        user_state_path("bssgui", appauthor=False) / "unsaved" / digest / f"Unsaved work on {words}{SUFFIX}"
    )
