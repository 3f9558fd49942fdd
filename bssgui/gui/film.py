"""Write pictures and sound to an MP4 file, on a thread of its own."""

import os
import threading
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

import av
import numpy as np

from bssgui.errors import InputError

FRAME_RATE = 30
SOUND_RATE = 48000  # which every player takes
MOST_WAITING = 12  # pieces; past that the encoder is behind, and pictures are left out
LARGEST = (1920, 1200)  # px


class Film:
    """`ended` is called from the thread, with what went wrong, if anything did."""

    def __init__(
        self, path: Path, size: tuple[int, int], rate: int, ended: Callable[[Exception | None], None]
    ) -> None:
        shrink = min(1.0, LARGEST[0] / size[0], LARGEST[1] / size[1])
        self._width, self._height = (2 * int(side * shrink / 2) for side in size)  # H.264 wants even sides
        self.rate = rate
        self.failed = False
        self._samples = 0
        self._next_frame = 0
        self._pieces: SimpleQueue[tuple[np.ndarray, np.ndarray | None, int] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=(path, ended), name="video")
        self._thread.start()

    @property
    def seconds(self) -> float:
        return self._samples / self.rate

    @property
    def wants_picture(self) -> bool:
        return self.seconds * FRAME_RATE >= self._next_frame and self._pieces.qsize() < MOST_WAITING

    def add(self, sound: np.ndarray, picture: np.ndarray | None) -> None:
        """More mono `sound`, and perhaps the (height, width, 4) uint8 picture that goes with it."""
        frame = max(int(self.seconds * FRAME_RATE), self._next_frame)
        self._pieces.put((sound, picture, frame))
        self._samples += len(sound)
        if picture is not None:
            self._next_frame = frame + 1

    def close(self) -> None:
        self._pieces.put(None)

    def join(self) -> None:
        self._thread.join()

    def _run(self, path: Path, ended: Callable[[Exception | None], None]) -> None:
        """The file gets its name only once it is whole, so a failure leaves what was there."""
        unfinished = path.with_name(f".unfinished-{os.getpid()}-{path.name}")
        try:
            with unfinished.open("wb") as file:
                self._encode(file)
            if not self._next_frame:
                raise InputError("nothing was played while it was being recorded")
            unfinished.replace(path)
        except (InputError, OSError, av.FFmpegError) as error:
            self.failed = True
            ended(error)
        else:
            ended(None)
        finally:
            unfinished.unlink(missing_ok=True)

    def _encode(self, file: BinaryIO) -> None:
        with av.open(file, "w", format="mp4") as container:
            quality = {"preset": "superfast", "crf": "20"}
            video = container.add_stream(
                "libx264", FRAME_RATE, quality, width=self._width, height=self._height, pix_fmt="yuv420p"
            )
            audio = container.add_stream("aac", SOUND_RATE, layout="mono")
            for frame in self._frames():
                if isinstance(frame, av.VideoFrame):
                    container.mux(video.encode(frame))
                else:
                    container.mux(audio.encode(frame))
            if self._next_frame:
                container.mux(video.encode())
                container.mux(audio.encode())

    def _frames(self) -> Iterator[av.AudioFrame | av.VideoFrame]:
        samples = 0
        for sound, picture, number in iter(self._pieces.get, None):
            if picture is not None:
                frame = av.VideoFrame.from_ndarray(picture, "rgba").reformat(
                    self._width, self._height, "yuv420p"
                )
                frame.pts = number
                frame.time_base = Fraction(1, FRAME_RATE)
                yield frame
            piece = av.AudioFrame.from_ndarray(np.clip(sound, -1, 1).astype(np.float32)[None], "flt", "mono")
            piece.sample_rate = self.rate
            piece.pts = samples
            piece.time_base = Fraction(1, self.rate)
            samples += len(sound)
            yield piece
