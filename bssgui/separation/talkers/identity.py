"""Decide whose each place is.

A place that nobody owns is a newcomer's or a mover's. An output of its own harms nobody, and a wrong guess
would take another person's. So it goes to a known talker only on a mark, the user's or the detector's, and
only for as long as that talker's old place stays silent.
"""

import math

from msgspec.structs import replace

from bssgui.separation.talkers.evidence import Evidence
from bssgui.separation.talkers.roster import Basis, Move, Place, Roster

LATE_SECONDS = 15.0  # after a place is found, in which a mark can still be about it
VOICE_SECONDS = 10.0  # of talk at a place, after which more would tell little of whose voice it is
GRACE_SECONDS = 0.25  # for which a place may still seem to be heard after its talker has left
WAIT_SECONDS = 2.0  # for the others in a crowd to speak up, before a place is given to anyone
CROWD, FULL_CROWD = 0.6, 0.85  # the crowding from which a talker's silence means something, and the most
COMPANY = 0.2  # and the company that they must have kept
GATHERING_SECONDS = 10.0  # after a crowd's first word, in which its softer voices are still being found
ARRIVING_SECONDS = 30.0  # after a place is found, in which the next is likelier to be a newcomer's
FINDING_SECONDS = 0.8  # that it may take to find a place in a crowd
DROPOUT = 5.5  # log odds for each second of such a silence
SURE = 3.0  # the log odds at which the detector names a mover
LEAD = 3.5  # by which they must beat the next, unless the wait is over
HEARD_SECONDS = 0.05  # at a new place, before anyone is named: it may be only a reflection
CLASH_SECONDS = 0.35  # of an old place being heard, which shows that its talker did not move
VACATED_SECONDS = 15.0  # of talk at the new place, after which the old one is forgotten
STILL_SECONDS = 2.5  # of being heard without walking, which end a move
PATIENCE_SECONDS = 60.0  # to wait for that much, or for a marked talker to speak


def mark(roster: Roster, output: int, by: Basis) -> Roster:
    """This talker has moved. The newest place that may be theirs is; failing that, the next one will be."""
    if not roster.places_of(output):
        return roster
    for place in reversed(roster.places if roster.rules.rewind or by == "detector" else ()):
        overruled = (place.basis, by) == ("detector", "click")
        if not (overruled or _is_open(roster, place)) or roster.time - place.found > LATE_SECONDS:
            continue
        if overruled and place.output == output:
            return roster.with_place(place, basis=by)
        if _is_absent(roster, output, place):
            return _given(roster, place, output, by)
    return _with_move(roster, Move(output, roster.time))


def route(roster: Roster, output: int, into: int | None) -> Roster:
    """The user says that an output is another's talker, or with None that it is nobody."""
    routes = rerouted(dict(roster.routes), output, into)
    if output not in routes:
        return roster
    for place in roster.places_of(output):
        roster = roster.with_place(place, output=routes[output], basis="user")
    return replace(_without_move(roster, output), routes=tuple(routes.items()))


def rerouted(routes: dict[int, int | None], output: int, into: int | None) -> dict[int, int | None]:
    """Where outputs' sound goes instead, with one more that goes `into` another, or with None to the rest."""
    target = None if into is None else routes.get(into, into)
    if target == output:
        return routes
    return {key: target if old == output else old for key, old in routes.items()} | {output: target}


def doubtful_pairs(roster: Roster) -> list[tuple[int, int]]:
    """The numbers of a young place and of an absent talker's, for each pair that may be one person."""
    return [
        (index, other)
        for index, place in enumerate(roster.places)
        if _is_open(roster, place)
        for other, old in enumerate(roster.places[:index])
        if old.output is not None
        and old.output not in place.refuted
        and _is_absent(roster, old.output, place)
    ]


def identify(roster: Roster, evidence: Evidence) -> Roster:
    """Give each undecided place to a marked talker or to an output of its own, and name whoever has moved."""
    pairs, suspect = doubtful_pairs(roster), None
    for index, place in enumerate(roster.places):
        if not _is_open(roster, place):
            continue
        absent = {other: roster.places[other] for young, other in pairs if young == index}
        odds = {
            old.output: evidence.likeness.get((index, other), 0.0)
            + _dropout(roster, old, place)
            + _prior(roster, index)
            for other, old in absent.items()
        }
        best, second = [*sorted(odds.values(), reverse=True), -math.inf, -math.inf][:2]
        waited = roster.time - place.found > WAIT_SECONDS
        undecided = place.basis == "undecided"
        free = _free_output(roster, place)
        awaited = [
            move.output for move in roster.moves if not move.arrived and move.output not in place.refuted
        ]
        if undecided and awaited and not waited:
            roster = _given(roster, place, min(awaited, key=lambda one: roster.seat_of(one).heard), "click")
            continue
        if (best > SURE and place.spoken >= HEARD_SECONDS and (waited or best - second > LEAD)) or (
            odds and waited and free is None and undecided
        ):
            suspect = max(odds, key=odds.__getitem__)
        patient = not waited and any(_dropout(roster, old, place) for old in absent.values())
        named = suspect is not None and roster.rules.detect and roster.suspect is None
        if undecided and free is not None and not patient and not named:
            roster = _with_own_output(roster, place, free)
    return replace(roster, suspect=suspect if roster.rules.detect else None)


def review(roster: Roster, evidence: Evidence) -> Roster:
    """Take back a move if the old place is heard too, and forget the old place if it is not."""
    for place in roster.places:
        if place.basis not in ("click", "detector") or place.output is None:
            continue
        older = [old for old in roster.places_of(place.output) if old.key < place.key and old.basis != "user"]
        heard = max((old.confirmed for old in older), default=math.inf)
        if heard == roster.time and place.clash > CLASH_SECONDS:
            roster = _without_move(roster, place.output)
            roster = roster.with_place(
                place, output=None, basis="undecided", refuted=(*place.refuted, place.output)
            )
        elif heard == roster.time and roster.time - place.found > GRACE_SECONDS:
            roster = roster.with_place(place, clash=place.clash + evidence.seconds)
        elif min(place.spoken, roster.time - heard) > VACATED_SECONDS:
            roster = roster.without(older)
    return roster


def settle(roster: Roster, evidence: Evidence) -> Roster:
    """End each move whose talker has been heard for a while from one spot, or is not heard at all."""
    moves = []
    for move in roster.moves:
        places = roster.places_of(move.output)
        heard = [place for place in places if place.heard == roster.time]
        still = move.still + evidence.seconds if heard else move.still
        if any(place.walking for place in heard):
            still = 0.0
        over = still >= STILL_SECONDS or roster.time - move.time >= PATIENCE_SECONDS
        if places and not (over and roster.rules.hand_back):
            moves.append(replace(move, still=still))
    return replace(roster, moves=tuple(moves))


def _is_open(roster: Roster, place: Place) -> bool:
    """Whether a place may yet turn out to be a mover's."""
    limit = PATIENCE_SECONDS if place.spoken < VOICE_SECONDS else LATE_SECONDS
    return place.basis == "undecided" or (place.basis == "found" and roster.time - place.found <= limit)


def _is_absent(roster: Roster, output: int, place: Place) -> bool:
    """Whether a talker has not been heard since `place` was found."""
    return all(
        old.key < place.key and old.confirmed < place.found + GRACE_SECONDS
        for old in roster.places_of(output)
    )


def _dropout(roster: Roster, old: Place, place: Place) -> float:
    """The log odds that the talker of `old` is at `place`, from their falling silent in a crowd."""
    gathering = place.found - roster.places[0].found < GATHERING_SECONDS
    if gathering or roster.crowding < CROWD or old.company < COMPANY:
        return 0.0
    silence = min(roster.time - max(old.heard, place.found - FINDING_SECONDS) + 0.01, 1.0)
    return DROPOUT * silence * min(roster.crowding / FULL_CROWD, 1.0) ** 2


def _prior(roster: Roster, index: int) -> float:
    """The log odds against a mover at a place that is found while newcomers still keep arriving."""
    lull = roster.places[index].found - roster.places[index - 1].found
    return math.log(min(lull / ARRIVING_SECONDS + 0.05, 1.0))


def _free_output(roster: Roster, place: Place) -> int | None:
    """The place's own former output, else one that has had no talker, else one that was given up."""
    taken = {other.output for other in roster.places} | dict(roster.routes).keys()
    if place.former is not None and place.former not in taken:
        return place.former
    unused = [output for output in range(roster.capacity) if output not in roster.used]
    return next(iter(unused or [output for output in roster.used if output not in taken]), None)


def _with_own_output(roster: Roster, place: Place, output: int) -> Roster:
    roster = replace(roster, used=roster.used | {output})
    routes = dict(roster.routes)
    if output in routes:
        return roster.with_place(place, output=routes[output], basis="user")
    return roster.with_place(place, output=output, basis="found")


def _given(roster: Roster, place: Place, output: int, by: Basis) -> Roster:
    """The talker on `output` has moved to this place."""
    former = place.output if place.basis == "found" else place.former
    roster = _with_move(_without_move(roster, place.output), Move(output, roster.time, arrived=True))
    return roster.with_place(place, output=output, basis=by, former=former, clash=0.0)


def _with_move(roster: Roster, move: Move) -> Roster:
    return replace(roster, moves=(*_without_move(roster, move.output).moves, move))


def _without_move(roster: Roster, output: int | None) -> Roster:
    return replace(roster, moves=tuple(move for move in roster.moves if move.output != output))
