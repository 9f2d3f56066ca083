"""Imported methods whose assumed direction the truth contradicts.

Such a column may be an error under a name that we don't know, or a bad method. Only the user can
say which, so it is never turned round, and never ranked until they do.
"""

import logging

import polars as pl

from foldgauge.store.imports.linking import REVERSED, link_imports
from foldgauge.store.runs import Run
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.imported import IMPORTED
from foldgauge_schemas.measures import TRUE_MEASURES

# A correlation of n values in random order has the variance 1 / (n - 1), so the last condition
# spares a method that only chance has set against the truth.
_REVERSED = """
WITH truth AS (
    SELECT dataset, target, unit, model, measure, value * sign AS value FROM true_scores
    JOIN (SELECT unnest($2) AS measure, unnest($3) AS sign) USING (measure)
), correlations AS (
    SELECT dataset, method, target, corr(score, value) AS r, regr_count(score, value) - 1 AS freedom
    FROM predicted_scores JOIN truth USING (dataset, target, model)
    WHERE (dataset, method) IN (SELECT (unnest($1), unnest($4)))
    GROUP BY dataset, method, target, pool, unit, measure
), of_targets AS (
    SELECT dataset, method, avg(r) AS r, max(freedom) AS freedom FROM correlations
    WHERE isfinite(r) GROUP BY dataset, method, target
)
SELECT dataset, method, count(*) FILTER (r < 0) AS against, count(*) AS targets, avg(r) AS r
FROM of_targets GROUP BY dataset, method
HAVING 2 * against > targets AND sum(r * freedom) < -1.96 * sqrt(sum(freedom)) ORDER BY ALL
"""
_WEAKEST = -0.15  # Over thousands of models, even a useless method's bias is beyond chance.
log = logging.getLogger("foldgauge")


def check_directions(run: Run, offered: pl.DataFrame | None = None) -> None:
    """Refuse such a method if it is among the values `offered`; else set its scores aside.

    Call it in a run that changed imported scores or the truth.
    """
    if not (run.writer.changed or run.recorded):
        return
    assumed = run.query(
        "SELECT DISTINCT dataset, ? || name AS method FROM imported_values "
        "WHERE direction_assumed AND cause IS NULL",
        IMPORTED,
    )
    if offered is not None:
        assumed = assumed.filter(
            pl.col("dataset").is_in([*run.touched, *offered["dataset"].unique()])
        )
    if assumed.is_empty():
        return
    signs = [measure.direction for measure in TRUE_MEASURES.values()]
    datasets, methods = (column.to_list() for column in assumed)
    found = run.query(_REVERSED, datasets, list(TRUE_MEASURES), signs, methods)
    found = found.filter(pl.col("r") < _WEAKEST).select(
        "dataset",
        name=pl.col("method").str.strip_prefix(IMPORTED),
        evidence=pl.format("{} of {} targets (r = {})", "against", "targets", pl.col("r").round(2)),
    )
    if found.is_empty():
        return
    if offered is not None:
        new = found.join(offered.select("dataset", "name"), on=["dataset", "name"], how="semi")
        if new.height:
            raise UsageError(f"{_question(new)} Nothing was imported.")
    for dataset, name, _ in found.rows():
        run.writer.edit().execute(
            "UPDATE imported_values SET cause = ? "
            "WHERE dataset = ? AND name = ? AND direction_assumed AND cause IS NULL",
            [REVERSED, dataset, name],
        )
    log.warning("%s Until you import them again, those scores are set aside.", _question(found))
    link_imports(run, found["dataset"].unique())


def _question(found: pl.DataFrame) -> str:
    facts = (f"'{name}' runs against the truth on {how}." for _, name, how in found.rows())
    names = ",".join(found["name"].unique(maintain_order=True))
    return (
        f"{' '.join(facts)} Which way is better? Give --lower-is-better '{names}' or "
        f"--higher-is-better '{names}'."
    )
