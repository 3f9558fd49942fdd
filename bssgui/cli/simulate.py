"""bssgui simulate: a scene in; its mixture, array and references out."""

from __future__ import annotations

import argparse
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.arrays import write_geometry
from bssgui.cli.progress import Progress
from bssgui.errors import InputError
from bssgui.scenes import DEMOS, Scene, load_scene

if TYPE_CHECKING:
    from bssgui.scenes.renderer import Renderer

_OUTPUT = re.compile(r"mixture\.wav|array\.csv|(reference|noise)\d+\.wav", re.IGNORECASE)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", metavar="SCENE", help=f"a demo ({', '.join(DEMOS)}) or a scene file")
    parser.add_argument(
        *("-o", "--output"),
        required=True,
        type=Path,
        metavar="DIR",
        help="where mixture.wav, array.csv, reference1.wav ... and noise1.wav ... go",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier rendering in DIR")


def run(arguments: argparse.Namespace) -> int:
    scene, folder = load_scene(arguments.scene), arguments.output
    stale = _stale_files(folder, scene, arguments.overwrite)
    from bssgui.scenes.renderer import Renderer

    renderer = Renderer(scene)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="unfinished-", dir=folder) as stage:
        _write(renderer, Path(stage))
        for path in stale:
            path.unlink()
        for path in Path(stage).iterdir():
            path.replace(folder / path.name)
    print(f"Wrote {scene.seconds:g} s of {len(scene.array)} channels to {folder}")
    for move in scene.moves():
        when = (
            f"at {move.start:.4g} s" if move.kind == "jump" else f"from {move.start:.4g} to {move.end:.4g} s"
        )
        print(f"Talker {move.talker + 1} {move.kind}s {when}")
    return 0


def _stale_files(folder: Path, scene: Scene, overwrite: bool) -> list[Path]:
    """What an earlier rendering left in `folder`. Refuses if replacing that would lose something."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    stale = sorted(path for path in folder.glob("*") if _OUTPUT.fullmatch(path.name))
    voices = {Path(source.voice).resolve() for source in scene.sources}
    for path in stale:
        if path.resolve() in voices:
            raise InputError(
                f"{path} is one of the scene's voices, and would be overwritten: choose another folder"
            )
        if not overwrite:
            raise InputError(f"{folder} already holds {path.name}: choose another folder, or add --overwrite")
    return stale


def _write(renderer: Renderer, folder: Path) -> None:
    from bssgui.audio.writer import WaveWriter
    from bssgui.engine.snapshot import Task
    from bssgui.scenes.renderer import BLOCK

    scene = renderer.scene
    write_geometry(scene.array, folder / "array.csv")
    groups = {"reference": scene.talkers, "noise": scene.noises}
    names = [f"{stem}{index + 1}.wav" for stem, group in groups.items() for index in range(len(group))]
    with ExitStack() as files, Progress() as progress:
        mixed = files.enter_context(WaveWriter(folder / "mixture.wav", scene.rate, renderer.channels))
        apart = [files.enter_context(WaveWriter(folder / name, scene.rate, 1)) for name in names]
        for start in range(0, renderer.samples, BLOCK):
            mixture, images = renderer.render(start, min(BLOCK, renderer.samples - start))
            mixed.write(mixture)
            for writer, image in zip(apart, images.T, strict=True):
                writer.write(image)
            progress.show(Task("Rendering", mixed.samples / renderer.samples))
