"""One run of one method over a sound, worked out on a thread in the order that the playhead needs it.

Several cursors, each a pipeline, share the work. In order of urgency they make what is about to be heard,
make what the picture shows behind it, stay just behind the playhead so that a mark there costs little, and
survey the rest for the timeline, leaving checkpoints. After a far jump, a sketch with what was learnt
earlier plays until an exact cursor has caught up.
"""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

import numpy as np

from bssgui.engine.cues import Cues
from bssgui.engine.display import FULL_SCALE, azimuths_of, join_lanes, thin
from bssgui.engine.pipeline import Pipeline, schedule
from bssgui.engine.playback.checkpoints import Checkpoints
from bssgui.engine.playback.curves import Curves
from bssgui.engine.snapshot import COLUMN_RATE, HISTORY_COLUMNS, Beams
from bssgui.engine.sound import Sound
from bssgui.separation.method import Event

CHUNK_SECONDS = 0.2
CHUNK_BUDGET = 128 << 20  # bytes
# In chunks:
URGENT, AHEAD, SKETCH_LEAD_IN, CHECKPOINT_SPACING = 3, 10, 10, 10
BEHIND = math.ceil(HISTORY_COLUMNS / COLUMN_RATE / CHUNK_SECONDS) + 1
# In seconds of work:
LONGEST_WAIT = 1.0  # for the exact sound, before a sketch is played instead
SURVEY_REACH = 10.0  # beyond the playhead
SURVEY_DELAY = 0.25  # after a change, since a drag brings many


@dataclass(frozen=True, eq=False)
class Chunk:
    lanes: np.ndarray  # (samples, lanes)
    beams: tuple[Beams, ...]  # evenly spread over it
    clipped: bool


class Track:
    """`chunks` may be read from any thread. A chunk that is out of date stays until it is replaced."""

    def __init__(self, sound: Sound, pipeline: Pipeline, cues: Cues, playhead: int, talkers: int = 0) -> None:
        self.setup = pipeline.setup
        self.latency = pipeline.latency
        self.size = round(CHUNK_SECONDS * sound.rate)
        self.count = math.ceil(sound.samples / self.size)  # less, if a chunk cannot be made
        self.chunks: dict[int, Chunk] = {}
        self.curves = Curves(self.setup, self.count, self.size / sound.rate, talkers)
        self.detected: tuple[Event, ...] = ()
        self.cost = 0.0  # seconds of work per chunk
        self.load = 0.0  # the separator's share of real time
        self.catching_up: float | None = None  # the share done, while the exact sound is far behind
        self.error: Exception | None = None
        self.busy = True
        self._sound, self._cues = sound, cues
        self._change: tuple[Sound, Cues, float] | None = None
        self._changed_at = 0.0
        self._exact: set[int] = set()
        self._playhead = playhead // self.size
        self._capacity = BEHIND + AHEAD + 2  # chunks kept; raised once their weight is known
        self._surveyed = 0  # chunks from the start whose curves are up to date
        self._unsampled = (
            list(range(0, self.count, self.curves.stride))[::-1] if self.curves.stride > 1 else []
        )
        self._checkpoints = Checkpoints(pipeline, CHECKPOINT_SPACING)
        self._cursors: dict[str, Pipeline] = {}
        self._sketch: Pipeline | None = None
        self._closed = self._resting = False
        self._costs: deque[tuple[float, float]] = deque(maxlen=15)
        self._wake = threading.Condition()
        threading.Thread(target=self._work, daemon=True).start()

    def follow(self, sample: float) -> None:
        """The playhead is here."""
        with self._wake:
            if self._resting or self._playhead != sample // self.size:
                self._playhead, self._resting, self.busy = int(sample // self.size), False, True
                self._wake.notify()

    def rest(self) -> None:
        """Do no work until the next `follow`."""
        self._resting = True

    def change(self, sound: Sound, cues: Cues, since: float = math.inf) -> None:
        """Go on with these. The sound is as it was before the sample `since`."""
        with self._wake:
            self._change = sound, cues, min(since, self._change[2] if self._change else math.inf)
            self.busy = True
            self._wake.notify()

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()

    def index(self, sample: float) -> int:
        return min(int(sample // self.size), self.count - 1)

    def is_exact(self, sample: float) -> bool:
        """Whether the chunk that holds `sample` is what straight playing would give."""
        with self._wake:
            return self._change is None and self.index(sample) in self._exact

    def read(self, start: int, count: int, lanes: slice = slice(None)) -> tuple[np.ndarray, bool]:
        """(count, lanes), with zeros for what is missing, and whether nothing is."""
        block, whole = np.zeros((count, self.setup.outputs + 1), np.float32)[:, lanes], True
        for index in range(max(0, start // self.size), self.index(start + count - 1) + 1):
            if chunk := self.chunks.get(index):
                offset = index * self.size - start
                part = chunk.lanes[max(0, -offset) : count - offset, lanes]
                block[max(0, offset) :][: len(part)] = part
            whole = whole and bool(chunk)
        return block, whole

    def _work(self) -> None:
        while True:
            with self._wake:
                if self._closed:
                    return
                if self._change:
                    self._apply(*self._change)
                    self._change = None
                step = None if self._resting else self._plan()
                if step is None:
                    self.busy = time.monotonic() < self._changed_at + 2 * SURVEY_DELAY
                    self._wake.wait(SURVEY_DELAY / 2 if self.busy else None)
                    continue
            step()

    def _plan(self) -> Callable[[], None] | None:
        now = min(self._playhead, self.count - 1)
        soon = range(max(now, 0), min(now + AHEAD, self.count))
        wanted = next((index for index in soon if index not in self._exact), None)
        self.catching_up = None
        if wanted is not None:
            reached = self._nearest(wanted)[0]
            wait = (wanted - reached) * self.cost
            self.catching_up = reached / wanted if wait > LONGEST_WAIT / 4 else None
            missing = next((index for index in soon[:URGENT] if index not in self.chunks), None)
            if missing is not None and wait > LONGEST_WAIT:
                return partial(self._draft, missing)
            if wanted < now + URGENT or self.catching_up is not None:
                return partial(self._advance, "ahead", wanted)
        self._sketch = None
        for index in range(max(0, now - BEHIND), now):
            if index not in self._exact:
                return partial(self._advance, "behind", index)
        if wanted is not None:
            return partial(self._advance, "ahead", wanted)
        trail = now - math.ceil(self.latency / self.size) - 1
        if trail > self._nearest(trail)[0]:
            return partial(self._advance, "trail", trail - 1)
        if self._unsampled:
            return self._sample
        settled = time.monotonic() > self._changed_at + SURVEY_DELAY
        if settled and self._surveyed < self.count and (self._surveyed - now) * self.cost < SURVEY_REACH:
            return partial(self._advance, "survey", self._surveyed)
        return None

    def _nearest(self, index: int) -> tuple[int, Pipeline]:
        """The exact pipeline that stands closest before a chunk, and the chunk that it would make next."""
        standing = [(self._next(cursor), cursor) for cursor in self._cursors.values()]
        standing += self._checkpoints.pipelines.items()
        return max((pair for pair in standing if pair[0] <= max(index, 0)), key=lambda pair: pair[0])

    def _next(self, pipeline: Pipeline) -> int:
        return pipeline.given // self.size

    def _advance(self, role: str, target: int) -> None:
        """Make one chunk on the way to `target`."""
        (index, nearest), cursor = self._nearest(target), self._cursors.pop(role, None)
        if cursor and index - 2 <= self._next(cursor) <= target:
            index = self._next(cursor)
        else:
            cursor = nearest.copy()
            cursor.recue(self._cues)
        if self._make(cursor, index, exact=True):
            self._cursors[role] = cursor
            if index >= self._surveyed:
                self._surveyed = index + 1
                self.detected = tuple(event for event in cursor.events if event.by == "detector")
            self._checkpoints.offer(index + 1, cursor)

    def _draft(self, target: int) -> None:
        if not self._sketch or not target - SKETCH_LEAD_IN <= self._next(self._sketch) <= target:
            reached, nearest = self._nearest(target)
            lead_in = min(SKETCH_LEAD_IN, max(2, int(0.05 / self.cost)))
            self._sketch = nearest.copy()
            self._sketch.recue(self._cues)
            self._sketch.skip_to(max(self._sketch.position, max(reached, target - lead_in) * self.size))
            self._sketch.pull(self._sound, -self._sketch.given % self.size)
        self._make(self._sketch, self._next(self._sketch), exact=False)

    def _make(self, pipeline: Pipeline, index: int, exact: bool) -> bool:
        started, spent = time.thread_time(), pipeline.seconds
        try:
            self._separate(pipeline, index, exact)
        except Exception as error:
            self.count, self.error = min(self.count, index), error
            return False
        self._costs.append((time.thread_time() - started, (pipeline.seconds - spent) / CHUNK_SECONDS))
        if len(self._costs) > 1:  # leave out the slowest, in which a kernel may have been loaded
            usual = sorted(self._costs)[:-1]
            self.cost, self.load = (sum(column) / len(usual) for column in zip(*usual, strict=True))
        return True

    def _separate(self, pipeline: Pipeline, index: int, exact: bool) -> None:
        first = min(
            max(0, self._playhead - max(BEHIND, self._capacity // 3)), max(0, self.count - self._capacity)
        )
        kept = range(first, first + self._capacity)
        keep, chart = index in kept and index not in self._exact, exact and index >= self._surveyed
        if not keep and not chart:
            pipeline.pull(self._sound, self.size)
            return
        parts, views = [], []
        for count in (self.size // 2, self.size - self.size // 2):
            parts.append(pipeline.pull(self._sound, count))
            views += [pipeline.separator.view()] if keep else []
        if keep:
            azimuths = azimuths_of(views[-1], self.setup)
        else:
            azimuths = pipeline.azimuths() if index % self.curves.stride == 0 else None
        start = index * self.size
        count = min(self.size, self._sound.samples - start)
        inputs = self._sound.read(start, count)[:, self.setup.mics]
        reference = self.setup.settings.reference_mic
        lanes = join_lanes(inputs[:, reference], np.concatenate(parts)[:count])
        if chart:
            references = getattr(self._sound, "references", None)  # a scene has them
            images = references(start, count, self.setup.mics[reference]) if references else None
            self.curves.note(index, lanes, images)
            self.curves.note_azimuths(index, azimuths)
        if keep:
            beams = tuple(thin(view, self.setup, azimuths) for view in views)
            self._keep(index, Chunk(lanes, beams, bool(np.abs(inputs).max() >= FULL_SCALE)), exact, kept)

    def _keep(self, index: int, chunk: Chunk, exact: bool, kept: range) -> None:
        self.chunks[index] = chunk
        if exact:
            self._exact.add(index)
        arrays = [value for beams in chunk.beams for value in vars(beams.view).values()]
        weight = 4 * self.size * chunk.lanes.shape[1] + sum(getattr(array, "nbytes", 0) for array in arrays)
        self._capacity = max(self._capacity, CHUNK_BUDGET // weight)
        if len(self.chunks) > self._capacity + AHEAD:
            for other in [other for other in self.chunks if other not in kept]:
                self._exact.discard(other)
                del self.chunks[other]

    def _sample(self) -> None:
        """Give the overview of a long sound one more point, well before the survey gets there."""
        index = self._unsampled.pop()
        if self._surveyed <= index < self.count:
            try:
                inputs = self._sound.read(index * self.size, self.size // 2)
            except (ValueError, OSError):  # reported if the survey or the playhead reaches it
                return
            mixture = inputs[:, self.setup.mics[self.setup.settings.reference_mic]]
            self.curves.note_mixture(index, join_lanes(mixture, inputs[:, :0]))

    def _apply(self, sound: Sound, cues: Cues, since: float) -> None:
        old, new = (schedule(which, self.setup) for which in (self._cues, cues))
        differing = (pair for pair in zip_longest(old, new) if pair[0] != pair[1])
        since = min([since, *(action[0] for action in next(differing, ()) if action)])
        if self._sketch:  # it cannot go back, so it takes what was just done as a live run would
            recent = (self._playhead - AHEAD) * self.size
            for sample, kind, argument in new:
                if recent <= sample < self._sketch.position and (sample, kind, argument) not in old:
                    self._sketch.act(kind, argument)
            self._sketch.recue(cues)
        self._sound, self._cues, self._changed_at = sound, cues, time.monotonic()
        if since < math.inf:
            first = max(0, int(since - self.latency) // self.size)
            self._exact = {index for index in self._exact if index < first}
            self._surveyed = min(self._surveyed, first)
            self.detected = tuple(event for event in self.detected if event.time * sound.rate <= since)
            self._checkpoints.forget_after(int(since))
        self._cursors = {role: cursor for role, cursor in self._cursors.items() if cursor.position <= since}
        for cursor in self._cursors.values():
            cursor.recue(cues)
