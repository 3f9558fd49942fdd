"""The status bar: what is open and what runs, long work with its progress, and how well audio keeps up."""

from __future__ import annotations

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QStatusBar, QWidget

from bssgui.engine import commands
from bssgui.engine.snapshot import Snapshot
from bssgui.gui import theme
from bssgui.gui.player import Player
from bssgui.gui.widgets import button, describe, label, row
from bssgui.separation.methods import Trait
from bssgui.ticks import clock

PATIENCE_MS = 200  # work that ends sooner is not shown
REFRESH_MS = 250


class Progress(QFrame):
    """The engine's long work, if there is any."""

    def __init__(self, player: Player, role: str) -> None:
        super().__init__()
        self._player = player
        self.text = label(role=role)
        self.bar = describe(QProgressBar(), "Progress", "How much of the work is done")
        self.bar.setFixedWidth(150)
        self.cancel = button("Cancel", "Give up this work", lambda: player.send(commands.Cancel()), "link")
        self.setLayout(row(self.text, self.bar, self.cancel))
        self._patience = QTimer(self)
        self._patience.setSingleShot(True)
        self._patience.timeout.connect(self.show)
        self.hide()
        player.ticked.connect(self._refresh)
        player.changed.connect(self._refresh)

    def _refresh(self) -> None:
        task = self._player.snapshot.task
        if not (task or self._player.opening):
            self._patience.stop()
            self.hide()
            return
        if self.isHidden() and not self._patience.isActive():
            self._patience.start(PATIENCE_MS)
        self.text.setText(task.label if task else "Opening")
        self.cancel.setVisible(bool(task and task.cancellable))
        self.bar.setMaximum(1000 if task and task.done is not None else 0)
        self.bar.setValue(round(1000 * ((task and task.done) or 0)))


class StatusBar(QStatusBar):
    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.setSizeGripEnabled(False)
        self.setFixedHeight(28)
        self.summary = describe(
            label(role="caption"), "Input and method", "What is open, and what the method is doing"
        )
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = Progress(player, "caption")
        self.take = describe(label(role="danger"), "Recording", "The length of the take so far")
        self.caution = describe(label(role="warning"), "Caution", "")
        tip = (
            "Load: the share of one core that separation takes. Delay: from microphone to ear when live, "
            "otherwise the method's own. Dropouts: gaps in the sound."
        )
        self.health = describe(label(role="caption"), "Load, delay and dropouts", tip)
        line = QWidget()
        parts = (self.summary, self.progress, self.take, self.caution, self.health)
        layout = row(*parts, spacing=16, margins=(10, 0, 10, 0))
        layout.setStretch(0, 1)
        line.setLayout(layout)
        self.addPermanentWidget(line, 1)
        self._soon = QTimer(self)  # figures that change with every frame cannot be read
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._refresh)
        player.ticked.connect(lambda: self._soon.isActive() or self._soon.start(REFRESH_MS))
        player.changed.connect(self._refresh)

    def _refresh(self) -> None:
        snapshot = self._player.snapshot
        self.summary.setText("   ·   ".join(self._summary(snapshot)))
        self.take.setText(f"● Recording {clock(int(snapshot.take.seconds))}" if snapshot.take else "")
        cautions = {
            "No sound output": snapshot.silent,
            "CPU overloaded": "Adaptation is being skipped, so that the sound goes on" * snapshot.shedding,
        }
        self.caution.setText("   ·   ".join(text for text, why in cautions.items() if why))
        describe(self.caution, "Caution", " ".join(cautions.values()).strip())
        dropouts = f"{snapshot.dropouts} dropout{'s' * (snapshot.dropouts != 1)}"
        health = f"load {snapshot.load:.0%}   ·   delay {snapshot.delay * 1000:.0f} ms   ·   {dropouts}"
        self.health.setText(health if snapshot.stream else "")
        theme.set_role(self.health, "warning" if snapshot.dropouts else "caption")

    def _summary(self, snapshot: Snapshot) -> list[str]:
        stream, setup = snapshot.stream, self._player.setup
        if not (stream and setup):
            return []
        used = f"{len(setup.mics)} of " * (len(setup.mics) < stream.channels)
        parts = [stream.name, f"{used}{stream.channels} channels, {stream.rate / 1000:g} kHz"]
        if snapshot.beams:
            view = snapshot.beams.view
            phases = view.phases[:1] if self._player.has(Trait.EXTRACTS) else view.phases
            movers = [self._player.name(index) for index, phase in enumerate(phases) if phase == "tracking"]
            parts.append(
                f"{view.rule} tracking {' and '.join(movers)}" if movers else f"{view.rule} {view.phases[0]}"
            )
        parts += ["as published"] * setup.settings.published
        return parts + ["not causal: learnt from the whole file"] * (not setup.settings.causal)
