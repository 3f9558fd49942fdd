"""The status bar: what is open and what runs, long work with its progress, and how well audio keeps up."""

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QStatusBar, QWidget

from bssgui.engine import commands
from bssgui.engine.snapshot import Snapshot
from bssgui.gui import theme
from bssgui.gui.player import Player
from bssgui.gui.settings_form import SWITCHES
from bssgui.gui.video import Camera
from bssgui.gui.widgets import button, describe, label, row
from bssgui.separation.method import View
from bssgui.separation.methods import Trait
from bssgui.ticks import clock, counted

PATIENCE_MS = 200  # work that ends sooner is not shown
REFRESH_MS = 250


class TaskProgress(QFrame):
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
    def __init__(self, player: Player, camera: Camera) -> None:
        super().__init__()
        self._player = player
        self._camera = camera
        self.setSizeGripEnabled(False)
        self.setFixedHeight(28)
        self.summary = describe(
            label(role="caption"), "Input and method", "The input, and what the method is doing"
        )
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = TaskProgress(player, "caption")
        self.take = describe(label(role="danger"), "Recording", "The length of the take so far")
        self.video = button("Finish the video", "Stop filming the window, and save it", camera.finish, "link")
        self.video.hide()
        self.caution = describe(label(role="warning"), "Caution", "")
        tip = (
            "Load: the share of one core that separation takes. Delay: from microphone to ear when live, "
            "otherwise the method's own. Dropouts: gaps in the sound."
        )
        self.health = describe(label(role="caption"), "Load, delay and dropouts", tip)
        line = QWidget()
        parts = (self.summary, self.progress, self.take, self.video, self.caution, self.health)
        layout = row(*parts, spacing=16, margins=(10, 0, 10, 0))
        layout.setStretch(0, 1)
        line.setLayout(layout)
        self.addPermanentWidget(line, 1)
        self._soon = QTimer(self)  # figures that change with every frame cannot be read
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._refresh)
        player.ticked.connect(lambda: self._soon.isActive() or self._soon.start(REFRESH_MS))
        player.changed.connect(self._refresh)
        camera.changed.connect(self._refresh)

    def _refresh(self) -> None:
        snapshot = self._player.snapshot
        self.summary.setText("   ·   ".join(self._summary(snapshot)))
        self.take.setText(f"● Recording {clock(int(snapshot.take.seconds))}" if snapshot.take else "")
        self.video.setText(f"● Finish the video, {clock(int(self._camera.seconds))}")
        self.video.setVisible(self._camera.running)
        skipping = "Adaptation is being skipped, so that the sound goes on"
        cautions = {
            "No sound output": snapshot.silent,
            "CPU overloaded": skipping if snapshot.shedding else "",
        }
        self.caution.setText("   ·   ".join(text for text, why in cautions.items() if why))
        describe(self.caution, "Caution", " ".join(cautions.values()).strip())
        dropouts = counted(snapshot.dropouts, "dropout")
        health = f"load {snapshot.load:.0%}   ·   delay {snapshot.delay * 1000:.0f} ms   ·   {dropouts}"
        self.health.setText(health if snapshot.stream else "")
        theme.set_role(self.health, "warning" if snapshot.dropouts else "caption")

    def _summary(self, snapshot: Snapshot) -> list[str]:
        player = self._player
        stream = snapshot.stream
        if not (stream and stream.setup):
            return []
        settings = stream.setup.settings
        mics = len(stream.setup.mics)
        used = f"{mics} of {stream.channels}" if mics < stream.channels else str(mics)
        parts = []
        if settings.uses("prime"):
            parts.append("Best quality: from the whole file, not causal")
        elif not settings.causal:
            parts.append("not causal: learnt from the whole file")
        elif player.seekable:
            parts.append("Live: frame by frame")
        parts.append(f"{used} channels, {stream.rate / 1000:g} kHz")
        if stream.setup.finds_talkers:
            parts.append(f"{counted(len(player.talkers), 'talker')} found" if player.talkers else "listening")
        if snapshot.beams and player.talkers and (activity := self._activity(snapshot.beams.view)):
            parts.append(activity)
        if settings.published:
            added = any(map(settings.uses, SWITCHES))
            parts.append("as published, with additions" if added else "as published")
        return parts

    def _activity(self, view: View) -> str:
        player = self._player
        talkers = player.talkers[:1] if player.has(Trait.EXTRACTS) else player.talkers
        phases = {output: phase for output, phase in enumerate(view.phases) if output in talkers}
        if movers := [player.name(output) for output, phase in phases.items() if phase == "tracking"]:
            return f"{view.rule} tracking {' and '.join(movers)}"
        if player.rest is not None:  # the lanes say who speaks, and there is no more to tell
            return ""
        return f"{view.rule} {next(iter(phases.values()), '')}"
