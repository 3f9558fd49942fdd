import json
import shutil
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.arrays import circle
from bssgui.engine.comparison.presets import reproduction
from bssgui.engine.cues import Aiming, Cues
from bssgui.engine.session import Session, load_session, save_session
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
        cues=Cues((Event(1.5, 0),), (Event(4.0, 1, "detector"),), (Aiming(2.0, None),)),
        names=("<b>Anna", "", "=録音"),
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
        ({"version": 2}, "newer bssgui"),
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
    with suppress(InputError):
        session = changed(saved, **{key: value})
        save_session(session, saved.with_name("again.bssgui"))
        assert load_session(saved.with_name("again.bssgui")) == session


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
