import importlib
import sys

import pytest
from numba.core import config

from bssgui.dsp import kernel_cache

PARTS = """
from bssgui.dsp.jit import subroutine
OFFSET = 1
SCALE = 10

@subroutine
def scaled(x):
    return SCALE * x
"""
WHOLE = """
import parts
from bssgui.dsp.jit import kernel
from parts import scaled

@kernel
def total(x):
    return scaled(x) + parts.OFFSET
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Gives the kernel as a new process would have it, with these two modules on disk."""
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", config.CACHE_DIR)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)

    def start(parts=PARTS, whole=WHOLE):
        (tmp_path / "parts.py").write_text(parts)
        (tmp_path / "whole.py").write_text(whole)
        for name in ("parts", "whole"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module("whole").total

    return start


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [("SCALE * x", "SCALE - x", 9), ("SCALE = 10", "SCALE = 20", 41), ("OFFSET = 1", "OFFSET = 2", 22)],
)
def test_a_change_in_another_file_is_compiled_in(start, old, new, result):
    assert start()(2) == 21
    assert start(PARTS.replace(old, new))(2) == result


def test_a_change_in_the_number_types_is_compiled_in(start, monkeypatch):
    start()(2)
    monkeypatch.setattr(kernel_cache, "_FOUNDATION", [b"another lanes.py"])
    total = start()
    assert total(2) == 21 and not total.stats.cache_hits


def test_a_change_that_the_kernel_does_not_use_compiles_nothing(start):
    start()(2)
    total = start(PARTS + "UNUSED = 3\n", "# a comment\n" + WHOLE)
    assert total(2) == 21 and not total.stats.cache_misses


def test_a_new_kernel_can_call_one_that_was_loaded(start):
    start()(2)
    start(whole=WHOLE + "\n@kernel\ndef twice(x):\n    return 2 * total(x)\n")
    whole = sys.modules["whole"]
    assert whole.twice(2) == 42 and whole.total.stats.cache_hits


def test_two_first_starts_at_once_keep_each_others_work(start):
    one, other = start(), start()
    assert (one(2), other(0.25)) == (21, 3.5)
    total = start()
    assert (total(2), total(0.25)) == (21, 3.5) and not total.stats.cache_misses


def test_a_damaged_file_is_compiled_again(start):
    start()(2)
    (path,) = kernel_cache.folder().iterdir()
    path.write_bytes(path.read_bytes()[:100])
    assert start()(2) == 21
    assert path.stat().st_size > 100


def test_kernels_run_where_nothing_can_be_written(start, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's way")
    assert start()(2) == 21
