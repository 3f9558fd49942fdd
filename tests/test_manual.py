"""The examples in the README and the manual run, and their links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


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
    assert names["after"].shape == (30 * 16000, 8)


def test_the_python_page_runs():
    (code,) = examples("docs/python.md", "python")
    exec(code, names := {})
    assert names["talker"].shape == (32000,)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *(ROOT / "docs").glob("*.md")], ids=lambda page: page.name
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
