"""What stands in each slot of the lanes, from the top: a lane as snapshots number them, or one of these."""

from PyQt6.QtCore import QPointF
from PyQt6.QtGui import QPainter

from bssgui.gui import theme
from bssgui.gui.player import Player
from bssgui.gui.plots import axes
from bssgui.separation.methods import Trait

MIXTURE = 0
STATES = -1  # the map of a switching method's states
VACANT = -2  # kept for a talker to come, so that the lanes stay still when one does
TALKER_SLOTS = 3  # at least, while talkers are being found


def arrange(player: Player) -> tuple[int, ...]:
    setup = player.setup
    if not setup:
        return (MIXTURE,)
    heard = player.snapshot.listening
    outputs = set(player.talkers)
    if heard is not None and heard < setup.outputs:  # before its talker comes, it explains the silence
        outputs.add(heard)
    slots = [MIXTURE, *(output + 1 for output in sorted(outputs))]
    if setup.finds_talkers:
        slots += [VACANT] * (TALKER_SLOTS - len(outputs))
    if player.rest is not None:
        slots.append(player.rest + 1 if outputs or heard == player.rest else VACANT)
    if player.has(Trait.SWITCHING):
        slots.append(STATES)
    return tuple(slots)


def output_in(lane: int) -> int | None:
    """None for the mixture."""
    return None if lane == MIXTURE else lane - 1


def state_colour(state: int) -> int:
    """Switching states take the colours after those of the talker and the rest."""
    return state + 2


def state_name(state: int) -> str:
    return chr(ord("A") + state)


def draw_states(painter: QPainter, first: QPointF, states: int, look: theme.Theme) -> None:
    """The state map's legend."""
    for state in range(states):
        centre = first + QPointF(21 * state, 0)
        axes.draw_badge(painter, centre, state_name(state), look.source(state_colour(state)))
