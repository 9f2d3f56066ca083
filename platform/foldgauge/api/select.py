"""`foldgauge select`."""

import logging
import os
from pathlib import Path

import polars as pl

from foldgauge.evaluation.reader import StoreReader, open_reader
from foldgauge.evaluation.study import resolve
from foldgauge.names import method_label
from foldgauge.output.ranking.findings import cautions
from foldgauge.output.ranking.ranked_pool import rank_pool
from foldgauge.output.ranking.results_folder import write_results
from foldgauge.store.coordinates import load_structures, load_target
from foldgauge.store.estimates import load_decisions, load_estimates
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
        stored_target = source.read(load_target, *key[:2])
        structures = source.read(load_structures, *key[:2])
        estimates = source.read(load_estimates, *key)
        decisions = source.read(load_decisions, *key)
        origin = source.query("SELECT origin FROM methods WHERE method = ?", key[3])
    models = [(name, structures[name], e) for name, e in estimates.items() if name in structures]
    if not models:
        raise UsageError(f"The store has no coordinates for the models that {key[3]} scored.")
    label = method_label(key[3], origin.item())
    ranked = rank_pool(stored_target, label, models, decisions, with_combinations=True)
    warnings = cautions(ranked)
    log.info("Chosen by %s from %d models.", label, len(models))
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
    found = source.query(f"SELECT DISTINCT {', '.join(_KEY)} FROM model_scores")
    for column, name in wanted.items():
        known = sorted(set(found[column]))
        if name is not None:
            what = "method that has scored this target as" if column == "method" else column
            found = found.filter(pl.col(column) == resolve(what, name, known))
        elif len(known) > 1:
            raise UsageError(f"Choose one with --{column}: {', '.join(known)}.")
    return list(found.row(0))
