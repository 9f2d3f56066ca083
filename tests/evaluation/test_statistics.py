import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from foldgauge.evaluation.statistics import holm, mean_with_interval, paired_test, wilcoxon


@pytest.mark.parametrize("targets", [2, 5, 9, 14, 30, 50, 51, 120])
@pytest.mark.parametrize("tied", [False, True])
def test_wilcoxon_matches_scipy(targets, tied):
    rng = np.random.default_rng(targets)
    differences = rng.normal(0.3, 1, (targets, 6))
    if tied:
        differences = (2 * differences).round() / 2
        differences[0] = 0.5
    expected = [stats.wilcoxon(column).pvalue for column in differences.T]
    with_gaps = np.insert(differences, [0, 1], np.nan, axis=0)

    assert wilcoxon(differences) == pytest.approx(expected, rel=1e-9)
    assert wilcoxon(with_gaps) == pytest.approx(expected, rel=1e-9)


def test_equal_methods_have_p_of_one_and_strangers_none():
    p = wilcoxon(np.array([[0, np.nan]] * 60))
    np.testing.assert_array_equal(p, [1, np.nan])


def test_holm_steps_down_and_ignores_gaps():
    corrected = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    np.testing.assert_allclose(corrected, [0.09, np.nan, 0.04, 0.09, 0.9])


def test_interval_matches_scipys_percentile_bootstrap():
    values = np.random.default_rng(1).exponential(1, 60)
    peer = stats.bootstrap([values], np.mean, method="percentile", n_resamples=20000, rng=0)
    found = mean_with_interval("x", values[:, None])
    # The ends of 2,000 resamples have a standard error of 0.06 times that of the mean.
    ends = pytest.approx(tuple(peer.confidence_interval), abs=0.2 * peer.standard_error)
    assert (found["x_low"][0], found["x_high"][0]) == ends


def test_one_target_has_a_mean_but_no_interval():
    found = mean_with_interval("x", np.array([[0.5], [np.nan]]))
    np.testing.assert_array_equal(list(found.values()), [[0.5], [np.nan], [np.nan]])


@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(2, 4))
def test_repeating_a_protein_adds_no_evidence(seed, proteins, times):
    differences = np.random.default_rng(seed).normal(0.1, 1, (proteins, 3))
    names = np.arange(proteins).astype(str)
    once = paired_test(differences)
    repeated = paired_test(differences.repeat(times, axis=0), names.repeat(times))

    assert (repeated.pop("targets") == times * once.pop("targets")).all()
    for column, expected in once.items():
        np.testing.assert_allclose(repeated[column], expected, atol=1e-12, err_msg=column)


def test_holm_counts_a_repeated_test_once():
    p = np.array([0.01, 0.01, 0.02, 1.0, 0.03])
    corrected = holm(p, ["a-b", "a-b", "a-c", None, "a-b"])
    np.testing.assert_allclose(corrected, [0.03, 0.03, 0.04, 1.0, 0.04])
