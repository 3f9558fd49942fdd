import json
from pathlib import Path

import numpy as np
import pytest

import bssgui
from bssgui import Separator
from bssgui.arrays import circle
from bssgui.dsp.beampattern import plane_waves
from bssgui.errors import InputError
from bssgui.separation.method import View
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings

RATE = 8000
EXAMPLE = Path(__file__).parents[2] / "examples" / "online_ilrma.py"
MINE = """
from dataclasses import dataclass
import numpy as np

@dataclass
class Pick:
    mics: int
    bins: int
    sources: int
    mic: int = 0
    def process(self, frame):
        return np.asfortranarray(frame[[self.mic] * self.sources])
    def mark_moved(self, source):
        self.mic = source

def Scaled(mixture, rate, sources, gain=1.0):
    return (gain * mixture[:-7, ::-1]).astype(np.longdouble)

class Broken:
    def __init__(self, mics, bins, sources, how="raise"):
        self.how = how
    def process(self, frame):
        if self.how == "raise":
            return 1 // 0
        if self.how == "exit":
            raise SystemExit(3)
        return {"shape": frame.T, "nan": frame * np.nan, None: None}[self.how]
"""


@pytest.fixture
def mine(tmp_path):
    path = tmp_path / "c++ é" / "mine.py"
    path.parent.mkdir()
    path.write_bytes(b"\xef\xbb\xbf" + MINE.replace("\n", "\r\n").encode())  # as Notepad saves it
    return path


def sound(seconds=1.0, mics=2):
    """The talkers at mic 1, (samples, 2), and the mixture."""
    random = np.random.default_rng(0)
    swell = random.random((round(5 * seconds), 2)).repeat(RATE // 5, 0) ** 4
    talkers = 0.1 * swell * random.standard_normal(swell.shape)
    return talkers, talkers @ np.array([[1, 0.3, -0.5], [1, -0.8, 0.4]])[:, :mics]


def separate(mixture, method, **options):
    separator = Separator(method, channels=mixture.shape[1], rate=RATE, **options)
    if not separator.settings.causal:
        separator.learn(lambda: np.array_split(mixture, 3), len(mixture), lambda done: None)
    return separator.process(np.pad(mixture, ((0, separator.latency), (0, 0))))[separator.latency :]


def test_a_class_gets_untouched_frames_its_parameters_and_its_marks(mine):
    mixture = sound()[1] + 0.01
    np.testing.assert_allclose(
        separate(mixture, f"{mine}:Pick+mic=1", sources=3), mixture[:, [1] * 3], atol=1e-6
    )
    separator = Separator(f"{mine}:Pick", channels=2, rate=RATE)
    checkpoint = separator.copy()
    separator.mark_moved(1)
    for one, mic in ((separator, 1), (checkpoint, 0)):
        np.testing.assert_allclose(
            one.process(mixture)[one.latency :, 0], mixture[: -one.latency, mic], atol=1e-6
        )


def test_a_function_gets_the_whole_file_whatever_its_name_looks_like(mine):
    mixture = sound()[1] + 0.01
    assert Trait.ONLINE not in Settings(f"{mine}:Scaled").info.traits
    outputs = separate(mixture, f"{mine}:Scaled+gain=2e+0")
    np.testing.assert_allclose(outputs[:-7], 2 * mixture[:-7, ::-1], atol=1e-6)


def test_an_edit_is_picked_up_and_a_module_can_be_named(mine, monkeypatch):
    mixture = sound()[1]
    first = separate(mixture, f"{mine}:Pick")
    mine.write_text(MINE.replace("mic: int = 0", "mic: int = 1"))
    assert not np.allclose(separate(mixture, f"{mine}:Pick"), first)
    monkeypatch.syspath_prepend(mine.parent.parent)
    (mine.parent.parent / "my_lab").mkdir()
    (mine.parent.parent / "my_lab" / "methods.py").write_text(MINE)
    np.testing.assert_allclose(separate(mixture, "my_lab.methods:Scaled")[:-7], mixture[:-7, ::-1], atol=1e-6)


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (
            "Broken",
            r'(?s)raised ZeroDivisionError.*\nTraceback[^\n]*\n  File "[^"]*mine.py", line \d+.*1 // 0',
        ),
        ("Broken+how=exit", "raised SystemExit"),
        ("Broken+how=shape", r"shape \(sources, bins\) = \(2, 1025\), not complex128 of shape \(1025, 2\)"),
        ("Broken+how=nan", "returned NaN"),
        ("Broken+how=none", "not None"),
        ("Broken+hwo=nan", "no parameter 'hwo', only how"),
        ("Absent", "no class or function called Absent"),
    ],
)
def test_what_goes_wrong_in_a_method_is_named(mine, method, cause):
    with pytest.raises(InputError, match=cause):
        separate(sound()[1], f"{mine}:{method}")


def test_a_method_that_a_file_names_is_not_run(mine):
    mine.write_text(f"open({str(mine.with_name('ran'))!r}, 'w').close()\n{MINE}")
    settings = Settings.from_json(json.loads(json.dumps(Settings(f"{mine}:Pick").to_json())))
    assert settings.causal and settings.info.label == "Pick"
    with pytest.raises(InputError, match="If you trust it"):
        Separator(settings, channels=2, rate=RATE, fft=512)
    assert not mine.with_name("ran").exists()


@pytest.mark.parametrize(
    ("method", "mics"),
    [("auxiva", 3), ("ilrma+iterations=20", 3), ("fastmnmf+iterations=15", 2), (f"{EXAMPLE}:OnlineIlrma", 3)],
)
def test_the_baselines_and_the_example_separate(method, mics):
    talkers, mixture = sound(8, mics)
    state = np.random.get_state()[1]
    outputs = separate(mixture, method, sources=2, fft=256)
    assert bssgui.score(talkers, outputs, mixture, RATE).between(4, 8).min() > 10
    np.testing.assert_array_equal(np.random.get_state()[1], state)


def test_a_long_file_is_refused_with_the_limit_before_it_is_read():
    separator = Separator("ilrma", channels=4, rate=16000)
    with pytest.raises(InputError, match=r"at most 52\d s, not 3600 s"):
        separator.learn(lambda: pytest.fail("it was read"), 3600 * 16000, lambda done: None)


@pytest.mark.parametrize(("method", "most"), [("delay-and-sum", 0.9), ("mvdr", 0.1)])
def test_a_beam_passes_the_found_direction_unchanged_and_turns_another_down(method, most, monkeypatch):
    array = circle(4, 0.05)
    separator = Separator(method, channels=4, rate=RATE, array=array, sources=2, fft=256)
    monkeypatch.setattr(View, "azimuths", lambda view, setup: (30.0, None))
    monkeypatch.setattr(type(separator._method), "speaking", lambda method: {0: True})
    (other,) = plane_waves(array.positions, np.fft.rfftfreq(RATE, 1 / RATE), [200])
    separator.process(np.fft.irfft(other * np.fft.rfft(np.random.default_rng(0).normal(size=RATE))).T)
    aimed, other = plane_waves(array.positions, separator.setup.frequencies, [30, 200])
    filters = separator.view().filters[0]
    np.testing.assert_allclose((filters * aimed).sum(0), aimed[0], atol=1e-3)
    assert abs((filters * other).sum(0))[30:100].max() < most
