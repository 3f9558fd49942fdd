import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from bssgui.arrays import PRESETS, suggest_preset
from bssgui.audio import capture, devices
from bssgui.audio.choice import Device, Microphone
from bssgui.audio.devices import match_device, open_stream
from bssgui.errors import InputError

DEVICES = [
    Device("UMA-8 (raw)", "MME", 2, 0, 44100),
    Device("UMA-8 (raw)", "Windows WASAPI", 8, 0, 48000),
    Device("mic", "MME", 1, 0, 44100),
    Device("mic array", "MME", 4, 0, 44100),
    Device("Speakers", "MME", 0, 2, 44100),
]


@pytest.mark.parametrize(("name", "host", "index"), [("uma", None, 1), ("uma", "mme", 0), ("MIC", None, 2)])
def test_a_device_is_found_by_any_clear_part_of_its_name(name, host, index):
    assert match_device(DEVICES, name, host, "input") == DEVICES[index]


@pytest.mark.parametrize(
    ("name", "words"), [("mi", "several"), ("Speakers", "unplugged, or busy.*mic array")]
)
def test_an_unclear_name_is_refused_with_the_choices(name, words):
    with pytest.raises(InputError, match=words):
        match_device(DEVICES, name, None, "input")


@pytest.mark.parametrize(("code", "words"), [(-9985, "busy"), (-9998, "has 4 inputs"), (-9997, "44100 Hz")])
def test_portaudios_refusals_are_put_in_the_users_words(monkeypatch, code, words):
    monkeypatch.setattr(devices, "portaudio", lambda: SimpleNamespace(PortAudioError=RuntimeError))
    monkeypatch.setattr(devices, "_scan", lambda restart: DEVICES)

    def refuse(*_):
        raise RuntimeError("Error opening InputStream", code)

    with pytest.raises(InputError, match=f"mic array .*{words}"):
        open_stream("input", "array", None, refuse)


NAME = "Microphone (ReSpeaker 4 Mic Array (UAC1.0))"
ON_WINDOWS = [
    Device(NAME[:31], "MME", 6, 0, 44100),
    Device(NAME, "Windows DirectSound", 6, 0, 44100),
    Device(NAME, "Windows WASAPI", 6, 0, 16000),
    Device("Line (ReSpeaker 4 Mic Array (UAC1.0))", "Windows WDM-KS", 6, 0, 16000),
]


def test_on_windows_a_device_with_several_spellings_is_one_and_wasapi_is_preferred():
    assert match_device(ON_WINDOWS, "respeaker", None, "input") == ON_WINDOWS[2]


@pytest.mark.parametrize(
    ("device", "offered", "rate"),
    [
        (ON_WINDOWS[0], (16000, 44100), 16000),
        (ON_WINDOWS[0], (44100,), 44100),
        (Device(NAME, "Core Audio", 6, 0, 48000), (16000, 48000), 48000),
        (DEVICES[3], (16000, 44100), 44100),
    ],
)
def test_a_known_array_opens_at_its_own_rate_where_portaudio_only_guesses(monkeypatch, device, offered, rate):
    def check(index, channels, samplerate):
        if samplerate not in offered:
            raise RuntimeError

    sd = SimpleNamespace(
        PortAudioError=RuntimeError, check_input_settings=check, InputStream=lambda *_, **__: None
    )
    monkeypatch.setattr(capture, "open_stream", lambda direction, name, host, make: make(sd, 0, device))
    monkeypatch.setattr(capture, "captured_source", lambda flowing: None)
    assert capture.Capture(Microphone(device.name), 1).rate == rate


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has COM")
def test_each_thread_that_uses_portaudio_has_com():
    def is_in_com():
        devices.portaudio()
        return ctypes.windll.ole32.CoInitializeEx(None, 0) == 1  # S_FALSE: it had joined already

    devices.portaudio()
    with ThreadPoolExecutor() as pool:
        assert pool.submit(is_in_com).result()


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        (NAME[:31], ["respeaker-usb"]),
        ("micArray RAW SPK: USB Audio (hw:1,0)", ["uma-8"]),
        ("nanoSHARC micArray16 UAC2.0", ["uma-16"]),
        ("USB Camera-B4.09.24.1: Audio (hw:2,0)", ["ps3-eye"]),
        ("MATRIXIO-SOUND: - (hw:2,0)", ["matrix-voice", "matrix-creator"]),
        ("reSpeaker XVF3800 4-Mic Array", ["respeaker-xvf3800"]),
        ("reSpeaker Flex XVF3800 C16K6Ch: USB Audio (hw:2,0)", ["respeaker-flex"]),
        ("reSpeaker XVF3800 Flex", ["respeaker-flex"]),
        ("reSpeaker Flex XVF3800 L16K6Ch", ["respeaker-flex-linear"]),
    ],
)
def test_real_device_names_suggest_their_presets(name, keys):
    assert [key for key, preset in PRESETS.items() if preset.fits(name)] == keys
    assert suggest_preset(name) is PRESETS[keys[0]]
