"""One run of one method over a sound, worked out on a thread in the order that the playhead needs it.

Several cursors, each a pipeline, share the work. In order of urgency they make what is about to be heard,
make what the picture shows behind it, trail the playhead so that a mark there costs little, and
survey the rest for the timeline, leaving checkpoints. After a far jump, a sketch with what was learnt
earlier plays until an exact cursor has caught up.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import zip_longest

import numpy as np

from bssgui.engine.beams import thin
from bssgui.engine.cues import SEATING_SECONDS, Cues
from bssgui.engine.display import FULL_SCALE, join_lanes
from bssgui.engine.people import Seating
from bssgui.engine.pipeline import Pipeline, schedule
from bssgui.engine.playback.checkpoints import Checkpoints
from bssgui.engine.playback.chunks import AHEAD, BEHIND, SECONDS, Chunk, Chunks
from bssgui.engine.playback.curves import Curves
from bssgui.engine.results import talkers_in
from bssgui.engine.snapshot import lane_count
from bssgui.engine.sound import Sound
from bssgui.separation.method import Event
from bssgui.separation.methods import Trait
from bssgui.separation.setup import Setup
from bssgui.system import work_time

# In chunks:
URGENT, SKETCH_LEAD_IN, CHECKPOINT_SPACING = 3, 10, 10
SEATING_SPACING = round(SEATING_SECONDS / SECONDS)
AZIMUTH_SPACING = 5  # where only the timeline needs them
LEARNT = 100  # after which a pipeline makes a good sketch
# In seconds of work:
SHORT_WAIT, LONGEST_WAIT = 0.08, 1.0  # for the exact sound, before a good sketch or a poor one is played
SURVEY_REACH = 120.0  # beyond the playhead; it spares a later seek the wait
SETTLE_SECONDS = 0.25  # after a change only urgent work is done, since a drag brings many


class Track:
    """Its attributes may be read from any thread."""

    def __init__(
        self, sound: Sound, pipeline: Pipeline, cues: Cues, playhead: int, earlier: Track | None = None
    ) -> None:
        """`earlier` is for `stand_in`."""
        self.provisional = earlier is not None  # then nothing in it is what straight playing would give
        pipeline.rest = pipeline.setup.has_rest
        self.start = pipeline  # only ever copied
        self.cues = cues
        self.setup = pipeline.setup
        self.latency = pipeline.latency
        self.chunks = Chunks(sound.samples, sound.rate, lane_count(self.setup))
        self.size = self.chunks.size
        self.curves = Curves(self.setup, self.chunks.count, self.size / sound.rate)
        self.detected: tuple[Event, ...] = ()
        self.seatings: dict[int, Seating] = {}  # by chunk, as far as the survey has ever come
        self.notes = pipeline.notes
        self.cost = 0.0  # seconds of work per chunk
        self.load = 0.0  # the separator's share of real time
        self.catching_up: float | None = None  # the share done, while the exact sound is far behind
        self.error: Exception | None = None
        self.busy = True
        self._sound, self._cues = sound, cues  # as the work has them
        self._change: tuple[Sound, Cues, float] | None = None
        self._changed_at = 0.0
        self._playhead = playhead // self.size
        self._surveyed = 0  # chunks from the start whose curves are up to date
        self._unsampled = (
            list(range(0, self.chunks.count, self.curves.stride))[::-1] if self.curves.stride > 1 else []
        )
        self._checkpoints = Checkpoints(pipeline, CHECKPOINT_SPACING)
        self._cursors: dict[str, Pipeline] = {}
        self._sketch: Pipeline | None = None
        self._hurried = False  # what is to be heard is not exact yet, so the picture behind it waits
        self._azimuths: tuple[float | None, ...] | None = None  # the latest
        self._closed = self._resting = False
        self._costs: deque[tuple[float, float]] = deque(maxlen=15)
        self._wake = threading.Condition()
        if earlier:
            self._inherit(earlier)
        threading.Thread(target=self._work, daemon=True).start()

    def stand_in(self, setup: Setup) -> Track:
        """A track that goes on at once from what this one has learnt, with a `setup` that `continues` it."""
        with self._wake:
            return Track(
                self._sound, self.start.continued(setup), self._cues, self._playhead * self.size, self
            )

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
            self.cues = cues
            self._change = sound, cues, min(since, self._change[2] if self._change else math.inf)
            self.busy = True
            self._wake.notify()

    def close(self) -> None:
        with self._wake:
            self._closed = True
            self._wake.notify()

    def is_exact(self, sample: float) -> bool:
        """Whether the chunk that holds `sample` is what straight playing would give."""
        with self._wake:
            made = self._change is None and self.chunks.index(sample) in self.chunks.exact
            return made and not self.provisional

    def is_ready(self, start: int, count: int) -> bool:
        """Whether that stretch can be played, with the latest cues."""
        wanted = range(self.chunks.index(start), self.chunks.index(start + count - 1) + 1)
        with self._wake:
            return self._change is None and all(index in self.chunks.stored for index in wanted if index >= 0)

    def _inherit(self, earlier: Track) -> None:
        self.curves = earlier.curves
        self.detected = earlier.detected
        self.seatings = dict(earlier.seatings)
        self.cost, self.load = earlier.cost, earlier.load
        self._surveyed = self.chunks.count
        self._unsampled = []
        self._change = earlier._change
        self._checkpoints = earlier._checkpoints.copy()
        if trail := earlier._cursors.get("trail"):
            self._cursors["trail"] = trail.continued(self.setup)
        for index in range(self._playhead - BEHIND, self._playhead):  # the picture, until it is made anew
            if chunk := earlier.chunks.stored.get(index):
                self.chunks.stored[index] = chunk

    def _work(self) -> None:
        while True:
            with self._wake:
                if self._closed:
                    return
                if self._change and not self._finishing():
                    self._apply(*self._change)
                    self._change = None
                step = None if self._resting else self._plan()
                if step is None:
                    self.busy = (
                        bool(self._change) or time.perf_counter() < self._changed_at + 2 * SETTLE_SECONDS
                    )
                    self._wake.wait(SETTLE_SECONDS / 2 if self.busy else None)
                    continue
            step()

    def _finishing(self) -> bool:
        """Whether the last change is about to be heard. A drag that kept starting afresh would never be."""
        heard = min(self._playhead + 1, self.chunks.count - 1) in self.chunks.exact
        return not (heard or self._resting) and time.perf_counter() < self._changed_at + 2 * SETTLE_SECONDS

    def _plan(self) -> Callable[[], None] | None:
        now, chunks = min(self._playhead, self.chunks.count - 1), self.chunks
        soon = range(max(now, 0), min(now + AHEAD, chunks.count))
        wanted = next((index for index in soon if index not in chunks.exact), None)
        trail = now - math.ceil(self.latency / self.size) - 1
        trailing = partial(self._advance, "trail", trail - 1) if trail > self._nearest(trail)[0] else None
        settled = time.perf_counter() > self._changed_at + SETTLE_SECONDS
        self.catching_up = None
        self._hurried = wanted == now
        if wanted is not None:
            reached = self._nearest(wanted)[0]
            wait = (wanted - reached) * self.cost
            self.catching_up = reached / wanted if wait > LONGEST_WAIT / 4 else None
            missing = next((index for index in soon[:URGENT] if index not in chunks.stored), None)
            patience = SHORT_WAIT if reached >= LEARNT else LONGEST_WAIT
            if missing is not None and wait > patience and Trait.ONLINE in self.setup.settings.info.traits:
                return partial(self._draft, missing)
            if wanted < now + URGENT or self.catching_up is not None:
                return trailing if reached < trail else partial(self._advance, "ahead", wanted)
        self._sketch = None
        for index in range(max(0, now - BEHIND), now):
            if index not in chunks.exact:
                return partial(self._advance, "behind", index)
        self._cursors.pop("behind", None)
        if trailing or not settled:
            return trailing
        if wanted is not None:
            return partial(self._advance, "ahead", wanted)
        if self._unsampled:
            return self._sample
        if self._surveyed >= chunks.count:
            self._cursors.pop("survey", None)
        elif (self._surveyed - now) * self.cost < SURVEY_REACH:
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
        index, nearest = self._nearest(target)
        with self._wake:  # so that `stand_in` finds only cursors that stand still
            cursor = self._cursors.pop(role, None)
        if cursor and index - 2 <= self._next(cursor) <= target:
            index = self._next(cursor)
        else:
            cursor = nearest.continued(self.setup)
            cursor.recue(self._cues)
        if self._make(cursor, index, exact=True):
            self._cursors[role] = cursor
            if index >= self._surveyed:
                self._surveyed = index + 1
                self.detected = tuple(event for event in cursor.events if event.by == "detector")
                self.notes = cursor.notes
            with self._wake:
                self._checkpoints.offer(index + 1, cursor)

    def _draft(self, target: int) -> None:
        if not self._sketch or not target - SKETCH_LEAD_IN <= self._next(self._sketch) <= target:
            reached, nearest = self._nearest(target)
            lead_in = min(SKETCH_LEAD_IN, max(2, int(0.05 / self.cost)))
            self._sketch = nearest.continued(self.setup)
            self._sketch.recue(self._cues)
            self._sketch.skip_to(max(self._sketch.position, max(reached, target - lead_in) * self.size))
            self._sketch.pull(self._sound, -self._sketch.given % self.size)
        self._make(self._sketch, self._next(self._sketch), exact=False)

    def _make(self, pipeline: Pipeline, index: int, exact: bool) -> bool:
        started, spent = work_time(), pipeline.seconds
        try:
            self._separate(pipeline, index, exact)
        except Exception as error:
            self.chunks.count, self.error = min(self.chunks.count, index), error
            return False
        self._costs.append((work_time() - started, (pipeline.seconds - spent) / self.size * self.setup.rate))
        if len(self._costs) > 1:  # leave out the slowest, in which a kernel may have been loaded
            usual = sorted(self._costs)[:-1]
            self.cost, self.load = (sum(column) / len(usual) for column in zip(*usual, strict=True))
        return True

    def _separate(self, pipeline: Pipeline, index: int, exact: bool) -> None:
        keep = index in self.chunks.worth_keeping(self._playhead) and index not in self.chunks.exact
        if exact and self._hurried and index < self._playhead - 1:
            keep = False
        chart = exact and index >= self._surveyed
        if not keep and not chart:
            pipeline.pull(self._sound, self.size)
            return
        charted = chart and index % self.curves.stride == 0
        seated = chart and index % SEATING_SPACING == SEATING_SPACING - 1
        start, half = index * self.size, self.size // 2
        outputs = pipeline.pull(self._sound, half if keep else self.size)
        views = [pipeline.view()] if keep or charted or seated else []
        if keep:
            outputs = np.concatenate([outputs, pipeline.pull(self._sound, self.size - half)])
            views.append(pipeline.view())
        if keep or (charted and index % AZIMUTH_SPACING < self.curves.stride):
            self._azimuths = views[-1].azimuths(self.setup)
        azimuths = self._azimuths
        count = min(self.size, self._sound.samples - start)
        inputs = self._sound.read(start, count)[:, self.setup.mics]
        reference = self.setup.reference
        lanes = join_lanes(inputs[:, reference], outputs[:count])
        if chart:
            references = getattr(self._sound, "references", None)  # a scene has them
            images = references(start, count, self.setup.mics[reference]) if references else None
            self.curves.note(index, lanes, images)
        if charted:
            self.curves.note_talkers(index, talkers_in(views[-1], azimuths))
        if seated:
            self.seatings[index] = Seating.in_view(pipeline.given / self.setup.rate, views[-1], self.setup)
        if keep:
            ends = np.array([start + half, start + self.size]) / self.setup.rate
            halves = zip(views, ends.tolist(), np.array_split(inputs, 2), strict=True)
            beams = tuple(thin(view, self.setup, azimuths, end, heard) for view, end, heard in halves)
            chunk = Chunk.of(lanes, beams, bool(np.abs(inputs).max() >= FULL_SCALE))
            self.chunks.store(index, chunk, exact, self._playhead)

    def _sample(self) -> None:
        """Give the overview of a long sound one more point, well before the survey gets there."""
        index = self._unsampled.pop()
        if self._surveyed <= index < self.chunks.count:
            try:
                inputs = self._sound.read(index * self.size, self.size // 2)
            except ValueError, OSError:  # reported if the survey or the playhead reaches it
                return
            mixture = inputs[:, self.setup.reference_channel]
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
        self._sound, self._cues = sound, cues
        if since < math.inf:
            self._changed_at = time.perf_counter()
            first = max(0, int(since - self.latency) // self.size)
            self.chunks.outdate(first)
            if not self.provisional:
                self._surveyed = min(self._surveyed, first)
            self.detected = tuple(event for event in self.detected if event.time * sound.rate <= since)
            self._checkpoints.forget_after(int(since))
        self._cursors = {role: cursor for role, cursor in self._cursors.items() if cursor.position <= since}
        for cursor in self._cursors.values():
            cursor.recue(cues)
