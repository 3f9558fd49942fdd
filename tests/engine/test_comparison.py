import threading
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
import soundfile as sf
from driving import eventually, outputs_in

from bssgui.audio.playhead import Playhead
from bssgui.audio.writer import WaveWriter
from bssgui.engine.client import Engine
from bssgui.engine.comparison.comparison import Comparison
from bssgui.engine.comparison.listening import CHUNK, Disown, OpenTracks, reader
from bssgui.engine.comparison.result import THE_REST, Result, VariantProgress
from bssgui.engine.comparison.rows import arrange
from bssgui.engine.comparison.track import FileTrack
from bssgui.engine.comparison.workers import Workers
from bssgui.engine.cues import Cues, Name
from bssgui.engine.opening import open_paths
from bssgui.engine.session import Session
from bssgui.engine.variant import Variant
from bssgui.errors import InputError
from bssgui.scenes.experiments import meeting
from bssgui.scenes.saving import write_scene
from bssgui.scoring.si_sdr import si_sdr
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

RATE = 8000
VOICES = np.random.default_rng(0).standard_normal((12 * RATE, 3)).astype("f4")


def result(method, found, order=None):
    """`found` has the outputs that are in use. The others are silent."""
    setup = Setup.resolve(Settings(method), 3, RATE)
    sketch = np.pad(found, ((0, 0), (0, setup.outputs - found.shape[1])))
    progress = VariantProgress(
        setup, found=tuple(range(found.shape[1])), sketch=sketch, order=order and np.array(order)
    )
    return Result(Variant(method), Settings(method), Path(), progress)


def layout(rows, results):
    return [(row.name, [row.outputs.get(one) for one in results]) for row in rows]


def test_without_references_a_talker_has_one_row_and_the_name_given_in_the_lanes():
    extracted = np.column_stack([VOICES[:, 2], VOICES[:, :2].sum(1)])
    results = [result("csv", extracted), result("ip", VOICES[:5000, [1, 2, 0]]), result("fastoss", VOICES)]
    assert layout(arrange(results, (), Session(cues=Cues(names=(Name(1, "Anna"),)))), results) == [
        ("Source 1", [None, 2, 0]),
        ("Anna", [None, 0, 1]),
        ("Source 3", [0, 1, 2]),
        ("Rest", [1, THE_REST, THE_REST]),
    ]


def test_with_references_an_output_that_carries_nobody_is_spare_and_a_missed_talker_has_none():
    results = [result("ip", VOICES, [2, 0]), result("iss", VOICES[:, [0]], [-1, 0])]
    assert layout(arrange(results, ("Anna", "Bob"), Session()), results) == [
        ("Anna", [2, None]),
        ("Bob", [0, 0]),
        ("Spare 1", [1, None]),
        ("Rest", [THE_REST, THE_REST]),
    ]


@pytest.fixture(scope="module")
def workers():
    with closing(Workers(1)) as workers:
        yield workers


@pytest.mark.parametrize(
    ("how", "variant"),
    [
        ("the oracle", "fastoss+no-detect"),
        ("the oracle in simulate's folder", "fastoss+no-detect"),
        ("a mark on the talker", "fastoss+no-detect"),
        ("a mark on the talker", "fastoss+no-detect+prime"),
    ],
)
def test_the_output_that_carries_the_mover_is_marked(how, variant, workers, tmp_path):
    scene = meeting(1, talkers=2, mics=2, seconds=20, start=13, rate=RATE, rt60=0.15)
    session, moved = Session(scene=scene, settings=scene.settings(), oracle=True), ()
    if how != "the oracle":
        write_scene(scene, tmp_path / "scene")
        session = replace(open_paths([tmp_path / "scene"]), oracle="oracle" in how)
        moved = () if session.oracle else (Event(13, 0),)
    with closing(Comparison(session, tmp_path, workers, moved=moved)) as comparison:
        comparison.run([Variant.parse(variant)])
        comparison.wait()
    (done,) = comparison.results
    part = slice(7 * RATE, 12 * RATE)
    scores = si_sdr(sf.read(tmp_path / "scene/reference1.wav")[0][part], outputs_in(done.folder)[part].T)
    assert scores.max() > 5
    assert done.progress.events == (Event(13, scores.argmax()),)
    assert [recovery.time for recovery in done.scores.recoveries] == [13]
    assert done.scores.between(15, 20)[0] > 5  # the mover is still on that output


def test_a_variant_that_fails_or_whose_process_dies_leaves_the_others_running(tmp_path):
    sf.write(tmp_path / "take.wav", 0.05 * VOICES[:, :2], RATE)
    before = set(psutil.Process().children())
    with closing(Workers(1)) as workers:
        (process,) = set(psutil.Process().children()) - before
        process.kill()
        with closing(Comparison(Session(files=(tmp_path / "take.wav",)), tmp_path, workers)) as comparison:
            comparison.run([Variant.parse(name) for name in ("oss", "auxiva+sources=3", "ip+published")])
            comparison.wait()
    died, refused, done = comparison.results
    assert "ended unexpectedly" in died.error
    assert "3 talkers" in refused.error
    assert done.finished
    assert set(psutil.Process().children()) == before


def test_a_call_is_cancelled_or_fails_and_the_worker_goes_on(workers, tmp_path):
    render, stop = "bssgui.engine.comparison.inputs:render", threading.Event()
    arguments = (meeting(0, seconds=3000), Settings(), tmp_path)
    running = workers.tasks.submit(workers.call, render, *arguments, stop=stop)
    eventually((tmp_path / "mixture.wav").exists)
    stop.set()
    with pytest.raises(CancelledError):
        running.result()
    with pytest.raises(InputError, match="channel 9"):
        workers.call(render, meeting(0), Settings(mics=(0, 8)), tmp_path, stop=threading.Event())


def test_switching_tracks_goes_on_at_the_same_sample_with_no_gap(tmp_path):
    ramp = np.linspace(0.1, 0.4, 3 * CHUNK, dtype="f4")
    sf.write(tmp_path / "both.wav", np.column_stack([ramp, 2 * ramp]), RATE, "FLOAT")
    first, second = (reader(FileTrack((tmp_path / "both.wav",), channel), len(ramp)) for channel in (0, 1))
    head = Playhead(first, RATE, len(ramp))
    head.playing = True
    before = head.render(CHUNK - 100, RATE)
    head.read = second
    after = head.render(1000, RATE)
    np.testing.assert_allclose(before[100:], ramp[100 : CHUNK - 100], atol=1e-6)
    np.testing.assert_allclose(after[100:], 2 * ramp[CHUNK : CHUNK + 900], atol=1e-6)
    assert 0 < np.diff([before[-1], *after]).min() + 1e-6 < np.diff(after).max() < 0.02


def test_a_growing_file_is_drawn_and_heard_as_far_as_it_has_come(tmp_path):
    track = FileTrack((tmp_path / "tone.wav",))
    tone = 0.01 * np.sin(2 * np.pi * 1000 * np.arange(5 * RATE) / RATE)
    read = reader(track, 10 * RATE)
    with WaveWriter(track.paths[0], RATE, 1) as writer:
        writer.write(tone)
        assert read(7 * RATE, 10) is None
        picture = track.spectrogram(0, 10, 20, (-80, -20))
        writer.write(tone)
    assert (picture[:10].argmax(1) == 64).all()  # 1 of 4 kHz
    assert picture[:10, 64] == pytest.approx(170, abs=3)  # -40 dB
    assert not picture[10:].any()
    np.testing.assert_allclose(read(7 * RATE, 10), tone[:10], atol=1e-6)


@pytest.mark.parametrize("disowned", [False, True])
def test_the_engine_clears_up_a_comparison_whose_window_has_died(disowned, tmp_path):
    (tmp_path / "scratch").mkdir()
    with Engine() as engine:
        engine.send(OpenTracks(RATE, RATE, tmp_path / "scratch"))
        if disowned:
            engine.send(Disown())
        eventually(lambda: engine.poll() and engine.settled)
    assert (tmp_path / "scratch").exists() == disowned
