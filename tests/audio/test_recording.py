import pickle

import numpy as np
import pytest
import soundfile as sf
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio.channels import parse_channels
from bssgui.audio.recording import Mixture, Recording
from bssgui.errors import InputError

SIGNAL = np.random.default_rng(0).uniform(-0.3, 0.3, (8000, 3)).astype("f4")


def write(path, signal=SIGNAL, rate=16000):
    sf.write(path, signal, rate, "FLOAT")
    return path


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return Recording(write(tmp_path_factory.mktemp("prise été 録音") / "take.WAV"))


@given(start=st.integers(-9000, 9000), count=st.integers(0, 9000))
def test_any_stretch_is_read_with_silence_outside_the_file(recording, start, count):
    padded = np.pad(SIGNAL, ((9000, 18000), (0, 0)))
    assert np.array_equal(recording.read(start, count), padded[9000 + start :][:count])


@pytest.mark.parametrize("suffix", ["wav", "flac", "aiff", "caf", "w64", "rf64"])
def test_blocks_of_every_container_make_up_the_file(tmp_path, suffix):
    sf.write(tmp_path / f"a.{suffix}", SIGNAL, 44100, "PCM_24")
    opened = pickle.loads(pickle.dumps(Recording([tmp_path / f"a.{suffix}"])))
    assert (opened.rate, opened.channels, opened.samples) == (44100, 3, 8000)
    np.testing.assert_allclose(np.vstack(list(opened.blocks(777))), SIGNAL, atol=1e-6)


def test_files_that_differ_slightly_in_length_are_one_take_in_the_order_given(tmp_path):
    paths = [write(tmp_path / "b.wav", SIGNAL[:7900, 0]), write(tmp_path / "a.wav", SIGNAL[:, 1:])]
    assert np.array_equal(np.vstack(list(Recording(paths).blocks())), SIGNAL[:7900])


def test_images_are_summed(tmp_path):
    images = [write(tmp_path / "a.wav"), write(tmp_path / "b.wav", SIGNAL[::-1])]
    assert np.array_equal(pickle.loads(pickle.dumps(Mixture(images))).read(0, 8000), SIGNAL + SIGNAL[::-1])
    with pytest.raises(InputError, match=r"a\.wav has 3 and c\.wav has 2"):
        Mixture([images[0], write(tmp_path / "c.wav", SIGNAL[:, :2])])


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("absent.wav", "absent.wav does not exist"),
        ("empty.wav", "empty.wav is empty"),
        ("header.wav", "no samples"),
        ("notes.wav", "notes.wav is not audio"),
        ("notes.raw", "notes.raw has no header"),
        ("folder", "is a folder"),
        ("mono.wav fast.wav", "fast.wav is at 44100 Hz"),
        ("mono.wav long.wav", "long.wav 5.0 s"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, names, cause):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "folder").mkdir()
    for name in ("notes.wav", "notes.raw"):
        (tmp_path / name).write_text("not audio")
    write(tmp_path / "header.wav", SIGNAL[:0])
    write(tmp_path / "mono.wav", SIGNAL[:, 0])
    write(tmp_path / "fast.wav", SIGNAL[:, 0], 44100)
    write(tmp_path / "long.wav", np.tile(SIGNAL[:, 0], 10))
    with pytest.raises(InputError, match=cause):
        Recording([tmp_path / name for name in names.split()])


@pytest.mark.parametrize("text", ["2-4,7", "2 - 4; 7", "2–4 7,", "2,3,4,7"])
def test_channels_are_read_as_people_type_them(text):
    assert parse_channels(text) == (1, 2, 3, 6)


@pytest.mark.parametrize("text", ["", "0-3", "a", "1-", "1-99999999999"])
def test_impossible_channels_are_refused(text):
    with pytest.raises(InputError, match="channel"):
        parse_channels(text)
