"""What is known of who moved in a take that was simulated."""

from contextlib import suppress
from dataclasses import replace

from bssgui.engine.session import Session
from bssgui.errors import InputError
from bssgui.scenes import Scene, TrueMove
from bssgui.scenes.saving import rendered_scene


def true_scene(session: Session) -> Scene | None:
    """The session's own, or the one that `bssgui simulate` made its take and references from."""
    if session.scene or [file.name for file in session.files] != ["mixture.wav"]:
        return session.scene
    with suppress(InputError):
        scene = rendered_scene(session.files[0].parent)
        talkers = range(len(scene.talkers) if scene else 0)
        if [file.name for file in session.references] == [f"reference{index + 1}.wav" for index in talkers]:
            return scene
    return None


def heard_moves(scene: Scene | None) -> list[TrueMove]:
    """In order of time. A move that is made in silence starts when the talker is next heard."""
    if not scene:
        return []
    starts = [(move, scene.talkers[move.talker].next_heard(move.start)) for move in scene.moves()]
    heard = {
        (start, move.talker): replace(move, start=start)
        for move, start in starts
        if start is not None and start < scene.seconds
    }
    return [heard[key] for key in sorted(heard)]
