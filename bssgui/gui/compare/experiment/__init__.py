"""The Experiment window: variants over many rooms or takes, with intervals."""

from PyQt6.QtWidgets import QWidget

from bssgui.engine.session import Session
lazy from bssgui.gui.compare.experiment.dialog import ExperimentDialog  # Matplotlib is slow to load


def show_experiment(parent: QWidget, session: Session | None = None, figure: str = "") -> ExperimentDialog:
    """Offer the variants of `session` over many rooms, or start one of the papers' `FIGURES`."""
    dialog = ExperimentDialog(parent.window(), session, figure)
    dialog.show()
    return dialog
