"""How often a mark or a name reaches the same person after a change of settings.

python benchmarks/people.py [ROOMS]    3 rooms of each kind, unless given
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from bssgui.engine.cues import Cues, Name
from bssgui.engine.recognition import UNKNOWN_BASIS
from bssgui.engine.starting import sighted, start_pipeline
from bssgui.scenes import Scene
from bssgui.scenes.experiments import conversation, meeting
from bssgui.scenes.renderer import Renderer
from bssgui.scoring.si_sdr import si_sdr
from bssgui.separation.method import Event
from bssgui.separation.settings import Settings

CHANGES = {
    "window 2048": {"fft": 2048},
    "3 of the 4 mics": {"mics": (3, 1, 2)},
    "published": {"published": True},
}
LATE_SECONDS = 1.0  # after the move is first heard, the user clicks


class Room:
    """A scene that is rendered once."""

    def __init__(self, scene: Scene) -> None:
        self.mixture, images = Renderer(scene).render()
        self.rate = scene.rate
        self.samples, self.channels = self.mixture.shape
        self.move = scene.moves()[0]
        self.click = scene.talkers[self.move.talker].next_heard(self.move.end) + LATE_SECONDS
        self.settled = slice(round(4 * self.rate), round(self.move.start * self.rate))
        self.images = images[self.settled, : len(scene.talkers)]

    def read(self, start: int, count: int) -> np.ndarray:
        return self.mixture[start : start + count]

    def lanes(self, settings: Settings) -> list[int]:
        """The output that carries each talker before the move."""
        outputs = start_pipeline(self, settings, Cues(), id).pull(self, self.settled.stop)[self.settled]
        return si_sdr(self.images.T[:, None], outputs.T).argmax(1).tolist()


def trials(room: Room) -> Iterator[tuple[str, bool]]:
    lanes, mover = room.lanes(Settings()), room.move.talker
    names = tuple(Name(lane, str(lanes.index(lane))) for lane in sorted(set(lanes)))
    cues = sighted(room, Settings(), Cues((Event(room.click, lanes[mover]),), names=names), id, None)
    for what, change in CHANGES.items():
        settings = replace(Settings(), **change)
        found, truth = start_pipeline(room, settings, cues, id).cues, room.lanes(settings)
        yield f"{what}: marks", found.marks[0].source == truth[mover]
        for name in names:
            yield f"{what}: names", found.name(truth[int(name.text)]) == name.text
    unknown = Cues((Event(room.click, 0),), basis=UNKNOWN_BASIS)
    yield (
        "a session of format 1: marks",
        start_pipeline(room, Settings(), unknown, id).cues.marks[0].source == lanes[mover],
    )


def main() -> None:
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 3)
    kinds = {
        "all at once": [meeting(seed) for seed in seeds],
        "in turns": [conversation(seed, movers=1) for seed in seeds],
    }
    print("| Talkers | Change | On the right person |\n|---|---|---|")
    for kind, scenes in kinds.items():
        counts = Counter(trial for scene in scenes for trial in trials(Room(scene)))
        for what in dict.fromkeys(what for what, _ in counts):
            right = counts[what, True]
            print(f"| {kind} | {what} | {right} of {right + counts[what, False]} |", flush=True)


if __name__ == "__main__":
    main()
