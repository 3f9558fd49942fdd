"""Fields for numbers."""

from PyQt6.QtWidgets import QDoubleSpinBox

from bssgui.gui.widgets import describe


def number_box(
    name: str,
    tip: str,
    limits: tuple[float, float],
    value: float = 0,
    unit: str = "",
    decimals: int = 0,
    step: float = 1,
) -> QDoubleSpinBox:
    """A spin box that states its limits, and reports a typed number only once it is finished."""
    box = describe(QDoubleSpinBox(), name, f"{tip} From {limits[0]:g} to {limits[1]:g}{unit}.")
    box.setDecimals(decimals)
    box.setRange(*limits)
    box.setSingleStep(step)
    box.setSuffix(unit)
    box.setValue(value)
    box.setKeyboardTracking(False)
    box.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
    return box
