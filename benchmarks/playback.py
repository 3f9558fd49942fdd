"""How fast `separate`, `stream` and Export run, and how soon the engine answers while a file plays.

python benchmarks/playback.py [MINUTES]    the long file's length, 60 unless given; it needs 23 MB a minute
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
import psutil
import soundfile as sf
from commands import run
from driving import Driver, ready
from rig import deaf_environment

from bssgui.engine import commands
from bssgui.engine.snapshot import Snapshot
from bssgui.scenes.experiments import meeting
from bssgui.scenes.renderer import Renderer
from bssgui.separation.settings import Settings

RATE = 16000
METHODS = ("ip", "fastoss", "iss", "csv")
Figure = tuple[str, str, str]  # what, measured, target


def write(path: Path, minute: np.ndarray, seconds: float) -> Path:
    with sf.SoundFile(path, "w", RATE, minute.shape[1]) as file:
        for start in range(0, round(seconds * RATE), len(minute)):
            file.write(minute[: round(seconds * RATE) - start])
    return path


def command(name: str, path: Path, target: str = "", runs: int = 1) -> Iterator[Figure]:
    """The median of `runs` of `bssgui separate` or `bssgui stream`."""
    output = ("-o", path.with_name("out"), "--overwrite") if name == "separate" else ()
    spent, memory = np.median([run(name, path, *output) for _ in range(runs)], 0)
    seconds = sf.info(path).duration
    measured = f"{spent:.2f} s, {seconds / spent:.0f} times real time, {memory:.0f} MB"
    yield f"{name}, {seconds:g} s of 4 channels", measured, target


def answers(engine: Driver, path: Path) -> Iterator[Figure]:
    seconds = sf.info(path).duration
    name = f"{seconds:g} s file"

    def timed(command: commands.Command, shown: Callable[[Snapshot], object]) -> str:
        """Until there is a picture of the outputs at the playhead, and until it is the exact one."""
        started = time.perf_counter()
        engine.do(command, until=lambda snapshot: snapshot.beams and shown(snapshot))
        first = time.perf_counter() - started
        engine.do(until=lambda snapshot: snapshot.exact, timeout=seconds + 60)
        return f"{1000 * first:.0f} ms; exact after {1000 * (time.perf_counter() - started):.0f} ms"

    def rest() -> float:
        """The engine's share of a core once it has run as far ahead as it will."""
        while engine.poll(1):
            pass
        return psutil.Process(engine.pid).cpu_percent(2)

    yield f"{name}: open", timed(commands.OpenFiles((path,), Settings()), ready), ""
    yield (
        f"{name}: seek to 90% at once",
        timed(commands.Seek(0.9 * seconds), bool),
        "100 ms; exact after 23 s",
    )
    yield f"{name}: paused", f"{rest():.1f}% of a core", "under 2%"
    engine.do(commands.Play())
    for share in (0.1, 0.7, 0.5):
        yield f"{name}: seek to {share:.0%}", timed(commands.Seek(share * seconds), bool), "100 ms"
        start = engine.snapshot.position
        engine.do(until=lambda snapshot, start=start: snapshot.position > start + 1)
    yield f"{name}: mark", timed(commands.Mark(0), lambda snapshot: snapshot.cues.marks), "100 ms"
    for method in METHODS:
        runs = lambda snapshot, method=method: snapshot.stream.setup.settings.method == method  # noqa: E731
        yield f"{name}: change to {method}", timed(commands.Configure(Settings(method)), runs), "100 ms"
    yield f"{name}: the engine's memory", f"{psutil.Process(engine.pid).memory_info().rss / 1e6:.0f} MB", ""


def export(engine: Driver, path: Path) -> Iterator[Figure]:
    engine.do(commands.OpenFiles((path,), Settings()), until=ready)
    started = time.perf_counter()
    engine.notice(commands.Export(path.with_name("out"), overwrite=True))
    spent = time.perf_counter() - started
    yield f"{sf.info(path).duration:g} s file: Export, once opened", f"{spent:.2f} s", ""


def main() -> None:
    longest = 60 * (float(sys.argv[1]) if sys.argv[1:] else 60)
    minute = Renderer(meeting(0)).render()[0]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.update(deaf_environment(folder))
        short, medium, tenth, long = (
            write(folder / f"{number}.wav", minute, seconds)
            for number, seconds in enumerate((5, 60, longest / 10, longest))
        )
        for method in METHODS:  # so that the kernels are compiled
            run("separate", medium, "-o", folder / method, "--method", method, "--moved", "30:1")
        print("| What | Measured | Target |\n|---|---|---|")
        with Driver() as engine:
            for figures in (
                command("separate", short, "0.5 s", runs=9),
                command("stream", short, runs=9),
                command("stream", tenth),
                command("separate", tenth, "60 times real time"),
                command("separate", long, "11 times the last; the same memory, under 500 MB"),
                answers(engine, medium),
                export(engine, short),
                export(engine, tenth),
                answers(engine, long),
            ):
                for figure in figures:
                    print(f"| {' | '.join(figure)} |", flush=True)


if __name__ == "__main__":
    main()
