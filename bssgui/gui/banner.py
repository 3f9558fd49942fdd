"""One line above the lanes that says what happened and what to do next."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PyQt6.QtCore import QSize, Qt, QTimer, QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QFrame, QSizePolicy, QToolButton

from bssgui.engine.snapshot import Snapshot
from bssgui.gui import icons, theme
from bssgui.gui.player import Message, Player
from bssgui.gui.widgets import button, icon_button, label, mnemonic_free, row

MOST_WAITING = 20
NEWS_MS = 8000  # for which news that offers nothing stays up
LASTING = ("saved", "crash", "silence")  # topics that outlive their input


def reveal(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))


def saved(text: str, folder: Path, problem: bool = False) -> Message:
    return Message(text, problem, ("Show folder", partial(reveal, folder)), "saved")


class Strip(QFrame):
    """Shows a `Message`, with a button for its offer and one to close it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.message: Message | None = None
        self._sign = QToolButton()
        self._sign.setAccessibleName(name)
        self._sign.setIconSize(QSize(18, 18))
        self._sign.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._sign.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.text = label(wrap=True)
        self.offer = button("Go on", "Do what the message offers", self._accept)
        self.closer = icon_button("close", f"Close the {name.lower()}", "Hide this message", self.dismiss)
        layout = row(self._sign, self.text, self.offer, self.closer, spacing=4, margins=(4, 3, 4, 3))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setMinimumHeight(38)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def display(self, message: Message | None) -> None:
        before, self.message = self.message, message
        self.setVisible(message is not None)
        if message and (before is None or before.text != message.text):
            theme.set_role(self, "problem" if message.problem else "info")
            icons.assign(
                self._sign, *(("warning", "warning") if message.problem else ("info", "accent_hover"))
            )
            self.text.setText(message.text)
            self.setAccessibleDescription(message.text)
            self.offer.setVisible(message.offer is not None)
            if message.offer:
                self.offer.setText(mnemonic_free(message.offer[0]))
                self.offer.setAccessibleName(message.offer[0])

    def dismiss(self) -> None:
        self.display(None)

    def _accept(self) -> None:
        if self.message and self.message.offer:
            self.message.offer[1]()


class Banner(Strip):
    """Shows the newest problem, or else the newest news. The others wait behind it."""

    def __init__(self, player: Player) -> None:
        super().__init__("Banner")
        self._player = player
        self.messages: list[Message] = []
        self._faults: tuple[str, ...] = ()
        self._silent = ""
        self._fading = QTimer(self)
        self._fading.setSingleShot(True)
        self._fading.timeout.connect(self.dismiss)
        player.told.connect(self.tell)
        player.opened.connect(self._forget_input)
        player.ticked.connect(self._tick)

    def tell(self, message: Message) -> None:
        """A message with no text withdraws its topic."""
        others = [other for other in self.messages if other.topic != message.topic]
        if message.text or others != self.messages:
            self._keep(others + [message] * bool(message.text))

    def dismiss(self) -> None:
        self._keep(self.messages[:-1])

    def _accept(self) -> None:
        message = self.message
        self.dismiss()
        if message and message.offer:
            message.offer[1]()

    def _keep(self, messages: list[Message]) -> None:
        # Silence comes last, because the status bar tells of it too.
        self.messages = sorted(
            messages[-MOST_WAITING:], key=lambda each: (each.problem, each.topic != "silence")
        )
        self.display(self.messages[-1] if self.messages else None)
        self._fading.stop()
        if self.message and not (self.message.problem or self.message.offer):
            self._fading.start(NEWS_MS)

    def _forget_input(self) -> None:
        self._faults = ()
        self._keep([message for message in self.messages if message.topic in LASTING])

    def _tick(self, snapshot: Snapshot) -> None:
        if snapshot.silent != self._silent:
            self._silent = snapshot.silent
            self.tell(Message(snapshot.silent, problem=False, topic="silence"))
        if snapshot.faults != self._faults:
            self._faults = snapshot.faults
            self.tell(Message(" ".join(fault.rstrip(".") + "." for fault in snapshot.faults), topic="faults"))
        for notice in snapshot.notices:
            problem = notice.level != "info"
            if notice.reconnect:
                self.tell(Message(notice.text, problem, ("Reconnect", self._player.reconnect), "reconnect"))
            elif notice.folder:
                self.tell(saved(notice.text, notice.folder, problem))
            else:
                self.tell(Message(notice.text, problem, topic="problem" if problem else notice.text))
