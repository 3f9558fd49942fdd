"""The files in tests/version1 were written by bssgui 0.1.0, and must always open whole."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from driving import outputs_in

from bssgui.arrays import circle, read_geometry
from bssgui.cli.main import main
from bssgui.engine.opening import open_paths
from bssgui.engine.session import load_session, save_session
from bssgui.engine.starting import start_pipeline
from bssgui.engine.variant import Variant
from bssgui.scoring.si_sdr import si_sdr
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings

FROZEN = Path(__file__).parents[1] / "version1"
ARRAY = circle(3, 0.06)
SETTINGS = Settings(fft=512, sources=2, array=ARRAY)


def test_a_geometry_and_a_scene_open():
    np.testing.assert_allclose(read_geometry(FROZEN / "array.csv").positions, ARRAY.positions, atol=1e-6)
    scene = open_paths([FROZEN / "scene.json"]).scene
    assert (scene.rate, scene.seconds, scene.rt60, scene.array) == (8000, 12, 0.15, ARRAY)
    assert [(move.start, move.talker) for move in scene.moves()] == [(9.5, 0)]


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize(("name", "marked"), [("from-the-start", 3.5), ("mid-stream", 3.8)])
def test_a_take_keeps_its_marks_and_its_talkers_order(tmp_path, monkeypatch, capsys, name, marked, swapped):
    take = shutil.copytree(FROZEN / name, tmp_path / name)
    session = open_paths([take])
    assert (session.settings, session.cues.marks) == (SETTINGS, (Event(marked, 1),))
    if swapped:  # whichever order today's method would choose, the take's own holds
        for old, new in (("source1", "aside"), ("source2", "source1"), ("aside", "source2")):
            (take / f"{old}.wav").rename(take / f"{new}.wav")
    monkeypatch.delattr(pickle, "Unpickler")
    assert main(["separate", str(take), "-o", str(tmp_path / "again")]) == 0
    assert ("cold start" in capsys.readouterr().err) == (name == "mid-stream")
    recorded, again = outputs_in(take), outputs_in(tmp_path / "again")
    assert again.shape == recorded.shape == (sf.info(take / "input.wav").frames, 2)
    likeness = si_sdr(recorded[16000:28000].T[:, None], again[16000:28000].T)
    assert likeness.argmax(1).tolist() == [0, 1]
    events = json.loads((tmp_path / "again" / "run.json").read_text())["events"]
    assert {"time": marked, "source": 2, "by": "user"} in events


def test_a_session_of_a_recording_opens_whole_and_is_saved_in_the_new_format(tmp_path):
    session = load_session(FROZEN / "take.bssgui")
    assert (session.files, session.settings) == ((FROZEN / "mid-stream" / "input.wav",), SETTINGS)
    assert session.variants == (Variant("ip"), Variant.parse("fastoss+forget=0.98"))
    assert session.cues.marks == (Event(3.8, 1),)
    assert [session.cues.name(output) for output in range(2)] == ["Bruno", "Anna"]
    save_session(session, tmp_path / "new.bssgui")
    assert load_session(tmp_path / "new.bssgui") == session


def test_a_variant_keeps_its_weights_only_if_it_is_published(tmp_path):
    record = json.loads((FROZEN / "room.bssgui").read_text("utf-8"))
    record["variants"] = ["ip", "ip+weight=laplace", "ip+published+weight=gaussian"]
    (tmp_path / "old.bssgui").write_text(json.dumps(record), "utf-8")
    variants = load_session(tmp_path / "old.bssgui").variants
    assert variants == (Variant("ip"), Variant.parse("ip+published+weight=gaussian"))


@pytest.mark.parametrize("swapped", [False, True])
def test_a_sessions_mark_and_name_go_to_whoever_moved_and_the_user_is_asked_once(swapped):
    session = load_session(FROZEN / "room.bssgui")
    cues = session.cues.renumbered(lambda source, _: 1 - source) if swapped else session.cues
    with session.open_sound() as sound:
        pipeline = start_pipeline(sound, session.settings, cues, id)
        assert "check the marks and names" in pipeline.notes[0]
        cues = pipeline.cues
        outputs = pipeline.pull(sound, 72000)[40000:]
        mover = si_sdr(sound.references(40000, 32000, 0)[:, 0], outputs.T).argmax()
        assert cues.marks == (Event(9.8, mover),)
        assert (cues.name(mover), cues.name(1 - mover)) == ("Anna", "Bruno")
        assert not start_pipeline(sound, replace(session.settings, fft=1024), cues, id).notes
