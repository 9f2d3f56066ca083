"""`foldgauge select`."""

import logging
import os
from pathlib import Path

import polars as pl

from foldgauge.evaluation.reader import StoreReader, open_reader
from foldgauge.evaluation.study import resolve
from foldgauge.evaluation.targets import preferred_method
from foldgauge.output.ranking.findings import cautions, verdict
from foldgauge.output.ranking.ranked_pool import RankedPool
from foldgauge.output.ranking.ranking import Ranking
from foldgauge.output.ranking.results_folder import PAGE, write_results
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
    method: str | None = None,
    out: str | os.PathLike[str] | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Return the models to look at in a stored pool, five at most, and how each was combined.

    Parameters
    ----------
    dataset, pool : str, optional
        Needed only where the target is in several.
    method : str, optional
        Any method that has scored the pool, imported ones and your own consensus included. By
        default gauge, or else another that has.
    out : path, optional
        A folder for the models, the combined models and a page, as `rank` writes them.

    Returns
    -------
    DataFrame
        `position`, `model`, `score`, `cluster`, `reason`, `combination` and `detail`; for a complex
        also `interface_score`.
    """
    ranked = ranked_in_store(target, dataset, pool, method, store, with_combinations=True)
    warnings = cautions(ranked)
    log.info("Chosen by %s from %d models.", ranked.label, len(ranked.names))
    for sentence in verdict(ranked):
        log.info("%s", sentence)
    for sentence in warnings:
        log.warning("%s", sentence)
    table = ranked.table().with_row_index("rank", offset=1)
    if out is not None:
        write_results(Path(out), Ranking(ranked, table, warnings))
        log.info("Wrote the tables and the models. Open %s in a browser.", Path(out) / PAGE)
    shortlist = ranked.shortlist
    return table[list(shortlist.chosen)].select(
        pl.col("top_five").alias("position"),
        "model",
        "score",
        *["interface_score"] * bool(ranked.target.chains),
        "cluster",
        reason=pl.Series(shortlist.reasons),
        combination=pl.Series([combination.outcome for combination in shortlist.combinations]),
        detail=pl.Series([combination.reason for combination in shortlist.combinations]),
    )


def ranked_in_store(
    target: str,
    dataset: str | None,
    pool: str | None,
    method: str | None,
    store: StorePath,
    *,
    with_combinations: bool,
) -> RankedPool:
    """Find the one scored pool that the names mean, and rank it."""
    wanted = {"target": target, "dataset": dataset, "method": method, "pool": pool}
    if method is None:  # The default is one that has scored the pool, so that is found first.
        wanted["method"] = wanted.pop("method")
    with open_reader(store) as stored:
        source = stored.showing([method])
        return stored_pool(
            source, *_find_pool(source, **wanted), with_combinations=with_combinations
        )


def _find_pool(source: StoreReader, **wanted: str | None) -> list[str]:
    found = source.query(
        f"SELECT DISTINCT {', '.join(_KEY)} FROM model_scores WHERE score IS NOT NULL"
    )
    if found.is_empty():
        raise UsageError("No method has scored a model in this store. Run `foldgauge score`.")
    for column, name in wanted.items():
        known = sorted(set(found[column]))
        if column == "method" and name is None:
            name = preferred_method(known)
        if name is not None:
            what = "method that has scored this target as" if column == "method" else column
            found = found.filter(pl.col(column) == resolve(what, name, known))
        elif len(known) > 1:
            raise UsageError(f"Choose one with --{column}: {', '.join(known)}.")
    return list(found.row(0))
