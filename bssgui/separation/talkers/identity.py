"""Decide whose each place is.

A place that nobody owns is a newcomer's or a mover's. An output of its own harms nobody, and a wrong guess
would take another person's. So it goes to a known talker only on a mark, and only while that talker's old
place stays silent.
"""

from __future__ import annotations

import math
from dataclasses import replace

from bssgui.separation.talkers.evidence import Evidence
from bssgui.separation.talkers.roster import Basis, Move, Place, Roster

LATE_SECONDS = 15.0  # after a place is found, in which a click can still be about it
PATIENCE_SECONDS = 60.0  # to wait for a marked talker to speak
STILL_SECONDS = 2.5  # of being heard without walking, which end a move
CLASH_SECONDS = 0.6  # of two places being heard together, which shows them to be two people
VACATED_SECONDS = 15.0  # of talk at the new place, after which the old one is forgotten
GRACE_SECONDS = 0.3  # for which a place may still seem to be heard after its talker has left
WAIT_SECONDS = 1.5
YOUNG_SECONDS = 8.0
COMPANY = 0.4
SURE = 3.0
LEAD = 1.0
ABSENCE = 6.0
STRANGER = 0.0


def mark(roster: Roster, output: int, by: Basis) -> Roster:
    """This talker has moved. The newest place that may be theirs is; failing that, the next one will be."""
    if not roster.places_of(output):
        return roster
    for place in reversed(roster.places if roster.rules.rewind or by == "detector" else ()):
        open_to_it = place.basis in ("undecided", "found") or (place.basis, by) == ("detector", "click")
        if not open_to_it or roster.time - place.found > LATE_SECONDS:
            continue
        if place.output == output and place.basis == "detector":
            return roster.with_place(place, basis=by)
        if place.output != output and _absent(roster, output, place):
            moves = tuple(move for move in roster.moves if move.output not in (output, place.output))
            roster = replace(roster, moves=(*moves, Move(output, roster.time, arrived=True)))
            former = place.output if place.basis == "found" else place.former
            return roster.with_place(place, output=output, basis=by, former=former, clash=0.0)
    moves = tuple(move for move in roster.moves if move.output != output)
    return replace(roster, moves=(*moves, Move(output, roster.time)))


def route(roster: Roster, output: int, into: int | None) -> Roster:
    """The user says that an output is another's talker, or nobody."""
    routes = rerouted(dict(roster.routes), output, into)
    if output not in routes:
        return roster
    into = routes[output]
    for place in roster.places_of(output):
        roster = roster.with_place(place, output=into, basis="user")
    moves = tuple(move for move in roster.moves if move.output != output)
    return replace(roster, routes=tuple(routes.items()), moves=moves)


def rerouted(routes: dict[int, int | None], output: int, into: int | None) -> dict[int, int | None]:
    """Where outputs' sound goes instead, with one more that goes `into` another, or with None to the rest."""
    target = None if into is None else routes.get(into, into)
    if target == output:
        return routes
    return {key: target if old == output else old for key, old in routes.items()} | {output: target}


def identify(roster: Roster, evidence: Evidence) -> Roster:
    """Give each undecided place to a marked talker or a new output, and name anyone who seems to have moved."""
    suspect = None
    for index, place in enumerate(roster.places):
        if place.basis not in ("undecided", "found") or place.spoken > YOUNG_SECONDS:
            continue
        age = roster.time - place.found
        awaited = [move for move in roster.moves if not move.arrived and move.output not in place.refuted]
        if place.basis == "undecided" and awaited and age < WAIT_SECONDS:
            move = min(awaited, key=lambda move: max(old.heard for old in roster.places_of(move.output)))
            moves = tuple(
                replace(old, arrived=True, still=0.0) if old is move else old for old in roster.moves
            )
            roster = replace(roster, moves=moves).with_place(place, output=move.output, basis="click")
            continue
        odds = _odds(roster, index, evidence)
        ranked = sorted(odds.values(), reverse=True) + [-math.inf] * 2
        full = place.basis == "undecided" and _free_output(roster, place) is None
        if (
            odds
            and (ranked[0] > SURE or (full and age > WAIT_SECONDS))
            and (ranked[0] - ranked[1] > LEAD or age > WAIT_SECONDS)
        ):
            suspect = max(odds, key=odds.__getitem__)
        in_company = any(old.company > COMPANY for output in odds for old in roster.places_of(output))
        if place.basis == "undecided" and not full and (age > WAIT_SECONDS + 0.2 or not in_company):
            roster = _with_own_output(roster, place)
    return replace(roster, suspect=suspect if roster.rules.detect else None)


def review(roster: Roster, evidence: Evidence) -> Roster:
    """Take back a move if the old place is heard too, and forget the old place if it is not."""
    for place in roster.places:
        if place.basis not in ("click", "detector") or place.output is None:
            continue
        older = [old for old in roster.places_of(place.output) if old.key < place.key and old.basis != "user"]
        if not older:
            continue
        heard = max(old.heard for old in older)
        if heard == roster.time and roster.time - place.found > 1:
            if place.clash > CLASH_SECONDS:
                moves = tuple(move for move in roster.moves if move.output != place.output)
                refuted = (*place.refuted, place.output)
                roster = replace(roster, moves=moves).with_place(
                    place, output=None, basis="undecided", refuted=refuted
                )
            else:
                roster = roster.with_place(place, clash=place.clash + evidence.seconds)
        elif place.spoken > VACATED_SECONDS and roster.time - heard > VACATED_SECONDS:
            gone = {old.key for old in older}
            roster = replace(roster, places=tuple(old for old in roster.places if old.key not in gone))
    return roster


def settle(roster: Roster, evidence: Evidence) -> Roster:
    """End each move whose talker has been heard for a while from one spot, or is not heard at all."""
    moves = []
    for move in roster.moves:
        heard = [place for place in roster.places_of(move.output) if place.heard == roster.time]
        walking = any(place.walking for place in heard)
        still = 0.0 if walking else move.still + evidence.seconds * bool(heard)
        over = still >= STILL_SECONDS or roster.time - move.time >= PATIENCE_SECONDS
        if roster.places_of(move.output) and not (over and roster.rules.hand_back):
            moves.append(replace(move, still=still))
    return replace(roster, moves=tuple(moves))


def doubtful_pairs(roster: Roster) -> list[tuple[int, int]]:
    """The places, a young and an older one, whose voices `identify` would like compared."""
    return [
        (index, other)
        for index, place in enumerate(roster.places)
        if place.basis in ("undecided", "found")
        and place.spoken <= YOUNG_SECONDS
        and roster.time - place.found < LATE_SECONDS
        for other, old in enumerate(roster.places[:index])
        if old.output is not None and _absent(roster, old.output, place)
    ]


def _absent(roster: Roster, output: int, place: Place) -> bool:
    """Whether a talker has not been heard since `place` was found."""
    return all(
        old.key < place.key and old.heard < place.found + GRACE_SECONDS for old in roster.places_of(output)
    )


def _odds(roster: Roster, index: int, evidence: Evidence) -> dict[int, float]:
    """The log odds that each absent talker, rather than a newcomer, is at a young place."""
    place, odds = roster.places[index], {}
    for other, old in enumerate(roster.places[:index]):
        if old.output is None or old.output in place.refuted or not _absent(roster, old.output, place):
            continue
        voice = evidence.likeness.get((index, other), 0.0)
        missed = min(roster.time - max(old.heard, place.found - 1), 2.0)
        dropped_out = ABSENCE * max(old.company - COMPANY / 2, 0) * missed
        odds[old.output] = max(voice + dropped_out + STRANGER, odds.get(old.output, -math.inf))
    return odds


def _free_output(roster: Roster, place: Place) -> int | None:
    """The place's own former output, the next that has never been used, or else one that was given up."""
    taken = {other.output for other in roster.places}
    if place.former is not None and place.former not in taken:
        return place.former
    if roster.used < roster.capacity:
        return roster.used
    return min(set(range(roster.capacity)) - taken - set(dict(roster.routes)), default=None)


def _with_own_output(roster: Roster, place: Place) -> Roster:
    output = _free_output(roster, place)
    assert output is not None
    roster = replace(roster, used=max(roster.used, output + 1))
    routes = dict(roster.routes)
    if output in routes:
        return roster.with_place(place, output=routes[output], basis="user")
    return roster.with_place(place, output=output, basis="found")
