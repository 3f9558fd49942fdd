import numpy as np
import pytest
import soundfile as sf
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio import writer
from bssgui.audio.ring import Ring
from bssgui.audio.writer import WaveWriter

SOUND = np.random.default_rng(0).normal(size=(3000, 5)).astype("f4")  # past full scale too


@pytest.mark.parametrize(("limit", "form"), [(writer.RIFF_LIMIT, "WAV"), (30_000, "RF64")])
def test_a_file_reads_back_whole_after_every_block_without_being_closed(tmp_path, monkeypatch, limit, form):
    monkeypatch.setattr(writer, "RIFF_LIMIT", limit)
    with WaveWriter(tmp_path / "été.wav", 44100, 5) as file:
        for end in (1000, 2000, 3000):
            file.write(SOUND[end - 1000 : end])
            samples, rate = sf.read(file.path, dtype="f4")
            assert rate == 44100
            np.testing.assert_array_equal(samples, SOUND[:end])
    assert sf.info(file.path).format == form


def test_a_file_passes_4_gib(tmp_path):
    with WaveWriter(tmp_path / "long.wav", 48000, 5) as file:
        file.samples = skipped = 2**32 // 20  # a hole, which takes no room on the disk
        file.write(SOUND)
    assert sf.info(file.path).frames == skipped + len(SOUND)
    np.testing.assert_array_equal(sf.read(file.path, start=skipped, dtype="f4")[0], SOUND)
    file.path.unlink()


def test_a_file_is_never_replaced(tmp_path):
    (tmp_path / "mine.wav").write_text("mine")
    with pytest.raises(FileExistsError):
        WaveWriter(tmp_path / "mine.wav", 16000, 1)
    assert (tmp_path / "mine.wav").read_text() == "mine"


@given(st.lists(st.integers(0, 100), max_size=20), st.integers(-50, 2000), st.integers(0, 300))
def test_a_ring_gives_what_it_still_holds_and_zeros_elsewhere(sizes, start, count):
    ring = Ring(100, 5)
    for size in sizes:
        ring.write(SOUND[ring.end : ring.end + size])
    numbers = np.arange(start, start + count)
    held = (numbers >= max(0, sum(sizes) - 100)) & (numbers < sum(sizes))
    np.testing.assert_array_equal(ring.read(start, count), SOUND[numbers] * held[:, None])
