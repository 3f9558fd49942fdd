"""The demos, with the real separator: the guide's words match what the lanes show."""

from PyQt6.QtCore import QPoint, Qt

from bssgui.dsp.direction import angle_between


def begin(user, offer):
    user.click(offer)
    user.settle()
    user.click(user.window.toolbar.stop)
    user.settle()
    return user.player.scene, user.window.workspace.coach


def lane_towards(user, azimuth):
    """The directions come from the filters, so they are a second opinion on the guide's choice."""
    aimed = [talker for talker in user.snapshot.talkers if talker.azimuth is not None]
    output = min(aimed, key=lambda talker: abs(angle_between(talker.azimuth, azimuth))).output
    return next(header for header in user.headers if header.output == output)


def test_the_coach_names_the_lane_of_the_talker_who_jumps(user):
    scene, coach = begin(user, user.window.welcome.demo)
    (move,) = scene.moves()

    user.seek(10)
    user.click(coach.offer)
    user.settle()
    user.until(lambda: "Get ready" in coach.text.text())
    lane = lane_towards(user, scene.azimuths(0)[move.talker])
    user.until(lambda: lane.name.text() == scene.names[move.talker])
    assert f"lane {lane.output + 1}" in coach.text.text()

    user.seek(move.start + 0.5)
    user.until(lambda: coach.text.text().startswith("Now!"))
    assert [header for header in user.headers if header.moved.wanted] == [lane]
    user.press(Qt.Key(Qt.Key.Key_1 + lane.output))
    user.settle()
    user.seek(move.start + 1.5)
    assert coach.text.text().startswith("Following") and lane.status.text().startswith("tracking")

    user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.settle()
    user.seek(move.start + 12)
    found = next(mark for mark in user.snapshot.marks if mark.time >= move.start - 2)
    assert (found.by, found.source) == ("detector", lane.output)
    user.until(lambda: "Nobody clicked" in coach.text.text())
    user.seek(found.time + 0.3)
    assert lane.moved.lit and "detected" in lane.status.text()
    timeline = user.window.workspace.timeline.plot
    user.click(timeline, QPoint(round(timeline.x_of(found.time)), 10))
    user.press(Qt.Key.Key_Delete)
    user.settle()
    assert found not in user.snapshot.marks and user.snapshot.cues.dismissed == (found,)

    user.click(coach.closer)
    user.seek(move.start - 1)
    assert coach.text.text().startswith("Click a lane")


def test_the_meeting_fills_the_lanes_and_one_is_dropped_and_brought_back(user):
    scene, coach = begin(user, user.window.welcome.meeting)
    assert len(user.headers) == 1 and "empty" in coach.text.text()

    user.seek(scene.talkers[1].next_heard(0) + 3)
    user.until(
        lambda: [header.name.text() for header in user.headers] == ["Mixture", *scene.names[:2], "Rest"]
    )
    assert coach.text.text().startswith(f"{scene.names[1]} speaks for the first time")
    assert not user.headers[1].speaking

    user.choose(user.headers[1], "Drop")
    user.until(lambda: user.player.talkers == (1,))
    user.settle()
    user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.until(lambda: user.player.talkers == (0, 1))
