"""CASP16's QMODE 3: how near a method's five picks are to the five best models, in their order."""

import numpy as np
import polars as pl

from foldgauge.evaluation.fairness import fair_ranks, places_lost
from foldgauge.evaluation.inventory import CHAINS, TM_SCORES
from foldgauge.evaluation.measures import known_mean
from foldgauge.evaluation.picks import FIVE, places_taken
from foldgauge.evaluation.reader import NotAvailable, remembered
from foldgauge.evaluation.statistics import mean_with_interval
from foldgauge.evaluation.study import Focus, Study

_SCORES = ("lddt", "ilddt", "qs_global", "qs_best", "dockq_ave", "dockq_wave", "gdt_ts", "gdt_ha")
_OUTLIER_BEYOND = 3  # Standard deviations.
_KEYS = ["target", "model"]


def _true_scores(study: Study) -> tuple[pl.DataFrame, list[str]]:
    """Return a row a model with a column for each score, and the scores. A gap is 0."""
    known = study.yardsticks()
    names = [n for n in TM_SCORES if n in known][:1] + [n for n in _SCORES if n in known]
    if not names:
        raise NotAvailable("This needs true scores such as lDDT. Add natives, or import them.")
    truths = (study.source.truth(study.dataset, name, study.by_domain) for name in names)
    rows = pl.concat(
        [t.rename({"value": n}) for n, t in zip(names, truths, strict=True)], how="align"
    )
    if study.pool != "all":
        rows = rows.join(study.scores().models, _KEYS, "semi")
    return study.chosen(rows).fill_null(0), names


def _picks(study: Study) -> pl.DataFrame:
    """Return each `model`'s `share` in each `place` of a `method`, and whether that is `named`.

    A method that named no five picks its highest scores. Once any has, only those targets count.
    """
    pool = study.scores()
    named = study.as_judged(
        study.source.query(
            "SELECT target, model, method, place::BIGINT - 1 AS place, 1.0::DOUBLE AS share, "
            "true AS named FROM model_picks WHERE dataset = ? AND pool = ?",
            study.dataset,
            study.pool,
        )
    )
    if study.methods is not None:
        named = named.filter(pl.col("method").is_in(study.methods))
    tables = [named]
    for m, method in enumerate(pool.methods):
        if method not in named["method"]:
            shares = places_taken(study, method) * ~pool.trained_on[m]
            place, at = shares.nonzero()
            rows = pool.models[at].with_columns(
                method=pl.lit(method), place=place, share=shares[place, at], named=False
            )
            tables.append(rows.join(named, "target", "semi") if named.height else rows)
    return pl.concat(tables)


def _family(study: Study) -> pl.DataFrame:
    """Return each `target` and its `family`: monomers, homomers or heteromers."""
    is_mixed = pl.coalesce(
        pl.col("stoichiometry").str.count_matches("[A-Z]") > 1,
        pl.col("target").str.contains("^[HM]"),
    )
    family = pl.when(study.judged_type == CHAINS).then(0).otherwise(1 + is_mixed)
    return study.as_judged(study.inventory.targets.select("target", family=family))


def _precision(scores: np.ndarray) -> np.ndarray:
    """Return the pseudo-inverse of the covariance of `scores` (n, K), without outlying models."""
    is_usual = np.abs(scores - scores.mean(axis=0)) <= _OUTLIER_BEYOND * scores.std(axis=0) + 1e-12
    covariance = np.atleast_2d(np.cov(scores[is_usual.all(axis=1)].T))
    return np.linalg.pinv(covariance, 1e-10, hermitian=True)


@remembered
def penalties(study: Study) -> pl.DataFrame:
    """Return each `method`'s `raw_penalty` on each `target`, and the `penalty` on 0-1."""
    (truth, names), picks = _true_scores(study), _picks(study)
    truth = truth.filter(pl.len().over("target") > 1).join(_family(study), "target")
    best = truth.group_by("target", "family").agg(pl.col(names).sort(descending=True).head(FIVE))
    best = best.explode(names).with_columns(place=pl.int_range(pl.len()).over("target"))
    # A place that a method left empty, or gave to an unknown model, has the value 0.
    cells = (
        picks.select("target", "method", "named")
        .unique()
        .join(best, "target")
        .join(picks.drop("named"), ["target", "method", "place"], "left")
        .join(truth.drop("family"), _KEYS, "left", suffix="_picked")
    )
    share = pl.col("share").fill_null(1)
    errors = cells.group_by("target", "family", "method", "named").agg(
        (share * (pl.col(name) - pl.col(f"{name}_picked").fill_null(0)) ** 2).sum().alias(name)
        for name in names
    )
    if errors.is_empty():
        raise NotAvailable("No method has picked or scored models of a target with a native.")
    tables = []
    for (family,), rows in errors.group_by("family"):
        e, scores = rows[names].to_numpy(), truth.filter(family=family)[names].to_numpy()
        distances = np.sqrt(((e @ _precision(scores)) * e).sum(axis=1).clip(0)).round(9)
        tables.append(rows.select("target", "method", "named", raw_penalty=distances))
    raw = pl.col("raw_penalty")
    rescaled = ((raw - raw.min()) / (raw.max() - raw.min())).over("target").fill_nan(0)
    return pl.concat(tables).with_columns(penalty=rescaled).sort("target", "method")


def ranking(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each method's mean penalty. For its rank, a skipped target counts as the worst, 1."""
    rows = penalties(study)
    table = rows.group_by("method").agg(
        picks=pl.when(pl.col("named").any()).then(pl.lit("named")).otherwise(pl.lit("top scores")),
        targets=pl.len(),
        raw_penalty=pl.mean("raw_penalty"),
    )
    cells = rows.pivot("method", index="target", values="penalty")
    values, targets = cells[table["method"].to_list()].to_numpy(), cells["target"]
    pool = study.scores()
    trained = {
        (t, m) for t in pool.models["target"].unique() for m in pool.methods
    } - pool.untrained_pairs()
    excused = np.array([[(t, m) in trained for m in table["method"]] for t in targets])
    skipped = np.isnan(values) & ~excused & (not study.own)
    means = mean_with_interval("penalty", values, proteins=study.proteins(targets))
    worst = known_mean(np.where(skipped, 1, values))
    ranks = fair_ranks(-means["penalty"], -worst, skipped.sum(axis=0))
    figures = {**means, "lowered_by_skipping": places_lost(-means["penalty"], ranks)}
    table = table.hstack(pl.DataFrame(figures, nan_to_null=True))
    table = table.select(pl.exclude("raw_penalty"), "raw_penalty")
    return table.insert_column(0, pl.Series("rank", ranks).cast(pl.Int32)).sort("rank", "method")
