import csv
import html
import json
import re
import shutil
import sys

import numpy as np
import psutil
import pytest
import soundfile as sf
from driving import outputs_in

from bssgui.arrays import line
from bssgui.cli.main import main
from bssgui.engine.cues import Cues, Name
from bssgui.engine.session import Session, save_session
from bssgui.engine.variant import Variant
from bssgui.scenes import Scene, Source
from bssgui.scenes.renderer import Renderer
from bssgui.scoring.si_sdr import si_sdr
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings

RATE, SECONDS = 8000, 10
# Names that are markup. Windows allows no < in a file's name.
TAKE, TWO = ("&copy;take", "&reg;two") if sys.platform == "win32" else ("<b>take", "<i>two")
METHODS = ("ip+published", "fastoss")


def bssgui(*words):
    return main([str(word) for word in words])


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def images():
    """(talkers, samples, mics). The second talker is silent from 2 to 4 s."""
    talkers = (Source("en", ((0, 4.2, 3.0),)), Source("it", ((0, 2.2, 3.0),)))
    renderer = Renderer(Scene(talkers, seconds=SECONDS, rate=RATE, rt60=0.15, array=line(2, 0.05)))
    images = np.stack([renderer.render(mic=mic)[1].T for mic in range(2)], -1)
    images[1, 2 * RATE : 4 * RATE] = 0
    return images


@pytest.fixture(scope="module")
def files(tmp_path_factory, images):
    """The take, its two references, and its two images."""
    folder = tmp_path_factory.mktemp("été 録音")
    signals = {TAKE: images.sum(0), "=SUM(1)": images[0, :, 0], TWO: images[1, :, 0]}
    signals |= {"image1": images[0], "image2": images[1]}
    for name, signal in signals.items():
        sf.write(folder / f"{name}.wav", signal, RATE, "FLOAT")
    return [folder / f"{name}.wav" for name in signals]


@pytest.fixture(scope="module")
def scored(files):
    take, first, second = files[:3]
    options = (
        "--methods",
        ",".join(METHODS),
        "--moved",
        "7:output2",
        "--array",
        "line:2:5cm",
    )
    assert not bssgui(
        "compare", take, "--reference", first, "--reference", second, *options, "-o", take.parent / "out"
    )
    return take.parent / "out"


def test_the_scores_are_those_of_the_audio_that_was_written(scored, images):
    rows = table(scored / "scores.csv")
    assert list(rows[0]) == ["method", "talker", "start_s", "end_s", "si_sdr_db", "si_sdri_db"]
    assert len(rows) == len(METHODS) * 2 * SECONDS
    assert {(row["talker"], row["start_s"]) for row in rows if not row["si_sdri_db"]} == {
        ("2", "2"),
        ("2", "3"),
    }
    for row in rows:
        outputs, voice = outputs_in(scored / row["method"]).T, images[int(row["talker"]) - 1, :, 0]
        part = slice(int(row["start_s"]) * RATE, int(row["end_s"]) * RATE)
        if row["si_sdri_db"]:
            before_the_mark = si_sdr(voice[: 7 * RATE], outputs[:, : 7 * RATE])
            score = si_sdr(voice[part], outputs[before_the_mark.argmax(), part])
            gain = score - si_sdr(voice[part], images.sum(0)[part, 0])
            assert [float(row["si_sdr_db"]), float(row["si_sdri_db"])] == pytest.approx(
                [score, gain], abs=0.01
            )


def test_the_audio_and_the_marks_are_those_of_separate(scored, files, tmp_path):
    assert not bssgui("separate", files[0], "--moved", "7:2", "--array", "line:2:5cm", "-o", tmp_path)
    assert np.array_equal(outputs_in(scored / "fastoss"), outputs_in(tmp_path))
    compared, alone = (
        json.loads((out / "run.json").read_text("utf-8")) for out in (scored / "fastoss", tmp_path)
    )
    assert (compared["settings"], compared["events"]) == (alone["settings"], alone["events"])


def test_the_report_needs_no_other_file_and_keeps_names_as_text(scored):
    report = (scored / "report.html").read_text("utf-8")
    sources = re.findall(r'\bsrc="([^"]*)"', report)
    assert len(sources) == 3 + 1 + 2 * (1 + len(METHODS)) + 1  # figures, mixture, talkers, and one Rest
    assert all((scored / link).exists() for link in re.findall(r'href="([^"]*)"', report))
    assert f"{html.escape(TWO)}, 2 kHz, 0:06" in (scored / "figures" / "beampatterns.svg").read_text("utf-8")
    assert all(source.startswith("data:image/") for source in sources)
    assert all(
        text in report for text in (html.escape(TAKE), html.escape(TWO), "Recovery at 0:07", "Beampatterns")
    )
    assert TAKE not in report and TWO not in report
    assert {row["name"] for row in table(scored / "summary.csv")} == {"'=SUM(1)", TWO}


def test_images_are_mixed_and_scored_like_the_take_with_its_references(scored, files, tmp_path):
    options = ("--methods", "fastoss", "--moved", "7:output2", "--array", "line:2:5cm")
    assert not bssgui("compare", *files[3:], "--images", *options, "-o", tmp_path)
    assert table(tmp_path / "scores.csv") == [
        row for row in table(scored / "scores.csv") if row["method"] == "fastoss"
    ]


def test_a_session_brings_its_variants_marks_and_names_and_no_score_is_invented(files, tmp_path):
    session = Session(
        files=(files[0],),
        settings=Settings("iss"),
        cues=Cues((Event(7, 0),), names=(Name(0, "Anna"), Name(1, "Bob"))),
        variants=(Variant("iss"), Variant("csv")),
    )
    save_session(session, tmp_path / "a.bssgui")
    assert not bssgui("compare", tmp_path / "a.bssgui", "-o", tmp_path)
    rows = table(tmp_path / "summary.csv")
    assert [(row["name"], row["output"]) for row in rows[:2]] == [("Anna", "1"), ("Bob", "2")]
    assert [row["method"] for row in rows] == ["iss", "iss", "csv", "csv"]
    assert all(row["si_sdri_db"] == "" and float(row["cpu_us_per_frame"]) > 0 for row in rows)
    assert {"time": 7, "source": 1, "by": "user"} in json.loads((tmp_path / "iss/run.json").read_text())[
        "events"
    ]
    assert not (tmp_path / "scores.csv").exists()
    assert "SI-SDR" not in (tmp_path / "report.html").read_text("utf-8")


def test_in_a_folder_one_bad_take_is_reported_and_the_rest_go_on(files, images, tmp_path, capsys):
    (tmp_path / "monos").mkdir()
    for mic, name in enumerate(("mic9.wav", "mic10.wav")):
        sf.write(tmp_path / "monos" / name, images.sum(0)[:, mic], RATE, "FLOAT")
    for name, path in zip(("@talk.WAV", "@talk.reference1.wav", "@talk_ref2.wav"), files, strict=False):
        shutil.copy(path, tmp_path / name)
    (tmp_path / "&lt;bad.wav").write_text("not audio")
    (tmp_path / "._talk.wav").write_text("what macOS leaves on a memory stick")
    out = tmp_path / "out"
    assert bssgui("compare", tmp_path, "--methods", "ip+published", "-o", out) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert "&lt;bad.wav is not audio" in message
    assert np.array_equal(
        outputs_in(out / "@talk" / "ip+published"), outputs_in(out / "monos" / "ip+published")
    )
    scored = {row["take"]: bool(row["si_sdri_db"]) for row in table(out / "summary.csv")}
    assert scored == {"'@talk": True, "monos": False}
    index = (out / "report.html").read_text("utf-8")
    assert "./%40talk/report.html" in index and "&amp;lt;bad.wav is not audio" in index


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--methods ip,ip", "listed twice"),
        ("--methods ilrma+sources=3", "3 talkers with 2 microphones"),
        ("--methods mvdr", "needs the array"),
        ("--moved 1:talker1", "only 0 references"),
        ("--rooms 2", "only be made from a scene"),
        ("--moved 1:9", "cannot have moved"),
        ("--oracle", "needs a scene"),
        ("--reference late.wav", "late.wav is not aligned"),
        ("--reference absent.wav", "absent.wav does not exist"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(
    files, images, tmp_path, monkeypatch, capsys, options, cause
):
    monkeypatch.chdir(tmp_path)
    sf.write("late.wav", np.roll(images[0, :, 0], 40), RATE)
    before = psutil.Process().children()
    assert bssgui("compare", files[0], *options.split(), "-o", "out") == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert not (tmp_path / "out").exists()
    assert psutil.Process().children() == before


def test_an_earlier_result_is_not_replaced_unasked(scored, files, capsys):
    report = (scored / "report.html").read_bytes()
    assert bssgui("compare", files[0], "--methods", "oss", "-o", scored) == 1
    assert "already holds report.html" in capsys.readouterr().err
    assert (scored / "report.html").read_bytes() == report


def test_every_variant_marks_the_talker_that_was_marked(scored, images):
    def marked_talker(method):
        events = json.loads((scored / method / "run.json").read_text())["events"]
        (source,) = [event["source"] for event in events if event["by"] == "user"]
        return si_sdr(images[:, : 6 * RATE, 0], outputs_in(scored / method)[: 6 * RATE, source - 1]).argmax()

    assert len(set(map(marked_talker, METHODS))) == 1


def test_another_tools_late_files_are_lined_up_and_a_broken_method_spoils_only_itself(
    files, images, tmp_path, capsys
):
    theirs = images[::-1, :, 0] + 0.1 * images[:, :, 0]
    (tmp_path / "theirs").mkdir()
    for name, signal in {"s1": theirs[0], "s2": theirs[1], "mixture": theirs.sum(0)}.items():
        sf.write(tmp_path / "theirs" / f"{name}.flac", np.pad(signal, (256, 0)), RATE, "PCM_24")
    sf.write(tmp_path / "both.wav", theirs.T, RATE, "FLOAT")
    (tmp_path / "mine.py").write_text("def broken(mixture, rate, sources):\n    return 1 < '<b>'\n")
    words = (files[0], "--reference", files[1], "--reference", files[2], "-o", tmp_path / "out")
    words += ("--outputs", f"a/b={tmp_path / 'theirs'}", "--outputs", f"one={tmp_path / 'both.wav'}")
    assert bssgui("compare", *words, "--methods", f"{tmp_path / 'mine.py'}:broken") == 1
    said = capsys.readouterr().err
    assert "return 1 < '<b>'" in said and "256 samples late" in said
    assert "1 &lt; &#39;&lt;b&gt;" in (tmp_path / "out" / "report.html").read_text("utf-8")
    true = si_sdr(images[..., 0], theirs[::-1]) - si_sdr(images[..., 0], images.sum(0)[:, 0])
    rows = table(tmp_path / "out" / "summary.csv")
    assert [(row["method"], row["output"]) for row in rows] == [(m, k) for m in ("a/b", "one") for k in "21"]
    assert [float(row["si_sdri_db"]) for row in rows] == pytest.approx([*true, *true], abs=0.02)


def test_a_session_does_not_run_the_method_that_it_names_until_it_is_typed(files, tmp_path, capsys):
    code = "open(__file__[:-7] + 'ran', 'w').close()\ndef same(x, rate, count): return x\n"
    (tmp_path / "mine.py").write_text(code)
    method = f"{tmp_path / 'mine.py'}:same"
    save_session(Session(files=(files[0],), variants=(Variant(method),)), tmp_path / "a.bssgui")
    for more in ((), ("--sweep", "fft=512,1024")):
        assert bssgui("compare", tmp_path / "a.bssgui", *more, "-o", tmp_path / "out") == 1
        assert "f you trust it" in capsys.readouterr().err and not (tmp_path / "ran").exists()
    assert not bssgui("compare", tmp_path / "a.bssgui", "--methods", method, "-o", tmp_path / "out")
    assert (tmp_path / "ran").exists()
