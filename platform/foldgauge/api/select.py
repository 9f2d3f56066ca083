"""`foldgauge select`."""

import logging
import os
from pathlib import Path

import polars as pl

from foldgauge.evaluation.reader import StoreReader, open_reader
from foldgauge.evaluation.study import resolve
from foldgauge.output.ranking.findings import cautions
from foldgauge.output.ranking.results_folder import write_results
from foldgauge.output.ranking.stored import stored_pool
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath

_KEY = ("dataset", "target", "pool", "method")
log = logging.getLogger("foldgauge")


def select(
    target: str,
    *,
    dataset: str | None = None,
    pool: str | None = None,
    method: str = "multicom",
    out: str | os.PathLike[str] | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Return the diverse top five of a stored pool, and how each was combined.

    Parameters
    ----------
    dataset, pool : str, optional
        Needed only where the target is in several.
    method : str
        Any method that has scored the pool, imported ones and your own consensus included.
    out : path, optional
        A folder for the five models, the combined models and a page, as `rank` writes them.

    Returns
    -------
    DataFrame
        `position`, `model`, `score`, `cluster`, `reason`, `combination` and `detail`.
    """
    with open_reader(store) as source:
        key = _find_pool(source, target=target, dataset=dataset, method=method, pool=pool)
        ranked = stored_pool(source, *key, with_combinations=True)
    warnings = cautions(ranked)
    log.info("Chosen by %s from %d models.", ranked.label, len(ranked.names))
    for sentence in warnings:
        log.warning("%s", sentence)
    table = ranked.table().with_row_index("rank", offset=1)
    if out is not None:
        write_results(Path(out), ranked, table, cautions=warnings)
    shortlist = ranked.shortlist
    return table[list(shortlist.chosen)].select(
        pl.col("top_five").alias("position"),
        "model",
        "score",
        "cluster",
        reason=pl.Series(shortlist.reasons),
        combination=pl.Series([combination.outcome for combination in shortlist.combinations]),
        detail=pl.Series([combination.reason for combination in shortlist.combinations]),
    )


def _find_pool(source: StoreReader, **wanted: str | None) -> list[str]:
    found = source.query(
        f"SELECT DISTINCT {', '.join(_KEY)} FROM model_scores WHERE score IS NOT NULL"
    )
    for column, name in wanted.items():
        known = sorted(set(found[column]))
        if name is not None:
            what = "method that has scored this target as" if column == "method" else column
            found = found.filter(pl.col(column) == resolve(what, name, known))
        elif len(known) > 1:
            raise UsageError(f"Choose one with --{column}: {', '.join(known)}.")
    return list(found.row(0))
