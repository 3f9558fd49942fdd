"""Share out each frame among the places that are active, and learn how each reaches the microphones."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from operator import call
from typing import NamedTuple

import numpy as np

from bssgui.dsp import linalg, spatial, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES
from bssgui.separation.setup import Setup
from bssgui.separation.talkers import frames, updates
from bssgui.separation.talkers.evidence import Location
from bssgui.separation.talkers.guidance import Guidance
from bssgui.separation.talkers.levels import Levels

TOP_HZ = 8000
SPEECH_HZ = (100, 4000)
# The model works on bands that do not depend on each other. Speech has little of its power in the upper one.
BAND_TOPS_HZ = (1500, TOP_HZ)
# For each band: its rounds of finding the powers, the frames of which it learns from one, and how many of
# those go into a step.
EFFORTS = {
    "fresh": ((4, 1, 1), (2, 2, 2)),
    "settled": ((3, 1, 8), (2, 4, 8)),
    "alone": ((2, 2, 1), (2, 4, 1)),
}
WHOLE_BAND = 0.6  # how much the whole band counts toward a bin's power, against those neighbours
REACH_HZ = 28  # how far to each side a bin's neighbours count toward its power
# With many mics, faint echoes outvote the direct sound, and the loudest talker would take all. So these two
# go from their first value at 4 mics to their second at 7: the direct sound's part in a first guess of a
# covariance, and the white noise that the model pretends to hear, as a share of the sound.
DIRECT = (0.7, 0.9)
BLUR = (1.5e-3, 4e-3)
RECENT_SECONDS = 0.5  # of sound, that stand for the echoes in that guess
BY_POWER = 0.25
RECENT_PACE = 2  # frames, of which one counts there
LOW_HZ = (150, 1000)  # where a head casts no shadow
NEAR = 8.0  # times the reference's power there, that a talker has at a mic of their own
BEYOND_A_HEAD = 0.87  # a level that no head's shadow gives

# Calls a kernel on bands, perhaps in parts.
type Run = Callable[[Callable[[np.ndarray], None], np.ndarray], None]


class Learnt(NamedTuple):
    """All that the model knows of one source. Each array begins with the tiles."""

    F: np.ndarray
    R: np.ndarray
    B: np.ndarray
    G: np.ndarray
    seen: np.ndarray
    spectra: np.ndarray


class Model:
    """Source 0 is the background, and source k + 1 is place k. Arrays are as in `updates`, up to `TOP_HZ`."""

    def __init__(self, setup: Setup, used: Sequence[int]) -> None:
        """`used` are the rows of the frames that it works on."""
        self.setup = setup
        self._mics = np.array(used, np.int64)
        mics = len(used)
        self.bins = min(setup.band(0, TOP_HZ).stop, setup.bins)
        count = tiles.count(self.bins)
        self.levels = Levels(setup, count)
        self.F = tiles.identity(count, mics)[:, None].copy()
        self.R = tiles.complex_zeros(count, 1, linalg.triangle(mics))
        self.R[:, :, linalg.diagonal(mics), 0] = 1
        self.B = np.zeros_like(self.R)
        self.G = np.zeros_like(self.R)
        self.seen = tiles.real_zeros(count, 1)
        self.spectra = tiles.real_zeros(count, 1)  # each source's usual power while it is active
        self.shares = tiles.real_zeros(count, 1)  # of the last frame
        self.ruled = np.zeros(1, np.float32)  # the part of the last frame's speech band that each one ruled
        self.mixture = self.R.copy()  # the last moment's covariance
        self.x, self.unit = tiles.complex_zeros(2, count, mics)  # the frame; the same at unit power
        self._frames_a_second = setup.rate / setup.hop
        self._recent_forget = setup.decay(RECENT_SECONDS / RECENT_PACE)
        self._direct = float(np.interp(mics, (4, 7), DIRECT)) if setup.settings.uses("align") else 0.0
        self.blur = float(np.interp(mics, (4, 7), BLUR))
        self._ones = tiles.real_zeros(1, count) + 1
        self._frames = 0

        def tile(hertz: float) -> int:
            return min(tiles.count(setup.band(0, hertz).stop), count)

        spans = list(pairwise([0, *map(tile, BAND_TOPS_HZ)]))
        self._bands = {
            name: np.array(
                [(band, *span, *effort[band]) for band, span in enumerate(spans) if span[0] < span[1]]
            )
            for name, effort in EFFORTS.items()
        }
        self._low = slice(tile(LOW_HZ[0]) - 1, tile(LOW_HZ[1]))
        speech = np.zeros(count * LANES, np.float32)
        band = setup.band(*SPEECH_HZ)
        speech[band] = 1 / (
            setup.frequencies[band] + 200
        )  # or a dull voice would never seem to speak in a crowd
        self._speech = (speech / speech.sum()).reshape(count, LANES)
        local = setup.settings.uses("local_model")
        self._reach = max(setup.band(0, REACH_HZ).stop, 1) if local else count * LANES

    def arrange(self, places: Sequence[int | Location]) -> None:
        """The new order of the places: each is the number of an old one, or a location to start afresh at."""
        rows = [0, *(0 if isinstance(place, Location) else place + 1 for place in places)]
        for name in (*Learnt._fields, "shares"):
            setattr(self, name, getattr(self, name).take(rows, 1))
        self.ruled = self.ruled[rows]
        for index, place in enumerate(places):
            if isinstance(place, Location):
                self.restart(index, place)

    def restart(self, place: int, location: Location) -> None:
        """Forget all of a place but its location."""
        self.anchor(place, location, 1.0)
        self.seen[:, place + 1] = self.ruled[place + 1] = 0
        self.shares[:, place + 1] = 0.5
        self.spectra[:, place + 1] = self.levels.frame[0]

    def anchor(self, place: int, location: Location, share: float) -> None:
        """Move a place's covariance toward direct sound from `location`, with echoes as just now."""
        kilohertz = np.arange(len(self.R) * LANES) * (self.setup.rate / self.setup.fft / 1000)
        wave = tiles.tiled(location.wave(kilohertz))
        updates.anchor(self.F, self.R, place + 1, wave, self.mixture[:, 0], self._direct, share)

    def learnt(self, place: int) -> Learnt:
        """A copy of what is known of a place, or with -1 of the background."""
        return Learnt(*(getattr(self, name)[:, place + 1].copy() for name in Learnt._fields))

    def recall(self, place: int, learnt: Learnt) -> None:
        for name, values in learnt._asdict().items():
            getattr(self, name)[:, place + 1] = values

    def take(self, frame: np.ndarray) -> bool:
        """Begin on an (all mics, bins) frame, and say whether it holds any sound."""
        if not self.levels.take(frame, self._mics, self.x, self.unit):
            self.ruled[:] = 0
            return False
        self._frames += 1
        if self._frames % RECENT_PACE == 0:
            spatial.accumulate(self.mixture, self.unit, self._ones, self._recent_forget)
        return True

    def separate(self, guidance: Guidance, mics: np.ndarray, run: Run = call) -> np.ndarray:
        """Share out the frame among the sources that take part, and learn from it.

        Each row of `mics` has a mic for every source. Returns those that take part as heard there,
        (tiles, len(mics), rows).
        """
        images = np.empty((len(self.x), len(mics), len(guidance.rows), 2, LANES), np.float32)
        ruled = np.zeros((len(BAND_TOPS_HZ), 2, len(self.ruled)), np.float32)
        sources = self.F, self.R, self.B, self.G, self.seen, self.spectra, self.shares
        frame = self.x, self.unit, self.levels.frame, self._speech, self._frames
        blur = self.blur / 4 if guidance.settled else self.blur
        plan = guidance.rows, guidance.parts, mics, self._reach, WHOLE_BAND, blur, self._frames_a_second
        bands = self._bands[
            "fresh" if not guidance.settled else "settled" if len(guidance.rows) > 2 else "alone"
        ]
        run(partial(frames.separate, *sources, *frame, *plan, ruled, images), bands)
        _sum_ruled(ruled, self.levels.frame[0], self.ruled)
        self.levels.correct()
        return images

    def filters(self, places: Sequence[int], weights: Sequence[float], mic: int) -> np.ndarray:
        """(tiles, 1 + places, mics): linear filters for the background and those places, at usual powers."""
        rows = np.array([0, *(place + 1 for place in places)])
        scales = np.array([1.0, *weights], np.float32)[:, None, None]
        v = np.ascontiguousarray(self.spectra.swapaxes(0, 1)[rows]) * scales + np.float32(1e-30)
        return updates.filters(
            self.R, rows, v / v.sum(0) + np.float32(1e-6), self.F.shape[2], mic, self.blur / 10
        )

    def own_mics(self, reference: int, locations: Sequence[Location]) -> list[int]:
        """For each place, a mic that hears it far better than the reference does, or else the reference.

        Its location tells at once. But a pair may be two ears: then its low sounds tell, once learnt.
        """
        heard = self.R[self._low, 1:, linalg.diagonal(self.F.shape[2]), 0].sum((0, 3))
        own = np.where(heard.max(1) > NEAR * heard[:, reference], heard.argmax(1), reference).tolist()
        for place, location in enumerate(locations):
            if location.worn and (len(location.levels) > 2 or max(location.levels) > BEYOND_A_HEAD):
                own[place] = int(np.argmax(location.levels))
        return own


@kernel
def _sum_ruled(bands: np.ndarray, level: np.ndarray, ruled: np.ndarray) -> None:
    """Music has few bins that stand out, so a source that rules the frame's power counts as well."""
    scale = BY_POWER / (level.sum() + 1e-30)
    for source in range(len(ruled)):
        ruled[source] = max(bands[:, 0, source].sum(), scale * bands[:, 1, source].sum())
