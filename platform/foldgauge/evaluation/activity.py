"""Which targets were scored by which runs, whether or not they have a native."""

import polars as pl

from foldgauge.evaluation.reader import StoreReader

_SCORED = """
WITH scored AS (
    SELECT run, dataset, target, method FROM method_costs
    UNION SELECT run, dataset, target, method FROM predicted_scores WHERE score IS NOT NULL
), known AS (
    SELECT dataset, target FROM scored WHERE run <= $1
    UNION SELECT dataset, target FROM target_rows WHERE run <= $1
)
SELECT DISTINCT dataset, target, method, (dataset, target) NOT IN (FROM known) AS is_new,
    (dataset, target) IN (SELECT dataset, target FROM true_scores) AS has_truth
FROM scored WHERE run > $1 AND run <= $2
"""


def scored_between(source: StoreReader, before: int, after: int) -> pl.DataFrame:
    """Return each target and method scored after one run, up to another.

    `is_new` says that no method had scored the target before; `has_truth`, that it has one now.
    """
    return source.query(_SCORED, before, after)
