"""A form with a row for each of `OPTIONS` that has an effect on the chosen method."""

from collections.abc import Collection
from typing import Any

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from bssgui.arrays.geometry import Geometry
from bssgui.audio.channels import parse_channels
from bssgui.errors import InputError
from bssgui.gui.widgets import choice, column, describe, fill, label
from bssgui.separation.methods import BASELINES, METHODS, MethodInfo
from bssgui.separation.settings import OPTIONS, Settings
from bssgui.separation.setup import Setup

ON_TOOLBAR = ("method", "sources", "array", "prime")  # the main window has these outside its form
SWITCHES = [name for name, option in OPTIONS.items() if option.addition and option.kind is bool]
COUNTED_FROM_ONE = {"reference_mic"}
UNITS = {"fft": "samples", "hop": "samples", "direction": "degrees"}


def explain(name: str) -> str:
    """An option's help, as a tooltip."""
    option = OPTIONS[name]
    ours = " This project's own addition, not in the papers." if option.addition else ""
    return f"{option.help[0].upper()}{option.help[1:]}.{ours}"


def methods_beside(settings: Settings) -> dict[str, MethodInfo]:
    """Those to choose from: the tables', and that of `settings`, which may be in neither."""
    return METHODS | BASELINES | {settings.method: settings.info}


class SettingsForm(QWidget):
    """Holds no settings of its own: answer `edited` with `show_settings`. An empty field means automatic."""

    edited = pyqtSignal(dict)

    def __init__(self, skip: Collection[str] = ()) -> None:
        super().__init__()
        self.editors: dict[str, QWidget] = {}
        self._published = False
        self._basics = QFormLayout()
        self._additions = QFormLayout()
        self._heading = label("This project's additions", "strong")
        self._note = label(role="caption", wrap=True)
        for form, spacing in ((self._basics, 6), (self._additions, 3)):
            form.setVerticalSpacing(spacing)
            form.setHorizontalSpacing(14)
            form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, option in OPTIONS.items():
            if name not in skip and option.kind is not Geometry:
                editor = self.editors[name] = describe(self._editor(name), option.label, explain(name))
                if option.kind is bool:
                    self._form(name).addRow(editor)
                else:
                    unit = f" ({UNITS[name]})" if name in UNITS else ""
                    self._form(name).addRow(option.label + unit, editor)
        self.setLayout(column(self._basics, 8, self._heading, self._note, self._additions, None, spacing=4))

    def show_settings(self, settings: Settings, setup: Setup | None = None, live: bool = False) -> None:
        """`setup` tells what the automatic values came to."""
        self._published = settings.published
        self._note.setText(_note(settings))
        for words in (self._heading, self._note):
            words.setVisible(any(map(settings.applies, SWITCHES)))
        for name, editor in self.editors.items():
            value = getattr(settings, name)
            self._form(name).setRowVisible(editor, settings.applies(name) and not (live and name == "prime"))
            if isinstance(editor, QCheckBox):
                editor.setChecked(settings.uses(name))
            elif isinstance(editor, QComboBox):
                automatic = {None: "Automatic"} if getattr(Settings, name) is None else {}
                names = {key: key.title() for key in OPTIONS[name].choices}
                if name == "method":
                    names = {key: info.label for key, info in methods_beside(settings).items()}
                fill(editor, {**automatic, **names}, value)
            elif isinstance(editor, QLineEdit) and not editor.isModified():
                editor.setText(_text(name, value))
                resolved = _text(name, getattr(setup, name, None))
                editor.setPlaceholderText(f"Automatic: {resolved}" if resolved else "Automatic")

    def _form(self, name: str) -> QFormLayout:
        return self._additions if OPTIONS[name].addition else self._basics

    def _editor(self, name: str) -> QWidget:
        option = OPTIONS[name]
        if option.choices:
            return choice("", "", lambda value: self.edited.emit({name: value}))
        if option.kind is bool:
            box = QCheckBox(f"{option.label} (not causal)" if name == "prime" else option.label)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.clicked.connect(lambda checked: self.edited.emit(self._switched(name, checked)))
            return box
        field = QLineEdit()
        field.editingFinished.connect(lambda: self._typed(name, field))
        return field

    def _switched(self, name: str, on: bool) -> dict[str, bool | None]:
        """An addition is stored only where it departs from the usual, which As published makes off."""
        if name == "published":
            return {**{switch: getattr(Settings, switch) for switch in SWITCHES}, "published": on}
        if OPTIONS[name].usual and on != self._published:
            return {name: None}
        return {name: on}

    def _typed(self, name: str, field: QLineEdit) -> None:
        if field.isModified():
            field.setModified(False)
            field.clearFocus()
            try:
                changes = {name: _value(name, field.text().strip())}
            except InputError:
                self.edited.emit({})  # puts the old value back
                raise
            self.edited.emit(changes)


def _note(settings: Settings) -> str:
    if not settings.published:
        return "Not in the papers."
    if any(map(settings.uses, SWITCHES)):
        return "The paper's method, with only the additions that are ticked."
    return "All off: the method runs as published. Tick one to add just that."


def _text(name: str, value: Any) -> str:
    if isinstance(value, tuple):
        in_order = len(value) > 2 and value == tuple(range(value[0], value[-1] + 1))
        return f"{value[0] + 1}-{value[-1] + 1}" if in_order else ", ".join(str(each + 1) for each in value)
    return "" if value is None else f"{value + (name in COUNTED_FROM_ONE):g}"


def _value(name: str, text: str) -> Any:
    option = OPTIONS[name]
    if not text:
        return getattr(Settings, name)
    if option.kind is tuple:
        return parse_channels(text)
    first = name in COUNTED_FROM_ONE
    low, high = (limit + first for limit in option.limits or (float("-inf"), float("inf")))
    try:
        number = option.kind(text.replace(",", ".").replace("−", "-").rstrip("°"))
    except ValueError:
        number = None
    if number is None or not low <= number <= high:
        kind = "whole number" if option.kind is int else "number"
        raise InputError(f"{option.label} must be a {kind} from {low:g} to {high:g}, not “{text}”")
    return number - first
