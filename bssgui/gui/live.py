"""Sound devices and takes: the microphone, the speaker, Record and Keep."""

import json
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from platformdirs import user_music_path
from PyQt6.QtCore import QObject, QSettings, Qt
from PyQt6.QtWidgets import QMenu, QWidget

from bssgui.audio.choice import Device, Microphone
from bssgui.engine import commands
from bssgui.engine.snapshot import Snapshot
from bssgui.gui import dialogs
from bssgui.gui.export_dialog import unused_folder
from bssgui.gui.player import Message, Player
from bssgui.gui.widgets import mnemonic_free
from bssgui.separation.methods import Trait
from bssgui.separation.settings import Settings
lazy from bssgui.gui.microphone.dialog import MicrophoneDialog


class Live(QObject):
    def __init__(self, player: Player, window: QWidget) -> None:
        super().__init__(window)
        self._player = player
        self._window = window
        self._devices: tuple[Device, ...] | None = None
        self._muted = False
        saved = json.loads(QSettings().value("speaker", "null", str))
        self.speaker = saved and Device(**saved)
        if self.speaker:
            player.send(commands.ChooseSpeaker(self.speaker))
        self.speakers = QMenu("&Output device", window)
        self.speakers.aboutToShow.connect(partial(player.send, commands.ListDevices()))
        self._list_speakers()
        player.opened.connect(self._advise_headphones)
        player.ticked.connect(self._tick)

    @property
    def takes(self) -> Path:
        return Path(QSettings().value("takes", str(user_music_path() / "bssgui"), str))

    def ask_for_microphone(self) -> None:
        player = self._player
        settings = player.settings if player.live else player.carried
        if Trait.ONLINE not in settings.info.traits:
            settings = replace(settings, method=Settings.method)
        dialog = MicrophoneDialog(replace(settings, prime=False), QSettings(), self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.accepted.connect(lambda: self.listen_to(dialog.microphone, dialog.settings))
        dialog.open()

    def listen_to(self, microphone: Microphone, settings: Settings) -> None:
        self._player.open(commands.OpenMicrophone(microphone, settings))

    def ask_for_takes_folder(self) -> None:
        dialogs.ask_folder(
            self._window, "Keep takes in", lambda folder: QSettings().setValue("takes", str(folder))
        )

    def toggle_recording(self) -> None:
        recording = self._player.snapshot.take is not None
        self._player.send(
            commands.StopRecording() if recording else commands.Record(self._new_folder("take"))
        )

    def toggle_replay(self) -> None:
        self._player.send(commands.StopReplay() if self._player.snapshot.replay else commands.Replay())

    def keep(self) -> None:
        self._player.send(commands.KeepLast(self._new_folder("kept")))

    def _new_folder(self, kind: str) -> Path:
        return unused_folder(self.takes, f"{datetime.now():%Y-%m-%d %H.%M.%S} {kind}")

    def _advise_headphones(self) -> None:
        if self._player.live:
            text = "Listening is muted, as loudspeakers feed back. Put on headphones first, or use Replay."
            unmute = partial(self._player.send, commands.Mute(False))
            self._player.told.emit(Message(text, False, ("Unmute", unmute), "headphones"))

    def _tick(self, snapshot: Snapshot) -> None:
        if snapshot.replay or (self._muted and not snapshot.muted):
            self._player.told.emit(Message("", topic="headphones"))
        self._muted = snapshot.muted
        if snapshot.devices != self._devices:
            self._devices = snapshot.devices
            self._list_speakers()

    def _list_speakers(self) -> None:
        self.speakers.clear()
        for device in (None, *(device for device in self._devices or () if device.outputs)):
            action = self.speakers.addAction(mnemonic_free(str(device or "System default")))
            assert action
            action.setCheckable(True)
            action.setChecked(str(device) == str(self.speaker))
            action.triggered.connect(
                partial(self._choose_speaker, device), Qt.ConnectionType.QueuedConnection
            )

    def _choose_speaker(self, device: Device | None, _checked: bool = False) -> None:
        self.speaker = device
        QSettings().setValue("speaker", json.dumps(device and asdict(device)))
        self._player.send(commands.ChooseSpeaker(device))
        self._list_speakers()
