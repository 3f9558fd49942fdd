"""Who is here and whose each place is, decided on made-up evidence with no audio.

A talker is named by their azimuth in degrees.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.separation.talkers import identity
from bssgui.separation.talkers.decisions import advance
from bssgui.separation.talkers.evidence import Evidence, Location, Sighting
from bssgui.separation.talkers.guidance import guide
from bssgui.separation.talkers.roster import Roster, Rules

MOMENT = 0.064  # seconds
ANN, BOB, CAT, FREE = 0, 90, 180, 270


def at(azimuth):
    """As four microphones on a circle of radius 4 cm hear it."""
    delays = -0.117 * np.cos(np.radians(azimuth - np.arange(0, 360, 90)))
    return Location(tuple(delays.tolist()), (0.0,) * 4)


class Room:
    """Feeds a roster what a faultless listener would report, and obeys its detector as a separator does."""

    def __init__(self, *seated, capacity=8, **rules):
        self.roster = Roster(capacity, Rules(**rules))
        self.named = []  # by the detector
        self._moments = 0
        for azimuth in seated:
            self.talk(5, azimuth)
        self.talk(20)

    def talk(self, seconds, *azimuths, sounds_like=None):
        """These talk at once, each the loudest by turns. A new place has the voice of `sounds_like`."""
        for _ in range(round(seconds / MOMENT)):
            self._moments += 1
            first = self._moments % max(len(azimuths), 1)
            voices = azimuths[first:] + azimuths[:first]
            strangers = [azimuth for azimuth in voices if not self.place(azimuth)]
            self.notice(voices, strangers[0] if strangers else None, sounds_like)

    def notice(self, voices, unexplained=None, sounds_like=None):
        places = self.roster.places
        heard = [self.place(azimuth) for azimuth in voices]
        parts = tuple(0.9 / len(voices) if place in heard else 0.0 for place in places)
        likeness = {
            (young, old): 10.0 if places[old] == self.place(sounds_like) else -2.0
            for young, old in identity.doubtful_pairs(self.roster)
            if sounds_like is not None
        }
        loudest = Sighting(at(voices[0]), 1.0) if voices else None
        other = None if unexplained is None else Sighting(at(unexplained), 0.6)
        self.roster = advance(self.roster, Evidence(MOMENT, loudest, other, parts, parts, likeness))
        if self.roster.suspect is not None:
            self.named.append(self.roster.suspect)
            self.roster = identity.mark(self.roster, self.roster.suspect, "detector")

    def walk(self, seconds, start, end):
        for azimuth in np.linspace(start, end, round(seconds / MOMENT)):
            self.talk(MOMENT, azimuth)

    def click(self, output):
        self.roster = identity.mark(self.roster, output, "click")

    def route(self, output, into):
        self.roster = identity.route(self.roster, output, into)

    def place(self, azimuth):
        return next((one for one in self.roster.places if one.location.distance(at(azimuth)) < 0.3), None)

    def outputs(self, *azimuths):
        return [self.place(azimuth).output for azimuth in azimuths]


def test_an_empty_room_and_a_single_knock_bring_no_talker():
    room = Room()
    room.talk(MOMENT, ANN)
    assert not room.roster.places
    room.talk(30)
    assert not room.roster.places and not room.roster.candidates


def test_newcomers_get_the_next_output_at_once_and_keep_it_through_a_long_pause():
    room = Room()
    for output, azimuth in enumerate([BOB, ANN, CAT]):
        room.talk(0.5, azimuth)
        assert room.outputs(azimuth) == [output]
        assert guide(room.roster).speaking == {one: one == output for one in range(output + 1)}
        room.talk(3, azimuth)
    room.talk(120, CAT)
    room.talk(1, BOB)
    assert room.outputs(BOB, ANN, CAT) == [0, 1, 2]
    assert not room.named


def test_a_reflection_beside_a_talker_is_no_talker():
    room = Room(ANN)
    for _ in range(200):
        room.notice([ANN], unexplained=ANN + 30)
    assert len(room.roster.places) == 1


def test_a_place_that_is_never_heard_again_gives_its_output_back():
    room = Room(ANN)
    while not room.place(BOB):
        room.talk(MOMENT, BOB)
    room.talk(10)
    room.talk(3, CAT)
    assert not room.place(BOB)
    assert room.outputs(ANN, CAT) == [0, 1]


def test_a_place_follows_a_walker():
    room = Room(ANN, BOB)
    room.walk(5, BOB, CAT)
    assert room.place(CAT).walking
    room.talk(6, CAT)
    assert not room.place(CAT).walking
    assert room.outputs(ANN, CAT) == [0, 1] and len(room.roster.places) == 2


def test_with_no_sign_of_a_move_a_new_place_takes_nobodys_output():
    room = Room(ANN, BOB)
    room.talk(30, FREE)
    assert room.outputs(ANN, BOB, FREE) == [0, 1, 2]


@pytest.mark.parametrize(("pause", "late"), [(0, 0), (10, 0), (0, 0.5), (0, 5)])
def test_a_click_before_or_after_the_new_place_is_found_gives_it_to_that_talker(pause, late):
    room = Room(ANN, BOB)
    room.talk(late, FREE)
    room.click(0)
    room.talk(pause, BOB)
    room.talk(1, FREE)
    assert room.outputs(FREE, BOB) == [0, 1] and room.roster.outputs == [0, 1]
    room.talk(30, FREE)
    assert not room.roster.moves and not room.place(ANN)


@pytest.mark.parametrize("late", [0, 2])
def test_a_wrong_click_is_undone_when_the_old_place_is_heard(late):
    room = Room(ANN, BOB)
    room.talk(late, FREE)
    room.click(0)
    room.talk(3, FREE)
    assert room.outputs(FREE) == [0]
    room.talk(2, ANN)
    assert room.outputs(ANN, BOB, FREE) == [0, 1, 2]


def test_a_click_when_nobody_moved_wears_off():
    room = Room(ANN, BOB)
    room.click(0)
    room.talk(6, ANN)
    room.talk(3, FREE)
    assert room.outputs(ANN, BOB, FREE) == [0, 1, 2]


def test_a_click_on_an_output_with_no_talker_does_nothing():
    roster = Room(ANN).roster
    assert identity.mark(roster, 3, "click") == roster


@pytest.mark.parametrize(
    ("after", "named", "output"), [((ANN, FREE, CAT), [1], 1), ((ANN, BOB, CAT, FREE), [], 3)]
)
def test_in_a_crowd_a_new_place_is_theirs_who_drops_out(after, named, output):
    room = Room(ANN, BOB, CAT)
    room.talk(15, ANN, BOB, CAT)
    room.talk(5, *after)
    assert room.named == named
    assert room.outputs(ANN, CAT, FREE) == [0, 2, output]


def test_sightings_between_a_talker_and_a_newcomer_do_not_lead_the_talkers_place_over():
    room = Room(ANN)
    for between in (20, 30, 45, 50, 55, 55, 55, 55):
        evidence = Evidence(MOMENT, Sighting(at(between), 0.3), Sighting(at(55), 0.25), (0.4,), (0.4,))
        room.roster = advance(room.roster, evidence)
        if len(room.roster.places) > 1:
            break
    room.talk(2, 55)
    assert room.outputs(ANN, 55) == [0, 1]


def test_a_still_talker_is_not_drawn_toward_someone_who_talks_over_them():
    room = Room(ANN, BOB)
    for _ in range(5):
        evidence = Evidence(MOMENT, Sighting(at(20), 0.5), None, (0.4, 0.4), (0.4, 0.4))
        room.roster = advance(room.roster, evidence)
    assert room.roster.places[0].location.distance(at(ANN)) < np.radians(5)


def test_a_soft_talker_in_a_crowd_is_waited_for():
    room = Room(ANN, BOB, CAT)
    room.talk(15, ANN, BOB, CAT)
    for _ in range(2):
        room.notice((ANN, BOB, CAT), unexplained=FREE)
    room.talk(6, ANN, BOB, CAT)
    assert room.place(FREE)
    room.talk(6, ANN, BOB, CAT)
    assert not room.place(FREE)


def test_a_brief_sound_gives_up_the_last_output_to_a_talker():
    room = Room(ANN, capacity=2, detect=False)
    room.talk(0.8, FREE)
    room.talk(5, BOB)
    assert room.outputs(ANN, BOB) == [0, 1]


def test_a_pause_in_a_crowd_is_no_move_to_a_place_where_nobody_is_heard():
    room = Room(ANN, BOB, CAT)
    room.talk(15, ANN, BOB, CAT)
    room.talk(0.8, ANN, CAT)
    for _ in range(2):
        room.notice((ANN, CAT), unexplained=FREE)
    assert room.place(FREE)
    room.talk(3, ANN, CAT)
    assert room.named == []


@pytest.mark.parametrize(("detect", "named", "output"), [(True, [1], 1), (False, [], 2)])
def test_the_detector_knows_a_mover_by_their_voice(detect, named, output):
    room = Room(ANN, BOB, detect=detect)
    room.talk(4, FREE, sounds_like=BOB)
    assert room.named == named
    assert room.outputs(ANN, FREE) == [0, output]


def test_a_click_overrules_the_detector():
    room = Room(ANN, BOB)
    room.talk(3, FREE, sounds_like=BOB)
    room.click(0)
    room.talk(3, FREE, sounds_like=BOB)
    assert room.outputs(FREE, BOB) == [0, 1]


@pytest.mark.parametrize("early", [False, True], ids=["after they spoke", "before they spoke"])
@pytest.mark.parametrize("into", [0, None], ids=["join", "drop"])
def test_a_join_or_a_drop_holds_and_its_output_goes_to_nobody_else(into, early):
    room = Room(ANN) if early else Room(ANN, BOB)
    room.route(1, into)
    for azimuth in BOB, ANN, CAT, BOB:
        room.talk(20, azimuth)
    assert room.outputs(ANN, BOB, CAT) == [0, into, 2]


def test_joins_chain_and_cannot_form_a_loop():
    room = Room(ANN, BOB, CAT)
    room.route(2, 1)
    room.route(1, 0)
    room.route(0, 2)
    assert room.outputs(ANN, BOB, CAT) == [0, 0, 0]


def test_with_every_output_taken_one_more_voice_goes_to_the_rest():
    room = Room(ANN, BOB, capacity=2)
    room.talk(10, ANN, BOB, CAT)
    assert room.outputs(ANN, BOB, CAT) == [0, 1, None]


def test_with_every_output_taken_a_new_place_is_the_absent_talkers():
    room = Room(ANN, BOB, capacity=2)
    room.talk(5, ANN, FREE)
    assert room.outputs(ANN, FREE) == [0, 1]


TURNS = st.tuples(
    st.sets(st.sampled_from([ANN, BOB, CAT, FREE])),  # who talks
    st.floats(0.1, 6),  # for how long
    st.none() | st.integers(0, 3),  # after a click on
    st.sampled_from([None, ANN, BOB]),  # with the voice of
)


@given(capacity=st.integers(2, 4), turns=st.lists(TURNS, max_size=8))
def test_a_talker_who_is_heard_at_their_place_never_loses_their_output(capacity, turns):
    room = Room(ANN, BOB, capacity=capacity)
    for voices, seconds, clicked, sounds_like in turns:
        if clicked is not None:
            room.click(clicked)
        room.talk(seconds, *sorted(voices), sounds_like=sounds_like)
        room.talk(0.2, ANN, BOB)
        assert room.outputs(ANN, BOB) == [0, 1]
        assert max(room.roster.outputs) < capacity
