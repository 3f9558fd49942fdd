"""The kernels that find and separate talkers, against plain double-precision numpy.

Here bins come first: R is (bins, sources, mics, mics), x is (bins, mics), and v is (sources, bins).
"""

import numpy as np
import pytest
from scipy.ndimage import convolve1d
from scipy.optimize import nnls
from speech import difference

from bssgui.dsp import tiles
from bssgui.dsp.lanes import LANES
from bssgui.separation.talkers import frames, onsets, patterns, powers, updates
from bssgui.separation.talkers.onsets import LEVEL_WEIGHT

TILES = 4
BINS = TILES * LANES
FRAMES_A_SECOND = 16.0
BLUR = 0.01
GROWTH = 2.0
WHOLE = 0.4
ROWS = np.array([0, 1, 3])  # source 2 is silent
TURNS = (2 * np.pi * (0.3 + 0.1875 * np.arange(40))).astype(np.float32)  # radians per ms


def noise(random, *shape):
    return random.normal(size=shape) + 1j * random.normal(size=shape)


def normalised(F):
    return F * np.sqrt(F.shape[-1]) / np.linalg.norm(F, axis=(-2, -1), keepdims=True)


def square(F):
    return F @ F.conj().mT


def tiled(values):
    """Any array whose first axis is the bins."""
    if np.iscomplexobj(values):
        return tiles.tiled(np.moveaxis(values, 0, -1))
    return np.moveaxis(values.reshape(TILES, LANES, *values.shape[1:]), 1, -1).astype(np.float32, order="C")


def untiled(values):
    return np.moveaxis(tiles.untiled(values, BINS), -1, 0)


def triangle(matrices):
    return matrices[..., *np.tril_indices(matrices.shape[-1])]


def blurred(covariance):
    power = np.einsum("...ii->...i", covariance).mean(-1)
    return covariance + BLUR * power[..., None, None] * np.eye(covariance.shape[-1])


def wiener(R, v):
    """(bins, sources, mics, mics): each source's image from the microphones."""
    parts = v.T[:, :, None, None] * R
    return parts @ np.linalg.inv(blurred(parts.sum(1, keepdims=True)))


def pooled(terms, reach, whole):
    nearby = convolve1d(terms, np.ones(2 * reach + 1), mode="constant")
    return nearby + whole * (2 * reach + 1) * terms.mean(1, keepdims=True)


def plain_frame(F, B, G, seen, spectra, shares, x, background, priors, memories, rounds, reach):
    """One frame, for the sources that take part. Returns their images and their new F, B, G and spectra."""
    mics, R = x.shape[1], square(F)
    level = np.mean(abs(x) ** 2, 1)
    unit = x / np.sqrt(level)[:, None]
    wishes = priors[1:, None] * (shares.T[1:] + powers.DOUBT) ** 0.75
    v = np.vstack([background, wishes / wishes.sum(0) * np.maximum(1 - background, powers.LEAST)])
    whole = WHOLE
    for step in range(rounds):
        inverse = np.linalg.inv(blurred(np.einsum("kf,fkij->fij", v, R)))
        p = np.einsum("fij,fj->fi", inverse, unit)
        heard = v * np.einsum("fi,fkij,fj->kf", p.conj(), R, p).real
        expected = v * np.einsum("fij,fkji->kf", inverse, R).real
        if step == rounds - 1:
            share = np.minimum(expected.T / mics, 1)
            forget = 1 - share / np.minimum(GROWTH * np.minimum(seen + share, memories), memories)
            weights = v.T[:, :, None, None]
            B = forget[:, :, None, None] * B + weights * inverse[:, None]
            G = G + weights * (square(p[:, :, None]) - inverse)[:, None]
            F = normalised(F + updates.STEP * np.linalg.solve(B, G @ F))
            reach = 1
            whole = 0
        factors = pooled(heard, reach, whole) / pooled(expected, reach, whole)
        factors[0] = np.minimum(factors[0], 4) ** 0.25
        v = v * factors
    rate = 1 / (frames.SPECTRUM_SECONDS * FRAMES_A_SECOND)
    spectra = spectra + rate * (np.minimum(v, 4).T * level[:, None] - spectra)
    v = v * (priors[:, None] ** 2 * spectra.T / level) ** 0.25
    v[0] *= powers.NOISE_MARGIN
    return np.einsum("fkij,fj->fki", wiener(square(F), v), x), F, B, G, spectra


class Frame:
    """A model of four sources that has learnt for a while, and a frame for it."""

    def __init__(self, mics):
        random = np.random.default_rng(mics)
        self.F = normalised(noise(random, BINS, 4, mics, mics))
        self.B = square(noise(random, BINS, 4, mics, 4 * mics))
        self.G = 0.1 * square(noise(random, BINS, 4, mics, 1)) - 0.2 * np.eye(mics)
        self.seen = random.uniform(2, 30, (BINS, 4))
        self.spectra, self.shares = random.uniform(0.1, 1, (2, BINS, 4))
        self.x = 3 * noise(random, BINS, mics)
        self.background = random.uniform(0.05, 0.5, BINS)
        self.priors = np.array([1, 0.9, 0.4])
        self.memories = np.array([100.0, 20, 8])
        self.references = np.array([[0, 0, 0, 0], [0, 1, 0, mics - 1]])

    def by_numpy(self, rounds, reach):
        learnt = (one[:, ROWS] for one in (self.F, self.B, self.G, self.seen, self.spectra, self.shares))
        return plain_frame(*learnt, self.x, self.background, self.priors, self.memories, rounds, reach)

    def by_kernel(self, rounds, reach, paces=(1, 1, 1), batch=1, frame=0):
        """The images at the references, and every source's F, R, B, G and spectrum."""
        level = np.mean(abs(self.x) ** 2, 1)
        learnt = self.F, triangle(square(self.F)), triangle(self.B), triangle(self.G)
        learnt += self.seen, self.spectra, self.shares
        F, R, B, G, _, spectra, _ = sources = [tiled(one) for one in learnt]
        ones = tiled(np.ones(BINS))
        levels = np.array([tiled(level), tiled(self.background), ones])
        heard = tiled(self.x), tiled(self.x / np.sqrt(level)[:, None]), levels, ones, frame
        parts = np.column_stack([self.priors**2, self.memories / FRAMES_A_SECOND, paces, [GROWTH] * 3])
        plan = ROWS, parts, self.references, reach, WHOLE, BLUR, FRAMES_A_SECOND
        y = tiles.complex_zeros(TILES, len(self.references), len(ROWS))
        bands = np.array([[0, 0, TILES, rounds, 1, batch]])
        frames.separate(*sources, *heard, *plan, np.zeros((1, 2, 4), np.float32), y, bands)
        return *map(untiled, (y, F, R, B, G)), spectra.swapaxes(1, 2).reshape(BINS, -1)


@pytest.mark.parametrize(("mics", "rounds", "reach"), [(2, 3, 6), (3, 1, 1), (4, 2, 3), (8, 3, 6)])
def test_a_frame_is_shared_out_and_learnt_from_as_the_equations_say(mics, rounds, reach):
    frame = Frame(mics)
    images, F, B, _, spectra = frame.by_numpy(rounds, reach)
    expected = images[:, range(3), frame.references[:, ROWS]], F, triangle(square(F)), triangle(B), spectra
    y, *learnt, pending, usual = frame.by_kernel(rounds, reach)
    for plain, fast in zip(expected, [y, *(one[:, ROWS] for one in (*learnt, usual))], strict=True):
        assert difference(plain, fast) < -55
    assert not pending[:, ROWS].any()


def test_until_its_batch_is_full_a_source_only_adds_up_its_step():
    frame = Frame(4)
    G = frame.by_numpy(2, 3)[3]
    _, F, _, _, pending, _ = frame.by_kernel(2, 3, batch=TILES + 1, frame=1)
    assert difference(frame.F, F) < -100
    assert difference(triangle(G), pending[:, ROWS]) < -55


def test_a_silent_or_held_source_learns_nothing_and_a_slow_one_in_every_other_tile():
    frame = Frame(3)
    F = frame.by_kernel(2, 3, paces=(1, 0, 2))[1]
    changed = (abs(F - frame.F).max((2, 3)) > 1e-5).reshape(TILES, LANES, -1).any(1)
    assert changed.T.tolist() == [[True] * 4, [False] * 4, [False] * 4, [True, False] * 2]


@pytest.mark.parametrize("mics", [2, 5])
def test_the_linear_filters_are_wiener_filters(mics):
    frame = Frame(mics)
    R, v = square(frame.F), frame.shares.T[ROWS]
    filters = updates.filters(
        tiled(triangle(R)), ROWS, v.reshape(3, TILES, LANES).astype("f4"), mics, 1, BLUR
    )
    assert difference(wiener(R[:, ROWS], v)[:, :, 1], untiled(filters)) < -55


@pytest.mark.parametrize("share", [0.2, 1.0])
def test_anchoring_mixes_in_a_direct_wave_and_the_echoes(share):
    frame, random = Frame(3), np.random.default_rng(0)
    wave = np.exp(1j * random.uniform(0, 7, (BINS, 3)))
    echoes = square(normalised(noise(random, 3, 3)))
    expected = square(frame.F)
    F, R = tiled(frame.F), tiled(triangle(expected))
    heard = tiled(np.tile(5 * triangle(echoes), (BINS, 1)))
    updates.anchor(F, R, 2, tiled(wave), heard, 0.7, share)
    expected[:, 2] += share * (0.7 * square(wave[:, :, None]) + 0.3 * echoes - expected[:, 2])
    assert difference(triangle(expected), untiled(R)) < -80
    assert difference(expected, square(untiled(F))) < -80


def plain_pattern(delays, levels):
    mics = len(delays)
    pairs = square(np.exp(-1j * np.outer(TURNS, delays))[:, :, None]) / np.sqrt(mics * (mics - 1) / 2)
    pairs[:, range(mics), range(mics)] = LEVEL_WEIGHT * levels / np.sqrt(mics)
    return np.ascontiguousarray(triangle(pairs), np.complex64).view(np.float32)


@pytest.mark.parametrize(("mics", "bands"), [(2, 5), (5, 20)])
def test_a_bands_rising_and_falling_bins_are_summed_apart(mics, bands):
    random = np.random.default_rng(mics)
    bins = bands * onsets.BAND_BINS
    spectra = noise(random, 4, mics, onsets.FIRST_BIN + bins).astype(np.complex64)
    rises = random.uniform(-1, 1, (4, bins)).astype(np.float32)
    x = spectra[..., onsets.FIRST_BIN :].mT
    pairs = square((x / abs(x))[..., None]) / np.sqrt(mics * (mics - 1) / 2)
    levels = abs(x) ** 2 / np.mean(abs(x) ** 2, -1, keepdims=True) - 1
    pairs[..., range(mics), range(mics)] = LEVEL_WEIGHT * levels / np.sqrt(mics)
    weights = np.maximum([rises, -rises], 0)[..., None]
    expected = (weights * triangle(pairs)).reshape(2, 4, bands, onsets.BAND_BINS, -1).mean((1, 3))
    assert difference(expected, tiles.untiled(onsets._band_sums(spectra, rises)[0], bands).mT) < -80


def some_location(random, mics):
    location = random.uniform(-0.4, 0.4, (2, mics))
    return location - location.mean(1, keepdims=True)


@pytest.mark.parametrize("mics", [2, 4, 7])
def test_a_locations_pattern_is_its_phases_and_levels_and_leads_back_to_it(mics):
    random = np.random.default_rng(mics)
    location = some_location(random, mics)
    expected = plain_pattern(*location)
    pattern, delays = np.empty_like(expected), np.empty(mics)
    patterns.direct_pattern(location, TURNS, pattern)
    assert difference(expected, pattern) < -80
    pattern += 0.3 * plain_pattern(*some_location(random, mics))  # a reflection
    patterns.locate(pattern, TURNS, patterns.lag_table(TURNS.tobytes()), delays)
    np.testing.assert_allclose(delays, location[0], atol=0.015)


def test_explaining_is_weighted_non_negative_least_squares():
    random = np.random.default_rng(0)
    known = np.array([plain_pattern(*some_location(random, 4)) for _ in range(4)])
    weights = random.uniform(0.1, 1, (len(TURNS), 1)).astype(np.float32)
    mean = np.tensordot([0.6, 0.3, -0.2, 0], known, 1) + 0.1 * random.normal(size=known.shape[1:])
    expected, norm = nnls((np.sqrt(weights) * known).reshape(4, -1).T, (np.sqrt(weights) * mean).ravel())
    parts, left = np.empty(4), np.empty_like(known[0])
    misfit = patterns.explain((weights * mean).astype(np.float32), weights[:, 0].copy(), known, parts, left)
    np.testing.assert_allclose(parts, expected, atol=1e-3)
    assert misfit == pytest.approx(norm**2 / weights.sum(), 1e-3)
    assert difference(weights * (mean - np.tensordot(expected, known, 1)), left) < -50
