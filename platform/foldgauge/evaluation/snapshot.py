"""The leaderboards that a run leaves in the store."""

from contextlib import suppress

import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge.evaluation.accuracy import with_interfaces
from foldgauge.evaluation.measures import FIVE_MEASURES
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
                results = study.verdicts()
                table = with_interfaces(study, results.leaderboard(FIVE_MEASURES))
                by_method.append(table.with_columns(**columns))
                by_target.append(results.per_target().with_columns(**columns))
    return Leaderboards(next(iter(source.yardsticks(dataset)), None), by_method, by_target)
