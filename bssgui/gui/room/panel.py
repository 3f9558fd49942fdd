"""The Room tab. It holds the scene while it is being changed, and hands each new one to the window."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QStackedLayout, QTabWidget, QWidget

from bssgui.dsp.direction import fold
from bssgui.engine.snapshot import Snapshot
from bssgui.gui.dialogs import ask_open, ask_save
from bssgui.gui.geometry.dialog import EDITED
from bssgui.gui.room.forms import Change, RoomForm, SourceForm
from bssgui.gui.room.readings import Reader
from bssgui.gui.room.script import ScriptDialog
from bssgui.gui.room.view import RoomView
from bssgui.gui.widgets import button, column, label, row
from bssgui.scenes import Scene, editing, load_scene, save_scene
from bssgui.scenes.files import SUFFIX
from bssgui.scenes.scene import GLIDE_SECONDS, STEP_SECONDS

LEAD_SECONDS = 0.1  # a drag starts this far past the playhead, in sound that is not yet on its way out
PATIENCE_SECONDS = 0.3  # with an engine that is still working out the last drag
SETTLE_SECONDS = 0.25  # a run of changes, as from a held spin button, reopens the scene once
NEW_TIP = "Start a room of your own, with two talkers."


class RoomPanel(QWidget):
    scene_dragged = pyqtSignal(object, float)  # a scene that sounds the same before that time
    scene_edited = pyqtSignal(object)  # anything else about it has changed
    scene_opened = pyqtSignal(object)
    compare_requested = pyqtSignal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.scene: Scene | None = None
        self.view = RoomView()
        self.sources = SourceForm()
        self.room = RoomForm()
        self.status = label(role="caption")
        self._snapshot = Snapshot()
        self._reader = Reader()
        self._targets: dict[int, tuple[float, float]] = {}  # drags that are not yet in the scene
        self._pending = self._timer(SETTLE_SECONDS, self._announce)
        self._gliding = self._timer(GLIDE_SECONDS, self._glide)
        self._awaited = self._timer(PATIENCE_SECONDS, self._glide)  # runs until the engine has the last glide
        self._unpin = self._timer(LEAD_SECONDS + GLIDE_SECONDS + 3 * STEP_SECONDS, self._let_go)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._invitation())
        self._pages.addWidget(self._workbench())

        self.view.dragged.connect(self._drag)
        self.view.array_dragged.connect(
            lambda x, y: self._change(lambda scene: editing.with_array_at(scene, x, y))
        )
        self.sources.placed.connect(self._drag)
        self.sources.script_wanted.connect(self._ask_for_script)
        for picker in (self.view, self.sources):
            picker.picked.connect(self._select)
        for form in (self.sources, self.room):
            form.changed.connect(self._change)

    def show_snapshot(self, snapshot: Snapshot, settled: bool = True) -> None:
        """`settled` says that the engine has dealt with every command, so that its scene is the newest."""
        self._snapshot = snapshot
        scene = snapshot.stream.scene if snapshot.stream else None
        if scene is None:
            self._pending.stop()
        if scene is not self.scene and (scene is None or (settled and not self._pending.isActive())):
            self._show_scene(scene)
        if settled and snapshot.exact:
            self._awaited.stop()
            self._glide()
        if self.isVisible():
            self._show_moment()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._show_moment()

    def _timer(self, seconds: float, then: Callable[[], object]) -> QTimer:
        timer = QTimer(self)
        timer.setSingleShot(True)
        timer.setInterval(round(1000 * seconds))
        timer.timeout.connect(then)
        return timer

    def _announce(self) -> None:
        self.scene_edited.emit(self.scene)

    def _invitation(self) -> QWidget:
        heading = label("A room to try things in", "heading")
        text = label(
            "Drag talkers around a simulated room while they speak. "
            "Hear the separation break, and watch it recover.",
            "muted",
            wrap=True,
        )
        for words in (heading, text):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        offers = column(
            button("Four talkers, one jumps", "Open the jump demo.", lambda: self._open("jump"), "primary"),
            button("A meeting", "Open the meeting demo.", lambda: self._open("meeting")),
            button("One talker walks among noises", "Open the walk demo.", lambda: self._open("walk")),
            button("New room", NEW_TIP, self._start_anew),
            button("Open a scene…", "Open a scene file.", self._ask_to_open),
        )
        page = QWidget()
        page.setLayout(column(None, heading, text, 8, row(None, offers, None), None, margins=(24, 0, 24, 0)))
        return page

    def _workbench(self) -> QWidget:
        self.forms = QTabWidget()
        self.forms.setAccessibleName("Scene")
        self.forms.addTab(self.sources, "Talkers and noises")
        self.forms.addTab(self.room, "Room and array")
        self.status.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.status.setMinimumWidth(1)
        actions = row(
            button("New", NEW_TIP, self._start_anew),
            button("Open…", "Open a scene file.", self._ask_to_open),
            button("Save…", "Save this scene, with the paths that were dragged.", self._ask_to_save),
            None,
            button(
                "Compare",
                "Run several methods on this scene, and score them against each talker's true sound.",
                lambda: self.compare_requested.emit(self.scene),
            ),
            spacing=6,
        )
        layout = column(self.view, self.status, self.forms, 4, actions, spacing=2, margins=(10, 8, 10, 10))
        layout.setStretch(0, 1)
        page = QWidget()
        page.setLayout(layout)
        return page

    def _show_scene(self, scene: Scene | None) -> None:
        before = self.scene
        self.scene = scene
        self._pages.setCurrentIndex(scene is not None)
        if not (scene and before) or scene.names != before.names:  # the numbers now mean other sources
            self._targets.clear()
            self.view.pinned.clear()
        if scene and scene != before:
            self.view.set_scene(scene)
            self._show_forms()

    def _show_forms(self) -> None:
        if self.scene:
            self.sources.show_scene(self.scene, self.view.selected)
            self.room.show_scene(self.scene)

    def _show_moment(self) -> None:
        if not self.scene:
            return
        view = self.view
        stream = self._snapshot.stream
        playing = stream.scene if stream else None
        view.time = self._snapshot.position
        # Until the engine has the same talkers, its outputs would be drawn on the wrong ones.
        same = playing and len(playing.talkers) == len(self.scene.talkers)
        view.readings = self._reader.read(self._snapshot) if same else {}
        view.update()
        self.sources.place.show_place(view.place(view.selected))
        self.status.setText(self._describe(self.scene, view.selected))

    def _describe(self, scene: Scene, index: int) -> str:
        truth = scene.azimuth(*self.view.place(index))
        output = self.view.output_of(index)
        text = f"{scene.names[index][:20]} is at {round(truth) % 360}°"
        if abs((folded := float(fold(truth, scene.array.positions))) - truth) > 1:
            text += f" ({folded:.0f}° to a line)"
        if output is not None and (found := self.view.readings[output].azimuth) is not None:
            return f"{text}, estimated at {round(found) % 360}°"
        return f"{text}. Drag to move."

    def _select(self, index: int) -> None:
        self.view.selected = index
        self._show_forms()
        self._show_moment()

    def _drag(self, index: int, x: float, y: float) -> None:
        assert self.scene
        self.view.pinned[index] = self._targets[index] = editing.reachable(self.scene, x, y)
        self._glide()
        self._show_moment()

    def _glide(self) -> None:
        """Send sources to where they were dragged: a glide at a time, as fast as the engine keeps up."""
        scene = self.scene
        if not scene or not self._targets or self._gliding.isActive() or self._awaited.isActive():
            return
        targets = self._targets
        self._targets = {}
        # When paused, the glide ends at the playhead, so that the source is seen where it was put.
        lead = LEAD_SECONDS if self._snapshot.playing else -GLIDE_SECONDS - STEP_SECONDS
        since = max(0.0, self._snapshot.position + lead)
        for index, place in targets.items():
            scene = editing.dragged(scene, index, since, *place)
        self._show_scene(scene)
        for timer in (self._gliding, self._awaited, self._unpin):
            timer.start()
        if not self._pending.isActive():
            self.scene_dragged.emit(scene, since)

    def _let_go(self) -> None:
        self.view.pinned = dict(self._targets)
        self._show_moment()

    def _change(self, change: Change) -> None:
        if not (old := self.scene):
            return
        try:
            new = change(old)
            if new != old:
                if len(new.sources) > len(old.sources):
                    self.view.selected = len(
                        old.talkers if len(new.talkers) > len(old.talkers) else old.sources
                    )
                self._show_scene(replace(new, title=new.title.removesuffix(EDITED) + EDITED))
                self._pending.start()
        finally:  # a refused change must not stay in its control
            self._show_forms()
            self._show_moment()

    def _ask_for_script(self) -> None:
        if self.scene:
            index = self.view.selected
            dialog = ScriptDialog(self.scene, index, self)
            dialog.written.connect(
                lambda source: self._change(lambda scene: scene.with_source(index, source))
            )
            dialog.open()

    def _start_anew(self) -> None:
        self._hand_over(editing.new_room())

    def _open(self, name_or_path: str | Path) -> None:
        self._hand_over(load_scene(name_or_path))

    def _hand_over(self, scene: Scene) -> None:
        self._pending.stop()
        self.scene_opened.emit(scene)

    def _ask_to_open(self) -> None:
        ask_open(self, "Open a scene", f"Scenes (*{SUFFIX})", lambda paths: self._open(paths[0]))

    def _ask_to_save(self) -> None:
        if scene := self.scene:
            ask_save(
                self, "Save the scene", "scene", {SUFFIX[1:]: "Scene"}, lambda path: save_scene(scene, path)
            )
