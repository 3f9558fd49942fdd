"""A scene's sound as files."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bssgui.arrays import write_geometry
from bssgui.audio.rttm import write_rttm
from bssgui.audio.writer import WaveWriter
from bssgui.scenes.files import load_scene, save_scene
from bssgui.scenes.scene import Scene
lazy from bssgui.scenes.renderer import BLOCK, Renderer

TRUTH = "truth.json"  # the scene itself, which knows the moves and turns
_OUTPUT = re.compile(r"mixture\.wav|array\.csv|truth\.(json|rttm)|(reference|noise)\d+\.wav", re.IGNORECASE)


def rendered_files(folder: Path) -> list[Path]:
    """What an earlier `write_scene` left in `folder`."""
    return sorted(path for path in folder.glob("*") if _OUTPUT.fullmatch(path.name))


def rendered_scene(folder: Path) -> Scene | None:
    """The scene that `write_scene` rendered into `folder`, if it did."""
    return load_scene(folder / TRUTH) if (folder / TRUTH).is_file() else None


def write_scene(
    scene: Scene,
    folder: Path,
    mic: int = 0,
    progress: Callable[[float], object] = lambda done: None,
    early: bool = False,
) -> tuple[Path, list[Path]]:
    """Write the mixture, the array, the truth and each source's image at `mic`, in place of earlier ones.

    Gives the paths of the mixture and of the talkers' images. `progress` is told the share that is done.
    With `early`, the images hold only the direct sound and the 50 ms after it.
    """
    renderer = Renderer(scene)
    folder.mkdir(parents=True, exist_ok=True)
    for path in rendered_files(folder):
        path.unlink()
    write_geometry(scene.array, folder / "array.csv")
    save_scene(scene, folder / TRUTH)
    turns = ((f"reference{turn.talker + 1}", turn.start, turn.end) for turn in scene.turns())
    write_rttm(folder / "truth.rttm", "mixture", turns)
    groups = {"reference": scene.talkers, "noise": scene.noises}
    paths = [
        folder / f"{stem}{index + 1}.wav" for stem, group in groups.items() for index in range(len(group))
    ]
    with ExitStack() as files:
        mixed = files.enter_context(WaveWriter(folder / "mixture.wav", scene.rate, renderer.channels))
        apart = [files.enter_context(WaveWriter(path, scene.rate, 1)) for path in paths]
        for start in range(0, renderer.samples, BLOCK):
            mixture, images = renderer.render(start, min(BLOCK, renderer.samples - start), mic, early)
            mixed.write(mixture)
            for writer, image in zip(apart, images.T, strict=True):
                writer.write(image)
            progress(mixed.samples / renderer.samples)
    return mixed.path, paths[: len(scene.talkers)]
