"""The leaderboards that a run leaves in the store."""

from contextlib import suppress

import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.evaluation.accuracy import of_interfaces, with_interfaces
from foldgauge.evaluation.measures import FIVE_MEASURES, INTERFACE_FIGURES
from foldgauge.evaluation.reader import NotAvailable, StoreReader
from foldgauge.evaluation.study import Study
from foldgauge.store.leaderboards import Leaderboards


def judge_dataset(connection: DuckDBPyConnection, dataset: str) -> Leaderboards:
    """Judge every pool of a dataset as it now stands: chains and complexes apart, by default."""
    source, by_method, by_target = StoreReader(connection), [], []
    query = "SELECT DISTINCT pool FROM predicted_scores WHERE dataset = ? ORDER BY pool"
    for pool in source.query(query, dataset)["pool"]:
        for target_type in source.inventory(dataset).types:
            study = Study(source, dataset, pool, target_type=target_type).with_yardstick()
            keys = {"pool": pool, "target_type": target_type, "true_measure": study.yardstick}
            columns = {name: pl.lit(value) for name, value in keys.items()}
            with suppress(NotAvailable):
                table = with_interfaces(study, study.verdicts().leaderboard(FIVE_MEASURES))
                by_method.append(table.with_columns(**columns))
                by_target.append(_per_target(study).with_columns(**columns))
    return Leaderboards(next(iter(source.yardsticks(dataset)), None), by_method, by_target)


def _per_target(study: Study) -> pl.DataFrame:
    """Return a row for each method and target; of a complex, with the interface's figures too."""
    rows, keys = study.verdicts().per_target(), ["method", "target"]
    try:
        other = of_interfaces(study).verdicts().per_target()
    except NotAvailable:
        return rows
    return rows.join(other.select(*keys, **INTERFACE_FIGURES), keys, "left", maintain_order="left")
