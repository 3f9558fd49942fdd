import json

import pytest

from bssgui.errors import InputError
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup


def test_settings_survive_json():
    settings = Settings("oss", sources=3, mics=(1, 2, 4), forget=0.98, postfilter=False)
    assert Settings.from_json(json.loads(json.dumps(settings.to_json()))) == settings


def test_published_turns_every_addition_off():
    assert Settings().uses("align")
    assert not Settings(published=True).uses("align")


def test_only_a_published_method_has_a_choice_of_weights():
    assert Settings(published=True).applies("weight")
    assert not Settings().applies("weight")


@pytest.mark.parametrize(
    ("options", "channels", "rate", "word"),
    [
        ({"forget": 1.5}, 4, 16000, "forget"),
        ({"forget": float("nan")}, 4, 16000, "forget"),
        ({"fft": 512, "hop": 2048}, 4, 16000, "hop"),
        ({"fft": 2**30}, 4, 16000, "fft"),
        ({"method": "magic"}, 4, 16000, "method"),
        ({"mics": (0, 4)}, 4, 16000, "channel 5"),
        ({"mics": (1, 1)}, 4, 16000, "twice"),
        ({"method": "csv", "direction": 30}, 4, 16000, "geometry"),
        ({}, 1, 16000, "at least 2"),
        ({}, 1000, 16000, "limit"),
        ({}, 4, 384000, "sample rate"),
    ],
)
def test_impossible_settings_name_the_cause(options, channels, rate, word):
    with pytest.raises(InputError, match=word):
        Setup.resolve(Settings(**options), channels, rate)


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000, 96000])
def test_the_default_window_lasts_about_as_long_at_every_rate(rate):
    assert Setup.resolve(Settings(), 4, rate).fft / rate == pytest.approx(0.256, rel=0.15)
