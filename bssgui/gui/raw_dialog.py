"""Ask how a file with no header is to be read."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PyQt6.QtCore import QSettings, Qt
from PyQt6.QtWidgets import QDialog, QFormLayout, QWidget

from bssgui.audio.raw import ENCODINGS, RawFormat
from bssgui.errors import InputError
from bssgui.gui.fields import number_box
from bssgui.gui.widgets import button, choice, column, fill, label, row
from bssgui.separation.setup import RATES
from bssgui.ticks import clock

USUAL = RawFormat("s16le", 4, 16000)
MOST_CHANNELS = 64


class RawDialog(QDialog):
    def __init__(self, path: Path, chosen: Callable[[RawFormat], object], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Samples with no header")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(400)
        self._bytes = path.stat().st_size
        last = USUAL
        with suppress(InputError):
            last = RawFormat.parse(QSettings().value("raw", "", str))
        self.encoding = choice("Samples", "How each sample is stored", lambda _: self._show_length())
        fill(self.encoding, {key: f"{name} ({key})" for key, name in ENCODINGS.items()}, last.encoding)
        tip = "How many channels are interleaved."
        self.channels = number_box("Channels", tip, (1, MOST_CHANNELS), last.channels)
        self.rate = number_box("Sample rate", "Samples a second.", RATES, last.rate, " Hz", step=8000)
        self.length = label(role="caption", wrap=True)
        self.ok = button("Open", "Read the file in this way", self.accept, "primary")
        self.ok.setDefault(True)
        form = QFormLayout()
        form.setHorizontalSpacing(16)
        for editor in (self.encoding, self.channels, self.rate):
            form.addRow(editor.accessibleName(), editor)
        question = label(f"{path.name} does not say how it was recorded.", "strong", wrap=True)
        buttons = row(None, button("Cancel", "Open nothing", self.reject), self.ok)
        self.setLayout(column(question, 6, form, self.length, 8, buttons, margins=(22, 18, 22, 18)))
        for box in (self.channels, self.rate):
            box.valueChanged.connect(self._show_length)
        self._show_length()
        self.accepted.connect(lambda: QSettings().setValue("raw", str(self.raw)))
        self.accepted.connect(lambda: chosen(self.raw))

    @property
    def raw(self) -> RawFormat:
        return RawFormat(self.encoding.currentData(), round(self.channels.value()), round(self.rate.value()))

    def _show_length(self) -> None:
        """The one check that there is."""
        frames, left_over = divmod(self._bytes, self.raw.frame_bytes)
        doubt = " The file's size does not divide evenly, so this may be wrong." if left_over else ""
        self.length.setText(f"Read so, it lasts {clock(frames / self.raw.rate, 1)}.{doubt}")
