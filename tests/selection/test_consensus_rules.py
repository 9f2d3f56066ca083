import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from foldgauge.selection.consensus import RULES, average_rank, best_first, mean_z
from foldgauge.selection.ranks import tied_ranks

NAN = np.nan
tables = arrays(
    float,
    array_shapes(min_dims=2, max_dims=2, max_side=8),
    elements=st.sampled_from([NAN, 0, 0.1, 0.25, 0.3, 0.9, 1]),
)


def test_average_rank_counts_only_the_methods_that_scored_a_model():
    scores = np.array([[0.9, 0.5, 0.5, 0.1], [NAN, 0.2, 0.7, NAN]])

    assert average_rank(scores) == pytest.approx(1 - np.array([0, 1.25, 0.75, 3]) / 4)


def test_mean_z_matches_scipy():
    scores = np.random.default_rng(0).random((4, 30))
    scores[1, :5] = NAN

    z = stats.zscore(scores, axis=1, ddof=1, nan_policy="omit")
    assert mean_z(scores) == pytest.approx(np.nanmean(z, axis=0))


def test_a_constant_method_adds_no_noise_to_mean_z():
    assert mean_z(np.full((1, 7), 0.1)).tolist() == [0] * 7


def test_best_first_leaves_out_the_unscored_and_keeps_the_order_of_equals():
    assert best_first(np.array([0.2, NAN, 0.7, 0.2])).tolist() == [2, 0, 3]


@given(tables)
def test_tied_ranks_match_scipy(scores):
    expected = stats.rankdata(-scores[0], nan_policy="omit") - 1

    np.testing.assert_array_equal(tied_ranks(scores[0]), expected)


@pytest.mark.parametrize("rule", RULES)
@given(tables)
def test_rules_ignore_the_order_of_methods_and_score_what_any_method_scored(rule, scores):
    merged = RULES[rule](scores)

    np.testing.assert_array_equal(merged, RULES[rule](scores[::-1]))
    np.testing.assert_array_equal(np.isnan(merged), np.isnan(scores).all(axis=0))
