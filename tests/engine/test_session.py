import json
import os
import shutil
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.arrays import circle
from bssgui.audio.raw import RawFormat
from bssgui.engine.comparison.presets import reproduction
from bssgui.engine.cues import Aiming, Cues, Joining, Name
from bssgui.engine.session import Session, load_session, save_session
from bssgui.engine.unsaved import find_unsaved, forget_unsaved, keep_unsaved
from bssgui.engine.variant import Variant
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def session_in(folder, reference):
    folder.mkdir(parents=True, exist_ok=True)
    for path in (folder / "prise été.wav", reference):
        path.touch()
    return Session(
        files=(folder / "prise été.wav",),
        references=(reference,),
        settings=Settings("iss", array=circle(3, 0.05), mics=(0, 2, 3), forget=0.9),
        raw=RawFormat("s16le", 4, 16000),
        cues=Cues(
            marks=(Event(1.5, 0),),
            dismissed=(Event(4.0, 1, "detector"),),
            aims=(Aiming(2.0, None),),
            joins=(Joining(0, 1, 0), Joining(0, 3, None)),
            names=(Name(0, "<b>Anna"), Name(2, "=録音")),
        ),
        variants=(Variant("ip"), Variant.parse("fastoss+forget=0.98+no-postfilter")),
    )


def test_a_session_finds_the_files_that_moved_with_it_and_those_that_stayed(tmp_path):
    stayed = tmp_path / "reference.wav"
    save_session(session_in(tmp_path / "old", stayed), tmp_path / "old" / "a.bssgui")
    moved = shutil.move(tmp_path / "old", tmp_path / "far" / "new")
    assert load_session(moved / "a.bssgui") == session_in(moved, stayed)


def test_a_scene_is_kept_whole(tmp_path):
    save_session(reproduction("poster"), tmp_path / "a.bssgui")
    assert load_session(tmp_path / "a.bssgui") == reproduction("poster")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("session")
    save_session(session_in(folder, folder / "reference.wav"), folder / "a.bssgui")
    return folder / "a.bssgui"


def changed(saved, **changes):
    path = saved.with_name("changed.bssgui")
    path.write_text(json.dumps(json.loads(saved.read_text()) | changes))
    return load_session(path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 3}, "newer bssgui"),
        ({"version": None}, "no version"),
        ({"files": []}, "files or a scene"),
        ({"variants": ["ip", "magic"]}, "'magic' is not a method"),
        ({"settings": {"forget": 2}}, "forget"),
        ({"cues": {"marks": [{"time": 1, "source": -1}]}}, "mark"),
        ({"cues": {"aims": [{"time": float("nan"), "azimuth": 0}]}}, "time"),
        ({"refrences": []}, "refrences"),
    ],
)
def test_a_session_that_cannot_be_used_names_the_cause(saved, changes, cause):
    with pytest.raises(InputError, match=rf"changed\.bssgui.*{cause}"):
        changed(saved, **changes)


@given(key=st.sampled_from([*Session.__dataclass_fields__, "version"]), value=VALUES)
def test_any_value_is_refused_or_gives_a_session_that_saves_again(saved, key, value):
    try:
        session = changed(saved, **{key: value})
    except InputError as error:
        assert "changed.bssgui" in str(error)
        return
    save_session(session, saved.with_name("again.bssgui"))
    assert load_session(saved.with_name("again.bssgui")) == session


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_whose_name_is_not_unicode_is_found_again(tmp_path):
    session = Session(files=(tmp_path / os.fsdecode(b"caf\xe9.wav"),))
    save_session(session, tmp_path / "a.bssgui")
    assert load_session(tmp_path / "a.bssgui") == session


def test_unsaved_work_is_kept_for_each_recording(tmp_path, monkeypatch):
    monkeypatch.setattr("bssgui.engine.unsaved.user_state_path", lambda *_, **__: tmp_path / "state")
    one, namesake = (session_in(tmp_path / name, tmp_path / "reference.wav") for name in "ab")
    room = reproduction("poster")
    for session in (one, namesake, room):
        keep_unsaved(session)
    forget_unsaved(namesake)
    assert load_session(find_unsaved(Session(files=one.files))) == one
    assert (
        load_session(
            find_unsaved(Session(scene=replace(room.scene, rt60=0.5, title=f"{room.scene.title} (edited)")))
        )
        == room
    )
    assert find_unsaved(namesake) is None


@given(
    method=st.sampled_from(["fastoss", "ip", "sw-csv", "csv-batch"]),
    changes=st.fixed_dictionaries(
        {},
        optional={
            "published": st.booleans(),
            "postfilter": st.booleans(),
            "quick_start": st.booleans(),
            "forget": st.floats(0.5, 0.99999),
            "sources": st.none() | st.integers(1, 4),
            "weight": st.just("laplace"),
        },
    ),
)
def test_a_variant_is_read_back_from_its_name(method, changes):
    shared = Settings(sources=2)
    settings = replace(shared, method=method, **changes)
    variant = Variant.between(shared, settings)
    assert Variant.parse(variant.name.upper()) == variant
    again = variant.settings(shared)
    assert all(getattr(again, name) == getattr(settings, name) for name in changes if settings.applies(name))


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("ip+colour=red", "'colour' is not a setting"),
        ("ip+forget", "needs a value"),
        ("ip+fft=big", "whole number"),
        ("ip+postfilter=no", "no-postfilter"),
        ("ip+forget=2", "forget must be between"),
        ("ip+states=2", "no effect on ip"),
    ],
)
def test_a_misspelt_variant_names_the_cause(spelling, cause):
    with pytest.raises(InputError, match=cause):
        Variant.parse(spelling).settings(Settings())
