import numpy as np
import pytest
import soundfile as sf

from bssgui.arrays import load_geometry
from bssgui.cli.main import main
from bssgui.scenes import save_scene
from bssgui.scenes.experiments import conversation, meeting
from bssgui.scenes.renderer import Renderer
from bssgui.scenes.saving import rendered_scene


@pytest.fixture
def simulate(tmp_path):
    def simulate(scene, *options):
        save_scene(scene, tmp_path / "scene.json")
        return main(["simulate", str(tmp_path / "scene.json"), "-o", str(tmp_path / "out"), *options])

    return simulate


def test_it_writes_the_mixture_the_array_and_the_images(simulate, tmp_path, capsys):
    scene, out = meeting(0, 2, 3, seconds=3, noises=1), tmp_path / "out"
    assert simulate(scene) == 0
    mixture, images = Renderer(scene).render()
    assert np.array_equal(sf.read(out / "mixture.wav")[0], mixture)
    for name, image in zip(("reference1", "reference2", "noise1"), images.T, strict=True):
        assert np.array_equal(sf.read(out / f"{name}.wav")[0], image)
    assert load_geometry(out / "array.csv").points == scene.array.points
    assert "Talker 1 jumps at 1.5 s" in capsys.readouterr().out


def test_its_folder_keeps_the_truth_and_may_have_early_references(simulate, tmp_path):
    scene, out = (
        conversation(0, 2, 2, seconds=6, quiet=0.5, turn=(1, 1.5), movers=1, start=1),
        tmp_path / "out",
    )
    assert simulate(scene, "--early") == 0
    assert rendered_scene(out) == scene
    rows = [line.split() for line in (out / "truth.rttm").read_text().splitlines()]
    assert [(row[7], float(row[3])) for row in rows] == [
        (f"reference{turn.talker + 1}", turn.start) for turn in scene.turns()
    ]
    early = Renderer(scene).render(early=True)[1]
    assert np.array_equal(sf.read(out / "reference2.wav")[0], early[:, 1])


def test_it_overwrites_only_when_asked_and_leaves_nothing_stale(simulate, tmp_path, capsys):
    out = tmp_path / "out"
    simulate(meeting(0, 3, seconds=1))
    (out / "notes.txt").touch()
    before = (out / "mixture.wav").read_bytes()
    assert simulate(meeting(1, 1, seconds=1)) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert simulate(meeting(1, 1, seconds=1, voices=[out / "reference1.wav"]), "--overwrite") == 1
    assert (out / "mixture.wav").read_bytes() == before
    assert simulate(meeting(1, 1, seconds=1), "--overwrite") == 0
    assert {path.name for path in out.iterdir()} == {
        "array.csv",
        "mixture.wav",
        "notes.txt",
        "reference1.wav",
        "truth.json",
        "truth.rttm",
    }


def test_an_unknown_scene_lists_the_demos(tmp_path, capsys):
    assert main(["simulate", "jupm", "-o", str(tmp_path / "out")]) == 1
    assert "jump, meeting, seats, walk" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
