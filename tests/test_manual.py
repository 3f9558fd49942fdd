"""The examples in the README and the manual run, and their links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_readme_examples_run_without_qt(tmp_path, monkeypatch):
    (tmp_path / "PyQt6.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(ROOT)]))
    monkeypatch.chdir(tmp_path)
    (commands,), (code,) = examples("README.md", "sh"), examples("README.md", "python")
    for line in commands.splitlines():
        subprocess.run([sys.executable, "-m", *shlex.split(line)], check=True)
    assert Path("talkers/source4.wav").exists() and Path("report/report.html").exists()
    exec(code, names := {})
    assert names["outputs"].shape == (60 * 16000, 8)
    assert names["voices"].shape[1] >= 4


def test_the_python_page_runs():
    (code,) = examples("docs/python.md", "python")
    exec(code, names := {})
    assert names["voices"].shape == names["cleanest"].shape == (12 * 16000, 2)
    assert min(names["scores"].si_sdri) > 5


def anchors(page):
    """Those that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *PAGES], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_links_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES if f"](docs/{page.name})" not in readme] == []
