import json
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bssgui.arrays import circle, line
from bssgui.errors import InputError
from bssgui.scenes import (
    DEMOS,
    Source,
    TrueMove,
    editing,
    load_scene,
    save_scene,
    scene_from_json,
    scene_to_json,
)
from bssgui.scenes.experiments import arc_walk, conversation, meeting

JUMP = load_scene("jump")
SMALLEST = {"version": 1, "talkers": [{"voice": "en", "path": [[0, 1, 1]]}]}


def test_the_jump_demo_is_the_posters_experiment():
    assert (len(JUMP.talkers), len(JUMP.array), JUMP.rt60) == (4, 4, 0.3)
    assert JUMP.moves() == [TrueMove(30, 30, 0, "jump")]
    assert (JUMP.settings().sources, JUMP.settings().array) == (None, JUMP.array)


def test_extraction_is_aimed_only_where_there_is_a_choice():
    walk = load_scene("Walk")
    assert (len(walk.noises), [move.kind for move in walk.moves()]) == (5, ["walk"])
    assert (walk.settings().method, walk.settings().direction) == ("sw-csv", None)
    assert replace(JUMP, method="csv").settings().direction == 20


def test_a_source_stands_walks_and_jumps():
    source = Source("en", [(2, 1, 1), (4, 3, 1), (9, 3, 1), (9, 2, 2)])
    assert [source.place(time) for time in (0, 3, 8.99, 9, 99)] == [(1, 1), (2, 1), (3, 1), (2, 2), (2, 2)]
    assert source.motions() == [(2, 4), (9, 9)]


@given(st.integers(0, 999), st.integers(1, 6), st.integers(0, 2), st.sampled_from([0, 10]))
def test_seeded_scenes_keep_talkers_apart_and_survive_json(seed, talkers, noises, walk):
    movers = min(talkers, 1 + seed % 2)
    scene = meeting(seed, talkers, noises=noises, walk=walk, movers=movers)
    assert scene == meeting(seed, talkers, noises=noises, walk=walk, movers=movers)
    assert [move.talker for move in scene.moves()] == list(range(movers))
    for time in (0, 35, 60):
        azimuths = sorted(scene.azimuths(time))
        assert min(b - a for a, b in zip(azimuths, [*azimuths[1:], azimuths[0] + 360], strict=True)) > 15
    assert scene_from_json(json.loads(json.dumps(scene_to_json(scene, "."))), ".") == scene


def test_a_version_1_scene_opens_whole_and_is_saved_as_version_2(tmp_path):
    old = Path(__file__).with_name("version1") / "jump.json"
    save_scene(load_scene(old), tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_text()) == json.loads(old.read_text()) | {"version": 2}
    assert [(turn.start, turn.end) for turn in load_scene(old).turns()] == [(0, 60)] * 4


def test_a_source_speaks_in_its_turns():
    source = Source("en", [(0, 1, 1)], turns=[(2, 4), (9, 10)])
    assert [source.speaks(time) for time in (0, 2, 3.9, 4, 9.5, 11)] == [0, 1, 1, 0, 1, 0]
    assert [source.next_heard(time) for time in (0, 3, 5, 10)] == [2, 3, 9, None]


@given(st.integers(0, 999), st.integers(1, 8))
def test_in_a_conversation_people_join_in_order_and_change_seat_in_silence(seed, talkers):
    scene = conversation(seed, talkers, 4, seconds=180, movers=1, start=30)
    assert list(dict.fromkeys(turn.talker for turn in scene.turns())) == list(range(talkers))
    assert scene.turns()[0].start == 2
    (move,) = scene.moves()
    assert move.start >= 30
    assert not scene.talkers[0].speaks(move.start - 0.001)
    assert scene.talkers[0].next_heard(move.start)
    assert scene_from_json(json.loads(json.dumps(scene_to_json(scene, "."))), ".") == scene


@pytest.mark.parametrize("interruptions", [0, 1])
def test_turns_overlap_only_when_interrupted(interruptions):
    turns = conversation(1, interruptions=interruptions).turns()[:-1]
    assert {later.start < earlier.end for earlier, later in pairwise(turns)} == {bool(interruptions)}


def test_in_the_meeting_demo_people_arrive_interrupt_and_change_seats():
    scene = load_scene("meeting")
    assert list(dict.fromkeys(turn.talker for turn in scene.turns())) == [0, 1, 2, 3]
    assert any(later.start < earlier.end for earlier, later in pairwise(scene.turns()))
    assert [scene.talkers[move.talker].turns_within(move.start, move.end) for move in scene.moves()] == [
        [],
        [],
    ]


def test_fewer_microphones_in_the_arc_are_the_first_of_more():
    assert sum(arc_walk(3, 2).microphones, ()) == pytest.approx(sum(arc_walk(3, 6).microphones[:2], ()))


def test_a_scene_moves_with_its_voice_files(tmp_path):
    (folder := tmp_path / "мой room").mkdir()
    scene = JUMP.with_source(1, replace(JUMP.talkers[1], voice=folder / "en", name='<Zoë> "[1]"'))
    save_scene(scene, folder / "scene.json")
    assert load_scene(folder / "scene.json") == scene
    moved = shutil.move(folder, tmp_path / "moved")
    assert load_scene(moved / "scene.json").talkers[1].voice == str(moved / "en")


def test_a_typed_scene_needs_little(tmp_path):
    (tmp_path / "mics.csv").write_text("0,0\n0.1,0\n")
    assert scene_from_json(SMALLEST | {"Array": "line:3:5cm"}, tmp_path).array == line(3, 0.05)
    assert len(scene_from_json(SMALLEST | {"array": "mics.csv"}, tmp_path).array) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "newer"),
        ({"diffuse_noise_db": 90}, "diffuse_noise_db"),
        ({"talkers": [{"voice": "en", "path": [[0, 1, 1]], "turns": [[3, 2]]}]}, "not 3 to 2 s"),
        ({"talkers": [{"voice": "en", "path": [[0, 1, 1]], "turns": [[1, 5], [4, 6]]}]}, "starts at 4 s"),
        ({"version": None}, "not a scene"),
        ({"rt60": 60}, "rt60 must be between 0.1 and 1.0 s"),
        ({"rt_60": 0.5}, "no 'rt_60'"),
        ({"seconds": 1e9}, "seconds"),
        ({"room": [600, 500, 280]}, "room side"),
        ({"array": "circle:32:10cm"}, "microphones"),
        ({"talkers": []}, "talkers"),
        ({"talkers": [{"voice": "en", "path": [[0, 9, 1]]}]}, "Talker 1 is outside"),
        ({"talkers": [{"voice": "en", "path": [[2, 1, 1], [1, 2, 2]]}]}, "times must rise"),
        ({"talkers": [{"voice": "en"}]}, "path"),
    ],
)
def test_a_bad_scene_names_the_cause(tmp_path, change, cause):
    (path := tmp_path / "room.json").write_text(json.dumps(SMALLEST | change))
    with pytest.raises(InputError, match=f"room.json: .*{cause}"):
        load_scene(path)


_LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)
_VALUES = st.recursive(
    _LEAVES,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.data(), _VALUES)
def test_a_damaged_scene_gives_a_scene_or_a_message(data, junk):
    record = json.loads(DEMOS["jump"].read_text())
    part = data.draw(st.sampled_from([record, record["array"], record["talkers"][0]]))
    part[data.draw(st.sampled_from(sorted(part)))] = junk
    with suppress(InputError):
        assert scene_from_json(record, ".").moves() is not None


@given(st.tuples(st.floats(2, 20), st.floats(2, 20), st.floats(2, 8)), st.floats(-30, 30), st.floats(-30, 30))
def test_edits_keep_everyone_in_the_room(room, x, y):
    scene = editing.resized(replace(JUMP, array=circle(5, 0.05)), room)
    assert editing.with_array_at(scene, x, y).array_at[2] == scene.array_at[2]
    scene = editing.dragged(editing.with_noise(editing.with_talker(scene)), 5, 3.0, x, y)
    assert (scene.room, len(scene.talkers), len(scene.noises)) == (room, 5, 1)
    assert scene.noises[0].place(3.2) == editing.reachable(scene, x, y)


def test_nobody_can_be_dragged_onto_the_array():
    assert editing.reachable(JUMP, *JUMP.array_at[:2]) == (2.99, 2.7)


def test_the_manuals_example_is_a_scene():
    manual = (Path(__file__).parents[2] / "docs" / "scenes.md").read_text("utf-8")
    scene = scene_from_json(json.loads(manual.split("```json")[1].split("```")[0]), ".")
    assert [move.kind for move in scene.moves()] == ["walk", "jump"]
