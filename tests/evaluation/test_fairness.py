import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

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


def test_a_twin_with_a_few_gaps_has_the_same_figures_and_the_lower_rank():
    scores, truth = field(0, methods=2)
    scores[0] = scores[1]
    scores[0, :2] = scores[0, :, 0] = np.nan
    twin, whole = board(scores, truth).rows(named=True)

    assert [twin[m] for m in FIVE_MEASURES] == pytest.approx([whole[m] for m in FIVE_MEASURES])
    assert (whole["rank"], twin["rank"], twin["targets"], whole["shared_targets"]) == (1, 2, 18, 18)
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
        board(scores, truth, kept_share=0).select(FIVE_MEASURES).to_numpy(), alone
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
