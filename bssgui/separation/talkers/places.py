"""Decide where the voices are: who is heard, where the places have gone, and whether there is a new one.

Distances are `Location.distance`, about an angle in radians.
"""

import math

from msgspec.structs import replace

from bssgui.separation.talkers.evidence import Evidence, Location, Sighting
from bssgui.separation.talkers.roster import Candidate, Place, Roster

# Hearing. Other talkers' reflections give a silent place up to the floors.
DIRECT_FLOOR, CLEAR_DIRECT = 0.13, 0.35  # of the onsets
SHARE_FLOOR, CLEAR_SHARE = 0.1, 0.04  # of the separated sound
HOLD_SECONDS, CROWD_HOLD_SECONDS = 0.2, 3.0  # over which activity fades: alone, and more in a crowd
LISTENING = 0.03  # the least activity of a place whose next words the onsets might miss
LINGER_SECONDS = 1.5  # for which that is so of whoever spoke last: noise may cover them
STRAY_SECONDS = 0.15  # for which a silent place can seem to be heard in a crowd
TOGETHER_SECONDS = 0.35  # within which two who are heard are talking at once
COMPANY_SECONDS = 6.0  # the memory of that

# Following
REACH = 0.4  # within which a sighting is a still talker's
NEW_REACH = 0.15  # more, while they have hardly been heard
WALKING_REACH = 0.4  # at most so much more in all, as they walk
FOLLOWING = 0.7  # the share of the way to a sighting that a place goes, for each unit of its strength
BLEND = 0.4  # the others' part of the onsets, at which a sighting lies between talkers and says little
ANCHOR_SECONDS = 1.5

# Finding
MOST_PLACES = 12
DOUBT = 0.1  # the strength that a sighting needs to be any evidence
AUDIBLE = 0.18  # the strength below which the loudest sound in a quiet room may be only a noise that swells
BONUS = 1.5  # for being the loudest sound
PROOF = 0.5  # the evidence that makes a candidate a place; it takes two sightings at least
RIVAL = 0.3  # the share of that from which a candidate claims the sightings near it
CANDIDATE_SECONDS = 3.0  # over which a candidate's evidence fades
AGREEMENT = 0.25  # between sightings of one candidate
SHADOW = 0.6  # within which a sound that is not the loudest is taken for a known talker's reflection

# Forgetting
YOUNG_SECONDS = 2.0  # of speech, until which a place may turn out to be a mistake
GHOST_SECONDS = 0.3  # a place that is heard for less, and then no more, is one
SAME = 0.2  # and so is one that comes this near to an older one
CROWD_PATIENCE_SECONDS = 8.0  # more to wait in a crowd, where a soft talker is seldom heard
FORGOTTEN_SECONDS = 20.0  # of silence, without `keep_talkers`


def listen(roster: Roster, evidence: Evidence) -> Roster:
    """Note who is heard in this moment."""
    step = evidence.seconds
    now = roster.time + step
    fade = math.exp(-step / hold_seconds(roster))
    talking = sum(now - place.heard < TOGETHER_SECONDS for place in roster.places)
    all_worn = roster.all_worn  # two wearers' levels cancel in the onsets
    latest = max([place.heard for place in roster.places], default=now)
    places = []
    for place, direct, share in zip(roster.places, evidence.direct, evidence.shares, strict=True):
        clear = direct > CLEAR_DIRECT or share > CLEAR_SHARE
        together = talking > 1 and now - place.heard < TOGETHER_SECONDS
        streak = place.streak + step if clear else 0.0
        lingers = place.heard == latest and now - latest < min(place.spoken, LINGER_SECONDS)
        least = LISTENING if lingers or all_worn else 0.0
        heard = replace(
            place,
            activity=max(fade * place.activity, direct - DIRECT_FLOOR, share - SHARE_FLOOR, least),
            heard=now if clear else place.heard,
            streak=streak,
            confirmed=now if streak > STRAY_SECONDS or direct > CLEAR_DIRECT else place.confirmed,
            spoken=place.spoken + step if clear else place.spoken,
            company=place.company + (together - place.company) * step / COMPANY_SECONDS,
        )
        places.append(heard)
    crowding = roster.crowding
    if talking:
        memory = min(now - places[0].found + 1, COMPANY_SECONDS)
        crowding += ((talking > 1) - crowding) * step / memory
    return replace(roster, time=now, places=tuple(places), crowding=crowding)


def hold_seconds(roster: Roster) -> float:
    """Over which activity fades. In a crowd a soft talker is seldom heard clearly, though they talk on."""
    return HOLD_SECONDS + CROWD_HOLD_SECONDS * roster.crowding**2


def sifted(roster: Roster, evidence: Evidence) -> Evidence:
    """Where everyone wears a mic, a sound that is near to none of them is two wearers at once."""
    if len(roster.places) < 2 or len(roster.places[0].location.levels) < 3 or not roster.all_worn:
        return evidence
    loudest, unexplained = (
        seen if seen and seen.location.worn else None for seen in (evidence.loudest, evidence.unexplained)
    )
    return replace(evidence, loudest=loudest, unexplained=unexplained)


def follow(roster: Roster, evidence: Evidence) -> Roster:
    """Move a place toward each sighting that is within its reach."""
    loudest, unexplained = evidence.loudest, evidence.unexplained
    leader = _nearest(roster, loudest.location) if loudest else None
    if loudest and leader:
        others = sum(evidence.direct) - evidence.direct[roster.places.index(leader)]
        purity = 1.0 if leader.location.panned else max(1 - others / BLEND, 0.1)  # pans' parts are unsure
        own = Sighting(loudest.location, purity * loudest.strength)
        roster = _moved(roster, leader, own, evidence.seconds)
    if unexplained and unexplained.strength > DOUBT:
        other = _nearest(roster, unexplained.location)
        if other and not (leader and other.key == leader.key):
            roster = _moved(roster, other, unexplained, evidence.seconds)
    return roster


def discover(roster: Roster, evidence: Evidence) -> Roster:
    """Gather evidence for sound from where no place is, and make it a place once there is enough."""
    fade = math.exp(-evidence.seconds / CANDIDATE_SECONDS)
    candidates = [
        Candidate(old.location, fade * old.evidence) for old in roster.candidates if old.evidence > PROOF / 25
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
    """Forget a place that was a mistake. Its output counts as never used."""
    if not roster.rules.keep_talkers:
        roster = roster.without([old for old in roster.places if roster.time - old.heard > FORGOTTEN_SECONDS])
    mistake = _ghost(roster) or _blend(roster)
    if not mistake:
        return roster
    roster = roster.without([mistake])
    return replace(roster, used=roster.used - ({mistake.output} - set(roster.outputs)))


def _ghost(roster: Roster) -> Place | None:
    """A young place that has slid onto an older one, or is no longer heard.

    One that was heard for more than a moment stays, unless a talker is left waiting for its output.
    """
    waiting = any(one.basis == "undecided" and one.spoken > YOUNG_SECONDS for one in roster.places)
    patience = YOUNG_SECONDS + CROWD_PATIENCE_SECONDS * roster.crowding
    for index, place in enumerate(roster.places):
        if place.basis == "user" or place.spoken > YOUNG_SECONDS:
            continue
        unheard = (waiting or place.spoken < GHOST_SECONDS) and roster.time - place.heard > patience
        if unheard or any(place.location.distance(older.location) < SAME for older in roster.places[:index]):
            return place
    return None


def _blend(roster: Roster) -> Place | None:
    """In a stereo mix, two that sound together seem to be one between them: so of too many, an inner one."""
    if len(roster.places) <= max(roster.capacity, 2) or not all(
        place.location.panned for place in roster.places
    ):
        return None
    inner = sorted(roster.places, key=lambda place: place.location.levels[0])[1:-1]
    return min(inner, key=lambda place: place.spoken)


def _nearest(roster: Roster, location: Location) -> Place | None:
    """The nearest of the places that have `location` within their reach.

    Two who talk at once are sighted between them, which looks like a walk. So no reach grows to a candidate.
    """
    rivals = [one.location for one in roster.candidates if one.evidence > RIVAL * PROOF]
    contested = any(rival.distance(location) < AGREEMENT for rival in rivals)
    best, least = None, math.inf
    for place in roster.places:
        unrest = 0.0 if contested else place.unrest
        reach = REACH + min(2 * unrest + NEW_REACH * max(1 - place.spoken, 0), WALKING_REACH)
        distance = place.location.distance(location)
        if distance < min(least, reach):
            best, least = place, distance
    return best


def _moved(roster: Roster, place: Place, sighting: Sighting, seconds: float) -> Roster:
    worn = place.anchor.worn
    if worn and not sighting.location.worn:
        return roster  # nobody walks away from their own mic: this is two at once
    location = place.location.toward(sighting.location, min(max(FOLLOWING * sighting.strength, 0), 0.6))
    anchor = place.anchor.toward(location, seconds / ANCHOR_SECONDS)
    unrest = 0.0 if worn else location.distance(anchor)
    return roster.with_place(place, location=location, anchor=anchor, unrest=unrest)


def _support(roster: Roster, evidence: Evidence) -> float:
    """How much this moment's unexplained sound speaks for a new place."""
    if not (evidence.loudest and evidence.unexplained) or BONUS * evidence.unexplained.strength <= DOUBT:
        return 0.0
    seen = evidence.unexplained.location
    loudest = seen.distance(evidence.loudest.location) < AGREEMENT
    in_shadow = not loudest and any(place.location.distance(seen) < SHADOW for place in roster.places)
    if in_shadow or _nearest(roster, seen):
        return 0.0
    talk = any(roster.time - place.heard < LINGER_SECONDS for place in roster.places)
    clarity = 1.0 if talk else min(evidence.loudest.strength / AUDIBLE, 1.0)
    return min(clarity * evidence.unexplained.strength * (BONUS if loudest else 1) - DOUBT, 0.7 * PROOF)


def _with_new_place(roster: Roster, location: Location) -> Roster:
    """With no room left, the place that has been silent longest and is no talker's seat gives way."""
    if len(roster.places) >= max(MOST_PLACES, roster.capacity + 1):
        seats = [roster.seat_of(output) for output in roster.outputs]
        spare = [place for place in roster.places if place not in seats]
        roster = roster.without([min(spare, key=lambda place: place.heard)])
    place = Place(
        roster.keys, location, location, found=roster.time, heard=roster.time, confirmed=roster.time
    )
    return replace(roster, places=(*roster.places, place), keys=roster.keys + 1)
