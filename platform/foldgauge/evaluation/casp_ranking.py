"""CASP's ranking of methods by summed Z-scores, and its rules for complexes in CASP15 and 16."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import polars as pl

from foldgauge.evaluation.accuracy import interface_from, of_interfaces
from foldgauge.evaluation.fairness import DEFAULT, GapRule
from foldgauge.evaluation.inventory import COMPLEXES, TM_SCORES
from foldgauge.evaluation.judging import ModelResults, judge
from foldgauge.evaluation.measures import auc, floored_z
from foldgauge.evaluation.reader import NotAvailable, remembered
from foldgauge.evaluation.scores import direction, is_of_interface
from foldgauge.evaluation.statistics import mean_with_interval
from foldgauge.evaluation.study import Focus, Study
from foldgauge.selection.ranks import mean_ranks

WEIGHTS = {"pearson": 0.5, "spearman": 0.5, "auc": 1, "loss": 1}
_COVERAGE = GapRule(0.8, as_given=True)
_GOOD_MODEL, _GOOD_TARGET = 0.5, 0.6
# CASP's yardsticks, each with those that stand in for it in a dataset that lacks it.
_QS = ("qs_best", "qs_global", "qs")
_FOR_SCORE = (TM_SCORES, ("gdt_ts",))
_FOR_QSCORE = (_QS, ("dockq_wave", "dockq_ave", "dockq"))


def _first_known(study: Study, names: Sequence[str]) -> str | None:
    return next((name for name in names if name in study.yardsticks()), None)


def casp_rule(study: Study) -> GapRule:
    """Return the rule for gaps. On complexes a method must cover 80%, unless another was chosen."""
    return _COVERAGE if (study.judged_type, study.rule) == (COMPLEXES, DEFAULT) else study.rule


def assessed_targets(study: Study, *, of_interface: bool) -> list[str]:
    """Return the complexes whose best model has a TM-score, or a QS-score, of 0.6 or more.

    A target that a ranked method was trained on is no fault of its own, and counts for nobody.
    """
    verdicts = study.verdicts()
    targets = list(compress(verdicts.targets, verdicts.untrained))
    if measure := _first_known(study, _QS if of_interface else TM_SCORES):
        truth = study.chosen(replace(study, yardstick=measure).truth())
        best = truth.group_by("target").agg(pl.col("value").max())
        too_hard = set(best.filter(pl.col("value") < _GOOD_TARGET)["target"])
        targets = [target for target in targets if target not in too_hard]
    if not targets:
        raise NotAvailable(
            f"CASP counts only complexes whose best model reaches {_GOOD_TARGET} in {measure}, and "
            "none here does. The leaderboard has no such rule."
        )
    return targets


@remembered
def assessed(study: Study) -> ModelResults:
    """Return the results that Z-scores are taken of."""
    if study.judged_type != COMPLEXES:
        return study.verdicts()
    of_interface, pool = is_of_interface(study.yardstick), study.need_scores()
    # Those that gave a QSCORE are not ranked against others' SCORE.
    rivals = [name for name in pool.methods if of_interface and name in pool.interface_scores]
    targets = assessed_targets(study, of_interface=of_interface)
    return judge(pool.select(rivals or None, targets), casp_rule(study))


def _z_scores(results: ModelResults) -> dict[str, np.ndarray]:
    return {
        measure: floored_z(results.sign(measure) * results.comparable(measure)[results.untrained])
        for measure in WEIGHTS
    }


def combined_z(z: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return the weighted sum of the Z-scores of some measures."""
    return np.asarray(sum(WEIGHTS[measure] * values for measure, values in z.items()))


def casp_measures(study: Study, focus: Focus) -> pl.DataFrame:
    """Return summed two-pass Z-scores, AUC and absolute error. A skipped target adds 0."""
    results = assessed(study)
    z, (scores, truth) = _z_scores(results), results.pooled
    pooled = np.full(len(results.methods), np.nan)
    for m in np.flatnonzero(results.counted.any(axis=0) & (direction(study.yardstick) > 0)):
        has = ~np.isnan(scores[m])
        pooled[m] = auc(mean_ranks(scores[m, has]), truth[has] >= _GOOD_MODEL)
    proteins = results.proteins[results.untrained]
    sums = mean_with_interval("z_sum", combined_z(z), len(proteins), proteins=proteins)
    return results.table(
        "pearson",
        np.where(results.compared, sums["z_sum"], np.nan),
        **sums,
        **{f"z_{measure}": values.sum(axis=0) for measure, values in z.items()},
        **results.with_interval("auc"),
        pooled_auc=pooled,
        **results.with_interval("absolute_error"),
    )


def z_ranking(study: Study, rows: pl.DataFrame) -> pl.DataFrame:
    """Rank methods on the sum of `z`, given for each `target`, `method` and `truth` that counts."""
    if rows.is_empty():
        raise NotAvailable("No method has scored 80% of a target. --own lifts that rule.")
    cells = rows.pivot("method", index="target", values="z", aggregate_function="sum").sort(
        "target"
    )
    z, proteins = cells.drop("target").fill_null(0), study.proteins(cells["target"])
    sums = mean_with_interval("z_sum", z.to_numpy(), z.height, proteins=proteins)
    parts = [
        pl.col("z").filter(truth=name).sum().alias(f"z_{name}")
        for name in rows["truth"].unique(maintain_order=True)
    ]
    counts = rows.group_by("method", "target").agg(pl.col("models").max())
    counts = counts.group_by("method").agg(targets=pl.len(), models=pl.col("models").sum())
    table = counts.join(pl.DataFrame({"method": z.columns, **sums}, nan_to_null=True), "method")
    rank = pl.col("z_sum").round(9).rank("min", descending=True).cast(pl.Int32)
    table = table.join(rows.group_by("method").agg(parts), "method")
    return table.select(rank.alias("rank"), pl.all()).sort("rank", "method")


def _z_rows(study: Study, wanted: Sequence[Sequence[str]]) -> pl.DataFrame:
    """Return the rows for `z_ranking`, against each of CASP's yardsticks that the dataset has."""
    known = [name for names in wanted if (name := _first_known(study, names))]
    if study.judged_type != COMPLEXES or not known:
        needed = " or ".join(names[0] for names in wanted)
        raise NotAvailable(f"This needs complexes with a true {needed}.")
    tables = []
    for name in known:
        results = assessed(replace(study, yardstick=name))
        targets, methods = np.nonzero(results.covers[results.untrained])
        columns = {
            "target": pl.Series(results.targets).filter(results.untrained).gather(targets),
            "method": pl.Series(results.methods).gather(methods),
            "z": combined_z(_z_scores(results))[targets, methods],
            "models": results.used[results.untrained][targets, methods],
        }
        tables.append(pl.DataFrame(columns).with_columns(truth=pl.lit(name)))
    return pl.concat(tables)


def score_rows(study: Study) -> pl.DataFrame:
    return _z_rows(study, _FOR_SCORE)


def qscore_rows(study: Study) -> pl.DataFrame:
    return _z_rows(study, _FOR_QSCORE)


def score_ranking(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the ranking of SCORE, against TM-score and oligomeric GDT-TS."""
    return z_ranking(study, score_rows(study))


def qscore_ranking(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the ranking of QSCORE, against QS-best and DockQ-wave."""
    table = z_ranking(study, qscore_rows(study))
    return table.with_columns(interface_from(of_interfaces(study)))
