import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from foldgauge.evaluation.local_measures import local_measures
from foldgauge.evaluation.measures import place_shares, pool_measures, two_pass_z
from foldgauge.evaluation.picks import best_of_five
from foldgauge.evaluation.subsets import held_out_losses, subset_losses
from foldgauge.selection.consensus import average_rank
from foldgauge.selection.ranks import mean_ranks, tied_ranks

seeds = st.integers(0, 10**6)


def tied_pool(seed, methods=3, models=25):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 9, (methods, models)) / 10, rng.integers(0, 12, models) / 12


@given(seeds)
def test_measures_match_scipy_and_their_definitions_with_ties(seed):
    scores, truth = tied_pool(seed)
    found = pool_measures(scores, truth)

    np.testing.assert_array_equal(mean_ranks(scores), stats.rankdata(scores, axis=1))
    for m, row in enumerate(scores):
        signs = np.sign(row[:, None] - row) * np.sign(truth[:, None] - truth)
        first, good = row == row.max(), stats.rankdata(truth) > 0.75 * 25
        expected = {
            "pearson": stats.pearsonr(row, truth).statistic,
            "spearman": stats.spearmanr(row, truth).statistic,
            "kendall": signs.sum() / (25 * 24),
            "loss": truth.max() - truth[first].mean(),
            "top_true": truth[first].mean(),
            "top_z": stats.zscore(truth)[first].mean(),
            "top_rank": stats.rankdata(-truth, "min")[first].mean(),
            "auc": stats.mannwhitneyu(row[good], row[~good]).statistic / good.sum() / (~good).sum(),
            "absolute_error": np.abs(row - truth).mean(),
        }
        assert {name: values[m] for name, values in found.items()} == pytest.approx(expected)


def test_kendall_without_ties_is_scipys():
    scores, truth = np.random.default_rng(0).random((2, 3000))
    found = pool_measures(scores[None], truth)["kendall"]
    assert found == pytest.approx([stats.kendalltau(scores, truth).statistic])


def test_constant_scores_correlate_zero_and_lose_as_a_random_pick():
    found = pool_measures(np.full((1, 3), 0.1), np.array([0.2, 0.4, 0.9]))
    assert [found[name][0] for name in ("pearson", "spearman", "kendall")] == [0, 0, 0]
    assert found["loss"] == pytest.approx([0.4])


@pytest.mark.parametrize(("truth", "loss"), [([0.2, 0.5], 0.3), ([0.1, 0.1, 0.1], 0)])
def test_a_tiny_or_even_pool_has_a_loss_but_no_correlation(truth, loss):
    found = pool_measures(-np.arange(len(truth), dtype=float)[None], np.array(truth))
    assert np.isnan(found["pearson"]).all()
    assert found["loss"] == pytest.approx([loss])


def test_two_pass_z_is_not_flattened_by_an_outlier():
    values = np.array([*np.linspace(0.5, 0.7, 11), -5])
    expected = [*stats.zscore(values[:-1]).clip(-2), -2]
    assert two_pass_z(values, floor=-2) == pytest.approx(expected)


@given(seeds, st.integers(2, 7))
def test_ties_are_worth_the_mean_over_every_order(seed, models):
    rng = np.random.default_rng(seed)
    scores, worth = rng.integers(0, 3, models).astype(float), rng.random(models)
    shuffles = np.array(list(itertools.permutations(range(models))))
    orders = np.take_along_axis(shuffles, np.argsort(-scores[shuffles], kind="stable"), axis=1)

    assert best_of_five(scores, worth) == pytest.approx(worth[orders[:, :5]].max(axis=1).mean())
    assert place_shares(scores, 2)[1] == pytest.approx(
        np.bincount(orders[:, 1], minlength=models) / len(orders)
    )


@given(seeds)
def test_every_subset_loses_what_its_average_rank_consensus_does(seed):
    scores, truth = tied_pool(seed, methods=5, models=60)
    found = subset_losses(np.array([tied_ranks(row) for row in scores]), truth.max() - truth)
    for subset in range(1, 32):
        merged = average_rank(scores[[m for m in range(5) if subset >> m & 1]])
        assert found[subset] == pytest.approx(truth.max() - truth[merged == merged.max()].mean())


def test_a_held_out_protein_has_no_say_in_its_subset():
    losses = np.array([[0.0, 0.9], [0.0, 0.8], [0.2, 0.1]])
    assert held_out_losses(losses, np.array(["a", "a", "b"])) == pytest.approx([0.9, 0.8, 0.2])


@given(seeds)
def test_local_measures_match_scipy(seed):
    rng = np.random.default_rng(seed)
    errors, distances = rng.integers(0, 50, (2, 4, 80)).astype(np.float32) / 2
    errors[rng.random(errors.shape) < 0.1] = distances[rng.random(errors.shape) < 0.1] = np.nan
    models = np.array([2, 0, 3, 1])
    found, bins = local_measures(errors, distances, models)

    for row, (e, d) in enumerate(zip(errors, distances[models], strict=True)):
        e, d = (values[~np.isnan(e + d)].astype(float) for values in (e, d))
        wrong = d > 3.8
        ase = 100 * (1 - np.abs(1 / (1 + (e / 5) ** 2) - 1 / (1 + (d / 5) ** 2)).mean())
        auc = stats.mannwhitneyu(e[wrong], e[~wrong]).statistic / wrong.sum() / (~wrong).sum()
        assert found[:4, row] == pytest.approx([len(e), stats.pearsonr(e, d).statistic, ase, auc])
    far = (distances[models] >= 20) & ~np.isnan(errors)
    assert bins[:2, -1] == pytest.approx([far.sum(), errors[far].sum()])


@pytest.mark.parametrize(
    ("predicted", "f1"),
    [
        ("...XXX.XXX........XXXX..", 1),
        (".XXXXXXXXXXX......XXXX..", 1),
        ("XXXXXXXXXX........XXXX..", 0.5),
        ("...XXXXXXX........XX....", 2 / 3),
        ("........................", 0),
    ],
)
def test_unreliable_regions(predicted, f1):
    true = "...XXXXXXX...XX...XXXX.."
    errors, distances = (
        np.array([[9 if c == "X" else 1 for c in text]], np.float32) for text in (predicted, true)
    )
    assert local_measures(errors, distances, np.array([0]))[0][4] == pytest.approx([f1])
