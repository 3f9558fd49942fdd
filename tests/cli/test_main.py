import io
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from bssgui.cli.main import COMMANDS, build_parser, main
from bssgui.cli.options import settings_from
from bssgui.separation.method import Event
from bssgui.separation.methods import METHODS
from bssgui.separation.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join((DOCS / name).read_text("utf-8") for name in ("command-line.md", "streaming.md"))
SECTIONS = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", MANUAL, re.M | re.S))
EVERY = [None, *COMMANDS]


def documented(section):
    return set(re.findall(r"--[a-z-]+", " ".join(re.findall(r"^\| (`.*?) \|", section, re.M))))


@pytest.mark.parametrize("command", [command for command in EVERY if command != "compare"])
def test_the_manual_lists_exactly_the_options_of_each_command(command):
    section = SECTIONS[f"bssgui {command}" if command else "bssgui"]
    listed = documented(section) | {"--help"}
    if "#separation-options" in section:
        listed |= documented(SECTIONS["Separation options"]) - set(re.findall(r"but for `(.*?)`", section))
    assert listed == set(
        re.findall(r"^  (?:-\w(?: \w+)?, )?(--[a-z-]+)", build_parser(command).format_help(), re.M)
    )


def test_the_manual_names_every_method():
    assert all(f"`{name}`" in SECTIONS["Separation options"] for name in METHODS)


@pytest.mark.parametrize("example", re.findall(r"^    bssgui (.*)", MANUAL, re.M))
def test_the_examples_are_understood(example):
    words = shlex.split(re.split(r" [|>]", example)[0])
    command = words.pop(0) if words[0] in COMMANDS else None
    arguments = build_parser(command).parse_intermixed_args(words)
    assert (settings_from(arguments).array is not None) == ("--array" in words)


def test_options_count_from_one_and_change_only_what_was_typed():
    words = (
        "a.wav -o out b.wav --method ISS --channels 2-4 --reference-mic 2 --moved 3.5:1 --detect --no-align"
    )
    arguments = build_parser("separate").parse_intermixed_args(words.split())
    assert (arguments.files, arguments.moved) == ([Path("a.wav"), Path("b.wav")], [Event(3.5, 0)])
    assert settings_from(arguments, Settings(detect=False, forget=0.9)) == Settings(
        "iss", mics=(1, 2, 3), reference_mic=1, detect=True, align=False, forget=0.9
    )


@pytest.mark.parametrize(
    "option", ["--moved 3", "--moved 3:0", "--moved nan:1", "--channels 0-3", "--fft big", "--loud"]
)
def test_a_misspelt_option_is_named_in_one_line(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["separate", "a.wav", "-o", "out", *option.split()])
    (message,) = capsys.readouterr().err.splitlines()
    assert option.split()[0] in message


def test_a_mistyped_command_is_not_taken_for_a_file(capsys):
    assert main(["seperate", "a.wav", "-o", "out"]) == 1
    assert "did you mean separate?" in capsys.readouterr().err


@pytest.mark.parametrize("command", EVERY)
def test_help_loads_nothing_heavy(command):
    words = [sys.executable, "-X", "importtime", "-m", "bssgui", *filter(None, [command]), "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("usage: bssgui")
    assert not re.findall(r"\| +(numba|scipy|PyQt6|sounddevice|pyroomacoustics)$", done.stderr, re.M)


def test_a_path_that_the_console_cannot_spell_is_escaped(monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    monkeypatch.setattr("bssgui.cli.devices.run", lambda arguments: print("Wrote 会議", flush=True) or 0)
    assert main(["devices"]) == 0
    assert console.buffer.getvalue().startswith(rb"Wrote \u4f1a\u8b70")


def without(tmp_path, library):
    """Start the window where the system's `library` cannot be loaded."""
    (tmp_path / library).touch()
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "QT_QPA_PLATFORM": "xcb"}
    command = [sys.executable, "-m", "bssgui"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Qt brings its libraries along")
@pytest.mark.parametrize(
    ("library", "package"), [("libxcb-icccm.so.4", "libxcb-icccm4"), ("libEGL.so.1", "libegl1")]
)
def test_a_missing_library_is_named_with_its_package(tmp_path, library, package):
    done = without(tmp_path, library)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1 and f"apt install {package}" in message
