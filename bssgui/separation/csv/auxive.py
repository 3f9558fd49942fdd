"""CSV-AuxIVE and switching CSV-AuxIVE on a stretch of frames.

A constant separating vector w must serve a talker whose mixing vector a changes from block to block. The
switching form has several w, and each bin of each block takes the one with the lowest cost. `docs/methods.md`
gives the equations, which correct the printed ones, and the two presets.
"""

from dataclasses import dataclass

import numpy as np

from bssgui.dsp import linalg, tiles
from bssgui.dsp.jit import kernel
from bssgui.dsp.lanes import LANES, complexes, power, reals, spread
from bssgui.dsp.linalg import add_outer, dot
from bssgui.separation.csv.filters import first_filters, improve, responses, select
from bssgui.separation.method import Progress

QUIET_SHARE = 0.3  # of the frames, taken to hold only noise


@dataclass(frozen=True)
class Preset:
    iterations: int
    split_at: int  # iterations with one state
    steps: int  # of the filter update in each; one is the paper's
    paper: bool  # its activity and its log cost, or else the rescaled activity and the ratio cost


PAPER = Preset(100, 30, 1, paper=True)
FAST = Preset(10, 3, 12, paper=False)


@dataclass(frozen=True)
class Solution:
    """Arrays are tiled."""

    filters: np.ndarray  # (tiles, states, mics)
    mixing: np.ndarray  # (blocks, tiles, states, mics)
    states: np.ndarray  # (blocks, tiles) real
    noise: np.ndarray  # (tiles, triangle): the covariance of the quietest frames


def extract(
    blocks: list[np.ndarray],
    states: int,
    reference: int,
    preset: Preset,
    guide: np.ndarray | None,
    progress: Progress,
) -> Solution:
    """Each block is (frames, tiles, mics). `guide` is the direction pilot's strength in every frame."""
    edges = np.cumsum([len(block) for block in blocks])[:-1]
    count, mics = blocks[0].shape[1:3]
    C = _covariances(blocks, edges, np.ones(sum(map(len, blocks))))
    filters = first_filters(count, 1, mics, reference)
    active = tiles.real_zeros(len(blocks), count)
    for iteration in range(preset.iterations):
        progress(iteration / preset.iterations)
        splitting = iteration == preset.split_at and states > 1
        if splitting:  # identical filters would tie, so the states begin on separate parts of the stretch
            filters = filters.repeat(states, 1)
            active[:] = (np.arange(len(blocks)) * states // len(blocks))[:, None, None]
        sigma2, mixing = _responses(C, filters)
        scales = 1 / sigma2 if preset.paper else (mixing[:, :, :, reference] ** 2).sum(-2).swapaxes(1, 2)
        r = _activity(blocks, filters, scales, active)
        r = r if preset.paper else _unit_mean(r)
        phi = 1 / (r + 0.001) if guide is None else 1 / (0.02 * r + _unit_mean(guide) + 0.01)
        V = _covariances(blocks, edges, phi)
        ratio = _responses(V, filters)[0] / sigma2
        if filters.shape[1] > 1 and not splitting:
            costs = _log_costs(blocks, filters, sigma2) if preset.paper else ratio
            active = costs.argmin(1).astype(np.float32)
        own = (active[:, None] == np.arange(filters.shape[1])[:, None, None]) / sigma2
        improve(_weighted_sum(own, V), _weighted_sum(own * ratio, C), filters, preset.steps)

    if guide is not None:  # scale to the talker's frames, not the interferer's
        fading = 0.5 ** abs(np.subtract.outer(*[np.arange(len(blocks))] * 2)).astype(np.float32)
        C = np.tensordot(fading, _covariances(blocks, edges, _unit_mean(guide) + 1e-3), 1)
    sounding = r > 0
    quiet = sounding & (phi >= np.quantile(phi[sounding], 1 - QUIET_SHARE)) if sounding.any() else sounding
    noise = _covariances(blocks, edges, quiet / max(quiet.sum(), 1), mean=False).sum(0)
    return Solution(filters, _responses(C, filters)[1], active, noise)


def _unit_mean(values: np.ndarray) -> np.ndarray:
    return values / (values.mean() or 1)


def _responses(C: np.ndarray, filters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`responses` in every block: (blocks, states, tiles) and (blocks, tiles, states, mics)."""
    powers, mixing = zip(*(responses(block, filters) for block in C), strict=True)
    return np.array(powers), np.array(mixing)


def _covariances(
    blocks: list[np.ndarray], edges: np.ndarray, weights: np.ndarray, mean: bool = True
) -> np.ndarray:
    """Each block's mean (or sum) of weight x xᴴ: (blocks, tiles, triangle)."""
    result = tiles.complex_zeros(len(blocks), blocks[0].shape[1], linalg.triangle(blocks[0].shape[2]))
    for block, part, covariance in zip(blocks, np.split(weights.astype(float), edges), result, strict=True):
        _add_frames(block, part / len(block) if mean else part, covariance)
    return result


def _activity(
    blocks: list[np.ndarray], filters: np.ndarray, scales: np.ndarray, active: np.ndarray
) -> np.ndarray:
    """r in every frame: the mean over bins of the active filter's power, times its scale in that block."""
    scales = np.take_along_axis(scales, active[:, None].astype(int), 1)
    return np.concatenate(
        [
            _frame_powers(block, select(filters, states)).reshape(len(block), -1) @ scale.ravel() / scale.size
            for block, states, scale in zip(blocks, active, scales, strict=True)
        ]
    ).astype(float)


def _log_costs(blocks: list[np.ndarray], filters: np.ndarray, sigma2: np.ndarray) -> np.ndarray:
    """(blocks, states, tiles)."""
    pairs = zip(blocks, sigma2, strict=True)
    return np.array([np.log(_frame_powers(block, filters) / power + 1e-6).mean(0) for block, power in pairs])


def _weighted_sum(weights: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """(blocks, states, tiles) and (blocks, tiles, triangle) -> (tiles, states, triangle)."""
    total = tiles.complex_zeros(covariances.shape[1], weights.shape[1], covariances.shape[2])
    _add_blocks(np.ascontiguousarray(weights, np.float32), covariances, total)
    return total


@kernel
def _add_blocks(weights: np.ndarray, covariances: np.ndarray, total: np.ndarray) -> None:
    weights, covariances, total = reals(weights), complexes(covariances), complexes(total)
    for block in range(len(weights)):
        for t in range(len(total)):
            for j in range(total.shape[1]):
                for entry in range(total.shape[2]):
                    total[t, j, entry] += weights[block, j, t] * covariances[block, t, entry]


@kernel
def _add_frames(frames: np.ndarray, weights: np.ndarray, covariance: np.ndarray) -> None:
    frames, covariance = complexes(frames), complexes(covariance)
    for frame in range(len(frames)):
        for t in range(len(covariance)):
            add_outer(covariance[t], spread(1.0), spread(weights[frame]), frames[frame, t])


@kernel
def _frame_powers(frames: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """(frames, states, tiles)."""
    result = np.empty((len(frames), filters.shape[1], len(filters), LANES), np.float32)
    frames, filters, powers = complexes(frames), complexes(filters), reals(result)
    for frame in range(len(frames)):
        for t in range(len(filters)):
            for j in range(filters.shape[1]):
                powers[frame, j, t] = power(dot(filters[t, j], frames[frame, t]))
    return result
