"""The models that methods pick: Cao15's comparisons of first models and of the best of five."""

import math

import numpy as np
import polars as pl

from foldgauge.evaluation.measures import picks, place_shares, z_scores
from foldgauge.evaluation.reader import remembered
from foldgauge.evaluation.significance import claims
from foldgauge.evaluation.statistics import holm, mean_with_interval, wilcoxon
from foldgauge.evaluation.study import Focus, Study, reference_method

FIVE = 5
_RANK_CLASSES = (1, 2, 3, 5, 10, 20, 50)


def default_reference(study: Study) -> str:
    """Return the method that picks are tested against: MULTICOM as in Cao15, else the leader."""
    verdicts = study.verdicts()
    named = "multicom" if "multicom" in verdicts.methods else None
    return verdicts.methods[reference_method(verdicts, "top_z", named)]


def top_models(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the true score and Z-score of each method's pick, tested against one method's."""
    verdicts = study.verdicts()
    against = reference_method(verdicts, "top_z", focus.against or default_reference(study))
    methods = np.arange(len(verdicts.methods))
    z = verdicts.paired("top_z", methods, np.full_like(methods, against))
    p = wilcoxon(z.first - z.second, verdicts.proteins)
    p[against] = np.nan
    pairs = [(method, verdicts.methods[against]) for method in verdicts.methods]
    return verdicts.table(
        "top_true",
        **verdicts.with_interval("top_true"),
        **verdicts.with_interval("top_z"),
        against=np.full(len(p), verdicts.methods[against]),
        p=p,
        p_holm=holm(p, claims(study, "top_z", pairs)),
    )


def wins(study: Study, focus: Focus) -> pl.DataFrame:
    """Count the targets where a method's pick was the best of all picks, or the pool's best."""
    verdicts = study.verdicts()
    worth = verdicts.sign("top_true") * verdicts.shared("top_true").round(12)
    best_pick = (worth == np.fmax.reduce(worth, axis=1, keepdims=True)).sum(axis=0)
    best_model = np.zeros(len(verdicts.methods))
    for _, at, scores in verdicts.shared_pools():
        truth = verdicts.pool.truth[at]
        best_model += picks(scores) @ (truth == truth.max())
    hidden = np.where(verdicts.compared, 0, np.nan)
    return verdicts.table(
        "loss",
        best_pick + hidden,
        best_of_picks=best_pick + hidden,
        best_in_pool=best_model + hidden,
    ).with_columns(pl.col("best_of_picks").cast(int))


def picked_ranks(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the true place of each method's pick, and on how many targets it was in the top k."""
    verdicts = study.verdicts()
    places = verdicts.shared("top_rank")
    hidden = np.where(verdicts.compared, 0, np.nan)
    within = {f"in_top_{k}": (places <= k).sum(axis=0) + hidden for k in _RANK_CLASSES}
    table = verdicts.table("top_rank", **verdicts.with_interval("top_rank"), **within)
    return table.with_columns(pl.col(list(within)).cast(int))


def best_of_five(scores: np.ndarray, worth: np.ndarray) -> float:
    """Return the best `worth` among the five top scores, averaged over ways to break a tie."""
    fifth = np.sort(scores)[-FIVE:][0]
    sure, tied = worth[scores > fifth], np.sort(worth[scores == fifth])[::-1]
    places = min(FIVE, len(scores)) - len(sure)
    ways = [math.comb(len(tied) - 1 - i, places - 1) for i in range(len(tied))]
    best_sure = sure.max(initial=-np.inf)
    return float(np.maximum(tied, best_sure) @ np.array(ways, float) / sum(ways))


@remembered
def chosen_five(study: Study) -> dict[tuple[str, str], list[str]]:
    """Return, by target and method, the five that a selecting method chose in place of its top."""
    chosen = study.as_judged(study.source.top_five(study.dataset, study.pool))
    groups = chosen.group_by("target", "method").agg("model")
    return {(target, method): models for target, method, models in groups.iter_rows()}


def method_z(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the summed Z-scores of each method's first model and best of five. Gaps add 0."""
    verdicts, chosen = study.verdicts(), chosen_five(study)
    shape = 2, verdicts.shared_targets.sum(), len(verdicts.methods)
    first, five = np.zeros(shape) + np.where(verdicts.compared, 0, np.nan)
    for t, (target, at, scores) in enumerate(verdicts.shared_pools()):
        z, has = z_scores(verdicts.pool.truth[at]).clip(0), ~np.isnan(scores)
        first[t] += picks(scores) @ z
        for m in np.flatnonzero(has.any(axis=1)):
            if models := chosen.get((target, verdicts.methods[m])):
                among = verdicts.pool.models["model"].gather(at).is_in(models).to_numpy()
                five[t, m] = z[among].max(initial=first[t, m])
            else:
                five[t, m] = best_of_five(scores[m, has[m]], z[has[m]])
    proteins = verdicts.shared_proteins
    sums = mean_with_interval("z_first", first, len(first), proteins=proteins)
    sums |= mean_with_interval("z_best_of_five", five, len(five), proteins=proteins)
    return verdicts.table("top_z", sums["z_first"], **sums)


def places_taken(study: Study, method: str) -> np.ndarray:
    """Return each model's share in a method's first five places, shape (5, n). Needs no truth."""
    pool, chosen = study.need_scores(), chosen_five(study)
    scores = pool.scores[pool.methods.index(method)]
    shares = np.zeros((FIVE, len(scores)))
    for target, at in pool.spans():
        at = at[~np.isnan(scores[at])]
        if models := chosen.get((target, method)):
            names = pool.models["model"].gather(at).to_numpy()
            shares[: len(models), at] = names == np.array(models)[:, None]
        else:
            shares[:, at] = place_shares(scores[at], FIVE)
    return shares
