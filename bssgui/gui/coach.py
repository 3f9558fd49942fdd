"""The line above the lanes. It is always there, and says what is going on and what one can do next."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import pyqtSignal

from bssgui.engine import commands
from bssgui.engine.snapshot import Snapshot
from bssgui.gui import banner
from bssgui.gui.guide import Advice, Guide
from bssgui.gui.player import Message, Player
from bssgui.ticks import clock, number

EXAMINING = "The wheel zooms (with Ctrl, in frequency), dragging pans, and Shift+drag selects."


class Coach(banner.Strip):
    wants = pyqtSignal(object)  # the output whose Moved button is due, or None
    comparison_wanted = pyqtSignal()

    def __init__(self, player: Player) -> None:
        super().__init__("Guide")
        self._player = player
        self._guide: Guide | None = None
        self._guide_closed = False
        self._close: Callable[[], object] = self._close_guide
        self.set_large(False)
        player.opened.connect(self._reopen)
        player.ticked.connect(self._tick)

    def set_large(self, large: bool) -> None:
        super().set_large(large)
        self.setFixedHeight(self.usual_height)

    def dismiss(self) -> None:
        self._close()

    def _close_guide(self) -> None:
        self._guide_closed = True
        self._tick(self._player.snapshot)

    def _reopen(self) -> None:
        self._guide_closed = False

    def _tick(self, snapshot: Snapshot) -> None:
        player = self._player
        scene = None if self._guide_closed else player.scene
        quiet = False
        if snapshot.replay:
            advice = self._on_replay(snapshot.replay.source)
            self._close = partial(player.send, commands.StopReplay())
        elif player.selection:
            advice = self._on_selection(*player.selection)
            self._close = partial(player.select, None)
        elif scene:
            if not self._guide or self._guide.scene is not scene:
                self._guide = Guide(player, scene, self.comparison_wanted.emit)
            advice = self._guide.advise()
            self._close = self._close_guide
        else:
            advice = self._hint()
            quiet = True
        self.display(Message(advice.text, False, advice.offer), quiet)
        self.wants.emit(advice.due)

    def _hint(self) -> Advice:
        player = self._player
        if not player.talkers:
            return Advice("Listening. Nobody has spoken yet.")
        if player.live:
            text = "Click a lane to hear it alone. Replay plays the last seconds aloud, talker by talker."
            return Advice(text)
        return Advice(f"Click a lane to hear it alone. {EXAMINING}")

    def _on_replay(self, output: int | None) -> Advice:
        what = "what the microphone heard" if output is None else f"{self._player.name(output)}, separated"
        return Advice(f"Replay: {what}.")

    def _on_selection(self, start: float, end: float) -> Advice:
        player = self._player
        text = f"Selected {clock(start, 1)} to {clock(end, 1)}."
        scores = [
            f"{player.name(output)} {number(round(score, 1))} dB"
            for output, score in enumerate(player.snapshot.region_scores or ())
            if score is not None
        ]
        text += f" Score there: {', '.join(scores)}." if scores else " Export can save just this part."
        return Advice(text, ("Loop it", partial(self._loop, start)))

    def _loop(self, start: float) -> None:
        self._player.send(commands.Loop(True))
        self._player.seek(start)
        self._player.send(commands.Play())
