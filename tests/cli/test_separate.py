import json

import numpy as np
import pytest
import soundfile as sf
from driving import outputs_in, talkers

from bssgui.arrays import circle, write_geometry
from bssgui.audio.recording import Recording
from bssgui.cli.main import main
from bssgui.engine.cues import Cues
from bssgui.engine.export import separate_to_folder
from bssgui.separation.settings import Settings

SOUND = talkers(3)


@pytest.fixture
def separate(tmp_path, capsys):
    """Runs the command on `sound`, into tmp_path / "out". Gives its status and standard error."""

    def separate(*options, sound=SOUND, file=None):
        sf.write(tmp_path / "in.wav", sound, 16000, "FLOAT")
        words = ["separate", file or tmp_path / "in.wav", "-o", tmp_path / "out", *options]
        return main(list(map(str, words))), capsys.readouterr().err

    return separate


def test_the_folder_holds_aligned_float_sources_and_what_was_done(separate, tmp_path):
    assert separate("--published", "--moved", "2:3", "--array", "circle:3:8.6cm") == (0, "")
    out = tmp_path / "out"
    assert {path.name for path in out.iterdir()} == {
        "run.json",
        "directions.csv",
        *(f"source{n}.wav" for n in (1, 2, 3)),
    }
    assert sf.info(out / "source1.wav").subtype == "FLOAT"
    np.testing.assert_allclose(outputs_in(out).sum(1), SOUND[:, 0], atol=1e-4)
    record = json.loads((out / "run.json").read_text())
    assert record["events"] == [{"time": 2.0, "source": 3, "by": "user"}]
    assert (record["version"], record["dropouts"], len(record["azimuths"])) == (2, 0, 3)
    assert record["settings"]["published"]


def test_faulty_channels_are_named(separate):
    faulty = np.c_[SOUND[:, :2], 0 * SOUND[:, 0], SOUND[:, 1]]
    status, said = separate(sound=np.pad(faulty, ((80000, 0), (0, 0))))
    assert status == 0
    assert "Channel 3 is dead" in said and "Channel 4 is a copy of channel 2" in said


def test_an_earlier_result_goes_only_when_asked_and_then_wholly(separate, tmp_path):
    separate("--sources", 3)
    status, said = separate("--sources", 2)
    assert status == 1 and "already holds" in said
    assert outputs_in(tmp_path / "out").shape[1] == 3
    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert separate("--sources", 2, "--overwrite")[0] == 0
    assert outputs_in(tmp_path / "out").shape[1] == 2
    assert (tmp_path / "out" / "notes.txt").exists()


@pytest.mark.parametrize("record", ['{"version": 2, "take": true}', '{"version": 99}', '{"vers', "[]"])
def test_a_take_is_never_overwritten_even_if_it_cannot_be_read(separate, tmp_path, record):
    (out := tmp_path / "out").mkdir()
    sf.write(out / "input.wav", SOUND, 16000)
    (out / "run.json").write_text(record)
    status, said = separate("--overwrite")
    assert status == 1 and "holds a take" in said
    assert (out / "run.json").read_text() == record


def test_an_option_with_no_effect_gets_a_line(separate):
    said = separate("--method", "ip", "--published", "--states", 2, "--moved", "1:1")[1]
    assert said.splitlines() == [
        f"bssgui: {flag} has no effect on ip as published." for flag in ("--states", "--moved")
    ]


def test_samples_with_no_header_are_read_as_described(separate, tmp_path):
    SOUND.astype("<f4").tofile(raw := tmp_path / "odas.raw")
    status, said = separate(file=raw)
    assert status == 1 and "--raw" in said
    assert separate("--raw", "f32le:3:16000", "--published", file=raw) == (0, "")
    np.testing.assert_allclose(outputs_in(tmp_path / "out").sum(1), SOUND[:, 0], atol=1e-4)


def test_a_rendered_rooms_folder_and_its_mixture_both_bring_the_array(separate, tmp_path):
    (room := tmp_path / "room").mkdir()
    write_geometry(circle(3, 0.05), room / "array.csv")
    for name, sound in (("mixture", SOUND), ("reference1", SOUND[:, 0]), ("noise1", SOUND[:, 0])):
        sf.write(room / f"{name}.wav", sound, 16000)
    for file in (room, room / "mixture.wav"):
        assert separate("--overwrite", "--published", file=file)[0] == 0
        assert len(json.loads((tmp_path / "out" / "run.json").read_text())["azimuths"]) == 3


def test_an_input_is_never_overwritten(separate, tmp_path):
    (tmp_path / "out").mkdir()
    sf.write(tmp_path / "out" / "source1.wav", SOUND, 16000)
    status, said = separate("--overwrite", file=tmp_path / "out" / "source1.wav")
    assert status == 1 and "is an input" in said


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--moved", "1:9"), "source 9 cannot have moved"),
        (("--moved", "9:1"), "lasts 3.0 s"),
        (("--sources", 40), "between 1 and 16"),
        (("--array", "circle:4:5cm"), "4 microphones"),
    ],
)
def test_bad_options_get_one_message_and_leave_nothing(separate, tmp_path, options, words):
    status, said = separate(*options)
    assert (status, said.count("\n")) == (1, 1) and words in said
    assert not (tmp_path / "out").exists()


def test_a_run_that_is_interrupted_leaves_the_earlier_result(separate, tmp_path):
    separate()
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    def interrupt(task):
        if task.done:
            raise KeyboardInterrupt

    with Recording(tmp_path / "in.wav") as sound, pytest.raises(KeyboardInterrupt):
        separate_to_folder(sound, Settings("ip"), Cues(), tmp_path / "out", interrupt, overwrite=True)
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "holds no take"),
        ("", "not a take file"),
        ('{"version": 99}', "newer"),
        ('{"version": 1, "settings": {}}', "no recorded input"),
        ('{"version": 1, "take": true, "settings": {"fft": "big"}}', "fft"),
        ('{"version": 1, "take": true, "settings": {}, "events": [{"time": 1, "source": 0}]}', "source"),
        ('{"version": 1, "take": true, "settings": {}, "aims": [{"time": 1e300, "azimuth": 0}]}', "range"),
    ],
)
def test_a_damaged_take_gets_a_message(separate, tmp_path, text, words):
    (take := tmp_path / "take").mkdir()
    sf.write(take / "input.wav", SOUND, 16000)
    if text is not None:
        (take / "run.json").write_text(text)
    status, said = separate(file=take)
    assert status == 1 and words in said
