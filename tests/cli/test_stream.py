import io
import json
import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import rig as rigs
import soundfile as sf
from driving import talkers

from bssgui import Separator
from bssgui.arrays import circle, write_geometry
from bssgui.cli.main import main
from bssgui.engine.floor import Floor

RATE = 16000
SAMPLES = np.rint(talkers(3.05, 2) * 4 * 32768).clip(-32768, 32767).astype("<i2")
PLAIN = ["--method", "ip", "--published", "--fft", "512"]
RAW = ["--raw", f"s16le:2:{RATE}"]


def expected():
    """(samples, outputs): what the Python interface gives, lined up."""
    separator = Separator("ip", channels=2, rate=RATE, published=True, fft=512)
    outputs = separator.process(np.pad(SAMPLES / 32768, ((0, separator.latency), (0, 0))))
    return np.rint(outputs[separator.latency :] * 32768).clip(-32768, 32767)


class Trickle(io.BytesIO):
    """Gives pieces that end in mid-sample."""

    def read1(self, size):
        return self.read(min(size, 1237))


@pytest.fixture
def stream(monkeypatch, capsysbinary):
    def stream(*words, piped=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Trickle(piped)))
        return main(["stream", *map(str, words)]), *capsysbinary.readouterr()

    return stream


@pytest.fixture
def wav(tmp_path):
    sf.write(tmp_path / "in.wav", SAMPLES, RATE)
    return tmp_path / "in.wav"


@contextmanager
def command(*words, **keywords):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "bssgui", "stream", *words], **pipes, **keywords) as child:
        try:
            yield child
        finally:
            child.kill()


def test_a_file_and_both_kinds_of_pipe_give_the_separators_outputs_lined_up(stream, wav):
    for status, sound, said in (
        stream(wav, *PLAIN),
        stream("-", *PLAIN, piped=wav.read_bytes()),
        stream("-", *RAW, *PLAIN, piped=SAMPLES.tobytes()),
    ):
        assert status == 0 and b"s16le:2:16000" in said
        np.testing.assert_array_equal(np.frombuffer(sound, "<i2").reshape(-1, 2), expected())


@pytest.mark.parametrize("samples", [0, 100])
def test_less_than_a_window_comes_out_as_long(stream, samples):
    status, sound, _ = stream("-", *RAW, *PLAIN, "--talker", "current", piped=SAMPLES[:samples].tobytes())
    assert (status, len(sound)) == (0, 2 * samples)


def test_one_talker_with_ten_events_a_second(stream, wav, tmp_path):
    write_geometry(circle(2, 0.05), tmp_path / "array.csv")
    words = wav, *PLAIN, "--array", tmp_path / "array.csv", "--talker", 2, "--events"
    _, sound, _ = stream(*words, tmp_path / "events")
    np.testing.assert_array_equal(np.frombuffer(sound, "<i2"), expected()[:, 1])
    lines = [json.loads(line) for line in (tmp_path / "events").read_text().splitlines()]
    assert [line["time"] for line in lines] == [tenths / 10 for tenths in range(1, 31)]
    assert [talker["source"] for talker in lines[-1]["talkers"]] == [1, 2]
    assert set(lines[-1]["talkers"][0]) == {"source", "azimuth", "speaking"}
    assert stream(*words, "-")[1] == (tmp_path / "events").read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give one input"),
        ("-", "--raw s16le"),
        ("in.wav --rate 8000", "are for --device"),
        ("in.wav --published --talker 3", "no talker 3"),
        ("- --prime", "whole recording"),
        ("in.wav --events notes", "add --overwrite"),
        ("in.wav --events in.wav --overwrite", "is the input"),
        ("absent.wav --events notes --overwrite", "absent.wav"),
    ],
)
def test_what_cannot_be_done_is_explained_and_harms_no_file(stream, wav, monkeypatch, words, message):
    monkeypatch.chdir(wav.parent)
    (notes := wav.with_name("notes")).write_text("mine")
    status, sound, said = stream(*words.split(), piped=SAMPLES.tobytes())
    assert (status, sound) == (1, b"") and message in said.decode()
    assert notes.read_text() == "mine" and sf.info(wav).frames == len(SAMPLES)


def test_sound_comes_while_the_input_is_open_and_it_ends_quietly_when_its_reader_goes():
    with command("-", *RAW, *PLAIN, "--talker", "1") as child:
        child.stdin.write(SAMPLES[:900].tobytes())
        child.stdin.flush()
        np.testing.assert_array_equal(np.frombuffer(child.stdout.read(2 * 388), "<i2"), expected()[:388, 0])
        child.stdout.close()
        child.stdin.write(SAMPLES[:900].tobytes())
        child.stdin.flush()
        assert child.wait() == 0
        assert child.stderr.read().splitlines() == [b"bssgui: Writing s16le:1:16000 to standard output."]


@pytest.mark.skipif(not rigs.AVAILABLE, reason="needs PulseAudio")
def test_a_device_is_streamed_until_it_is_unplugged():
    with rigs.Rig(2) as rig, command("--device", "array", *PLAIN, env=os.environ | rig.environment) as child:
        child.stdout.read(4)
        rig.feed(SAMPLES / 32768)
        while not any(child.stdout.read(4000)):
            assert child.poll() is None
        rig.unplug()
        said = child.communicate()[1].decode()
        assert child.returncode == 1 and said.endswith("array was unplugged.\n")


def test_the_floor_goes_to_the_next_talker_but_not_to_an_interjection():
    levels = np.array([(1, 0.05), (1, 1.5), (1, 0.05), (0, 0), (0.05, 1)]).repeat(RATE // 2, axis=0)
    outputs = (levels * np.random.default_rng(0).normal(size=levels.shape)).astype("f4")
    heard = Floor(2, RATE).follow(outputs)
    np.testing.assert_array_equal(heard[: 2 * RATE], outputs[: 2 * RATE, 0])
    np.testing.assert_array_equal(heard[2 * RATE + 640 :], outputs[2 * RATE + 640 :, 1])
    floor = Floor(2, RATE)
    np.testing.assert_array_equal(
        np.concatenate([floor.follow(part) for part in np.array_split(outputs, 333)]), heard
    )
