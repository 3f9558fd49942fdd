"""Live use, through real PortAudio and a virtual PulseAudio array."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import rig as rigs
import soundfile as sf
from driving import Driver, eventually, outputs_in, ready, talkers

from bssgui.audio.choice import Microphone
from bssgui.cli.main import main
from bssgui.engine import commands as do
from bssgui.engine.folder import find_take
from bssgui.separation.settings import Settings

pytestmark = pytest.mark.skipif(not rigs.AVAILABLE, reason="needs PulseAudio")

RATE = 16000
ARRAY, SMALL = Microphone("array"), Settings(fft=1024, sources=2)
SOUND = talkers(120, 4, count=2)


@pytest.fixture
def rig(monkeypatch):
    with rigs.Rig() as rig:
        for name, value in rig.environment.items():
            monkeypatch.setenv(name, value)
        yield rig


@pytest.fixture
def engine(rig):
    with Driver() as engine:
        yield engine


@pytest.fixture
def running(rig, engine):
    engine.do(do.OpenMicrophone(ARRAY, SMALL), until=ready)
    rig.feed(SOUND)
    engine.do(until=lambda snapshot: snapshot.inputs.rms.min() > -80)
    return engine


def record_for(engine, seconds, *commands):
    start = engine.snapshot.take.seconds if engine.snapshot.take else 0
    return engine.do(
        *commands, until=lambda snapshot: snapshot.take and snapshot.take.seconds > start + seconds
    )


def all_speaking(snapshot):
    """Both talkers have been found, however long that takes, and the timeline has them speaking."""
    return snapshot.timeline and len(snapshot.timeline.times) > 2 and snapshot.timeline.speaking[-3:].all()


def holds_in(take):
    """For how many seconds adaptation has been off each time, as far as it has been resumed."""
    shedding = find_take([take]).cues.shedding
    return [on.time - off.time for off, on in pairwise(shedding) if on.adapt]


def assert_was_sent(recorded):
    """Sample for sample, with nothing left out."""
    start = np.flatnonzero((recorded[0] == SOUND).all(1))[0]
    np.testing.assert_array_equal(recorded, SOUND[start : start + len(recorded)])


def assert_runs_again(take):
    again = take.with_name(f"{take.name} again")
    assert main(["separate", str(take), "-o", str(again)]) == 0
    assert len(outputs_in(take)) == sf.info(take / "input.wav").frames
    np.testing.assert_array_equal(outputs_in(again), outputs_in(take))


def inputs_in(take):
    return sf.read(take / "input.wav", dtype="f4")[0]


def test_a_take_with_marks_and_changes_of_settings_loses_nothing_and_runs_again(rig, running, tmp_path):
    take = tmp_path / "take"
    parts = [take, tmp_path / "take part 2", tmp_path / "take part 3"]
    assert (running.snapshot.stream.channels, running.snapshot.stream.rate) == (4, RATE)
    running.do(until=all_speaking)
    record_for(running, 0.4, do.Record(take))
    assert [mark.source for mark in record_for(running, 0.4, do.Mark(1)).marks if mark.by == "user"] == [1]
    assert running.notice(do.Configure(replace(SMALL, method="iss"))).folder == take
    record_for(running, 0.4)

    kept = running.notice(do.KeepLast(tmp_path / "kept")).folder
    at = np.flatnonzero((inputs_in(kept) == inputs_in(take)[0]).all(1))[0]
    np.testing.assert_array_equal(outputs_in(kept)[at : at + 4000], outputs_in(take)[:4000])
    assert [mark.source for mark in find_take([kept]).cues.marks] == [1]

    assert running.notice(do.Configure(Settings("ip", fft=512, sources=1))).folder == parts[1]
    record_for(running, 0.4)
    assert running.notice(do.StopRecording()).folder == parts[2]
    assert_was_sent(np.concatenate([inputs_in(part) for part in parts]))
    for part in parts:
        assert_runs_again(part)
    assert "whole recording" in running.notice(do.Configure(Settings("csv-batch"))).text
    running.do(do.Close())
    eventually(lambda: not rig.captures())


@pytest.mark.parametrize("ending", ["stopped", "unplugged", "killed"])
def test_an_overwritten_take_goes_only_once_the_new_one_is_whole(rig, running, tmp_path, ending):
    running.notice(do.Record(take := tmp_path / "take", seconds=0.2))
    old = {path.name: path.read_bytes() for path in take.iterdir()}
    record_for(running, 0.3, do.Record(take, overwrite=True))
    if ending == "stopped":
        running.notice(do.StopRecording())
        assert not any(path.is_dir() for path in take.iterdir())
    elif ending == "unplugged":
        rig.unplug()
        running.do(until=lambda _: any("replaced-" in notice.text for notice in running.notices))
    else:
        os.kill(running.pid, signal.SIGKILL)
    assert len(inputs_in(take)) > 0.3 * RATE
    if ending != "stopped":
        assert {path.name: path.read_bytes() for path in take.glob("replaced-*/*")} == old


def test_a_take_keeps_names_and_cannot_be_overwritten_while_it_is_recorded(running, tmp_path, capsys):
    take = tmp_path / "take"
    assert record_for(running, 0.5, do.Rename(1, "Anna"), do.Record(take)).names == ("", "Anna")
    assert main(["record", "--device", "array", "-o", str(take), "--overwrite"]) == 1
    assert "is being recorded" in capsys.readouterr().err
    running.notice(do.StopRecording())
    assert find_take([take]).cues.name(1) == "Anna"
    assert sf.info(take / "rest.wav").frames == len(inputs_in(take))


def test_a_replay_is_heard_though_muted_and_teaches_nothing(rig, running, tmp_path):
    heard, sources = rig.overhear(), []

    def over(snapshot):
        if snapshot.replay and snapshot.replay.source not in sources:
            sources.append(snapshot.replay.source)
        return not snapshot.replay

    take = tmp_path / "take"
    running.do(do.Record(take), until=lambda snapshot: snapshot.take and all_speaking(snapshot))
    assert running.do(do.Replay(0.4), until=over).muted
    assert sources == [None, 0, 1]
    eventually(lambda: heard().any())
    eventually(lambda: max(holds_in(take), default=0) > 0.9 * len(sources))
    running.notice(do.StopRecording())
    assert_runs_again(take)


def test_when_the_cpu_falls_behind_adaptation_is_shed_and_the_take_still_runs_again(running, tmp_path):
    def shed_after_a_stall():
        position = running.snapshot.position
        os.kill(running.pid, signal.SIGSTOP)
        time.sleep(1.5)
        os.kill(running.pid, signal.SIGCONT)
        return running.do(until=lambda now: now.shedding or now.position > position + 3).shedding

    take = tmp_path / "take"
    record_for(running, 0.2, do.Mute(False), do.Record(take))  # a listener cannot wait
    eventually(shed_after_a_stall)  # the separation may keep up with the backlog as that comes in
    assert running.do(until=lambda snapshot: not snapshot.shedding).playing
    running.notice(do.StopRecording())
    assert holds_in(take)
    assert_was_sent(inputs_in(take))
    assert_runs_again(take)


def test_listening_starts_muted_and_is_limited_on_a_speaker_with_another_rate(rig, running):
    heard = rig.overhear()
    eventually(lambda: len(heard()) > 10000)
    assert running.snapshot.muted and not heard().any()
    running.do(do.Mute(False), do.SetGain(40), until=lambda _: np.abs(heard()).max() > 0.7)
    running.do(until=lambda snapshot: not snapshot.silent and snapshot.delay > 1024 / RATE)
    assert np.abs(heard()).max() < 1.2  # the server's own resampling overshoots the limiter's ceiling


@pytest.mark.parametrize(
    ("fault", "words"), [("unplug", "unplugged"), ("kill", "stopped"), ("freeze", "frozen")]
)
def test_a_take_survives_and_the_microphone_can_be_reconnected(rig, running, tmp_path, fault, words):
    recorded = record_for(running, 0.5, do.Record(tmp_path / "take"), do.Mute(False)).take.seconds
    getattr(rig, fault)()
    running.do(until=lambda snapshot: len(running.notices) == 2)
    problem, saved = sorted(running.notices, key=lambda notice: notice.level)
    assert problem.reconnect and words in problem.text
    assert saved.folder == tmp_path / "take" and not running.snapshot.playing
    assert_was_sent(inputs_in(saved.folder)[: round(recorded * RATE)])
    assert_runs_again(saved.folder)
    if fault == "unplug":
        eventually(lambda: not rig.captures())
        rig.plug()
    else:
        rig.kill()
        rig.start()
    running.reconnect()
    assert running.do(until=lambda snapshot: snapshot.playing).stream.setup.settings == SMALL


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_ends_the_take_and_not_the_demo(running, tmp_path):
    import resource

    record_for(running, 0.3, do.Record(take := tmp_path / "take"))
    limit = (take / "input.wav").stat().st_size + 200_001  # writes then fail part-way, as on a full disk
    resource.prlimit(running.pid, resource.RLIMIT_FSIZE, (limit, limit))
    assert "Recording stopped" in running.notice().text
    assert len(inputs_in(take)) > (limit / 16) - RATE
    assert_was_sent(inputs_in(take))
    assert json.loads((take / "run.json").read_text())["take"]
    position = running.snapshot.position
    assert not running.do(until=lambda snapshot: snapshot.position > position + 0.3).take


def test_faults_of_the_signal_are_named(rig, engine):
    def told(*words):
        return lambda snapshot: all(word in " ".join(snapshot.faults) for word in words)

    engine.do(do.OpenMicrophone(ARRAY, None), until=told("zeros", "permission"))
    first, second = SOUND[:, :2].T
    feeding = rig.feed(np.c_[first, 0 * first, first, np.clip(100 * second, -1, 1)])
    engine.do(until=told("Channel 2 is dead", "Channel 3 is a copy of channel 1", "Channel 4 is clipping"))
    engine.do(do.JudgeChannels((0, 2)), until=told("mono firmware"))
    engine.do(do.OpenMicrophone(replace(ARRAY, inputs=2), None), until=told("open 4 inputs"))
    feeding.kill()
    assert "mono firmware" in engine.notice(do.OpenMicrophone(replace(ARRAY, inputs=1), SMALL)).text
    assert "only 4 channels" in engine.notice(do.OpenMicrophone(ARRAY, Settings(mics=(0, 5)))).text
    eventually(lambda: not rig.captures())


def test_a_file_is_heard_through_the_speaker(rig, engine, tmp_path):
    times = np.arange(30 * RATE) / RATE
    sf.write(tmp_path / "tones.wav", 0.3 * np.sin(2 * np.pi * np.outer(times, (500, 900))), RATE)
    heard = rig.overhear()
    engine.do(
        do.OpenFiles((tmp_path / "tones.wav",), SMALL), do.Play(), until=lambda _: (heard() != 0).sum() > 9000
    )
    sound = np.trim_zeros(heard())
    assert np.abs(np.fft.rfft(sound, 44100)).argmax() == pytest.approx(500, abs=10)
    engine.do(until=lambda snapshot: not snapshot.silent)


def command(*words, **keywords):
    return subprocess.Popen([sys.executable, "-m", "bssgui", *map(str, words)], text=True, **keywords)


def test_record_gives_what_separate_gives_on_its_input(rig, tmp_path, capsys):
    rig.feed(SOUND)
    assert main(["devices"]) == 0
    assert "array    ALSA" in capsys.readouterr().out
    options = ["--fft", "1024", "--sources", "2"]

    def recorded_without_shedding():  # input.wav alone does not say when the CPU fell behind
        words = "--device", "arr", "--seconds", 1, "-o", tmp_path / "take", "--overwrite"
        with command("record", *words, *options) as recorder:
            assert recorder.wait() == 0
        return not find_take([tmp_path / "take"]).cues.shedding

    eventually(recorded_without_shedding)
    assert len(inputs_in(tmp_path / "take")) == RATE
    assert_was_sent(inputs_in(tmp_path / "take"))
    assert_runs_again(tmp_path / "take")
    assert (
        main(["separate", str(tmp_path / "take" / "input.wav"), "-o", str(tmp_path / "plain"), *options]) == 0
    )
    np.testing.assert_array_equal(outputs_in(tmp_path / "plain"), outputs_in(tmp_path / "take"))


@pytest.mark.parametrize("victim", ["both", "parent", "interrupt"])
def test_a_take_survives_its_recorder_and_nothing_keeps_the_microphone(rig, tmp_path, victim):
    rig.feed(SOUND)
    turns = tmp_path / "talkers.rttm"
    with command("record", "--device", "array", "-o", tmp_path, start_new_session=True) as recorder:
        eventually(lambda: turns.exists() and "source1" in turns.read_text())
        seen = len(inputs_in(tmp_path))
        if victim == "parent":
            recorder.kill()
        else:
            os.killpg(recorder.pid, signal.SIGKILL if victim == "both" else signal.SIGINT)
        assert (recorder.wait() == 0) == (victim == "interrupt")
    eventually(lambda: not rig.captures())
    assert len(inputs_in(tmp_path)) >= seen
    assert_was_sent(inputs_in(tmp_path))
    assert main(["separate", str(tmp_path), "-o", str(tmp_path / "again")]) == 0
    recorded, again = (sf.read(folder / "source1.wav")[0] for folder in (tmp_path, tmp_path / "again"))
    assert recorded.any() and "source1" in turns.read_text()
    whole = min(len(recorded), len(again) - 4096)  # the last window of `again` ends in silence
    np.testing.assert_array_equal(again[:whole], recorded[:whole])
