"""Play, loop and zoom, and a line that says what is being heard."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QLabel, QSizePolicy, QWidget

from bssgui.gui import icons, theme
from bssgui.gui.compare.bench import Bench
from bssgui.gui.compare.drawing import write_within
from bssgui.gui.widgets import button, icon_button, label, row
from bssgui.ticks import clock

ZOOM_STEP = 2
ROOMY = 720  # pixels; in less, the take's name gives way to the controls


def _shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


class _Note(QLabel):
    """Takes the room that is left, and ends in an ellipsis where that is too little."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        theme.set_role(self, "caption")

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            write_within(painter, 0, self.height() / 2, self.width(), self.text())


class Transport(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench = bench
        self.play = icon_button("play", "Play or pause", "Play or pause (Space)", self._toggle_play)
        self.loop = icon_button(
            "loop", "Loop the view", "Play what is in view over and over (L)", self._toggle_loop
        )
        self.zoom_out = icon_button("remove", "Zoom out", "Zoom out (−)", lambda: bench.zoom(ZOOM_STEP))
        self.zoom_in = icon_button(
            "add", "Zoom in", "Zoom in at the cursor (+)", lambda: bench.zoom(1 / ZOOM_STEP)
        )
        self.fit = button("All", "Show the whole take (Z)", lambda: bench.show_span(0, bench.seconds), "link")
        self.cancel = button("Stop", "Stop comparing, or start again", self._toggle_work, "link")
        self.loop.setCheckable(True)
        theme.set_role(self.play, "primary")
        self.time = label(role="muted")
        self.heard = label(role="strong")
        self.note = _Note()
        self.title = label(role="muted")
        self.time.setFont(theme.font(12))
        layout = row(
            *(self.play, self.loop, 4, self.time, 8, self.zoom_out, self.zoom_in, self.fit),
            *(8, self.heard, 6, self.note, self.cancel, self.title, 12),
            spacing=2,
        )
        layout.setStretchFactor(self.note, 1)
        self.setLayout(layout)
        self._playing: bool | None = None
        bench.moved.connect(self._refresh)
        bench.changed.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.title.setVisible(self.width() > ROOMY)

    def _toggle_play(self) -> None:
        self._bench.play(not self._bench.status.playing)

    def _toggle_work(self) -> None:
        if comparison := self._bench.comparison:
            if comparison.cancelled:
                self._bench.open(self._bench.session)
            else:
                comparison.cancel()

    def _toggle_loop(self) -> None:
        self._bench.looping = self.loop.isChecked()

    def _refresh(self) -> None:
        bench = self._bench
        status = self._bench.status
        if status.playing != self._playing:
            self._playing = status.playing
            icons.assign(self.play, "pause" if status.playing else "play", "#ffffff")
        self.play.setEnabled(bench.inputs is not None)
        self.time.setText(f"{clock(status.position, 1)} / {clock(bench.seconds if bench.inputs else 0, 1)}")
        self.title.setText(_shorten(bench.comparison.title, 34) if bench.comparison else "")
        comparison = bench.comparison
        self.cancel.setVisible(bool(comparison and (comparison.cancelled or not comparison.finished)))
        self.cancel.setText("Start again" if comparison and comparison.cancelled else "Stop")
        self.heard.setText(self._heard())
        self.note.setText(self._note())

    def _heard(self) -> str:
        bench = self._bench
        if not (bench.inputs and bench.rows):
            return ""
        chosen = bench.rows[bench.row]
        if bench.mixture_heard or not (bench.result or bench.inputs.references):
            return "Mixture"
        name = _shorten(chosen.name, 20)
        return " · ".join(filter(None, [name, bench.result.variant.title if bench.result else "Reference"]))

    def _note(self) -> str:
        bench = self._bench
        comparison = self._bench.comparison
        if comparison and not comparison.finished:
            return f"Comparing… {comparison.share_done:.0%}"
        if bench.exporting and not bench.exporting.done():
            return "Exporting…"
        return bench.status.silent or "V switches variant, 1–9 talker"
