"""One line that says what happened and what to do next. It floats, so that it never moves a control."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QEvent, QObject, QSize, Qt, QTimer, QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QFrame, QToolButton, QWidget

from bssgui.engine.snapshot import Snapshot
from bssgui.gui import icons, theme
from bssgui.gui.own_method import show_traceback
from bssgui.gui.player import Message, Player
from bssgui.gui.widgets import button, icon_button, label, mnemonic_free, row

HEIGHT, LARGE_HEIGHT = 38, 58  # px: two lines of text
MOST_WAITING = 20
NEWS_MS = 8000  # for which news stays up
PROBLEM_MS = 25000  # and a problem, or an offer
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
        self.usual_height = HEIGHT
        self._sign = QToolButton()
        self._sign.setAccessibleName(name)
        self._sign.setIconSize(QSize(18, 18))
        self._sign.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._sign.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.text = label(wrap=True)
        self.offer = button("Go on", "Do what the message offers", self._accept)
        self.closer = icon_button("close", f"Close the {name.lower()}", "Hide this message", self.dismiss)
        layout = row(self._sign, self.text, self.offer, self.closer, spacing=4, margins=(4, 1, 4, 1))
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def set_large(self, large: bool) -> None:
        self.usual_height = LARGE_HEIGHT if large else HEIGHT
        theme.set_role(self.text, self.text.property("role"), large=large)

    def display(self, message: Message, quiet: bool = False) -> None:
        """A `quiet` message is a hint: it has no frame, and cannot be closed."""
        before = self.message
        self.message = message
        if before and before.text == message.text:
            return
        if quiet:
            role = "quiet"
            icon = "info"
            colour = "muted"
        elif message.problem:
            role = "problem"
            icon = "warning"
            colour = "warning"
        else:
            role = "info"
            icon = "info"
            colour = "accent_hover"
        theme.set_role(self, role)
        theme.set_role(self.text, "muted" if quiet else "")
        icons.assign(self._sign, icon, colour)
        self.text.setText(message.text)
        self.setAccessibleDescription(message.text)
        self.closer.setVisible(not quiet)
        self.offer.setVisible(message.offer is not None)
        if message.offer:
            self.offer.setText(mnemonic_free(message.offer[0]))
            self.offer.setAccessibleName(message.offer[0])

    def dismiss(self) -> None:
        """What the cross does."""

    def _accept(self) -> None:
        if self.message and self.message.offer:
            self.message.offer[1]()


class Banner(Strip):
    """Shows the newest problem, or else the newest news. The others wait behind it."""

    def __init__(self, player: Player) -> None:
        super().__init__("Banner")
        self._player = player
        self.messages: list[Message] = []
        self._covered: QWidget | None = None
        self._faults: tuple[str, ...] = ()
        self._silent = ""
        self._fading = QTimer(self)
        self._fading.timeout.connect(self._fade)
        self.hide()
        player.told.connect(self.tell)
        player.opened.connect(self._forget_input)
        player.ticked.connect(self._tick)

    def float_over(self, widget: QWidget) -> None:
        """Lie along the top of `widget`."""
        self._covered = widget
        self.setParent(widget.parentWidget())
        widget.installEventFilter(self)

    def tell(self, message: Message) -> None:
        """A message with no text withdraws its topic. A traceback after it goes behind a button."""
        headline, _, details = message.text.partition("\n")
        if details:
            offer = ("Details", partial(show_traceback, self, message.text))
            message = replace(message, text=headline, offer=message.offer or offer)
        others = [other for other in self.messages if other.topic != message.topic]
        if message.text:
            self._keep([*others, message])
        elif others != self.messages:
            self._keep(others)

    def dismiss(self) -> None:
        self._keep(self.messages[:-1])

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self._place()
        return False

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
        top = self.messages[-1] if self.messages else None
        self.setVisible(top is not None)
        if top is None:
            self.message = None
        elif top is not self.message:
            self.display(top)
            self._place()
            self._fading.start(PROBLEM_MS if top.problem or top.offer else NEWS_MS)
        if top is None or top.standing:
            self._fading.stop()

    def _fade(self) -> None:
        if not self.underMouse():  # it is being read, or is about to be clicked
            self.dismiss()

    def _place(self) -> None:
        if self._covered:
            box = self._covered.geometry()
            box.setHeight(max(self.usual_height, self.heightForWidth(box.width())))
            self.setGeometry(box)
            self.raise_()

    def _forget_input(self) -> None:
        self._faults = ()
        self._keep([message for message in self.messages if message.topic in LASTING])

    def _tick(self, snapshot: Snapshot) -> None:
        if snapshot.silent != self._silent:
            self._silent = snapshot.silent
            self.tell(Message(snapshot.silent, problem=False, topic="silence"))
        if snapshot.faults != self._faults:
            self._faults = snapshot.faults
            text = " ".join(fault.rstrip(".") + "." for fault in snapshot.faults)
            self.tell(Message(text, topic="faults", standing=True))
        for notice in snapshot.notices:
            problem = notice.level != "info"
            if notice.reconnect:
                offer = ("Reconnect", self._player.reconnect)
                self.tell(Message(notice.text, problem, offer, "reconnect", standing=True))
            elif notice.folder:
                self.tell(saved(notice.text, notice.folder, problem))
            else:
                topic = "problem" if notice.level == "error" else notice.text
                self.tell(Message(notice.text, problem, topic=topic))
