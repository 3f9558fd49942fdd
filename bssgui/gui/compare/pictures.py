"""Spectrograms for whatever is in view, made in a thread. Until one is ready, older ones are stretched."""

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from PyQt6.QtCore import QObject, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QImage, QPainter

from bssgui.engine.comparison.inputs import Inputs
from bssgui.engine.comparison.track import FileTrack
from bssgui.engine.snapshot import ROWS
from bssgui.errors import InputError
from bssgui.gui import theme
from bssgui.gui.plots.colours import to_image
from bssgui.ticks import Span

NEWS_SECONDS = 0.2  # each `arrived` costs a repaint, so they are not told of one by one
STEPS = 32  # in which the picture of a growing file is brought up to date
EDGE_SECONDS = 0.1  # before the end of a growing file, a column's window reaches into what is still to come


@dataclass(frozen=True)
class _Want:
    track: FileTrack
    span: Span
    shown: Span  # dB
    width: int
    height: int
    until: float  # the time up to which the file has been written


@dataclass(frozen=True)
class _Picture:
    want: _Want
    levels: np.ndarray  # (columns, rows) uint8
    image: QImage

    @classmethod
    def make(cls, want: _Want, earlier: _Picture | None = None) -> _Picture:
        """Of a file that has grown since the `earlier` picture, only the new columns are worked out."""
        start, end = want.span
        seconds = (end - start) / want.width  # per column
        kept = np.zeros((0, ROWS), np.uint8)
        if earlier and replace(earlier.want, until=want.until) == want:
            kept = earlier.levels[: max(0, int((earlier.want.until - start - EDGE_SECONDS) / seconds))]
        fresh = want.track.spectrogram(start + len(kept) * seconds, end, want.width - len(kept), want.shown)
        levels = np.concatenate([kept, fresh])
        smooth = Qt.TransformationMode.SmoothTransformation
        return cls(want, levels, to_image(levels).scaled(want.width, want.height, transformMode=smooth))


class Pictures(QObject):
    """Keeps two pictures for each place that a track is drawn in: of all of it, and of the last zoom."""

    arrived = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._made: dict[Hashable, _Picture] = {}
        self._wanted: dict[Hashable, _Want] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None  # lives only while something is wanted

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def draw(
        self,
        painter: QPainter,
        place: Hashable,
        area: QRectF,
        track: FileTrack,
        span: Span,
        inputs: Inputs,
        until: float,
    ) -> None:
        """Draw `span` of one of a comparison's tracks, which has been written up to `until`."""
        seconds = inputs.take.seconds
        device = painter.device()
        scale = 3.0 if theme.current() is theme.PAPER or device is None else device.devicePixelRatioF()
        size = (max(1, round(area.width() * scale)), max(1, round(area.height() * scale)))
        whole = _Want(track, (0, seconds), inputs.shown_range, *size, _stepped((0, seconds), until))
        zoomed = replace(whole, span=span, until=_stepped(span, until))
        if theme.current() is theme.PAPER:
            layers = [_Picture.make(zoomed)] if until else []
        else:
            wants: dict[Hashable, _Want] = {(place, track, "whole"): whole}
            if span != whole.span:
                wants = {(place, track, "zoomed"): zoomed, **wants}  # made first, and drawn last
            self._ask(wants)
            layers = [self._made[key] for key in reversed(wants) if key in self._made]
        for layer in layers:
            want = layer.want
            start, end = max(span[0], want.span[0]), min(span[1], want.until)
            if start < end:
                source = _part(QRectF(layer.image.rect()), want.span, start, end)
                painter.drawImage(_part(area, span, start, end), layer.image, source)

    def clear(self) -> None:
        with self._lock:
            self._wanted.clear()
            thread = self._thread
        if thread:
            thread.join()
        self._made.clear()

    def _ask(self, wants: dict[Hashable, _Want]) -> None:
        with self._lock:
            for key, want in wants.items():
                if want.until > want.span[0] and (key not in self._made or self._made[key].want != want):
                    self._wanted[key] = want
            if self._wanted and not self._thread:
                self._thread = threading.Thread(target=self._work, daemon=True)
                self._thread.start()

    def _work(self) -> None:
        told = time.monotonic()
        while True:
            with self._lock:
                if not self._wanted:
                    self._thread = None
                    return
                key, want = next(iter(self._wanted.items()))
            try:
                picture = _Picture.make(want, self._made.get(key))
            except InputError, OSError:  # a variant that was removed meanwhile, or a damaged file
                picture = _Picture(want, np.zeros((0, ROWS), np.uint8), QImage())
            with self._lock:
                self._made[key] = picture
                if (newest := self._wanted.pop(key, want)) != want:
                    self._wanted[key] = newest  # last in the queue, so that every cell has its turn
                last = not self._wanted
            if last or time.monotonic() - told > NEWS_SECONDS:
                told = time.monotonic()
                self.arrived.emit()


def _stepped(span: Span, until: float) -> float:
    step = (span[1] - span[0]) / STEPS
    return span[1] if until >= span[1] else until - (until - span[0]) % step


def _part(area: QRectF, span: Span, start: float, end: float) -> QRectF:
    scale = area.width() / (span[1] - span[0])
    return QRectF(area.left() + (start - span[0]) * scale, area.top(), (end - start) * scale, area.height())
