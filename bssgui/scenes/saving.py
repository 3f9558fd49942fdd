"""A scene's sound as files."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bssgui.arrays import write_geometry
from bssgui.audio.writer import WaveWriter
from bssgui.scenes.scene import Scene

_OUTPUT = re.compile(r"mixture\.wav|array\.csv|(reference|noise)\d+\.wav", re.IGNORECASE)


def rendered_files(folder: Path) -> list[Path]:
    """What an earlier `write_scene` left in `folder`."""
    return sorted(path for path in folder.glob("*") if _OUTPUT.fullmatch(path.name))


def write_scene(
    scene: Scene, folder: Path, mic: int = 0, progress: Callable[[float], object] = lambda done: None
) -> tuple[Path, list[Path]]:
    """Write the mixture, the array and each source's image at `mic`, replacing an earlier rendering.

    Gives the paths of the mixture and of the talkers' images. `progress` is told the share that is done.
    """
    from bssgui.scenes.renderer import BLOCK, Renderer

    renderer = Renderer(scene)
    folder.mkdir(parents=True, exist_ok=True)
    for path in rendered_files(folder):
        path.unlink()
    write_geometry(scene.array, folder / "array.csv")
    groups = {"reference": scene.talkers, "noise": scene.noises}
    paths = [
        folder / f"{stem}{index + 1}.wav" for stem, group in groups.items() for index in range(len(group))
    ]
    with ExitStack() as files:
        mixed = files.enter_context(WaveWriter(folder / "mixture.wav", scene.rate, renderer.channels))
        apart = [files.enter_context(WaveWriter(path, scene.rate, 1)) for path in paths]
        for start in range(0, renderer.samples, BLOCK):
            mixture, images = renderer.render(start, min(BLOCK, renderer.samples - start), mic)
            mixed.write(mixture)
            for writer, image in zip(apart, images.T, strict=True):
                writer.write(image)
            progress(mixed.samples / renderer.samples)
    return mixed.path, paths[: len(scene.talkers)]
