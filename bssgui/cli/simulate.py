"""bssgui simulate: a scene in; its mixture, array and references out."""

import argparse
from pathlib import Path

from bssgui.audio.saving import staged
from bssgui.cli.progress import ProgressBar
from bssgui.errors import InputError
from bssgui.scenes import DEMOS, Scene, load_scene
lazy from bssgui.engine.snapshot import Task
lazy from bssgui.scenes.saving import rendered_files, write_scene


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", metavar="SCENE", help=f"a demo ({', '.join(DEMOS)}) or a scene file")
    parser.add_argument(
        *("-o", "--output"),
        required=True,
        type=Path,
        metavar="DIR",
        help="where mixture.wav, array.csv, reference1.wav ..., noise1.wav ... and the truth go",
    )
    parser.add_argument(
        "--early",
        action="store_true",
        help="references hold only the direct sound and the 50 ms after it, to score dereverberation",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier rendering in DIR")


def run(arguments: argparse.Namespace) -> int:
    scene, folder = load_scene(arguments.scene), arguments.output
    _check_free(folder, rendered_files(folder), scene, arguments.overwrite)
    with staged(folder, lambda: rendered_files(folder)) as stage, ProgressBar() as progress:
        write_scene(
            scene, stage, progress=lambda done: progress.show(Task("Rendering", done)), early=arguments.early
        )
    print(f"Wrote {scene.seconds:g} s of {len(scene.array)} channels to {folder}")
    for move in scene.moves():
        when = (
            f"at {move.start:.4g} s" if move.kind == "jump" else f"from {move.start:.4g} to {move.end:.4g} s"
        )
        print(f"Talker {move.talker + 1} {move.kind}s {when}")
    return 0


def _check_free(folder: Path, stale: list[Path], scene: Scene, overwrite: bool) -> None:
    """Refuse a folder in which something would be lost."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    voices = {Path(source.voice).resolve() for source in scene.sources}
    for path in stale:
        if path.resolve() in voices:
            raise InputError(
                f"{path} is one of the scene's voices, and would be overwritten: choose another folder"
            )
        if not overwrite:
            raise InputError(f"{folder} already holds {path.name}: choose another folder, or add --overwrite")
