"""The Experiment window: variants over many rooms or takes, with intervals."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PyQt6.QtWidgets import QWidget

    from bssgui.engine.session import Session
    from bssgui.gui.compare.experiment.dialog import ExperimentDialog


def show_experiment(parent: QWidget, session: Session | None = None, figure: str = "") -> ExperimentDialog:
    """Offer the variants of `session` over many rooms, or start one of the papers' `FIGURES`."""
    from bssgui.gui.compare.experiment.dialog import ExperimentDialog  # Matplotlib is slow to load

    dialog = ExperimentDialog(parent.window(), session, figure)
    dialog.show()
    return dialog
