"""What each talker alone sounds like at the reference mic, checked against the take before it is trusted."""

from collections.abc import Sequence

import numpy as np

from bssgui.audio.recording import AnyPath, Recording
from bssgui.errors import InputError
from bssgui.scoring.si_sdr import finite, si_sdr
from bssgui.ticks import counted

MOST_REFERENCES = 16
SLACK_SECONDS = 0.1  # by which a reference may be longer or shorter than the take
EXCERPT = 1 << 16  # samples in which alignment is checked
PROBES = 12  # places that are tried, to find an excerpt where the talker speaks
CLEAR_PEAK = 10  # a true delay stands this many times above the correlation's RMS
SAME_DB = 40


class References:
    """A file per talker: mono, or an image with the take's channels, of which `channel` is used."""

    def __init__(self, paths: Sequence[AnyPath], take: Recording, channel: int) -> None:
        if len(paths) > MOST_REFERENCES:
            raise InputError(f"{len(paths)} references are more than the limit of {MOST_REFERENCES}")
        self.take = take
        self.channel = channel
        self.files = [Recording(path, take.raw if path in take.paths else None) for path in paths]
        for file in self.files:
            self._check_shape(file)

    def __len__(self) -> int:
        return len(self.files)

    def read(self, start: int, count: int) -> np.ndarray:
        """(count, talkers)."""
        return np.column_stack([self._read(file, start, count) for file in self.files])

    def check_alignment(self) -> None:
        """Refuse a reference that is silent, repeated, shifted in time, or not of this take."""
        for index, file in enumerate(self.files):
            start = self._where_heard(file)
            heard = self.read(start, EXCERPT)
            for other in np.flatnonzero(
                si_sdr(finite(heard[:, index]), finite(heard[:, :index].T)) > SAME_DB
            ):
                raise InputError(f"the references {self.files[other].name} and {file.name} are the same")
            late = lag(heard[:, index], self.take.read(start, EXCERPT)[:, self.channel])
            if late is None:
                raise InputError(
                    f"the reference {file.name} is not aligned with channel {self.channel + 1} of the take: "
                    "it is of another take, or shifted by seconds"
                )
            if late:
                raise InputError(
                    f"the reference {file.name} is not aligned with channel {self.channel + 1} of the take: "
                    f"it is {counted(abs(late), 'sample')} ({1000 * abs(late) / file.rate:.3g} ms) "
                    f"{'late' if late > 0 else 'early'}. It must be the talker as that mic hears them"
                )

    def _read(self, file: Recording, start: int, count: int) -> np.ndarray:
        return file.read(start, count)[:, self.channel if file.channels > 1 else 0]

    def _check_shape(self, file: Recording) -> None:
        take = self.take
        if file.rate != take.rate:
            raise InputError(
                f"the reference {file.name} has a sample rate of {file.rate} Hz, but the take {take.rate} Hz"
            )
        if abs(file.seconds - take.seconds) > SLACK_SECONDS:
            raise InputError(
                f"the reference {file.name} has a length of {file.seconds:.2f} s, "
                f"but the take {take.seconds:.2f} s"
            )
        if file.channels not in (1, take.channels):
            raise InputError(
                f"the reference {file.name} has {file.channels} channels: give one file per talker, "
                f"with 1 channel or the take's {take.channels}"
            )

    def _where_heard(self, file: Recording) -> int:
        """The start of a loud excerpt. The whole file is searched only if the probes find silence."""
        probes = np.unique(np.linspace(0, max(0, file.samples - EXCERPT), PROBES).astype(int))
        for starts in (probes, np.arange(0, file.samples, EXCERPT)):
            levels = [np.linalg.norm(finite(self._read(file, int(start), EXCERPT))) for start in starts]
            if max(levels) > 0:
                return int(starts[np.argmax(levels)])
        raise InputError(f"the reference {file.name} is silent")


def lag(reference: np.ndarray, mixture: np.ndarray) -> int | None:
    """By how many samples `reference` is later than its copy in `mixture`; None if there is no copy."""
    own, mixed = np.fft.rfft(finite(np.stack([reference, mixture])), 2 * EXCERPT)
    cross = own * mixed.conj()
    # Whitening sharpens the peak; the floor keeps empty bands from adding noise.
    whitened = cross / (np.abs(cross) + 1e-3 * np.abs(cross).mean() + 1e-30)
    correlation = np.abs(np.fft.fftshift(np.fft.irfft(whitened)))
    peak = int(correlation.argmax())
    return peak - EXCERPT if correlation[peak] > CLEAR_PEAK * np.sqrt(np.mean(correlation**2)) else None
