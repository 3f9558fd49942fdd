from types import SimpleNamespace

import pytest

from bssgui.audio import devices
from bssgui.audio.choice import Device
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
