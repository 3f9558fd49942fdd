import csv
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from bssgui.cli.main import build_parser, main
from bssgui.engine.comparison.experiment.design import Experiment, Request, figure_request
from bssgui.engine.comparison.experiment.rooms import PROPERTIES, like
from bssgui.engine.comparison.experiment.sweep import Sweep
from bssgui.engine.comparison.presets import FIGURES
from bssgui.engine.comparison.report.latex import as_latex
from bssgui.engine.comparison.report.tables import SCORES
from bssgui.engine.comparison.style import letter
from bssgui.engine.session import Session
from bssgui.engine.variant import Variant
from bssgui.scenes import DEMOS, load_scene, save_scene
from bssgui.scenes.experiments import arc_walk, meeting
from bssgui.scoring.interval import Estimate

DOCS = Path(__file__).parents[2] / "docs"
SCENE = meeting(1, talkers=2, mics=2, seconds=12, start=8, rate=8000, rt60=0.15)
COUNTED = """
import pathlib

def mic(mixture, rate, sources, gain=1):
    here = pathlib.Path(__file__).parent
    with (here / "calls").open("a") as calls:
        calls.write("x")
    if (here / "broken").exists() and (here / "calls").read_text() == "xx":
        raise RuntimeError("the second room")
    return gain * mixture
"""


def bssgui(*words):
    return main([str(word) for word in words])


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_manual_leads_from_a_short_method_to_a_figure_with_intervals(tmp_path, monkeypatch):
    """In a smaller scene than the page's, and in three rooms."""
    monkeypatch.chdir(tmp_path)
    save_scene(SCENE, "small.json")
    (code,) = examples("your-method.md", "python")
    assert len([line for line in code.splitlines() if line]) <= 15
    Path("mine.py").write_text(code)
    for command in examples("your-method.md", "sh"):
        words = shlex.split(re.sub(r"--rooms \d+", "--rooms 3", command).replace(" jump ", " small.json "))
        assert not main([*words[1:], "--fft", "1024", "--hop", "512", "--jobs", "1"])
    assert Path("one-room/mine.py-MyIva/source2.wav").exists()
    assert Path("tuning/figures/sweep.pdf").read_bytes().startswith(b"%PDF")
    assert {row["method"] for row in table(Path("tuning/summary.csv"))} == {
        f"mine.py:MyIva+forget={value}" for value in (0.95, 0.98, 0.99)
    }

    out, names = Path("many-rooms"), ("ip+published", "mine.py:MyIva+forget=0.98")
    assert not list(out.rglob("*.wav")) and not (out / "resume").exists()
    assert "MyIva, forget 0.98" in (out / "figures/curves.svg").read_text("utf-8")
    points = table(out / "curves.csv")
    assert list(points[0]) == ["method", "time_s", "mean_db", "low_db", "high_db"] and len(points) == 2 * 24
    assert all(float(one["low_db"]) < float(one["mean_db"]) < float(one["high_db"]) for one in points)
    rows = table(out / "summary.csv")
    first, mine = (
        np.reshape([float(row["si_sdri_db"]) for row in rows if row["method"] == name], (3, 2)).mean(1)
        for name in names
    )
    means = {(row["method"], row["measure"]): row["mean"] for row in table(out / "means.csv")}
    assert float(means[names[1], "before"]) > 3
    paired = table(out / "differences.csv")[0]
    assert (paired["minus"], paired["method"], paired["measure"]) == (*names, "si_sdri")
    expected = stats.ttest_rel(mine, first).confidence_interval()
    assert (float(paired["low_db"]), float(paired["high_db"])) == pytest.approx(expected, abs=0.01)


def test_a_sweep_of_the_room_goes_on_from_what_was_finished(tmp_path, capsys):
    (tmp_path / "scenes").mkdir()
    save_scene(replace(SCENE, seconds=2), tmp_path / "scenes" / "=a.json")
    (tmp_path / "mine.py").write_text(COUNTED)
    (tmp_path / "broken").touch()
    out = tmp_path / "out"
    words = ("compare", tmp_path / "scenes", "--sweep", "mics=2,3", "--methods", f"{tmp_path}/mine.py:mic")
    assert bssgui(*words, "--jobs", 1, "-o", out) == 1
    assert 'raise RuntimeError("the second room")' in capsys.readouterr().err
    (tmp_path / "broken").unlink()
    assert not bssgui(*words, "--jobs", 1, "-o", out)
    assert (tmp_path / "calls").read_text() == "xxx"
    rows = table(out / "summary.csv")
    assert [row["mics"] for row in rows] == list("22333") and rows[0]["room"] == "'=a"
    assert "Microphones" in (out / "figures/room-sweep.svg").read_text("utf-8")
    assert bssgui(*words, "-o", out) == 1
    assert "already holds report.html" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("jump --rooms 0", "1 to 10000 rooms"),
        ("jump --seed 3", "--rooms"),
        ("jump --sweep forget", "such as forget="),
        ("jump --sweep forgett=0.9", "none of the methods has"),
        ("jump --sweep forget=0.9,2", "forget must be between"),
        ("jump --sweep rt60=0.2,9", "rt60 must be between"),
        ("jump --sweep rt60=0.2 --sweep mics=3", "only one property"),
        ("jump --sweep postfilter=1", "postfilter=off,on"),
        ("jump --rooms 2 --outputs theirs=.", "other rooms"),
        ("jump --methods a/mine.py:A,b/mine.py:A", "share a folder"),
        ("jump --figure poster", "or else --figure"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(options, cause, tmp_path, capsys):
    assert bssgui("compare", *options.split(), "-o", tmp_path / "out") == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message and not (tmp_path / "out").exists()


def test_a_sweep_names_its_variants_as_typed_and_leaves_alone_those_without_the_setting(tmp_path):
    methods = Variant.parse_list("fastoss+forget=0.5+no-postfilter,ilrma")
    request = Request((Path("jump"),), methods, (Sweep.parse("forget=0.9, 0.98"),))
    assert [variant.name for variant in Experiment(request, tmp_path).variants] == [
        "fastoss+forget=0.9+no-postfilter",
        "fastoss+forget=0.98+no-postfilter",
        "ilrma",
    ]


def test_other_rooms_keep_the_number_of_talkers_that_a_session_fixed(tmp_path):
    session = Session(scene=SCENE, settings=replace(SCENE.settings(), sources=2))
    (case,) = Experiment(Request(session, rooms=1), tmp_path).cases
    assert case.plan().shared.sources == 2


def test_a_mean_that_some_rooms_are_missing_from_says_so():
    column = SCORES["isdr"].column([Estimate(1.0, 0.5, 3), Estimate(2.0, 0.5, 2)], out_of=3)
    assert column.cells == ["1.0 ± 0.5 dB", "2.0 ± 0.5 dB (n = 2)"]


@pytest.mark.parametrize("demo", DEMOS)
def test_seeded_rooms_differ_but_keep_what_happens(demo):
    scene = load_scene(demo)
    rooms = [like(scene, seed) for seed in range(20)]
    assert rooms[3] == like(scene, 3) and len({room.azimuths(0)[0] for room in rooms}) == 20
    for room in rooms:
        assert (room.moves(), room.turns(), room.array) == (scene.moves(), scene.turns(), scene.array)
        turned = (np.subtract(room.azimuths(0), scene.azimuths(0)) + 360) % 360
        assert abs((turned - turned[0] + 180) % 360 - 180).max() < 25


def test_more_mics_lengthen_a_line_and_fill_a_circle():
    walk, jump = arc_walk(0), load_scene("jump")
    assert PROPERTIES["mics"].change(walk, 3).array.spacing == pytest.approx(walk.array.spacing)
    assert PROPERTIES["mics"].change(jump, 7).array.radius == pytest.approx(jump.array.radius)


@pytest.mark.parametrize("name", FIGURES)
def test_each_papers_figure_is_a_valid_experiment_in_the_manual(name, tmp_path):
    experiment = Experiment(figure_request(name), tmp_path)
    assert len(experiment.cases) >= FIGURES[name].rooms and not experiment.audio
    assert f"--figure {name}" in (DOCS / "experiments.md").read_text("utf-8")


def test_the_manual_lists_every_option_of_compare_and_its_example_scores():
    manual = (DOCS / "compare.md").read_text("utf-8")
    own = build_parser("compare").format_help().partition("\nseparation:")[0]
    listed = re.findall(
        r"--[a-z-]+", " ".join(re.findall(r"^\| (`-.*?) \|", manual.partition("## Options")[2], re.M))
    )
    assert {"--help", *listed} == set(re.findall(r"^  (?:-\w(?: \w+)?, )?(--[a-z-]+)", own, re.M))
    (code,) = examples("compare.md", "python")
    exec(code, names := {})
    assert names["scores"].si_sdri == pytest.approx([20, 20], abs=0.2)


def test_latex_keeps_names_as_text_and_marks_the_best():
    column = SCORES["isdr"].column([Estimate(-1.0, 0.25, 5), Estimate(3.0, np.nan, 1)])
    lines = as_latex([r"a_b & 5% \input", "[c]"], [column]).splitlines()
    assert lines[5:7] == [
        r"a\_b \& 5\% \textbackslash{}input & $-$1.0 $\pm$ 0.2 dB \\",
        r"{[}c] & \textbf{3.0 dB} \\",
    ]


def test_letters_do_not_run_out():
    assert [letter(index) for index in (0, 25, 26, 27)] == ["A", "Z", "AA", "AB"]
