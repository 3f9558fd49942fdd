"""Decide where the voices are: follow the known places, and find new ones."""

from __future__ import annotations

import math

from msgspec.structs import replace

from bssgui.separation.talkers.evidence import Evidence, Location, Sighting
from bssgui.separation.talkers.roster import Candidate, Place, Roster

MOST_PLACES = 12
REACH = 0.4  # within which a sighting is a still talker's, in about radians
WALKING_REACH = 0.4  # at most so much more, for one who walks
SHADOW = 0.6  # within which a sound that is not the loudest is taken for a known talker's reflection
AGREEMENT = 0.25  # between sightings of one candidate
SAME = 0.2  # places that come this near are one
FOLLOWING = 0.7  # the share of the way to a clear sighting that a place goes
ANCHOR_SECONDS = 1.5
DOUBT = 0.1  # the strength that a sighting needs to be any evidence of a new place
PROOF = 0.5  # the evidence that makes a candidate a place; it takes two sightings at least
BONUS = 1.5  # for being the loudest sound
CANDIDATE_SECONDS = 3.0  # over which a candidate's evidence fades
HOLD_SECONDS = 0.2  # over which activity fades
CROWD_HOLD = 3.0
CROWD_POWER = 2
CROWD_SECONDS = 0.4
FORGOTTEN_SECONDS = 20.0
COMPANY_SECONDS = 6.0
DIRECT_FLOOR = 0.13
SHARE_FLOOR = 0.1
CLEAR_DIRECT = 0.35
CLEAR_SHARE = 0.04
UNREST_GAIN = 2.0
YOUNG_SECONDS = 2.0
GHOST_SECONDS = 0.3
NEW_REACH = 0.15


def listen(roster: Roster, evidence: Evidence) -> Roster:
    """Note who is heard in this moment."""
    step, now = evidence.seconds, roster.time + evidence.seconds
    hold = hold_seconds(roster)
    places = []
    recent = sum(now - place.heard < 0.3 for place in roster.places)
    for place, direct, share in zip(roster.places, evidence.direct, evidence.shares, strict=True):
        clear = direct > CLEAR_DIRECT or share > CLEAR_SHARE
        together = recent > 1 and now - place.heard < 0.3
        activity = max(place.activity * math.exp(-step / hold), direct - DIRECT_FLOOR, share - SHARE_FLOOR)
        places.append(
            replace(
                place,
                activity=activity,
                heard=now if clear else place.heard,
                spoken=place.spoken + step * clear,
                company=place.company + (together - place.company) * step / COMPANY_SECONDS,
            )
        )
    talking = sum(now - place.heard < CROWD_SECONDS for place in places)
    crowding = roster.crowding
    if talking:
        memory = min(now - places[0].found + 1, COMPANY_SECONDS)
        crowding += ((talking > 1) - crowding) * step / memory
    return replace(roster, time=now, places=tuple(places), crowding=crowding)


def hold_seconds(roster: Roster) -> float:
    """Over which activity fades. In a crowd a soft talker is seldom heard clearly, though they talk on."""
    return HOLD_SECONDS + CROWD_HOLD * roster.crowding**CROWD_POWER


def follow(roster: Roster, evidence: Evidence) -> Roster:
    """Move a place toward each sighting that is within its reach."""
    loudest, unexplained = evidence.loudest, evidence.unexplained
    leader = loudest and nearest(roster, loudest.location)
    if loudest and leader:
        roster = _moved(roster, leader, loudest, evidence.seconds)
    if unexplained and unexplained.strength > DOUBT:
        other = nearest(roster, unexplained.location)
        if other and not (leader and other.key == leader.key):
            roster = _moved(roster, other, unexplained, evidence.seconds)
    return roster


def discover(roster: Roster, evidence: Evidence) -> Roster:
    """Gather evidence for sound from where no place is, and make it a place once there is enough."""
    fade = math.exp(-evidence.seconds / CANDIDATE_SECONDS)
    candidates = [
        Candidate(old.location, fade * old.evidence) for old in roster.candidates if old.evidence > 0.02
    ]
    support = _support(roster, evidence)
    if support > 0 and evidence.unexplained:
        seen = evidence.unexplained.location
        agreeing = [old for old in candidates if old.location.distance(seen) < AGREEMENT]
        old = max(agreeing, key=lambda candidate: candidate.evidence, default=Candidate(seen, 0.0))
        total = old.evidence + support
        location = old.location.toward(seen, support / total)
        candidates = [other for other in candidates if other is not old]
        if total > PROOF:
            roster = _with_new_place(roster, location)
        else:
            candidates.append(Candidate(location, total))
    return replace(roster, candidates=tuple(candidates))


def tidy(roster: Roster) -> Roster:
    """Forget the places that were mistakes: one that is never heard, or a new one that slides onto another."""
    if not roster.rules.keep_talkers:
        roster = roster.without([old for old in roster.places if roster.time - old.heard > FORGOTTEN_SECONDS])
    for index, place in enumerate(roster.places):
        if place.basis == "user" or place.spoken > YOUNG_SECONDS:
            continue
        ghost = place.spoken < GHOST_SECONDS and roster.time - place.heard > YOUNG_SECONDS
        if ghost or any(place.location.distance(older.location) < SAME for older in roster.places[:index]):
            roster = roster.without([place])
            return replace(roster, used=roster.used - ({place.output} - set(roster.outputs)))
    return roster


def nearest(roster: Roster, location: Location) -> Place | None:
    """The nearest of the places that have `location` within their reach."""
    best, least = None, math.inf
    for place in roster.places:
        distance = place.location.distance(location)
        if distance < min(least, REACH + WALKING_REACH) and distance < _reach(place):
            best, least = place, distance
    return best


def _reach(place: Place) -> float:
    return REACH + min(UNREST_GAIN * place.unrest + NEW_REACH * max(1 - place.spoken, 0), WALKING_REACH)


def _moved(roster: Roster, place: Place, sighting: Sighting, seconds: float) -> Roster:
    share = min(max(FOLLOWING * sighting.strength, 0), 0.6)
    location = place.location.toward(sighting.location, share)
    anchor = place.anchor.toward(location, seconds / ANCHOR_SECONDS)
    return roster.with_place(place, location=location, anchor=anchor, unrest=location.distance(anchor))


def _support(roster: Roster, evidence: Evidence) -> float:
    """How much this moment's unexplained sound speaks for a new place."""
    if not (evidence.loudest and evidence.unexplained) or BONUS * evidence.unexplained.strength <= DOUBT:
        return 0.0
    seen = evidence.unexplained.location
    loudest = seen.distance(evidence.loudest.location) < AGREEMENT
    if nearest(roster, seen):
        return 0.0
    if not loudest and any(place.location.distance(seen) < SHADOW for place in roster.places):
        return 0.0
    return min(evidence.unexplained.strength * (BONUS if loudest else 1) - DOUBT, 0.7 * PROOF)


def _with_new_place(roster: Roster, location: Location) -> Roster:
    places = roster.places
    if len(places) == MOST_PLACES:
        return roster
    place = Place(roster.keys, location, location, found=roster.time, heard=roster.time)
    return replace(roster, places=(*places, place), keys=roster.keys + 1)
