import numpy as np
from PyQt6.QtCore import QPoint, Qt

from bssgui.dsp.direction import angle_between


def test_the_coach_names_the_lane_of_the_talker_who_jumps(user):
    coach = user.window.workspace.coach
    user.click(user.window.welcome.demo)
    user.settle()
    user.click(user.window.toolbar.stop)
    scene = user.player.scene
    (move,) = scene.moves()

    user.seek(10)
    user.click(coach.offer)
    user.settle()
    assert "Get ready" in coach.text.text()
    # The directions come from the filters, so they are a second opinion on the coach's choice.
    truth = scene.azimuths(0)[move.talker]
    output = int(np.argmin([abs(angle_between(each, truth)) for each in user.snapshot.beams.azimuths]))
    assert f"lane {output + 1}" in coach.text.text()
    assert user.headers[output + 1].name.text() == scene.names[move.talker]

    user.seek(move.start + 12)
    found = next(mark for mark in user.snapshot.marks if mark.time >= move.start - 2)
    assert (found.by, found.source) == ("detector", output) and "Nobody clicked" in coach.text.text()
    user.seek(found.time + 0.3)
    assert user.headers[output + 1].moved.lit and "detected" in user.headers[output + 1].status.text()
    timeline = user.window.workspace.timeline.plot
    user.click(timeline, QPoint(round(timeline.x_of(found.time)), 10))
    user.press(Qt.Key.Key_Delete)
    user.settle()
    assert found not in user.snapshot.marks and user.snapshot.cues.dismissed == (found,)

    user.seek(move.start + 0.5)
    assert coach.text.text().startswith("Now!")
    assert [header.output for header in user.headers if header.moved.wanted] == [output]
    user.press(Qt.Key(Qt.Key.Key_1 + output))
    user.settle()
    user.seek(move.start + 1.5)
    assert coach.text.text().startswith("Following")
    assert user.headers[output + 1].status.text().startswith("tracking")

    user.click(coach.closer)
    user.seek(move.start - 1)
    assert not coach.isVisible()
