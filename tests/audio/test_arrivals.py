import numpy as np
import pytest

from bssgui.audio.arrivals import Arrivals

BLOCK = 0.01


def gaps_in(times):
    arrivals = Arrivals()
    for now in times:
        arrivals.note(now, BLOCK)
    return arrivals.gaps


def on_windows(times):
    """Blocks are fetched on a timer that ticks every 15.6 ms."""
    return np.ceil(times / 0.0156) * 0.0156


@pytest.mark.parametrize("drift", [-3e-4, 3e-4])
def test_a_hold_up_that_loses_nothing_is_no_gap(drift):
    times = np.arange(60_000) * BLOCK * (1 + drift)
    for start in range(95, len(times) - 10, 237):
        times[start : start + 10] = times[start + 10]
    assert gaps_in(on_windows(times)) == 0


def test_each_loss_is_one_gap():
    times = np.delete(np.arange(2000) * BLOCK, [*range(350, 353), *range(1203, 1300)])
    assert gaps_in(on_windows(times)) == 2
