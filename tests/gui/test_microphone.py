import numpy as np
import pytest
import rig as rigs
from driving import PATIENCE, eventually, talkers
from PyQt6.QtCore import QSettings, Qt

from bssgui.arrays import PRESETS
from bssgui.audio.choice import Microphone
from bssgui.gui.microphone.dialog import MicrophoneDialog
from bssgui.separation.settings import Settings

BOARD = "ReSpeaker 4 Mic Array"


@pytest.fixture
def show(qtbot, tmp_path, monkeypatch):
    def show(environment, settings=None):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        memory = QSettings(str(tmp_path / "memory.ini"), QSettings.Format.IniFormat)
        qtbot.addWidget(dialog := MicrophoneDialog(settings or Settings(), memory))
        dialog.open()
        until(qtbot, lambda: "Looking" not in dialog.levels.hint.text())
        return dialog

    return show


def until(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * PATIENCE)


def click(qtbot, button):
    assert button.isEnabled()
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def test_with_no_device_it_says_what_to_do(show, tmp_path):
    dialog = show(rigs.deaf_environment(tmp_path))
    assert "Rescan" in dialog.levels.hint.text() and not dialog.start.isEnabled()


@pytest.mark.skipif(not rigs.AVAILABLE, reason="needs PulseAudio")
def test_an_array_is_plugged_in_recognised_metered_and_remembered(show, qtbot):
    with rigs.Rig(6) as rig:
        dialog = show(rig.environment, Settings(sources=6))
        assert dialog.devices.count() == 1
        with (rig.folder / "alsa.conf").open("a") as devices:
            devices.write(
                f'pcm."{BOARD}" {{ type asym capture.pcm {{ type pulse device array.monitor }} }}\n'
            )
        click(qtbot, dialog.rescan)
        until(qtbot, lambda: dialog.devices.count() == 2)
        assert dialog.array.array() == PRESETS["respeaker-usb"].geometry
        assert not rig.captures()

        rig.feed(talkers(PATIENCE, 6) * np.array([1, 1, 0, 1, 1, 0]))  # the sixth is not a microphone
        click(qtbot, dialog.meter)
        until(qtbot, lambda: dialog.message.text() == "Channel 3 is dead.")
        assert len(dialog.levels.meters) == 6
        qtbot.keyClicks(dialog.mics, "1-3")
        assert "4 microphones, but 3 channels" in dialog.message.text() and not dialog.start.isEnabled()
        qtbot.keyClicks(dialog.mics, ",5")
        click(qtbot, dialog.start)
        assert dialog.microphone == Microphone(BOARD, "ALSA", 6)
        assert (dialog.settings.mics, dialog.settings.sources) == ((0, 1, 2, 4), 6)
        eventually(lambda: not rig.captures())

        again = show(rig.environment)
        assert BOARD in again.devices.currentItem().text() and again.mics.text() == "1-3,5"
        again.reject()
