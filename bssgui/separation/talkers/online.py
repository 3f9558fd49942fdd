"""The IVA methods' default form: find the talkers, and separate those who are speaking."""

from operator import call
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from bssgui.separation.method import Event, Method, Phase, View
from bssgui.separation.setup import Setup
from bssgui.separation.talkers import identity
from bssgui.separation.talkers.decisions import advance
from bssgui.separation.talkers.evidence import Evidence
from bssgui.separation.talkers.guidance import LEARNING_SECONDS, SILENT, guide, unsettled
from bssgui.separation.talkers.model import Model, Run
from bssgui.separation.talkers.onsets import Moment, Onsets
from bssgui.separation.talkers.outputs import Outputs
from bssgui.separation.talkers.pursuit import Pursuit
from bssgui.separation.talkers.roster import Roster, Rules
from bssgui.separation.talkers.sightings import Locator
from bssgui.separation.talkers.voices import Voices

MOST_MICS = 8  # more separate no better, and the work grows with their cube
HINT = 0.25  # the tracker's part in the shares that the model starts a frame from
READY = 0.01  # a silent talker's weight in the linear filters, so that their first syllable passes


class TalkerIva(Method):
    """Each moment's evidence advances the roster, and the roster tells the model whom to separate."""

    RECORDS: ClassVar = {"roster": Roster, "mics": list[int], "_pursued": tuple[int, ...]}

    def __init__(self, setup: Setup, run: Run = call) -> None:
        super().__init__(setup)
        self.roster = Roster(setup.outputs, Rules.of(setup))
        self.mics: list[int] = []  # the rows of the frames that are used
        self._run = run
        self._postfilter = setup.settings.uses("postfilter")
        self._pursued: tuple[int, ...] = ()  # the outputs in the pursuit's rows, the mover's first
        self.use_mics(list(range(len(setup.mics))))

    def use_mics(self, usable: list[int]) -> None:
        """Talkers keep their outputs when a mic fails. One that recovers is used only if none is found."""
        settings, kept = self.setup.settings, [mic for mic in usable if mic in self.mics]
        if self.roster.places and len(kept) > 1:
            usable = kept
            self.roster = self.roster.heard_by([self.mics.index(mic) for mic in kept])
        else:
            self.roster = Roster(self.roster.capacity, self.roster.rules, routes=self.roster.routes)
        super().use_mics(usable)
        if settings.sources and not settings.uses("spare_mics"):
            others = [mic for mic in usable if mic != self.reference]
            usable = sorted([self.reference, *others[: max(settings.sources - 1, 1)]])
        usable = _spread(usable, self.reference)
        if usable != self.mics:
            self.mics = usable
            self._pursued = ()
            self.prepare_to_restore()

    def prepare_to_restore(self) -> None:
        """Make the parts anew, for the mics and the roster as they are."""
        setup, count, places = self.setup, len(self.mics), self.roster.places
        self.roster.check(setup.outputs, count)
        self.onsets = Onsets(setup, self.mics)
        self.locator = Locator(self.onsets.frequencies, count)
        self.model = Model(setup, self.mics)
        self.model.arrange([place.location for place in places])
        self.voices = Voices(setup, self.model.bins)
        self.voices.arrange([None] * len(places))
        self.outputs = Outputs(setup, self.mics, self.mics.index(self.reference))
        self._guidance = guide(self.roster)
        self._pursuit = self._new_pursuit()

    def follow_settings(self) -> None:
        self._postfilter = self.setup.settings.uses("postfilter")
        self._change(replace(self.roster, rules=Rules.of(self.setup)))
        self._pursuit = self._new_pursuit()

    def hear(self, samples: np.ndarray) -> None:
        if len(self.mics) > 1:
            for moment in self.onsets.hear(samples):
                self._notice(moment)

    def process(self, frame: np.ndarray, adapt: bool) -> np.ndarray:
        self.surplus = None
        if len(self.mics) < 2:
            return self.outputs.alone(frame)
        if adapt and self.model.take(frame):
            guidance = self._guidance
            if self._pursuit:
                self._pursue(self._pursuit)
            images = self.outputs.separate(self.model, guidance, self.roster.places, self._run)
            self.voices.listen(images, guidance.rows, self.model.ruled)
            if self._postfilter:
                outputs, self.surplus = self.outputs.gather(images, guidance, frame)
                return outputs
        return np.einsum("kmf,mf->kf", self.filters(), frame, order="C")

    def filters(self) -> np.ndarray:
        """Mostly for those who are speaking."""
        speaking = [place.activity * (place.activity > SILENT) for place in self.roster.places]
        return self._filters([activity**0.5 + READY for activity in speaking])

    def view(self) -> View:
        """Its filters are those for everyone speaking at once, so that they hold still through the turns."""
        roster = self.roster
        seats = {output: roster.seat_of(output) for output in roster.outputs}
        present = [place.output is None or place is seats[place.output] for place in roster.places]
        steering = self.outputs.steering({output: place.shown for output, place in seats.items()})
        phases = tuple(self._phase(output) for output in range(self.setup.outputs))
        rule = self._pursuit.rule if self._pursuit else "full-rank steering"
        return View(self._filters(list(map(float, present))), steering, phases, rule)

    def speaking(self) -> dict[int, bool]:
        return self._guidance.speaking if len(self.mics) > 1 else {0: True}

    def mark_moved(self, event: Event) -> None:
        self._change(identity.mark(self.roster, event.source, "click" if event.by == "user" else "detector"))

    def suspect(self) -> int | None:
        return self.roster.suspect

    def join(self, output: int, into: int) -> None:
        self._change(identity.route(self.roster, output, into))

    def drop(self, output: int) -> None:
        self._change(identity.route(self.roster, output, None))

    def _notice(self, moment: Moment) -> None:
        roster = self.roster
        seen = self.locator.look(moment, self.onsets.echoes, [place.location for place in roster.places])
        likeness = {pair: self._likeness(*pair) for pair in identity.doubtful_pairs(roster)}
        shares = tuple(self.model.ruled[1:].tolist())
        self._change(advance(roster, Evidence(self.onsets.seconds, *seen, shares, likeness)))
        self._loosen()

    def _likeness(self, new: int, old: int) -> float:
        return self.voices.likeness(new, old, self.roster.strangers(new, old))

    def _loosen(self) -> None:
        """What was learnt of a mover's place wears off."""
        for index, share in self._guidance.loosened:
            self.model.anchor(index, self.roster.places[index].location, share)

    def _change(self, roster: Roster) -> None:
        """Go on with this roster, and make the other parts agree with it."""
        keys = [place.key for place in self.roster.places]
        self.roster = roster
        self._guidance = guide(roster)
        if keys != [place.key for place in roster.places]:
            known = [keys.index(place.key) if place.key in keys else None for place in roster.places]
            self.voices.arrange(known)
            pairs = zip(roster.places, known, strict=True)
            self.model.arrange([place.location if index is None else index for place, index in pairs])
            for index in unsettled(roster) if None in known else ():
                self.model.restart(index, roster.places[index].location)
        mover = (roster.moves[-1].output,) if roster.moves and len(roster.outputs) > 1 else ()
        if mover != self._pursued[:1]:
            self._pursued = mover and (*mover, *(output for output in roster.outputs if output not in mover))
            self._pursuit = self._new_pursuit()

    def _new_pursuit(self) -> Pursuit | None:
        if not self._pursued:
            return None
        owners = self._guidance.owners
        oldest = [owners.index(output) if output in owners else 0 for output in self._pursued]
        return Pursuit(self.setup, self.model.filters(oldest, [1.0] * len(oldest), self.outputs.reference))

    def _pursue(self, pursuit: Pursuit) -> None:
        """Let the tracker's outputs tell the model where in the frame to look for each talker."""
        shares = pursuit.follow(self.model.unit, self._guidance.speaking[self._pursued[0]])
        for index, owner in enumerate(self._guidance.owners):
            if owner in self._pursued:
                guess = self.model.shares[:, index + 1]
                guess += np.float32(HINT) * (shares[self._pursued.index(owner) + 1] - guess)

    def _filters(self, weights: list[float]) -> np.ndarray:
        """The tracker's while a marked talker walks, when they are the better; otherwise the model's."""
        if self._pursuit and self.roster.seat_of(self._pursued[0]).walking:
            return self.outputs.spread(self._pursued, self._pursuit.filters(), self.model.bins)
        return self.outputs.filters(self._guidance.owners, weights, self.model)

    def _phase(self, output: int) -> Phase:
        if self.roster.moves:
            return "tracking" if any(move.output == output for move in self.roster.moves) else "held"
        spoken = sum(place.spoken for place in self.roster.places_of(output))
        return "learning" if spoken < LEARNING_SECONDS else "adapting"


def _spread(mics: list[int], reference: int) -> list[int]:
    """At most `MOST_MICS` of them, at even steps from the reference."""
    first, count = mics.index(reference), min(len(mics), MOST_MICS)
    return sorted(mics[(first + step * len(mics) // count) % len(mics)] for step in range(count))
