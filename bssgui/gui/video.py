"""A video of the window with the sound of the lane being heard, for a talk.

The sound is the clock: a pause leaves nothing in the video, and a late picture never shifts the sound.
"""

from pathlib import Path

import numpy as np
from PyQt6.QtCore import QObject, Qt, pyqtSignal
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QWidget

from bssgui.engine import commands
from bssgui.engine.snapshot import Snapshot
from bssgui.errors import explain
from bssgui.gui import dialogs
from bssgui.gui.banner import saved
from bssgui.gui.player import Message, Player
lazy from bssgui.gui.film import Film


class Camera(QObject):
    changed = pyqtSignal()
    _ended = pyqtSignal(Message)

    def __init__(self, player: Player, window: QWidget) -> None:
        super().__init__(window)
        self._player = player
        self._window = window
        self._film: Film | None = None
        self._closing: list[Film] = []
        self._ended.connect(player.told, Qt.ConnectionType.QueuedConnection)
        player.ticked.connect(self._tick)
        player.opened.connect(self.finish)

    @property
    def running(self) -> bool:
        return self._film is not None

    @property
    def seconds(self) -> float:
        return self._film.seconds if self._film else 0.0

    def toggle(self) -> None:
        if self.running:
            self.finish()
        else:
            dialogs.ask_save(self._window, "Record a video", "bssgui", {"mp4": "MP4 video"}, self._start)

    def finish(self, wait: bool = False) -> None:
        if self._film:
            self._player.send(commands.Tap(False))
            self._film.close()
            self._closing.append(self._film)
            self._film = None
            self.changed.emit()
        while wait and self._closing:
            self._closing.pop().join()

    def _start(self, path: Path) -> None:
        def ended(error: Exception | None) -> None:
            if error:
                self._ended.emit(Message(f"The video was not saved: {explain(error)}"))
            else:
                self._ended.emit(saved(f"Saved the video as {path}.", path.parent))

        player = self._player
        if player.stream:
            size = self._window.size() * self._window.devicePixelRatioF()
            self._film = Film(path, (size.width(), size.height()), player.stream.rate, ended)
            player.send(commands.Tap(True))
            if player.seekable:
                player.send(commands.Play())
            self.changed.emit()

    def _tick(self, snapshot: Snapshot) -> None:
        film = self._film
        if film and (film.failed or not snapshot.stream or snapshot.stream.rate != film.rate):
            self.finish()
        elif film and snapshot.sound is not None and len(snapshot.sound):
            picture = self._picture() if film.wants_picture else None
            film.add(snapshot.sound * 10 ** (snapshot.gain / 20), picture)

    def _picture(self) -> np.ndarray:
        """(height, width, 4) uint8: red, green, blue and padding."""
        image = self._window.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        pixels = image.constBits()
        assert pixels is not None
        return np.frombuffer(pixels.asstring(image.sizeInBytes()), np.uint8).reshape(image.height(), -1, 4)
