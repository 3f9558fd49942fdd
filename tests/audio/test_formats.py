import io
import os
import pickle
import struct
import sys
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile as sf

from bssgui.audio.pipe import Pipe
from bssgui.audio.raw import ENCODINGS, NoHeaderError, RawFormat
from bssgui.audio.recording import Recording, peek
from bssgui.errors import InputError

RATE = 48000
PITCHES = 60 + 10 * np.arange(8)  # Hz; low, since a surround codec keeps little else of its bass channel
TONES = (0.3 * np.sin(2 * np.pi * np.outer(np.arange(2 * RATE) / RATE, PITCHES))).astype("f4")
LAYOUTS = {1: "mono", 2: "stereo", 4: "quad", 6: "5.1", 8: "7.1"}


class Unseekable(io.RawIOBase):
    """A pipe's end: whoever writes to it cannot go back to finish the header."""

    def __init__(self, file):
        self.write = file.write

    def writable(self):
        return True


def encode(path, codec, *tracks, piped=False, start=0):
    with path.open("wb") as file:
        kind = {"format": path.suffix[1:]} if piped else {}
        with av.open(Unseekable(file) if piped else file, "w", **kind) as container:
            streams = [container.add_stream(codec, RATE, layout=LAYOUTS[track.shape[1]]) for track in tracks]
            for stream, track in zip(streams, tracks, strict=True):
                frame = av.AudioFrame.from_ndarray(
                    track.reshape(1, -1).copy(), "flt", LAYOUTS[track.shape[1]]
                )
                frame.sample_rate = RATE
                frame.pts = start
                container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def assert_holds_the_tones(path, channels, seconds=2.0):
    with Recording(path) as recording:
        assert peek([path]) == (recording.channels, recording.rate)
        assert recording.seconds == pytest.approx(seconds, abs=0.1)
        stretch = recording.read(recording.rate // 4, recording.rate)
        assert np.abs(np.fft.rfft(stretch, axis=0)).argmax(0).tolist() == PITCHES[:channels].tolist()
        assert stretch.std(0) == pytest.approx(0.21, abs=0.05)
        assert np.array_equal(
            np.vstack(list(recording.blocks(999)))[recording.rate // 4 :][:99], stretch[:99]
        )
        return recording.notes


@pytest.mark.parametrize(
    ("name", "codec", "channels"),
    [
        ("phone.m4a", "aac", 2),
        ("camera.mov", "pcm_s24le", 4),
        ("lossless.caf", "alac", 2),
        ("packed.wv", "wavpack", 4),
        ("film.mkv", "flac", 8),
        ("browser.webm", "libopus", 2),
        ("surround.opus", "libopus", 6),
        ("piped.flac", "flac", 4),
        ("piped.mp3", "libmp3lame", 2),
        ("piped.wav", "pcm_s16le", 4),
    ],
)
def test_a_file_opens_whole_and_in_order_and_seeks_exactly(tmp_path, name, codec, channels):
    path = encode(tmp_path / name, codec, TONES[:, :channels], piped=name.startswith("piped"))
    assert assert_holds_the_tones(path, channels) == ()


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_ogg_that_python_wrote_keeps_its_channel_order_and_rate(tmp_path, subtype):
    sf.write(tmp_path / "a.ogg", TONES[::3, :6], RATE // 3, subtype)
    assert_holds_the_tones(tmp_path / "a.ogg", 6)
    assert peek([tmp_path / "a.ogg"]) == (6, RATE // 3)


@pytest.mark.parametrize("bits", [12, 20])
def test_flac_of_an_odd_depth_is_read_exactly_and_at_full_scale(bits):
    """The files are ramps, from the reference encoder."""
    steps = 2 ** (bits - 1)
    ramps = np.trunc(np.linspace(-1, 1, 400, endpoint=False)[:, None] * [1, 0.5, -0.25] * steps) / steps
    with Recording(Path(__file__).with_name(f"{bits}-bit.flac")) as recording:
        assert (recording.rate, recording.notes) == (16000, ())
        np.testing.assert_array_equal(recording.read(0, recording.samples), ramps)


def test_mono_tracks_are_microphones_and_wider_ones_are_alternatives(tmp_path):
    assert_holds_the_tones(encode(tmp_path / "a.mov", "pcm_s16le", TONES[:, :1], TONES[:, 1:2]), 2)
    (note,) = assert_holds_the_tones(encode(tmp_path / "b.mov", "pcm_s16le", TONES[:, 4:6], TONES[:, :4]), 4)
    assert "track 2 is used" in note


@pytest.mark.parametrize("suffix", ["flac", "wav"])
def test_a_file_that_was_cut_off_is_read_up_to_the_cut_and_says_so(tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    sf.write(path, TONES[:, :3], RATE)
    os.truncate(path, path.stat().st_size * 3 // 4)
    (note,) = assert_holds_the_tones(path, 3, seconds=1.5)
    assert f"cut.{suffix} is cut short" in note and "of the 2.0 s" in note


def test_a_file_that_was_trimmed_at_its_start_is_not_cut_short(tmp_path):
    assert assert_holds_the_tones(encode(tmp_path / "a.opus", "libopus", TONES[:, :2], start=RATE), 2) == ()


def test_what_follows_damage_keeps_its_time(tmp_path):
    path = encode(tmp_path / "a.m4a", "aac", TONES[:, :2])
    whole = Recording(path).read(0, 2 * RATE)
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 1000] = bytes(1000)
    path.write_bytes(data)
    damaged = Recording(path)
    assert "damage" in damaged.notes[0]
    np.testing.assert_allclose(damaged.read(3 * RATE // 2, 1000), whole[3 * RATE // 2 :][:1000], atol=0.01)


def wav(size=None, after=b""):
    """A WAV of four tones, whose header gives `size` bytes of samples."""
    file = io.BytesIO()
    sf.write(file, TONES[:, :4], RATE, "PCM_16", format="WAV")
    data = bytearray(file.getvalue())
    if size is not None:
        struct.pack_into("<I", data, 4, min(size + 36, 2**32 - 1))
        struct.pack_into("<I", data, 40, size)
    return bytes(data) + after


@pytest.mark.parametrize("size", [0, 8000, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_wav_whose_header_was_never_finished_is_read_to_its_end(tmp_path, size):
    (tmp_path / "a.wav").write_bytes(wav(size))
    assert assert_holds_the_tones(tmp_path / "a.wav", 4) == ()


@pytest.mark.parametrize("after", [b"LIST" + struct.pack("<I", 16) + bytes(16), b"TAG" + b"title" * 25])
def test_tags_after_the_samples_are_not_sound(tmp_path, after):
    (tmp_path / "a.wav").write_bytes(wav(after=after))
    assert Recording(tmp_path / "a.wav").samples == len(TONES)
    assert sum(map(len, Pipe(io.BytesIO(wav(after=after))).blocks())) == len(TONES)


@pytest.mark.skipif(sys.platform == "win32", reason="the file would not be sparse")
@pytest.mark.parametrize(
    "size", [0x80000000, 0xFFFFFFFF, 8 * len(TONES)], ids=["arecord", "ffmpeg", "wrapped"]
)
def test_a_wav_past_four_gibibytes_is_read_to_its_end(tmp_path, size):
    with (tmp_path / "long.wav").open("wb") as file:
        file.write(wav(size)[:44])
        file.seek(2**32, os.SEEK_CUR)
        file.write(wav()[44:])
    with Recording(tmp_path / "long.wav") as recording:
        assert recording.samples == 2**29 + len(TONES)
        np.testing.assert_allclose(recording.read(2**29, len(TONES)), TONES[:, :4], atol=1e-4)
    (tmp_path / "long.wav").unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere names are always Unicode")
@pytest.mark.parametrize(("suffix", "codec"), [("wav", "pcm_s16le"), ("m4a", "aac")])
def test_a_name_need_not_be_utf8(tmp_path, suffix, codec):
    path = encode(tmp_path / f"a.{suffix}", codec, TONES[:, :2])
    path = path.rename(tmp_path / os.fsdecode(b"caf\xe9." + suffix.encode()))
    assert_holds_the_tones(path, 2)
    assert Recording(path).name == f"caf\ufffd.{suffix}"


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.mp3\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile a.mp3\n",
    ],
    ids=["playlist", "concat"],
)
@pytest.mark.parametrize("name", ["list.m3u8", "list.m4a"])
def test_a_list_of_other_files_is_not_followed(tmp_path, monkeypatch, text, name):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "a.mp3", "libmp3lame", TONES[:4800, :2])
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="is not audio"):
        Recording(name)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_headerless_samples_are_read_as_ffmpeg_writes_them(tmp_path, encoding):
    path = encode(tmp_path / f"a.{encoding}", f"pcm_{encoding}", TONES[:999, :4], piped=True)
    path = path.rename(tmp_path / "odas.raw")
    with pytest.raises(NoHeaderError, match="--raw"):
        Recording(path)
    recording = pickle.loads(pickle.dumps(Recording(path, RawFormat.parse(f"{encoding}:4:{RATE}"))))
    assert (recording.samples, recording.rate) == (999, RATE)
    tolerance = 0.01 if "8" in encoding else 1e-4
    np.testing.assert_allclose(recording.read(100, 899), TONES[100:999, :4], atol=tolerance)


def test_a_raw_format_is_read_as_people_type_it():
    assert (
        str(RawFormat.parse("S16_LE: 4 :16000")) == str(RawFormat.parse("S16LE:4:16000")) == "s16le:4:16000"
    )
    for text in ("s16le", "s16le:4:16k", "s17le:4:16000", "S24_LE:4:16000", "s16le:0:16000", "s16le:4:0"):
        with pytest.raises(InputError):
            RawFormat.parse(text)


def test_a_raw_format_cannot_contradict_a_header(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav())
    with pytest.raises(InputError, match="has a header, which says s16le:4:48000"):
        Recording(tmp_path / "a.wav", RawFormat("s16le", 2, 16000))


@pytest.mark.parametrize("raw", [None, RawFormat("s16le", 4, RATE)], ids=["wav", "raw"])
def test_a_pipe_gives_what_has_arrived_without_waiting_for_more(raw):
    header, samples = wav(0xFFFFFFFF)[:44], wav()[44:]
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as stream:
        os.write(writing, b"" if raw else header)
        pipe = Pipe(stream, raw)
        blocks = pipe.blocks()
        assert (pipe.channels, pipe.rate) == (4, RATE)
        for start, end in pairwise([0, 83, 100, 1001]):
            os.write(writing, samples[start:end])
            np.testing.assert_allclose(next(blocks), TONES[start // 8 : end // 8, :4], atol=1e-4)
        os.close(writing)
        assert list(blocks) == []
    with pytest.raises(NoHeaderError):
        Pipe(io.BytesIO(samples))
