"""The order of the outputs in each bin."""

from itertools import permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bssgui.separation.iva.alignment import best_orders


@given(seed=st.integers(0, 2**32 - 1), size=st.integers(2, 6))
def test_no_order_scores_more_than_the_one_found(seed, size):
    scores = np.random.default_rng(seed).uniform(-1, 1, (20, size, size)).astype(np.float32)
    places = np.arange(size)
    found = best_orders(scores, np.tile(places, (20, 1)))
    every = np.array(list(permutations(places)))
    for score, order in zip(scores, found, strict=True):
        assert sorted(order) == list(places)
        assert score[places, order].sum() > score[places, every].sum(1).max() - 1e-3


def test_a_bin_that_says_nothing_keeps_its_order():
    orders = np.array([[2, 0, 1], [1, 0, 2]])
    np.testing.assert_array_equal(best_orders(np.zeros((2, 3, 3), np.float32), orders), orders)
