import subprocess
import sys
from pathlib import Path

import pytest

from bssgui.audio.saving import staged


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("locked", ["a", "b", "c"])
def test_one_locked_file_leaves_the_old_result_whole(tmp_path, monkeypatch, locked):
    for name in "ab":
        (tmp_path / name).write_text("old")
    replace = Path.replace

    def refusing(path, target):
        if path.name == locked:
            raise PermissionError(13, "in use by another program")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(PermissionError), staged(tmp_path, lambda: [tmp_path / "a", tmp_path / "b"]) as stage:
        for name in "ac":
            (stage / name).write_text("new")
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_what_a_killed_run_left_is_cleared_but_not_while_it_lives(tmp_path):
    code = "import sys, pathlib, bssgui.audio.saving as s\n"
    code += "with s.staged(pathlib.Path(sys.argv[1]), list): print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) as other:
        other.stdout.readline()
        with staged(tmp_path, list):
            pass
        assert len(list(tmp_path.glob("unfinished-*"))) == 1
        other.kill()
    with staged(tmp_path, list) as stage:
        (stage / "a").write_text("new")
    assert contents(tmp_path) == {"a": "new"}
