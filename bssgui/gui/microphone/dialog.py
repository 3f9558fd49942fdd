"""The microphone dialog. It lists and meters devices through an engine of its own."""

from contextlib import suppress
from dataclasses import replace

from PyQt6.QtCore import QSettings, QSize, Qt, pyqtSignal
from PyQt6.QtWidgets import QDialog, QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QWidget

from bssgui.arrays import PRESETS, Geometry, suggest_preset
from bssgui.audio.capture import MOST_INPUTS
from bssgui.audio.channels import parse_channels
from bssgui.audio.choice import Device, Microphone
from bssgui.engine import commands
from bssgui.engine.client import Engine
from bssgui.engine.snapshot import Stream
from bssgui.errors import InputError
from bssgui.gui.fields import number_box
from bssgui.gui.geometry import ArrayChooser
from bssgui.gui.microphone.levels import InputMeters
from bssgui.gui.microphone.memory import Choice, choices, recall, remember
from bssgui.gui.widgets import button, card, choice, column, describe, fill, label, row, tooltip
from bssgui.separation.settings import Settings
from bssgui.separation.setup import Setup

RATES: dict[int | None, str] = {None: "The device's own"}
RATES |= {rate: f"{rate / 1000:g} kHz" for rate in (16000, 32000, 44100, 48000, 96000)}
CLAIMED_INPUTS = 32  # a sound server's devices claim at least this many, whatever they have


class MicrophoneDialog(QDialog):
    """Call `open`. Once it is accepted, `microphone` and `settings` are what to open."""

    microphone: Microphone
    _woken = pyqtSignal()

    def __init__(self, settings: Settings, memory: QSettings, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Microphone")
        self.settings = settings
        self._memory = memory
        self._listed: tuple[Device, ...] | None = None
        self._devices: list[Device] = []
        self._metering: Microphone | None = None
        self._outdated = 0  # the number of the last stream that was not of `_metering`
        self._judged: object = None
        self._trouble = ""  # the engine's last complaint

        self.devices = describe(QListWidget(), "Devices", "The sound devices that can record.")
        self.rescan = button("Rescan", "Look again, after plugging something in.", self._rescan)
        self.inputs = number_box("Inputs", "How many of the device's channels to open.", (0, MOST_INPUTS))
        self.inputs.setSpecialValueText("All")
        self.rate = choice("Sample rate", "The rate to open the device at.", lambda rate: self._update())
        fill(self.rate, RATES, None)
        self.array = ArrayChooser(self)
        self.mics = describe(
            QLineEdit(), "Microphones", "Which channels are microphones, such as 2-5 or 1,3,4."
        )
        self.note = label(role="caption", wrap=True)
        self.meter = button("Show levels", "Open the device, and meter each of its channels.", self._update)
        self.meter.setCheckable(True)
        self.levels = InputMeters()
        self.heading = label(role="heading")
        self.message = label(role="warning", wrap=True)
        self.start = button("Start", "Capture from this device, and separate it.", self.accept, "primary")
        self._lay_out()

        self.devices.currentRowChanged.connect(lambda _: self._show_device())
        self.devices.itemDoubleClicked.connect(lambda _: self.start.click())
        self.inputs.valueChanged.connect(lambda _: self._update())
        self.mics.textEdited.connect(lambda _: self._update())
        self.array.array_changed.connect(self._use_array)
        self._woken.connect(self._poll, Qt.ConnectionType.QueuedConnection)
        self.engine = Engine(wake=self._wake)
        self.destroyed.connect(lambda _=None, engine=self.engine: engine.close())
        self.engine.send(commands.ListDevices())
        self._update()

    def done(self, result: int) -> None:
        if result == QDialog.DialogCode.Accepted and (device := self._device):
            self.microphone = self._microphone(device)
            self.settings = self._settings()
            remember(self._memory, Choice(self.microphone, self.array.array(), self.mics.text()))
        self.engine.close()  # now, so that the device is free for the window's engine
        super().done(result)

    @property
    def _device(self) -> Device | None:
        index = self.devices.currentRow()
        return self._devices[index] if 0 <= index < len(self._devices) else None

    def _lay_out(self) -> None:
        form = QFormLayout()
        for field in (self.inputs, self.rate, self.array, self.mics):
            form.addRow(field.accessibleName(), field)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.devices.setMinimumSize(380, 150)
        self.devices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for text in (self.note, self.message):
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
            text.setMinimumHeight(56)
        left = column(
            row(label("Device", "heading"), None, self.rescan), self.devices, form, self.note, spacing=10
        )
        right = column(
            row(self.heading, None, self.meter), self.levels, self.message, margins=(14, 12, 14, 12)
        )
        right.setStretch(1, 1)
        cancel = button("Cancel", "Close, and change nothing.", self.reject)
        muted = label("Listening starts muted. Wear headphones before you unmute.", "muted")
        body = row(left, card(right), spacing=16)
        self.setLayout(
            column(body, row(muted, None, cancel, self.start), spacing=14, margins=(16, 16, 16, 16))
        )
        for each in (self.rescan, self.meter, cancel):
            each.setAutoDefault(False)
        self.start.setDefault(True)
        self.devices.setFocus()
        self.resize(860, 480)

    def _wake(self) -> None:
        with suppress(RuntimeError):  # Qt has deleted the dialog, and its engine is about to be closed
            self._woken.emit()

    def _poll(self) -> None:
        if not (snapshot := self.engine.poll()):
            return
        if snapshot.devices is not None and snapshot.devices != self._listed and self.engine.settled:
            self._list(snapshot.devices)
        if snapshot.notices:
            self._trouble = snapshot.notices[-1].text
        self._show_state()

    def _rescan(self) -> None:
        """In a new process, which also leaves a hung sound driver behind."""
        self.meter.setChecked(False)
        self._update()
        self.engine.reconnect()
        self.engine.send(commands.ListDevices())
        self._trouble = ""

    def _list(self, devices: tuple[Device, ...]) -> None:
        before = self._device
        known = self._devices
        self._listed = devices
        self._devices = [device for device in devices if device.inputs]
        self.devices.blockSignals(True)
        self.devices.clear()
        for device in self._devices:
            self.devices.addItem(_item(device))

        def appeal(device: Device) -> tuple[int, ...]:
            just_plugged_in = bool(known) and device not in known
            array = bool(suggest_preset(device.name))
            used_last = any(last.is_of(device.name, device.host) for last in choices(self._memory)[:1])
            inputs = device.inputs if device.inputs < CLAIMED_INPUTS else 2
            return just_plugged_in, device == before, used_last, array, inputs, device.directness

        if self._devices:
            self.devices.setCurrentRow(self._devices.index(max(self._devices, key=appeal)))
        self.devices.blockSignals(False)
        if self._device != before:
            self._show_device()

    def _show_device(self) -> None:
        if device := self._device:
            preset = suggest_preset(device.name)
            usual = recall(self._memory, device)
            plain = Microphone(device.name, device.host)
            if preset and not usual:
                usual = Choice(replace(plain, inputs=min(preset.inputs, device.inputs)), preset.geometry, "")
            usual = usual or Choice(plain, self.settings.array, "")
            self.inputs.blockSignals(True)
            self.inputs.setMaximum(min(device.inputs, MOST_INPUTS))
            self.inputs.setValue(usual.microphone.inputs or 0)
            self.inputs.blockSignals(False)
            fill(self.rate, RATES, usual.microphone.rate)
            self.array.set_array(usual.array)
            self.mics.setText(usual.mics)
        self._update()

    def _use_array(self, array: Geometry | None) -> None:
        self.mics.clear()
        self._update()

    def _microphone(self, device: Device) -> Microphone:
        return Microphone(device.name, device.host, int(self.inputs.value()) or None, self.rate.currentData())

    @property
    def _stream(self) -> Stream | None:
        """What is being metered."""
        stream = self.engine.snapshot.stream
        return stream if self._metering and stream and stream.number > self._outdated else None

    @property
    def _channels(self) -> int:
        """How many will be opened; 0 if that is not known yet."""
        listed = self._device.inputs if self._device and self._device.inputs < CLAIMED_INPUTS else 0
        return self._stream.channels if self._stream else int(self.inputs.value()) or listed

    def _settings(self) -> Settings:
        """The window's, less what these microphones cannot do."""
        array = self.array.array()
        typed = self.mics.text().strip()
        old = self.settings
        mics = parse_channels(typed) if typed else None
        count = len(mics or array or range(self._channels or MOST_INPUTS))
        return replace(
            old,
            array=array,
            mics=mics,
            direction=old.direction if array else None,
            reference_mic=old.reference_mic if old.reference_mic in range(count) else None,
        )

    def _update(self) -> None:
        """Meter what is now chosen, if levels were asked for."""
        device = self._device
        wanted = self._microphone(device) if device and self.meter.isChecked() else None
        if wanted != self._metering:
            self._metering = wanted
            self._trouble = ""
            self._outdated = self.engine.snapshot.stream.number if self.engine.snapshot.stream else 0
            self.engine.send(commands.OpenMicrophone(wanted, None) if wanted else commands.Close())
        self._show_state()

    def _show_state(self) -> None:
        device = self._device
        snapshot = self.engine.snapshot
        array = self.array.array()
        stream = self._stream
        channels = self._channels
        mics = tuple(range(channels))
        mismatch = ""
        try:
            settings = self._settings()
            if channels:
                mics = Setup.resolve(settings, channels, self.rate.currentData() or 48000).mics
        except InputError as error:
            mismatch = _MONO if channels == 1 else str(error)
        for control in (self.inputs, self.rate, self.array, self.mics, self.meter):
            control.setEnabled(bool(device))
        self.start.setEnabled(bool(device) and not mismatch)
        self.array.set_channels(channels or None)
        mapped = array and array.channels and ", ".join(str(channel + 1) for channel in array.channels)
        self.mics.setPlaceholderText(mapped or "All channels")
        preset = next((preset for preset in PRESETS.values() if preset.geometry == array), None)
        self.note.setText(f"{preset.note} {preset.doubt}".strip() if preset else "" if array else _NO_ARRAY)
        self.heading.setText(f"{channels} channels at {stream.rate / 1000:g} kHz" if stream else "Levels")
        self.meter.setText("Hide levels" if self.meter.isChecked() else "Show levels")
        self.levels.show_levels(snapshot.inputs if stream else None, mics)
        if device:
            waiting = "" if self._trouble else "Opening the device…"
            self.levels.hint.setText(
                waiting if self._metering else "Press Show levels, then tap each microphone."
            )
        else:
            self.levels.hint.setText("Looking for devices…" if self._listed is None else _NO_DEVICE)
        if stream and self._judged != (stream.number, mics):
            self._judged = stream.number, mics
            self.engine.send(commands.JudgeChannels(mics))
        faults = snapshot.faults if stream else ()
        problems = [
            text[0].upper() + text[1:].rstrip(".") + "."
            for text in (self._trouble, mismatch, *faults)
            if text
        ]
        self.message.setText("\n".join(problems))


_MONO = "This device gives one channel, and separation needs at least 2. An array may need its raw firmware."
_NO_ARRAY = "Separation works without the array's geometry. Beampatterns and directions need it."
_NO_DEVICE = "No device can record. Plug in the array, close any program that holds it, and press Rescan."


def _item(device: Device) -> QListWidgetItem:
    item = QListWidgetItem(str(device))
    if device.inputs < CLAIMED_INPUTS:
        item.setText(f"{device} · {device.inputs} in · {device.rate / 1000:g} kHz")
    item.setToolTip(tooltip(item.text()))
    item.setSizeHint(QSize(0, 28))
    return item
