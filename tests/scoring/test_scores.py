import fast_bss_eval
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import bssgui
from bssgui.errors import InputError
from bssgui.scoring.bss_eval import BssEval
from bssgui.scoring.scores import Scorer, Swap
from bssgui.scoring.si_sdr import Tally, si_sdr

RATE = 2002  # not a multiple of four, so that a step is no whole number of samples


def noises(seconds, count, seed=0):
    return np.random.default_rng(seed).standard_normal((round(seconds * RATE), count))


def leaky(references, leak=0.1):
    return references + leak * np.roll(references, 1, axis=1)


def score(references, outputs, moves=(), extraction=False):
    scorer = Scorer(RATE, references.shape[1], outputs.shape[1], extraction, moves)
    scorer.add(references, outputs, references.sum(1))
    return scorer.scores()


def test_si_sdr_is_the_ratio_of_the_reference_to_the_rest_at_any_scale():
    tone, other = np.sin(np.arange(1000) * np.pi / 10), np.cos(np.arange(1000) * np.pi / 10)
    assert si_sdr(tone, -7 * (tone + 0.1 * other)) == pytest.approx(20)
    assert np.isfinite([si_sdr(tone, tone), si_sdr(tone, 0 * tone)]).all()


@given(size=st.integers(50, 9000), start=st.integers(0, 3), length=st.integers(1, 2))
def test_a_tally_scores_any_stretch_as_the_samples_do(size, start, length):
    references = noises(5, 3)
    outputs, mixture, tally = leaky(references)[:, [2, 0, 1]], references.sum(1), Tally(RATE)
    for first in range(0, len(mixture), size):
        tally.add(*(signal[first : first + size] for signal in (references, outputs, mixture)))
    order, part = tally.match(), slice(start * RATE, (start + length) * RATE)
    assert order.tolist() == [1, 2, 0]
    true = si_sdr(references[part].T, outputs[part, order].T) - si_sdr(references[part].T, mixture[part])
    np.testing.assert_allclose(tally.improvement(start, start + length, order), true, atol=1e-8)


def test_isdr_and_isir_are_those_of_the_library_on_the_whole_signal():
    references = lfilter([1], [1, -0.95], noises(10, 3), axis=0)
    outputs = lfilter([1, 0.4, -0.2], [1], leaky(references), axis=0) + 0.2 * noises(10, 3, seed=1)
    mixture, streamed = references.sum(1) + 0.05 * noises(10, 1, seed=2)[:, 0], BssEval(3, 3)
    for first in range(0, len(mixture), 3000):
        streamed.add(*(signal[first : first + 3000] for signal in (references, outputs[:, ::-1], mixture)))
    after, before = (
        np.array(fast_bss_eval.bss_eval_sources(references.T, signals)[:2])
        for signals in (outputs.T, np.tile(mixture, (3, 1)))
    )
    np.testing.assert_allclose(streamed.improvements(np.array([2, 1, 0])), after - before, atol=0.01)


def test_noise_that_has_no_reference_counts_as_interference():
    talker, noise = noises(100, 2).T[..., None]
    scorer = Scorer(RATE, 1, 2, extraction=True)
    scorer.add(talker, np.hstack([talker + 0.1 * noise, 0.9 * noise]), (talker + noise)[:, 0])
    assert scorer.scores().isir == pytest.approx([20], abs=0.2)


def test_a_silent_talker_has_no_score_and_a_nan_spoils_nothing():
    references = noises(6.3, 2)
    references[2 * RATE : 4 * RATE, 0] *= 1e-3
    outputs = leaky(references)
    outputs[5] = np.nan
    scores = score(references, outputs)
    assert scores.edges == pytest.approx([0, 1, 2, 3, 4, 5, 6.3], abs=1e-3)
    assert np.argwhere(np.isnan(scores.segment_si_sdri)).tolist() == [[2, 0], [3, 0]]
    assert np.isfinite([scores.si_sdri, scores.isdr, scores.isir]).all()


def test_more_or_fewer_outputs_than_references():
    references = noises(4, 3)
    outputs = leaky(references)
    assert score(references, np.hstack([noises(4, 1, seed=5), outputs])).order.tolist() == [1, 2, 3]
    fewer = score(references, outputs[:, [2, 0]])
    assert fewer.order.tolist() == [1, -1, 0]
    assert [fewer.si_sdri[1], fewer.isdr[1], fewer.isir[1]] == [0, 0, 0]
    assert fewer.mean(fewer.si_sdri) == pytest.approx(23 * 2 / 3, abs=0.5)  # missing someone does not pay
    unused = np.hstack([outputs[:, [2, 0]], np.zeros((len(outputs), 6))])
    assert score(references, unused).order.tolist() == [1, -1, 0]


@pytest.mark.parametrize(("count", "order"), [(2, [1, 0]), (3, [-1, 0, -1])])
def test_an_extraction_is_judged_by_its_talker_and_not_by_the_rest(count, order):
    references = noises(4, count)
    talker = leaky(references)[:, 1]
    scores = score(references, np.column_stack([talker, references.sum(1) - talker]), extraction=True)
    assert scores.order.tolist() == order
    assert scores.mean(scores.si_sdri) == scores.si_sdri[1]


@pytest.mark.parametrize(
    ("broken", "seconds"),
    [
        ((0, 0), 0),
        ((10, 13), 3),
        ((13, 22), 12),
        ((16, 17), 7),
        ((10, 30), np.inf),
        ((25, 30), np.inf),
        ((0, 30), np.nan),
    ],
)
def test_recovery_is_how_long_the_separation_stays_lost(broken, seconds):
    references = noises(30, 2)
    outputs, part = leaky(references), slice(broken[0] * RATE, broken[1] * RATE)
    outputs[part] = leaky(references, 0.95)[part]
    (recovery,) = score(references, outputs, moves=[10, 35]).recoveries
    np.testing.assert_equal((recovery.time, recovery.seconds), (10, seconds))


def test_a_swap_after_a_move_is_flagged_and_leaves_the_scores_before_it_alone():
    references = noises(30, 3)
    kept = leaky(references)
    swapped = np.vstack([kept[: 10 * RATE], kept[10 * RATE :, [1, 0, 2]]])
    good, bad = (score(references, outputs, moves=[10]) for outputs in (kept, swapped))
    np.testing.assert_array_equal(good.curve[good.times <= 9], bad.curve[bad.times <= 9])
    assert (good.swaps, bad.swaps) == ((), (Swap(10, 0, 1), Swap(10, 1, 0)))
    assert bad.between(0, 10) == pytest.approx([23] * 3, abs=0.5)
    assert bad.between(10, 30)[0] < 0


def test_a_talker_who_arrives_after_the_first_move_is_matched_too():
    references = noises(20, 3)
    references[: 12 * RATE, 0] = 0
    outputs = np.hstack([leaky(references)[:, [1, 2, 0]], np.zeros((len(references), 5))])
    outputs[: 12 * RATE, 2] = 0
    assert score(references, outputs, moves=[10]).order.tolist() == [2, 0, 1]


def test_the_carrier_of_a_talker_is_found_however_long_they_have_been_silent():
    references, tally = noises(30, 2), Tally(RATE)
    references[5 * RATE :, 0] = 0
    assert tally.carrier(0, 29, 5) is None
    tally.add(references, leaky(references)[:, ::-1], references.sum(1))
    assert [tally.carrier(talker, 29, 5) for talker in (0, 1)] == [1, 0]


def test_score_takes_arrays_as_soundfile_reads_them_and_names_what_is_wrong():
    references = noises(4, 2)
    outputs, mixture = leaky(references)[:, ::-1], references.sum(1)
    scores = bssgui.score(references, outputs, np.column_stack([mixture, 0 * mixture]), RATE)
    assert scores.order.tolist() == [1, 0]
    assert scores.si_sdri == pytest.approx([20, 20], abs=0.3)
    for wrong, cause in [
        (outputs.T, "channels"),
        (outputs[:RATE], "equally long"),
        (outputs * np.nan, "NaN"),
    ]:
        with pytest.raises(InputError, match=cause):
            bssgui.score(references, wrong, mixture, RATE)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spoken", [0, 1, 2])
def test_a_meeting_can_be_scored_before_everyone_has_spoken(spoken):
    references = noises(4, 3) * (np.arange(3) < spoken)
    scores = score(
        references, np.hstack([references + 1e-3 * noises(4, 3, seed=1), 0 * references]), moves=[9]
    )
    assert (
        np.isfinite(scores.si_sdri).tolist()
        == np.isfinite(scores.isdr).tolist()
        == [k < spoken for k in range(3)]
    )


def test_no_recovery_is_given_where_people_take_turns():
    references = noises(30, 2)
    references[12 * RATE :, 0] = 0
    (recovery,) = score(references, leaky(references), moves=[10]).recoveries
    assert recovery.before > 15 and np.isnan(recovery.seconds)
