"""Files and scenes, through a real engine process with no sound device."""

import os
import signal
import threading
import time
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile as sf
from driving import Driver, eventually, outputs_in, ready, surveyed, talkers
from hypothesis import given, settings
from hypothesis import strategies as st
from rig import deaf_environment

from bssgui.arrays import circle
from bssgui.audio.recording import Recording
from bssgui.engine import commands as do
from bssgui.engine.cues import Aiming, Cues
from bssgui.engine.playback import checkpoints, chunks, track, tracks
from bssgui.engine.snapshot import COLUMN_RATE, NO_STATE
from bssgui.engine.spectrogram import columns
from bssgui.engine.starting import start_pipeline
from bssgui.scenes import editing, load_scene
from bssgui.scenes.renderer import Renderer
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings

SMALL = Settings(fft=1024, sources=3)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "talk.wav"
    sf.write(path, talkers(30.03), 16000, "FLOAT")
    with Recording(path) as recording:
        yield recording


@pytest.fixture(scope="module")
def shared_engine(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in deaf_environment(tmp_path_factory.mktemp("deaf")).items():
            patch.setenv(name, value)
        with Driver() as driver:
            yield driver


@pytest.fixture
def engine(shared_engine, sound):
    shared_engine.do(do.Loop(False), do.OpenFiles(sound.paths, SMALL), until=ready)
    yield shared_engine
    assert shared_engine.notices == []


@cache
def straight(sound, settings, cues):
    """(samples, lanes) as playing from the start gives them."""
    pipeline = start_pipeline(sound, settings, cues, id)
    pipeline.rest = pipeline.setup.has_rest
    return np.column_stack([sound.read(0, sound.samples)[:, 0], pipeline.pull(sound, sound.samples)])


def await_picture(engine, lanes, start, end):
    centres = np.rint(np.arange(start * COLUMN_RATE, end * COLUMN_RATE) / COLUMN_RATE * 16000)
    wanted = columns(lambda first, count: lanes[first : first + count], 16000, centres).astype(int)

    def shown(snapshot):
        picture = engine.picture(start, end)
        return np.shape(picture) == wanted.shape and np.abs(picture - wanted).max() <= 1

    engine.do(until=shown)


def test_the_picture_follows_seeks_marks_and_methods(engine, sound):
    engine.do(do.Seek(25))
    await_picture(engine, straight(sound, SMALL, Cues()), 14, 25)
    assert Event(18, 1) in engine.do(do.Mark(1, 18)).marks
    await_picture(engine, straight(sound, SMALL, Cues((Event(18, 1),))), 14, 25)
    engine.do(do.MoveMark(Event(18, 1), 5), do.Seek(13))
    await_picture(engine, straight(sound, SMALL, Cues((Event(5, 1),))), 2, 13)
    other = replace(SMALL, method="ip", sources=2)
    marks = engine.do(do.Listen(3), do.Configure(other), until=ready).cues.marks
    await_picture(engine, straight(sound, other, Cues(marks)), 2, 13)
    assert engine.snapshot.listening is None
    assert Event(5, 1) in engine.do(do.Configure(SMALL), until=ready).marks
    engine.do(do.RemoveMark(Event(5, 1)), until=ready)
    await_picture(engine, straight(sound, SMALL, Cues()), 2, 13)


def test_a_method_that_shares_the_separator_plays_at_once_and_is_exact_later(sound, monkeypatch):
    go_on = threading.Event()

    def held_up(*arguments):
        go_on.wait()
        return start_pipeline(*arguments)

    def follow(until):
        eventually(lambda: played.follow(sample) or until())

    def heard():
        return played.current.chunks.read(sample, 3200)[0]

    sample, other = 20 * 16000, replace(SMALL, method="oss", postfilter=False)
    with closing(tracks.Tracks(sound, SMALL, Cues(), None)) as played:
        follow(lambda: played.current and played.current.is_exact(sample))
        first = played.current
        monkeypatch.setattr(tracks, "start_pipeline", held_up)
        played.prepare(other)
        follow(lambda: played.current.setup.settings == other)
        assert played.task and not played.current.is_exact(sample)
        wanted = straight(sound, other, Cues())[sample:][:3200]
        late = slice(2048, 3000)  # clear of the last old frame
        assert (first.chunks.read(sample, 3200)[0][late] != wanted[late]).any()
        np.testing.assert_allclose(heard()[late], wanted[late], atol=1e-6)
        played.cancel()
        follow(lambda: played.current is first)
        played.prepare(other)
        follow(lambda: played.current.provisional)
        go_on.set()
        follow(lambda: played.current.is_exact(sample) and played.current.is_exact(sample + 3200))
        np.testing.assert_array_equal(heard(), wanted)


def test_with_no_device_it_plays_silently_says_so_and_stops_or_loops_at_the_end(engine, sound):
    end = engine.do(do.Seek(29.8), do.Play(), until=lambda snapshot: not snapshot.playing)
    assert "No sound" in end.silent
    engine.do(until=lambda snapshot: snapshot.position == pytest.approx(sound.seconds, abs=0.05))
    assert engine.do(do.Loop(True), do.Seek(29.8), do.Play(), until=lambda s: 0 < s.position < 29).playing


def test_without_portaudio_it_plays_silently_and_says_why(sound, tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    with Driver() as engine:
        playing = engine.do(do.OpenFiles(sound.paths, SMALL), do.Play(), until=lambda s: s.position > 0.2)
        assert "PortAudio is not installed" in playing.silent


def test_a_paused_engine_falls_silent(engine):
    deadline = time.monotonic() + 60
    while engine.poll(0.6):
        assert time.monotonic() < deadline


def test_export_writes_what_was_played(engine, sound, tmp_path):
    assert engine.notice(do.Mark(0, 7), do.Export(tmp_path / "out")).folder == tmp_path / "out"
    np.testing.assert_array_equal(
        outputs_in(tmp_path / "out"), straight(sound, SMALL, Cues((Event(7, 0),)))[:, 1:-1]
    )
    assert "already holds" in engine.notice(do.Export(tmp_path / "out")).text


def test_what_cannot_be_done_is_explained_and_changes_nothing(engine, tmp_path):
    before = engine.snapshot.stream
    refusals = {
        "does not exist": do.OpenFiles((tmp_path / "absent.wav",), SMALL),
        "only 3 channels": do.Configure(Settings(mics=(0, 5))),
        "source 4": do.Mark(3),
        "cannot be aimed": do.Aim(30),
        "only a talker": do.Join(1, 1),
        "Only live sound": do.Replay(),
        "not a time": do.Seek(float("nan")),
        "Only a microphone": do.Record(tmp_path),
        "no input device": do.OpenMicrophone(do.Microphone("array"), SMALL),
    }
    for words, command in refusals.items():
        assert words in engine.notice(command).text
    assert engine.snapshot.stream is before


def test_cancelled_learning_goes_back_to_the_old_settings(engine):
    snapshot = engine.do(do.Configure(replace(SMALL, prime=True)), do.Cancel(), until=ready)
    assert snapshot.stream.setup.settings == SMALL
    assert engine.do(do.Configure(replace(SMALL, prime=True)), until=ready).stream.setup.settings.prime


def test_an_aim_holds_from_its_moment_and_is_exported(engine, sound, tmp_path):
    chosen = replace(SMALL, method="sw-csv", array=circle(3, 0.05))
    engine.do(do.Configure(chosen), do.Seek(8), until=ready)
    cues = engine.do(do.Aim(120), do.Seek(10), until=ready).cues
    assert cues.aims == (Aiming(8, 120),) and engine.snapshot.beams.view.sector
    engine.do(do.Seek(9), until=lambda s: s.columns and (s.columns.states[-1] != NO_STATE).all())
    engine.notice(do.Export(tmp_path))
    np.testing.assert_array_equal(outputs_in(tmp_path), straight(sound, chosen, cues)[:, 1:])
    assert not engine.do(do.Seek(5), until=ready).beams.view.sector


def test_a_scene_is_scored_and_a_drag_is_heard(engine):
    scene = replace(load_scene("jump"), seconds=16)
    chosen = replace(scene.settings(), sources=4)
    timeline = engine.do(do.OpenScene(scene, chosen), do.Seek(15), until=surveyed).timeline
    assert sorted(timeline.talkers) == [0, 1, 2, 3]
    assert np.nanmean(timeline.scores[timeline.times > 12]) > 3
    scores = engine.do(do.Select((12, 16)), until=lambda s: s.region_scores).region_scores
    assert np.mean(scores) == pytest.approx(np.nanmean(timeline.scores[timeline.times > 13]), abs=3)
    x, y = scene.talkers[0].place(0)
    dragged = editing.dragged(scene, 0, 13, x + 0.3, y + 0.3)
    assert engine.do(do.EditScene(dragged, 13)).stream.scene == dragged
    await_picture(engine, straight(Renderer(dragged), chosen, Cues()), 13, 15)


def test_another_room_keeps_the_playhead_and_the_work(engine):
    scene = replace(load_scene("jump"), seconds=5, rate=8000, rt60=0.15)
    scene = replace(scene, talkers=scene.talkers[1:3])
    chosen = replace(scene.settings(), sources=2)
    engine.do(do.OpenScene(scene, chosen), do.Seek(4), do.Listen(1), until=surveyed)
    before = engine.do(do.Rename(1, "Anna"), until=lambda s: s.cues.sightings)
    other = replace(scene, rt60=0.2, talkers=scene.talkers[::-1])
    after = engine.do(do.Restore(chosen, before.cues, other), until=surveyed)
    assert (after.stream.scene, after.stream.number, after.position) == (other, before.stream.number, 4)
    assert after.timeline.talkers[after.names.index("Anna")] == 1 - before.timeline.talkers[1]


def test_a_tap_gives_the_sound_that_is_played(engine, sound):
    heard = []
    engine.do(do.Seek(3), do.Tap(True), until=ready)
    engine.send(do.Play())
    while sum(map(len, heard)) < 4000:
        snapshot = engine.poll(60)
        heard += [] if snapshot.sound is None else [snapshot.sound]
    np.testing.assert_array_equal(np.concatenate(heard)[:4000], sound.read(48000, 4000)[:, 0])


def test_a_killed_engine_is_reported_and_comes_back_where_it_was(engine):
    engine.do(do.Seek(9), do.Mark(1, 4), until=ready)
    os.kill(engine.pid, signal.SIGTERM)
    assert engine.notice().reconnect
    engine.reconnect()
    snapshot = engine.do(until=ready)
    assert snapshot.position == 9 and Event(4, 1) in snapshot.marks


MOMENTS = st.floats(0, 30)


@settings(max_examples=3)
@given(st.lists(st.tuples(MOMENTS, st.lists(st.tuples(MOMENTS, st.integers(0, 2)), max_size=2)), max_size=4))
def test_in_little_memory_any_history_ends_in_what_straight_playing_gives(sound, steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "BUDGET", 1)
        patch.setattr(track, "LONGEST_WAIT", 0.01)  # so that sketches are played too
        patch.setattr(checkpoints, "BUDGET", 8 << 20)
        played = track.Track(sound, start_pipeline(sound, SMALL, Cues(), id), Cues(), 0)
        for moment, marks in steps:
            cues, sample = Cues(tuple(Event(*mark) for mark in marks)), round(moment * 16000)
            played.change(sound, cues)
            played.follow(sample)
            both = sample, sample + played.size  # a chunk fades into the next while that one is a sketch
            eventually(lambda both=both: all(map(played.is_exact, both)))
            start = played.chunks.index(sample) * played.size
            wanted = straight(sound, SMALL, cues)[start : start + played.size]
            np.testing.assert_array_equal(played.chunks.read(start, len(wanted))[0], wanted)
            assert len(played.chunks.stored) < 100
        played.close()


def test_a_new_chunk_fades_into_an_old_one_until_that_is_replaced_too():
    shelf = chunks.Chunks(6400, 16000, 1)

    def store(index, level):
        shelf.store(index, chunks.Chunk.of(np.full((3200, 1), level, "f4"), (), False), True, 0)
        return shelf.read(0, 6400)[0][:, 0]

    store(0, 0), store(1, 0)
    shelf.outdate(0)
    assert np.abs(np.diff(store(0, 1))).max() < 0.02
    assert (store(1, 1) == 1).all()


def test_a_file_that_is_cut_short_plays_up_to_the_cut(engine, tmp_path):
    sf.write(path := tmp_path / "cut.flac", talkers(40), 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert "cut short" in engine.notice(do.OpenFiles((path,), SMALL)).text
    assert engine.do(do.Seek(20), until=ready).position == 20
