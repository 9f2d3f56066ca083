import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from foldgauge.evaluation.fairness import DEFAULT, OWN, SHARED
from foldgauge.evaluation.judging import judge
from foldgauge.evaluation.measures import FIVE_MEASURES, MODEL_MEASURES
from foldgauge.evaluation.scores import PoolScores

TARGETS, MODELS = 20, 30


def field(seed, methods=5):
    """Return scores (methods, targets, models) of near-equal methods, and the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.random((TARGETS, MODELS))
    noise = rng.normal(0, 1, (methods, TARGETS, MODELS)) * rng.uniform(0.05, 0.5, (TARGETS, 1))
    return 0.5 + 0.5 * np.tanh(truth + noise - 0.5), truth


def verdicts(scores, truth, trained=None, **options):
    target, model = np.divmod(np.arange(truth.size), truth.shape[1])
    models = pl.DataFrame({"target": [f"T{t:02}" for t in target], "model": model.astype(str)})
    flat = scores.reshape(len(scores), -1)
    trained = np.zeros(flat.shape, bool) if trained is None else trained.reshape(flat.shape)
    return judge(
        PoolScores(list("abcdefgh"[: len(flat)]), models, flat, trained, truth.ravel()), **options
    )


def board(*arguments, **options):
    return verdicts(*arguments, **options).leaderboard(FIVE_MEASURES).sort("method")


def assert_no_rank_improves(scores, skipping, truth):
    honest, cheating = verdicts(scores, truth), verdicts(skipping, truth)
    for measure in MODEL_MEASURES:
        assert not cheating.ranks(measure)[0] < honest.ranks(measure)[0], measure


@given(st.integers(0, 10**6), st.integers(1, TARGETS - 1), st.sampled_from(["pearson", "loss"]))
def test_skipping_its_worst_targets_never_improves_a_rank(seed, skipped, measure):
    scores, truth = field(seed)
    judged = verdicts(scores, truth)
    against_others = judged.values[measure][:, 0] - judged.values[measure].mean(axis=1)
    skipping = scores.copy()
    skipping[0, np.argsort(judged.sign(measure) * against_others)[:skipped]] = np.nan
    assert_no_rank_improves(scores, skipping, truth)


@given(st.integers(0, 10**6), st.integers(1, 8), st.integers(1, TARGETS), st.integers(0, 3))
def test_skipping_its_worst_models_never_improves_a_rank(seed, skipped, targets, strategy):
    scores, truth = field(seed)
    harm = [np.abs(scores[0] - truth), scores[0] - truth, -truth, scores[0]][strategy]
    skipping = scores.copy()
    np.put_along_axis(skipping[0, :targets], np.argsort(-harm[:targets])[:, :skipped], np.nan, 1)
    assert_no_rank_improves(scores, skipping, truth)


def with_gaps(scores, seed):
    """Give each method but the first a share of skipped models and targets, from none to most."""
    rng, scores = np.random.default_rng(seed), scores.copy()
    for row in scores[1:]:
        row[rng.random(row.shape) < rng.choice([0, 0.02, 0.2, 0.6])] = np.nan
        row[rng.random(TARGETS) < rng.choice([0, 0.1, 0.5])] = np.nan
    return scores


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_no_figure_of_a_method_depends_on_anothers_gaps(seed, m):
    scores, truth = field(seed)
    gappy = with_gaps(scores, seed)
    scores[m] = gappy[m]
    among_full, among_gappy = verdicts(scores, truth), verdicts(gappy, truth)
    for name in "a", "abcde"[m]:
        first, second = (
            found.leaderboard(FIVE_MEASURES, intervals=True)
            .filter(method=name)
            .drop("rank", "method", "lowered_by_skipping")
            for found in (among_full, among_gappy)
        )
        assert_frame_equal(first, second)
        rows = (found.per_target().filter(method=name) for found in (among_full, among_gappy))
        assert_frame_equal(*rows)


@given(st.integers(0, 10**6), st.sampled_from([DEFAULT, OWN, SHARED]), st.integers(0, 4))
def test_own_figures_are_those_of_a_method_alone(seed, rule, m):
    scores, truth = field(seed)
    scores, trained = with_gaps(scores, seed), np.zeros(scores.shape, bool)
    trained[m - 1, :3] = True
    found = board(scores, truth, trained, rule=rule).filter(method="abcde"[m])
    alone = board(scores[[m]], truth, rule=OWN)

    assert found.select("own_pearson", "own_loss").row(0) == pytest.approx(
        alone.select("pearson", "loss").row(0)
    )


@given(st.integers(0, 10**6), st.sampled_from([DEFAULT, OWN, SHARED]))
def test_a_row_counts_the_models_that_its_figures_are_on(seed, rule):
    scores, truth = field(seed, methods=3)
    scores = with_gaps(scores, seed)
    found = verdicts(scores, truth, rule=rule)
    rows = found.per_target()
    for row in rows.sample(5, seed=seed).iter_rows(named=True):
        t, m = int(row["target"][1:]), "abc".index(row["method"])
        used = ~np.isnan(scores[m, t])
        if rule.in_common and found.covers[t, m]:
            used &= found.model_masks[t]
        assert row["models"] == used.sum()
        assert row["loss"] == pytest.approx(
            truth[t, used].max() - truth[t, used][scores[m, t, used].argmax()]
        )
    ranked = found.leaderboard(FIVE_MEASURES).drop_nulls("rank").sort("method")
    counted = rows.filter("shared").group_by("method").agg(pl.sum("models"), pl.mean("loss"))
    assert_frame_equal(ranked[counted.columns], counted.sort("method"))


@given(st.integers(0, 10**6), st.sampled_from(["pearson", "pooled_pearson", "loss"]))
def test_a_rank_below_a_worse_figure_is_explained(seed, measure):
    scores, truth = field(seed)
    found = verdicts(with_gaps(scores, seed), truth)
    table = found.leaderboard(FIVE_MEASURES, measure).drop_nulls("rank")
    worth = found.sign(measure) * table[measure].to_numpy()
    passed_by = [(worth[:place] < value).sum() for place, value in enumerate(worth)]
    own = verdicts(with_gaps(scores, seed), truth, rule=OWN).leaderboard(FIVE_MEASURES, measure)

    assert table["lowered_by_skipping"].to_list() == passed_by
    assert table.filter(coverage=1)["lowered_by_skipping"].sum() == 0
    assert (-found.sign(measure) * own[measure]).is_sorted()


@given(st.integers(0, 10**6))
def test_a_pair_is_tested_on_the_models_that_the_two_scored(seed):
    scores, truth = field(seed, methods=3)
    scores[np.random.default_rng(seed).random(scores.shape) < 0.05] = np.nan
    pair = verdicts(scores, truth).paired("pearson", np.array([2]), np.array([1]))
    for t in np.flatnonzero(~np.isnan(pair.first + pair.second)[:, 0])[:4]:
        both = ~np.isnan(scores[1:, t]).any(axis=0)
        expected = np.corrcoef(truth[t, both], scores[:0:-1, t, both])[0, 1:]
        assert [side[t, 0] for side in pair] == pytest.approx([*expected, both.sum()])


def test_a_twin_with_a_few_gaps_tests_as_equal_and_has_the_lower_rank():
    scores, truth = field(0, methods=2)
    scores[0] = scores[1]
    scores[0, :2] = scores[0, :, 0] = np.nan
    twin, whole = board(scores, truth).rows(named=True)
    pair = verdicts(scores, truth).paired("pearson", np.array([0]), np.array([1]))

    np.testing.assert_allclose(pair.first[2:], pair.second[2:])
    assert (whole["rank"], twin["rank"], twin["shared_targets"]) == (1, 2, 18)
    assert (whole["models"], twin["models"]) == (600, 18 * 29)
    assert twin["coverage"] == pytest.approx(18 * 29 / 600)


@pytest.mark.parametrize("gap", [np.s_[0, 3:], np.s_[0, :, 10:]])
def test_a_sparse_method_is_unranked_and_changes_nobodys_figures(gap):
    scores, truth = field(1)
    scores[gap] = np.nan
    found, without = board(scores, truth), board(scores[1:], truth)

    assert found.select("rank", *FIVE_MEASURES).row(0) == (None,) * 6
    assert found["own_pearson"][0] > 0
    np.testing.assert_allclose(
        found[1:].drop("method").to_numpy(), without.drop("method").to_numpy()
    )


def test_shared_compares_a_sparse_method_with_the_rest_on_its_targets():
    scores, truth = field(1)
    alone = board(scores[:, :3], truth[:3]).select(FIVE_MEASURES).to_numpy()
    scores[0, 3:] = np.nan
    np.testing.assert_allclose(
        board(scores, truth, rule=SHARED).select(FIVE_MEASURES).to_numpy(), alone
    )


def test_trained_on_targets_neither_count_nor_cost_a_rank():
    scores, truth = field(2)
    scores[0] = 0.7 * truth + 0.3 * scores[0]
    trained = np.zeros(scores.shape, bool)
    trained[0, :2] = True
    found = board(scores, truth, trained).row(0, named=True)

    assert (found["rank"], found["targets"], found["trained_on"]) == (1, 18, 2)
    assert found["pearson"] == pytest.approx(board(scores[:, 2:], truth[2:])["pearson"][0])
    assert found["own_pearson"] == pytest.approx(found["pearson"])


def test_equal_methods_share_a_rank_and_the_order_of_models_does_not_matter():
    scores, truth = field(3)
    scores = scores.round(1)
    scores[1] = scores[0]
    order = np.random.default_rng(0).permutation(MODELS)
    found, shuffled = board(scores, truth), board(scores[..., order], truth[:, order])

    assert found["rank"][0] == found["rank"][1]
    np.testing.assert_allclose(found.drop("method").to_numpy(), shuffled.drop("method").to_numpy())
