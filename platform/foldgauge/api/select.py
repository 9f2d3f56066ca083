"""`foldgauge select`."""

import json
import logging
import os
from pathlib import Path

import numpy as np
import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.evaluation.study import resolve
from foldgauge.names import method_label
from foldgauge.output.ranking.findings import cautions
from foldgauge.output.ranking.ranked_pool import rank_pool
from foldgauge.output.ranking.results_folder import write_results
from foldgauge.store.coordinates import load_structures, load_target
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Decision, Estimate
from foldgauge_schemas.store import StorePath, fetch_frame, read_store

_KEY = ("dataset", "target", "pool", "method")
_OF_KEY = "WHERE " + " AND ".join(f"{column} = ?" for column in _KEY)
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
    with read_store(store) as connection:
        key = _find_pool(connection, target=target, dataset=dataset, method=method, pool=pool)
        stored_target = load_target(connection, *key[:2])
        structures = load_structures(connection, *key[:2])
        estimates = _stored_estimates(connection, key)
        query = f"SELECT step, model, outcome, reason, position FROM decisions {_OF_KEY}"
        decisions = [Decision(*row) for row in connection.execute(query, key).fetchall()]
        origin = fetch_frame(connection, "SELECT origin FROM methods WHERE method = ?", key[3])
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


def _find_pool(connection: DuckDBPyConnection, **wanted: str | None) -> list[str]:
    found = fetch_frame(connection, f"SELECT DISTINCT {', '.join(_KEY)} FROM model_scores")
    for column, name in wanted.items():
        known = sorted(set(found[column]))
        if name is not None:
            what = "method that has scored this target as" if column == "method" else column
            found = found.filter(pl.col(column) == resolve(what, name, known))
        elif len(known) > 1:
            raise UsageError(f"Choose one with --{column}: {', '.join(known)}.")
    return list(found.row(0))


def _stored_estimates(connection: DuckDBPyConnection, key: list[str]) -> dict[str, Estimate]:
    rows = connection.execute(
        "SELECT model, score, details, errors, errors_low, errors_high FROM predicted_scores "
        f"LEFT JOIN predicted_residues USING ({', '.join(_KEY)}, model) "
        f"{_OF_KEY} AND score IS NOT NULL",
        key,
    ).fetchall()
    return {
        model: Estimate(
            score,
            errors=np.array(errors, dtype=np.float32) if errors else None,
            error_bounds=np.array([low, high], dtype=np.float32) if low else None,
            details=json.loads(details or "{}"),
        )
        for model, score, details, errors, low, high in rows
    }
