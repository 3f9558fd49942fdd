"""The IVA methods' default form: find the talkers, and separate those who are speaking."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from bssgui.separation.method import Event, Method, Phase, View
from bssgui.separation.setup import Setup
from bssgui.separation.talkers import identity
from bssgui.separation.talkers.decisions import advance
from bssgui.separation.talkers.evidence import Evidence, Location
from bssgui.separation.talkers.model import Model, Part, Run
from bssgui.separation.talkers.onsets import Moment, Onsets
from bssgui.separation.talkers.outputs import Outputs, Separated
from bssgui.separation.talkers.pursuit import Pursuit
from bssgui.separation.talkers.roster import Place, Roster, Rules
from bssgui.separation.talkers.sightings import Locator
from bssgui.separation.talkers.voices import FRAME_SECONDS, Voices

SILENT = 0.02  # the activity below which a place takes no part in a frame
MEMORY_SECONDS = 2.5  # of a talker's own sound
MOVING_MEMORY_SECONDS = 0.5
UNSETTLED_SECONDS = 8.0  # after a place is found, in which it may be learning a talker who is not yet known
LEARNING_SECONDS = 2.0  # of a talker's speech
VOICED = 0.12
HINT = 0.25
PULL = 0.1
LOOSE = 0.01
PACE = 2
SOFT = 0.0
BRIEFLY = 2.5
INCO = 0.02
SETTLED = 6.0


class TalkerIva(Method):
    """Each moment's evidence advances the roster, and the roster tells the model whom to separate."""

    RECORDS: ClassVar = {"roster": Roster, "mics": list[int], "_pursued": tuple[int, ...]}

    def __init__(self, setup: Setup, run: Run = map) -> None:
        super().__init__(setup)
        self._run = run
        self.roster = Roster(setup.outputs, Rules.of(setup.settings))
        self.mics: list[int] = []  # the rows of the frames that are used
        self._pursued: tuple[int, ...] = ()  # the outputs in the pursuit's rows, the mover's first
        self._pursuit: Pursuit | None = None
        self._frames = 0
        self._postfilter = setup.settings.uses("postfilter")
        self._least_activity = SILENT if setup.settings.uses("skip_pauses") else -1.0
        forget = setup.settings.forget
        self._memory = setup.hop / setup.rate / (1 - forget) if forget else MEMORY_SECONDS
        self.use_mics(list(range(len(setup.mics))))

    def use_mics(self, usable: list[int]) -> None:
        """The talkers keep their outputs when a mic fails. One that recovers is used only until then."""
        settings = self.setup.settings
        if self.roster.places and len(set(usable) & set(self.mics)) > 1:
            usable = [mic for mic in usable if mic in self.mics]
            self.roster = self.roster.heard_by([self.mics.index(mic) for mic in usable])
        else:
            self.roster = Roster(self.roster.capacity, self.roster.rules, routes=self.roster.routes)
        super().use_mics(usable)
        if settings.sources and not settings.uses("spare_mics") and settings.applies("spare_mics"):
            others = [mic for mic in usable if mic != self.reference]
            usable = sorted([self.reference, *others[: max(settings.sources - 1, 1)]])
        if usable != self.mics:
            self.mics = usable
            self._pursued = ()
            self.prepare_to_restore()

    def prepare_to_restore(self) -> None:
        """Make the parts anew, for the mics and the roster as they are."""
        setup, count = self.setup, len(self.mics)
        self.roster.check(setup.outputs, count)
        self.onsets = Onsets(setup, count)
        self.locator = Locator(self.onsets.frequencies, count)
        self.model = Model(setup, count)
        self.model.arrange([place.location for place in self.roster.places])
        self.voices = Voices(setup, self.model.bins)
        self.voices.arrange([None] * len(self.roster.places))
        self.outputs = Outputs(setup, self.mics, self.mics.index(self.reference))
        self._pursuit = self._new_pursuit() if self._pursued else None

    def hear(self, samples: np.ndarray) -> None:
        if len(self.mics) < 2:
            return
        for moment in self.onsets.hear(samples[self.mics]):
            self._notice(moment)

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        x = frame if len(frame) == len(self.mics) else frame[self.mics]
        self.surplus = None
        if len(x) < 2:
            return self.outputs.alone(x[0])
        if adapt and self.model.take(x):
            separated = self._separate(x)
            if self._postfilter:
                self.surplus = separated.surplus
                return separated.outputs
        return np.einsum("kmf,mf->kf", self.filters(), frame, order="C")

    def filters(self) -> np.ndarray:
        """For those who are speaking."""
        return self._filters([place.activity * (place.activity > SILENT) for place in self.roster.places])

    def view(self) -> View:
        """Its filters are those for everyone speaking at once, so that they hold still through the turns."""
        roster, setup = self.roster, self.setup
        present = {roster.seat_of(output).key for output in roster.outputs}
        weights = [float(place.key in present or place.output is None) for place in roster.places]
        filters = self._filters(weights)
        steering = self.outputs.steering({output: roster.seat_of(output).shown for output in roster.outputs})
        rule = self._pursuit.rule if self._pursuit else "full-rank steering"
        phases = tuple(self._phase(output) for output in range(setup.outputs))
        return View(filters, steering, phases, rule)

    def speaking(self) -> dict[int, bool]:
        if len(self.mics) < 2:
            return {0: True}
        return {output: self.roster.speaks(output) for output in self.roster.outputs}

    def mark_moved(self, event: Event) -> None:
        self._change(identity.mark(self.roster, event.source, "click" if event.by == "user" else "detector"))

    def suspect(self) -> int | None:
        return self.roster.suspect

    def join(self, output: int, into: int) -> None:
        self._change(identity.route(self.roster, output, into))

    def drop(self, output: int) -> None:
        self._change(identity.route(self.roster, output, None))

    def _separate(self, x: np.ndarray) -> Separated:
        model, roster = self.model, self.roster
        if self._pursuit:
            self._pursue(self._pursuit)
        active = {
            index: place for index, place in enumerate(roster.places) if place.activity > self._least_activity
        }
        marked = {move.output for move in roster.moves}
        moving = [index for index, place in active.items() if place.walking or place.output in marked]
        self._frames += 1
        if self._frames % 2 == 0 and roster.rules.quick_recovery:
            for index in moving:  # what was learnt of a mover's place wears off
                place = active[index]
                model.anchor(index, place.location, 2 * max(PULL * min(place.unrest, 1), LOOSE))
        parts = [self._part(index, place, moving) for index, place in active.items()]
        separated = self.outputs.separate(model, parts, self._owners(), x, self._run)
        if self._frames % self.setup.frames(FRAME_SECONDS) == 0 and active:
            ruled = model.ruled[1:].tolist()
            for index, spectrum in zip(active, separated.spectra[1:], strict=True):
                if ruled[index] > max(VOICED, 0.5 * max(ruled)):
                    self.voices.add(index, spectrum)
        return separated

    def _part(self, index: int, place: Place, moving: list[int]) -> Part:
        """As in OSS, the others are held while someone walks. A place that is well known learns more seldom."""
        activity = max(place.activity, SILENT)
        if index in moving:
            return Part(
                index,
                activity,
                MOVING_MEMORY_SECONDS if self.roster.rules.quick_recovery else self._memory,
                1,
            )
        if place.spoken > LEARNING_SECONDS and any(self.roster.places[other].walking for other in moving):
            return Part(index, activity, self._memory, 0)
        settled = self.roster.time - self.roster.places[-1].found > SETTLED
        return Part(index, activity, self._memory, PACE if settled else 1)

    def _filters(self, weights: list[float]) -> np.ndarray:
        """The tracker's while it follows a marked talker from their old place, and otherwise the model's."""
        if (
            self._pursuit
            and not self.roster.moves[-1].arrived
            and self.roster.seat_of(self._pursued[0]).walking
        ):
            return self.outputs.spread(self._pursued, self._pursuit.filters(), self.model.bins)
        return self.outputs.filters(self._owners(), weights, self.model)

    def _notice(self, moment: Moment) -> None:
        seen = self.locator.look(moment, self.onsets.echoes, [place.location for place in self.roster.places])
        likeness = {pair: self.voices.likeness(*pair) for pair in identity.doubtful_pairs(self.roster)}
        evidence = Evidence(self.onsets.seconds, *seen, tuple(self.model.ruled[1:].tolist()), likeness)
        self._change(advance(self.roster, evidence))

    def _owners(self) -> list[int | None]:
        return [place.output for place in self.roster.places]

    def _pursue(self, pursuit: Pursuit) -> None:
        """Let the tracker's outputs tell the model where in the frame to look for each talker."""
        roster = self.roster
        powers = pursuit.follow(self.model.unit, roster.speaks(self._pursued[0]))
        shares = powers / (powers.sum(0) + np.float32(1e-9))
        for index, place in enumerate(roster.places):
            if place.output in self._pursued and HINT:
                row = self.model.shares[:, index + 1]
                row += np.float32(HINT) * (shares[self._pursued.index(place.output) + 1] - row)

    def _change(self, roster: Roster) -> None:
        """Go on with this roster, and make the other parts agree with it."""
        old, self.roster = self.roster, roster
        keys = [place.key for place in old.places]
        if keys != [place.key for place in roster.places]:
            known = [keys.index(place.key) if place.key in keys else None for place in roster.places]
            self.voices.arrange(known)
            self.model.arrange(
                [
                    place.location if index is None else index
                    for place, index in zip(roster.places, known, strict=True)
                ]
            )
            if None in known and self.setup.settings.uses("quick_start"):
                self._unsettle()
        mover = roster.moves[-1].output if roster.moves and len(roster.outputs) > 1 else None
        if mover != (self._pursued[0] if self._pursued else None):
            others = [output for output in roster.outputs if output != mover]
            self._pursued = () if mover is None else (mover, *others)
            self._pursuit = self._new_pursuit() if self._pursued else None

    def _unsettle(self) -> None:
        """Those found just before a newcomer may have learnt the newcomer's sound as their own."""
        roster = self.roster
        for index, place in enumerate(roster.places[:-1]):
            age = roster.time - place.found
            if age < BRIEFLY or (age < UNSETTLED_SECONDS and place.company > INCO * age):
                self.model.restart(index, place.location)
            elif age < UNSETTLED_SECONDS and SOFT:
                self.model.anchor(index, place.location, SOFT)

    def _new_pursuit(self) -> Pursuit:
        places = self.roster.places
        firsts = [
            next((k for k, place in enumerate(places) if place.output == output), 0)
            for output in self._pursued
        ]
        return Pursuit(self.setup, self.model.filters(firsts, [1.0] * len(firsts), self.outputs.reference), 1)

    def _phase(self, output: int) -> Phase:
        if self.roster.moves:
            return "tracking" if any(move.output == output for move in self.roster.moves) else "held"
        spoken = sum(place.spoken for place in self.roster.places_of(output))
        return "learning" if spoken < LEARNING_SECONDS else "adapting"
