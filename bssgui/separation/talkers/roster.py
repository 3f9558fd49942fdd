"""The one record of who is here, where, and whether they are speaking. Times are in seconds."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bssgui.separation.setup import Setup
from bssgui.separation.talkers.evidence import Location

MEMORY_SECONDS = 2.5  # of a talker's own sound, unless a forgetting factor is set
WALKING = 0.12  # the unrest above which a talker counts as walking
SPEAKING_SECONDS = 0.25  # after they were last clearly heard

# Why a place has its output: nobody knows yet; its first talker was found there; a mark said that someone
# moved there; or the user said whose it is, or that it is nobody's.
type Basis = Literal["undecided", "found", "click", "detector", "user"]


class Place(Struct, frozen=True):
    """Somewhere that a voice comes from. It follows a talker who walks."""

    key: int  # counts the places in the order found
    location: Location
    anchor: Location  # trails the location, so that the two are apart while the talker walks
    found: float
    heard: float  # when it was last clearly heard
    output: int | None = None  # None: its sound goes to the rest
    basis: Basis = "undecided"
    unrest: float = 0.0  # the distance between the two
    activity: float = 1.0  # about its part of the sound now; it fades after a syllable
    streak: float = 0.0  # for how long it has now been heard without a break
    confirmed: float = 0.0  # when it was last heard for longer than another's stray sound would last
    spoken: float = 0.0  # for how long it has been clearly heard
    company: float = 0.0  # how much of the last seconds it has talked at the same time as others, 0 to 1
    clash: float = 0.0  # for how long it has been heard along with an older place of the same output
    refuted: tuple[int, ...] = ()  # outputs that it has turned out not to belong to
    former: int | None = None  # the output that it had before a mark took it

    @property
    def walking(self) -> bool:
        return self.unrest > WALKING

    @property
    def shown(self) -> Location:
        """The steadier of its two locations that is still true."""
        return self.location if self.walking else self.anchor


class Candidate(Struct, frozen=True):
    """A location that may become a place."""

    location: Location
    evidence: float


class Move(Struct, frozen=True):
    """A talker who has been marked as moved, until they are still again."""

    output: int
    time: float
    arrived: bool = False  # they have been given a new place
    still: float = 0.0  # for how long they have since been heard without walking


class Rules(Struct, frozen=True):
    """The switches of these names. A method that takes no marks finds its movers by itself."""

    detect: bool = True
    rewind: bool = True
    hand_back: bool = True
    quick_recovery: bool = True
    keep_talkers: bool = True
    skip_pauses: bool = True
    quick_start: bool = True
    memory: float = MEMORY_SECONDS
    grows: bool = True  # the memory starts short, unless a forgetting factor is set

    @classmethod
    def of(cls, setup: Setup) -> Rules:
        settings = setup.settings
        switches = {
            name: settings.uses(name) or not settings.applies(name) for name in cls.__struct_fields__[:-2]
        }
        memory = setup.hop / setup.rate / (1 - settings.forget) if settings.forget else MEMORY_SECONDS
        return cls(**switches, memory=memory, grows=not settings.forget)


class Roster(Struct, frozen=True):
    capacity: int  # outputs
    rules: Rules = Rules()
    time: float = 0.0
    places: tuple[Place, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    moves: tuple[Move, ...] = ()
    crowding: float = 0.0  # how much of the last seconds several have talked at once, from 0 to 1
    keys: int = 0  # places that have been found
    used: frozenset[int] = frozenset()  # outputs that have had a talker
    routes: tuple[tuple[int, int | None], ...] = ()  # the user's: an output, and where its sound goes instead
    suspect: int | None = None  # an output whose talker seems to have moved

    def places_of(self, output: int) -> list[Place]:
        return [place for place in self.places if place.output == output]

    @property
    def outputs(self) -> list[int]:
        """Those in use."""
        return sorted({place.output for place in self.places if place.output is not None})

    @property
    def all_worn(self) -> bool:
        """Whether every place has a mic of its own."""
        return all(place.location.worn for place in self.places)

    def strangers(self, new: int, old: int) -> list[int]:
        """The numbers of the places that are neither of these two places' talker's."""
        theirs = self.places[new].output, self.places[old].output
        return [index for index, place in enumerate(self.places) if place.output not in (None, *theirs)]

    def seat_of(self, output: int) -> Place:
        """Where its talker was last heard."""
        return max(self.places_of(output), key=lambda place: (place.heard, place.key))

    def heard_by(self, mics: Sequence[int]) -> Roster:
        """The same for some of the mics."""
        places = [
            replace(place, location=place.location.heard_by(mics), anchor=place.anchor.heard_by(mics))
            for place in self.places
        ]
        return replace(self, places=tuple(places), candidates=())

    def check(self, capacity: int, mics: int) -> None:
        """Refuse a stored roster that is for other outputs or mics."""
        located = [location for place in self.places for location in (place.location, place.anchor)]
        located += [candidate.location for candidate in self.candidates]
        sizes = {len(values) for location in located for values in (location.delays, location.levels)}
        if self.capacity != capacity or sizes - {mics} or set(self.outputs) - set(range(capacity)):
            raise ValueError("its talkers are for other microphones or outputs")

    def without(self, places: Sequence[Place]) -> Roster:
        gone = {place.key for place in places}
        return replace(self, places=tuple(place for place in self.places if place.key not in gone))

    def with_place(self, place: Place, **changes: object) -> Roster:
        changed = replace(place, **changes)
        return replace(self, places=tuple(changed if old.key == place.key else old for old in self.places))
