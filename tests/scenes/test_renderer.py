import pickle
from dataclasses import replace

import numpy as np
import pyroomacoustics as pra
import pytest
import soundfile as sf
from scipy.signal import butter, coherence, sosfilt

from bssgui.dsp.direction import angle_between, estimate_azimuths
from bssgui.errors import InputError
from bssgui.scenes import Scene, Source, editing
from bssgui.scenes.acoustics import Acoustics
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import LEVEL, Renderer

RATE = 16000
ROOM, MIC, PLACE = (6, 5, 2.8), (3.2, 2.4, 1.2), (2.1, 1.7, 1.4)


def high_passed(signal, hertz=100):
    return sosfilt(butter(6, hertz, "high", fs=RATE, output="sos"), signal, axis=0)


def test_responses_match_a_full_pyroomacoustics_simulation():
    acoustics = Acoustics(ROOM, 0.4, [MIC], RATE)
    room = pra.ShoeBox(ROOM, fs=RATE, materials=pra.Material(1 - acoustics.reflection**2), max_order=56)
    room.add_source(PLACE)
    room.add_microphone(MIC)
    room.compute_rir()
    ours, full = high_passed(acoustics.responses(PLACE)[0][1:5601]), high_passed(room.rir[0][0][:5600])
    early = slice(100, 1000)
    assert np.linalg.norm((ours - full)[early]) < 0.02 * np.linalg.norm(full[early])
    ours, full = (10 * np.log10((response.reshape(-1, 800) ** 2).sum(1)) for response in (ours, full))
    assert np.abs(ours - full).max() < 2


@pytest.mark.parametrize(
    ("room", "rt60"), [(ROOM, 0.15), (ROOM, 0.3), (ROOM, 1.0), ((12, 4, 2.8), 0.5), ((4, 3, 2.4), 0.6)]
)
def test_the_decay_is_the_one_asked_for(room, rt60):
    response = Acoustics(room, rt60, [MIC], RATE).responses(PLACE)[0]
    assert pra.experimental.measure_rt60(high_passed(response), RATE, 30) == pytest.approx(rt60, rel=0.15)


def test_any_stretch_in_any_order_is_the_same():
    renderer = Renderer(meeting(0, 2, 3, seconds=4, start=1, walk=2, noises=1))
    whole = renderer.render()[0]
    assert np.array_equal(np.concatenate(list(renderer.blocks(777))), whole)
    assert np.array_equal(pickle.loads(pickle.dumps(renderer)).read(30001, 500), whole[30001:30501])
    assert np.array_equal(renderer.read(-5, 4 * RATE + 12), np.pad(whole, ((5, 7), (0, 0))))


@pytest.mark.parametrize("mic", [0, 2])
def test_the_images_add_up_to_the_mixture_but_for_sensor_noise(mic):
    scene = meeting(1, 2, 3, seconds=4, noises=2)
    mixture, images = Renderer(scene).render(mic=mic)
    assert (mixture[:, mic] - images.sum(1)).std() == pytest.approx(LEVEL * 10 ** (-45 / 20), rel=0.03)
    assert images[:, 2:].sum(1).std() == pytest.approx(LEVEL, rel=0.15)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_a_talker_is_heard_from_where_it_is(rate):
    scene = meeting(2, 1, 4, seconds=6, rate=rate, rt60=0.2)
    for half, azimuth in zip(
        np.array_split(Renderer(scene).render()[0], 2), (scene.azimuths(0), scene.azimuths(6)), strict=True
    ):
        spectra = np.fft.rfft(half.T)
        found = estimate_azimuths(spectra[None], scene.array.positions, np.fft.rfftfreq(len(half), 1 / rate))
        assert abs(angle_between(found, azimuth)) < 6


@pytest.fixture
def hum(tmp_path):
    sf.write(tmp_path / "hum.wav", np.sin(2 * np.pi * 300 * np.arange(RATE) / RATE), RATE, "FLOAT")
    return Scene((Source(tmp_path / "hum.wav", [(0, 2, 2), (3, 2, 3)]),), seconds=3, sensor_noise_db=-120)


def test_a_source_sounds_only_in_its_turns_and_does_not_click(hum):
    always = Renderer(hum).render()[0]
    heard = Renderer(hum.with_source(0, replace(hum.talkers[0], turns=((0.5, 2),)))).render()[0]
    assert np.abs(heard[: RATE // 2]).max() < 1e-3 * LEVEL
    assert np.allclose(heard[RATE : 2 * RATE - 400], always[RATE : 2 * RATE - 400], atol=0.01 * LEVEL)
    assert np.abs(heard[round(2.5 * RATE) :]).max() < 0.01 * LEVEL
    assert np.abs(high_passed(heard, 1500)).max() < 0.01 * LEVEL


def test_diffuse_noise_has_its_level_and_the_coherence_of_a_diffuse_field():
    scene = Scene((Source("en", [(0, 2, 2)], turns=()),), seconds=10, diffuse_noise_db=-6)
    noise = Renderer(scene).render()[0]
    assert noise.std(0) == pytest.approx([LEVEL / 2] * 4, rel=0.05)
    hertz, found = coherence(noise[:, 0], noise[:, 2], RATE)
    assert np.abs(found - np.sinc(2 * hertz * 0.08 / 343) ** 2).max() < 0.08


def test_an_early_reference_is_the_direct_sound_and_50_ms(tmp_path):
    sf.write(tmp_path / "click.wav", np.r_[np.zeros(100), 1, -1, np.zeros(RATE)], RATE, "FLOAT")
    renderer = Renderer(Scene((Source(tmp_path / "click.wav", [(0, *PLACE[:2])]),), seconds=1, rt60=0.6))
    (mixture, whole), (same, early) = renderer.render(), renderer.render(early=True)
    direct = np.argmax(np.abs(whole) > 0.3 * np.abs(whole).max())
    assert np.array_equal(mixture, same)
    assert np.allclose(early[: direct + 770], whole[: direct + 770], atol=1e-4)
    assert early[direct + 830 :].std() < 0.01 * whole[direct + 830 :].std()


def test_a_drag_keeps_the_past_is_heard_at_once_and_does_not_click(hum):
    renderer, random, heard = Renderer(hum), np.random.default_rng(0), []
    still = renderer.render()[0]
    for start in range(0, renderer.samples, 400):
        if start >= RATE:
            renderer = renderer.edited(
                editing.dragged(renderer.scene, 0, start / RATE, *random.uniform(0, 5, 2))
            )
        heard.append(renderer.read(start, 400))
    heard = np.concatenate(heard)
    assert np.array_equal(heard[:RATE], still[:RATE])
    assert np.abs(heard - still)[: RATE + RATE // 8].max() > 0.2 * LEVEL
    assert np.abs(high_passed(heard, 1500)[RATE // 2 :]).max() < 1e-3 * LEVEL
    assert np.allclose(Renderer(renderer.scene).render()[0], heard, atol=1e-6)


def test_a_voice_file_may_have_any_rate_channels_and_level(hum, tmp_path):
    tone = 1e-3 * np.sin(2 * np.pi * 300 * np.arange(44100) / 44100)
    sf.write(tmp_path / "stereo.wav", np.stack([0 * tone, tone + 0.1], 1), 44100, "FLOAT")
    other = hum.with_source(0, replace(hum.talkers[0], voice=tmp_path / "stereo.wav"))
    assert np.allclose(Renderer(other).read(8000, 4000), Renderer(hum).read(8000, 4000), atol=0.02 * LEVEL)


@pytest.mark.parametrize(("name", "cause"), [("gone.wav", "neither a file"), ("silent.wav", "is silent")])
def test_a_bad_voice_is_named(hum, tmp_path, name, cause):
    sf.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        Renderer(hum.with_source(0, replace(hum.talkers[0], voice=tmp_path / name)))
