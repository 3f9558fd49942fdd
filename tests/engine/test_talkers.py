"""Talkers who appear: their files, and the marks, names and joins that stay with them."""

import csv
import json
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
import seated
import soundfile as sf
from driving import PATIENCE, eventually
from seated import RATE, TURNS

from bssgui import Separator
from bssgui.arrays import line
from bssgui.cli.main import main
from bssgui.engine import commands as do
from bssgui.engine.cues import ABSENT, Cues, Joining, Name
from bssgui.engine.export import separate_to_folder
from bssgui.engine.live.history import LiveHistory, TimelinePoint
from bssgui.engine.playback.player import Playback
from bssgui.engine.session import Session, load_session, save_session
from bssgui.engine.snapshot import lane_count
from bssgui.engine.starting import sighted, start_pipeline
from bssgui.errors import InputError
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

FORWARDS, BACKWARDS = Settings(fft=512), Settings(fft=256)
VOICES = seated.voices()
WORK = Cues(marks=(Event(10, 0),), names=(Name(0, "Anna"), Name(1, "Bruno")))


@pytest.fixture
def sound(tmp_path, monkeypatch):
    monkeypatch.setattr(Setup, "implementation", lambda setup: seated.Seated)
    monkeypatch.setattr("bssgui.engine.playback.tracks.load_kernels", lambda *_: None)
    with seated.meeting(tmp_path / "team meeting.wav") as recording:
        yield recording


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def assert_holds(path, wanted):
    """But for the lowest bins, which every method leaves out."""
    heard = sf.read(path)[0]
    assert len(heard) == len(wanted)
    assert np.sum((heard - wanted) ** 2) < 0.05 * np.sum(VOICES[:, 2] ** 2)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_each_talker_found_gets_a_whole_file_with_turns_and_directions(sound, out):
    separate_to_folder(sound, replace(FORWARDS, array=line(4, 0.06)), Cues(), out)
    sources = ["source1.wav", "source2.wav", "source3.wav"]
    assert names_in(out) == ["directions.csv", "rest.wav", "run.json", *sources, "talkers.rttm"]
    for name, voice in zip(sources, VOICES.T, strict=True):
        assert_holds(out / name, voice)
    total = sum(sf.read(path)[0] for path in out.glob("*.wav"))
    np.testing.assert_allclose(total, VOICES.sum(1), atol=1e-6)

    lines = [line.split() for line in (out / "talkers.rttm").read_text().splitlines()]
    assert [(words[1], words[7]) for words in lines] == [("team_meeting", f"source{n}") for n in (1, 2, 3, 1)]
    spans = [(float(words[3]), float(words[3]) + float(words[4])) for words in lines]
    np.testing.assert_allclose(spans, sorted(span for turns in TURNS for span in turns), atol=0.05)

    rows = [row for row in csv.DictReader((out / "directions.csv").open()) if row["time_s"] == "5.00"]
    assert [(row["source"], row["speaking"]) for row in rows] == [("1", "0"), ("2", "1")]
    assert [float(row["azimuth_deg"]) for row in rows] == pytest.approx([135.6, 44.4], abs=2)


def test_a_joined_lane_goes_into_the_other_and_a_dropped_one_into_the_rest(sound, out):
    run = separate_to_folder(sound, FORWARDS, Cues(joins=(Joining(0, 1, 0), Joining(0, 2, None))), out)
    assert run.found == (0,)
    assert_holds(out / "source1.wav", VOICES[:, 0] + VOICES[:, 1])
    assert_holds(out / "rest.wav", VOICES[:, 2])


@pytest.mark.parametrize(
    ("format", "name", "subtype"), [("wav16", "wav", "PCM_16"), ("flac", "flac", "PCM_24")]
)
def test_a_region_is_written_in_the_format_asked_for_with_its_filters(sound, out, format, name, subtype):
    settings = replace(FORWARDS, array=line(4, 0.06))
    separate_to_folder(sound, settings, Cues(), out, region=(3.2, 8), format=format, filters=True)
    assert not (out / f"source1.{name}").exists()
    assert sf.info(out / f"source3.{name}").subtype == subtype
    assert_holds(out / f"source3.{name}", VOICES[round(3.2 * RATE) : 8 * RATE, 2])
    assert float((out / "talkers.rttm").read_text().split()[3]) == pytest.approx(0.3, abs=0.05)
    with np.load(out / "filters.npz") as arrays:
        assert arrays["sources"].tolist() == [2, 3]
        assert arrays["filters"].shape == (len(arrays["times"]), 2, 4, 257)
        pattern = arrays["patterns"][-1, 0, 2, arrays["azimuths"] <= 180]
        assert arrays["azimuths"][pattern.argmax()] == pytest.approx(44, abs=4)


def test_a_mark_on_a_lane_with_no_talker_yet_gets_one_line(sound, out, capsys):
    assert main(["separate", str(sound.paths[0]), "-o", str(out), "--sources", "auto", "--moved", "5:3"]) == 0
    assert capsys.readouterr().err == "bssgui: Source 3 has no talker at 5.0 s, so its mark does nothing.\n"


def carried(sound, cues, settings):
    return start_pipeline(sound, settings, cues, id).cues


def test_a_saved_session_keeps_its_people_under_other_settings_and_other_code(sound, tmp_path, monkeypatch):
    cues = sighted(sound, FORWARDS, WORK, id, None)
    save_session(Session(files=sound.paths, settings=FORWARDS, cues=cues), tmp_path / "a.bssgui")
    cues = load_session(tmp_path / "a.bssgui").cues
    reversed_work = Cues(marks=(Event(10, 2),), names=(Name(1, "Bruno"), Name(2, "Anna")))
    assert carried(sound, cues, BACKWARDS) == reversed_work
    assert carried(sound, cues, replace(BACKWARDS, mics=(3, 1, 2))) == reversed_work
    monkeypatch.setattr("bssgui.engine.recognition._code_digest", lambda: "changed")
    monkeypatch.setattr(
        seated.Seated, "process", lambda self, *a, own=seated.Seated.process: backwards(self, own, *a)
    )
    assert carried(sound, cues, FORWARDS) == reversed_work


def backwards(method, process, *arguments):
    method.free.sort(reverse=True)
    return process(method, *arguments)


def test_someone_with_no_output_takes_nobody_elses_and_comes_back(sound):
    fewer = carried(sound, sighted(sound, FORWARDS, WORK, id, None), replace(BACKWARDS, sources=2))
    assert fewer.marks[0].source >= ABSENT
    assert [fewer.name(output) for output in range(2)] == ["", "Bruno"]
    assert carried(sound, fewer, FORWARDS) == WORK


class Played:
    """A playback, driven as the engine's process does."""

    def __init__(self, sound):
        self.playback = Playback(sound, FORWARDS, Cues())

    def do(self, *commands, until=lambda state: True):
        for command in commands:
            self.playback.obey(command)

        def settled():
            self.playback.refresh()
            self.state = self.playback.describe()
            return not self.playback.busy and self.state["exact"] and until(self.state)

        eventually(settled)
        return self.state


@pytest.fixture
def played(sound):
    played = Played(sound)
    yield played
    played.playback.close()


def in_use(state):
    return [(talker.output, talker.speaking) for talker in state["talkers"]]


def test_lanes_appear_and_edits_follow_their_people_through_settings_and_undo(played, out):
    assert in_use(played.do()) == []
    state = played.do(do.Seek(5), until=lambda state: np.isfinite(state["timeline"].levels[-1]).all())
    assert in_use(state) == [(0, False), (1, True)]
    assert state["timeline"].speaking[[10, 25, 37], :3].tolist() == np.eye(3, dtype=bool).tolist()
    assert sorted(played.playback._track.chunks.at(5 * RATE).lanes)[:2] == [0, 2]  # silence is not stored

    before = played.do(do.Mark(0, 10), do.Rename(2, " Cleo "))["cues"]
    state = played.do(do.Join(2, 1), do.Seek(8))
    assert in_use(state) == [(0, False), (1, True)] and state["names"][1] == "Cleo"

    state = played.do(do.Configure(BACKWARDS))
    assert state["marks"] == (Event(10, 2),) and state["cues"].joins == (Joining(0, 0, 1),)
    assert in_use(state) == [(1, True), (2, False)]
    job = played.playback.export(do.Export(out, best=True))
    job.join(PATIENCE)
    assert job.result().level == "info"
    assert_holds(out / "source2.wav", VOICES[:, 1] + VOICES[:, 2])
    record = json.loads((out / "run.json").read_text())
    assert (record["input"], record["quality"], record["sources"]) == ("team meeting.wav", "best", [2, 3])
    assert {"source": 2, "name": "Cleo"} in record["names"]

    state = played.do(do.Restore(BACKWARDS, before))
    assert state["names"][:3] == ("Cleo", "", "") and len(state["talkers"]) == 3
    assert played.do(do.Configure(FORWARDS))["cues"] == before
    assert not played.playback.notices


def test_best_quality_plays_meanwhile_can_be_cancelled_and_learns_from_the_marks(played, monkeypatch):
    given, go_on = [], threading.Event()

    def learn(separator, blocks, samples, progress, marks, own=Separator.learn):
        given.append(marks)
        while not go_on.wait(0.01):
            progress(0.5)
        own(separator, blocks, samples, progress, marks)

    def learning():
        played.playback.refresh()
        state = played.playback.describe()
        return state["task"] and state["task"].done == 0.5 and state["task"].cancellable

    monkeypatch.setattr(Separator, "learn", learn)
    best = replace(BACKWARDS, prime=True)
    played.do(do.Seek(11), do.Mark(0, 10))
    played.do(until=lambda state: state["cues"].sightings)
    played.playback.obey(do.Configure(best))
    eventually(lambda: learning() and given)
    assert played.playback.sound(11 * RATE, 100).any()
    played.do(do.Cancel())
    assert played.playback.stream.setup.settings == FORWARDS
    go_on.set()
    played.do(do.Configure(best))
    assert played.playback.stream.setup.settings == best and given[-1] == [Event(10, 2)]
    played.do(do.RemoveMark(Event(10, 2)))
    assert given[-1] == []


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be replaced")
def test_an_export_notices_that_its_input_was_replaced(played, sound, out):
    played.do()
    sf.write(other := out.with_name("other.wav"), np.zeros((RATE, 4)), RATE)
    other.replace(sound.paths[0])
    job = played.playback.export(do.Export(out))
    job.join(PATIENCE)
    with pytest.raises(InputError, match="has changed since it was opened"):
        job.result()
    assert not out.exists()


def test_live_a_name_waits_for_its_person_after_a_change_of_method(sound):
    history = LiveHistory()

    def hear(pipeline, seconds):
        pipeline.pull(sound, round(seconds * RATE) - pipeline.given)
        levels = np.zeros(lane_count(pipeline.setup))
        history.add(TimelinePoint(seconds, levels, ()), pipeline.view(), pipeline.setup)

    hear(start_pipeline(sound, FORWARDS, Cues(), id), 6)
    history.rename(0, "Anna")
    successor = start_pipeline(sound, FORWARDS, Cues(), id)
    successor.skip_to(6 * RATE)
    history.renumber({}, successor.setup)
    hear(successor, 8)
    assert history.cues.name(0) == ""  # a stranger has that output now
    hear(successor, 11)
    assert history.cues.names == (Name(1, "Anna"),)
