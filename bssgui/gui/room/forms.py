"""The controls under the floor plan. Each form shows a scene, and asks for changes to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QSignalBlocker, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QDoubleSpinBox, QGridLayout, QLayout, QWidget

from bssgui.audio.recording import SUFFIXES, Recording
from bssgui.gui import icons
from bssgui.gui.dialogs import ask_open
from bssgui.gui.fields import number_box
from bssgui.gui.geometry import ArrayChooser
from bssgui.gui.widgets import button, choice, fill, label, row
from bssgui.scenes import Scene, editing
from bssgui.scenes.scene import LIMITS, NOISES, VOICES

type Change = Callable[[Scene], Scene]
NO_NOISE = LIMITS["diffuse_noise_db"][0] - 1  # the value of its box that stands for none
OWN_FILE = "Your own file…"


class PlaceBoxes(QWidget):
    """x and y in the room."""

    typed = pyqtSignal(float, float)

    def __init__(self, whose: str) -> None:
        super().__init__()
        limits = (0, LIMITS["room side"][1])
        self.boxes = [number_box(axis, f"{axis} of {whose}.", limits, 0, " m", 2, 0.1) for axis in "xy"]
        for box in self.boxes:
            box.setPrefix(f"{box.accessibleName()} ")
            box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
            box.setMinimumWidth(60)
            box.valueChanged.connect(lambda: self.typed.emit(*(box.value() for box in self.boxes)))
        self.setLayout(row(*self.boxes, spacing=6))

    def show_place(self, place: Sequence[float]) -> None:
        """A box in which someone is typing is left alone."""
        for box, value in zip(self.boxes, place, strict=False):
            if not (box.hasFocus() and (field := box.lineEdit()) and field.isModified()):
                _set(box, round(value, 2))


class SourceForm(QWidget):
    """The selected talker or noise."""

    changed = pyqtSignal(object)  # a Change
    picked = pyqtSignal(int)
    placed = pyqtSignal(int, float, float)  # a source, and where to in metres
    script_wanted = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._index = 0
        self.who = _narrow(choice("Source", "The talker or noise to change or move.", self.picked.emit))
        self.voice = _narrow(
            choice("Sound", "What it plays: a built-in sound, or a file.", self._choose_voice)
        )
        self.level = _box("Level", "How loud it is from its first place.", "level_db", 0, 1)
        self.add_talker = button(
            "Talker",
            "Add a talker, and to a circle or line a microphone if it needs one.",
            lambda: self.changed.emit(editing.with_talker),
        )
        self.add_noise = button("Noise", "Add a noise.", lambda: self.changed.emit(editing.with_noise))
        self.remove = button("Remove", "Remove this talker or noise.", self._remove)
        self.still = button("Keep still", "Erase its path: it stays at its first place.", self._keep_still)
        self.place = PlaceBoxes("where it is now. Typing moves it, as a drag does")
        self.script = button(
            "Times…", "Type where it is at what time, and when it sounds.", self.script_wanted.emit
        )
        for adder in (self.add_talker, self.add_noise):
            icons.assign(adder, "add", "muted")
        lines = {
            "Source": row(self.who, self.still, spacing=6),
            "Sound": row(self.voice, self.level, spacing=6),
            "Place": row(self.place, self.script, spacing=6),
            "": row(self.add_talker, self.add_noise, None, self.remove, spacing=6),
        }
        for title in ("Source", "Sound", "Place"):
            lines[title].setStretch(0, 1)
        for control in (self.still, self.level, self.script):
            control.setFixedWidth(92)
        _lay_out(self, lines)
        self.level.valueChanged.connect(lambda level: self._change(level_db=level))
        self.place.typed.connect(lambda x, y: self.placed.emit(self._index, x, y))

    def show_scene(self, scene: Scene, index: int) -> None:
        self._index = index
        source = scene.sources[index]
        talks = index < len(scene.talkers)
        fill(self.who, dict(enumerate(scene.names)), index)
        sounds = VOICES if talks else NOISES
        own = (VOICES | NOISES).get(source.voice, Path(source.voice).name)
        self.voice.clear()  # two files may have one name
        fill(self.voice, sounds | {source.voice: own, "": OWN_FILE}, source.voice)
        _set(self.level, source.level_db)
        self.still.setEnabled(len(source.path) > 1)
        self.remove.setEnabled(not talks or len(scene.talkers) > 1)
        self.add_talker.setEnabled(len(scene.talkers) < LIMITS["talkers"][1])
        self.add_noise.setEnabled(len(scene.noises) < LIMITS["noises"][1])

    def use_file(self, path: Path) -> None:
        Recording(path).close()  # refuses what is not audio
        self._change(voice=str(path.absolute()), name=path.stem, offset=0)

    def _choose_voice(self, voice: str) -> None:
        if voice:
            self._change(voice=voice, name=self.voice.currentText())
        else:
            self._change()  # the list goes back to what plays, in case no file is chosen
            patterns = " ".join(f"*{suffix}" for suffix in SUFFIXES)
            ask_open(self, "Choose a sound", f"Audio ({patterns})", lambda paths: self.use_file(paths[0]))

    def _change(self, **changes: Any) -> None:
        self.changed.emit(
            lambda scene: scene.with_source(self._index, replace(scene.sources[self._index], **changes))
        )

    def _keep_still(self) -> None:
        self.changed.emit(
            lambda scene: editing.dragged(scene, self._index, 0, *scene.sources[self._index].place(0))
        )

    def _remove(self) -> None:
        self.changed.emit(lambda scene: scene.with_source(self._index, None))


class RoomForm(QWidget):
    """The room's size and echo, and the array."""

    changed = pyqtSignal(object)  # a Change

    def __init__(self) -> None:
        super().__init__()
        self.sides = (
            _box("Width", "The room's width.", "room side", 1, 0.5),
            _box("Depth", "The room's depth.", "room side", 1, 0.5),
            _box("Height", "The room's height.", "room height", 1, 0.2),
        )
        self.rt60 = _box("RT60", "How long an echo takes to fall by 60 dB.", "rt60", 2, 0.05)
        self.seconds = _box("Length", "How long the scene lasts.", "seconds", 0, 10)
        self.array = ArrayChooser(optional=False)
        self.place = PlaceBoxes("the array's centre")
        self.diffuse = number_box(
            "Diffuse noise",
            "Noise from all around, against a talker at 0 dB.",
            (NO_NOISE, LIMITS["diffuse_noise_db"][1]),
            NO_NOISE,
            " dB",
            0,
            5,
        )
        self.diffuse.setSpecialValueText("None")
        self.diffuse.setFixedWidth(80)
        times = row(self.rt60, 4, label("Length", "muted"), self.seconds, spacing=6)
        times.setStretch(0, 1)
        times.setStretch(3, 1)
        _lay_out(
            self,
            {
                "Size": row(*self.sides, spacing=6),
                "RT60": times,
                "Array": row(self.array),
                "Centre": row(self.place, 4, label("Noise", "muted"), self.diffuse, spacing=6),
            },
        )
        for side in self.sides:
            side.valueChanged.connect(self._resize)
        self.rt60.valueChanged.connect(
            lambda rt60: self.changed.emit(lambda scene: replace(scene, rt60=rt60))
        )
        self.seconds.valueChanged.connect(
            lambda seconds: self.changed.emit(lambda scene: replace(scene, seconds=seconds))
        )
        self.diffuse.valueChanged.connect(self._set_noise)
        self.place.typed.connect(
            lambda x, y: self.changed.emit(lambda scene: editing.with_array_at(scene, x, y))
        )
        self.array.array_changed.connect(
            lambda array: self.changed.emit(lambda scene: replace(scene, array=array))
        )

    def show_scene(self, scene: Scene) -> None:
        for box, value in zip(
            (*self.sides, self.rt60, self.seconds), (*scene.room, scene.rt60, scene.seconds), strict=True
        ):
            _set(box, value)
        _set(self.diffuse, NO_NOISE if scene.diffuse_noise_db is None else scene.diffuse_noise_db)
        self.array.set_array(scene.array)
        self.place.show_place(scene.array_at)

    def _set_noise(self, level: float) -> None:
        self.changed.emit(lambda scene: replace(scene, diffuse_noise_db=None if level == NO_NOISE else level))

    def _resize(self) -> None:
        width, depth, height = (side.value() for side in self.sides)
        self.changed.emit(lambda scene: editing.resized(scene, (width, depth, height)))


def _box(name: str, tip: str, limit: str, decimals: int, step: float) -> QDoubleSpinBox:
    least, most, unit = LIMITS[limit]
    box = number_box(name, tip, (least, most), least, unit, decimals, step)
    box.setMinimumWidth(76)
    return box


def _set(box: QDoubleSpinBox, value: float) -> None:
    if box.value() != value:  # or a number that is half typed would be lost
        with QSignalBlocker(box):
            box.setValue(value)


def _narrow(chooser: QComboBox) -> QComboBox:
    """A long name must not widen the tab."""
    chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    chooser.setMinimumContentsLength(4)
    return chooser


def _lay_out(form: QWidget, lines: Mapping[str, QLayout]) -> None:
    grid = QGridLayout(form)
    grid.setContentsMargins(0, 8, 0, 0)
    grid.setSpacing(6)
    for number, (title, line) in enumerate(lines.items()):
        grid.addWidget(label(title, "muted"), number, 0)
        grid.addLayout(line, number, 1)
    grid.setColumnStretch(1, 1)
    grid.setRowStretch(len(lines), 1)
