"""The audio that every variant is given, and what is known to be true of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bssgui.audio.recording import Mixture, Recording
from bssgui.engine.comparison.track import FileTrack
from bssgui.engine.comparison.truth import true_scene
from bssgui.engine.session import Session
from bssgui.errors import InputError
from bssgui.scenes import Scene
from bssgui.scoring.references import References
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup
from bssgui.ticks import Span
lazy from bssgui.scenes.saving import write_scene


@dataclass(frozen=True)
class Inputs:
    take: Recording
    channel: int  # the input channel of the reference mic
    shown_range: Span  # the dB that the colours of every spectrogram span
    moves: tuple[float, ...]  # when someone moved: the true times, or else those of the user's marks
    references: References | None = None
    talkers: tuple[str, ...] = ()  # a name for each reference
    refusal: str = ""  # why the references that were given cannot be scored against

    @property
    def mixture(self) -> FileTrack:
        return FileTrack.of(self.take, self.channel)

    def reference(self, talker: int) -> FileTrack:
        assert self.references
        return FileTrack.of(self.references.files[talker], self.channel)

    def close(self) -> None:
        for recording in (self.take, *(self.references.files if self.references else ())):
            recording.close()


def open_inputs(
    session: Session, files: tuple[Path, ...], references: tuple[Path, ...], moves: tuple[float, ...]
) -> Inputs:
    """`files` and `references` are the session's own, or those that its scene was rendered to."""
    take = (Mixture if session.mixed else Recording)(files, session.raw)
    setup = Setup.resolve(session.shared, take.channels, take.rate)
    channel = setup.reference_channel
    scene = true_scene(session)
    paths = files if session.mixed else references
    inputs = Inputs(take, channel, FileTrack.of(take, channel).shown_range(), moves)
    if not paths:
        return inputs
    try:
        known = References(paths, take, channel)
        if not session.mixed and not session.scene:  # those are aligned by their making
            known.check_alignment()
    except InputError as error:
        return replace(inputs, refusal=str(error))
    return replace(
        inputs, references=known, talkers=tuple(scene.names[: len(paths)] if scene else _names(paths))
    )


def render(
    scene: Scene, settings: Settings, folder: Path, tell: Callable[[None], None]
) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    """Write a scene's mixture and references, so that it is rendered once for all variants."""
    mic = Setup.resolve(settings, len(scene.array), scene.rate).reference_channel
    mixture, references = write_scene(scene, folder, mic, lambda share: tell(None))
    return (mixture,), tuple(references)


def _names(paths: tuple[Path, ...]) -> list[str]:
    stems = [path.stem for path in paths]
    return stems if len(set(stems)) == len(stems) else [f"{path.parent.name}/{path.stem}" for path in paths]
