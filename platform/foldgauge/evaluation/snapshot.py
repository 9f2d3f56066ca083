"""The leaderboards as each run left them, which the view `method_summary` reads."""

from collections.abc import Sequence

import polars as pl

from foldgauge.evaluation.judging import judge
from foldgauge.evaluation.measures import FIVE_MEASURES
from foldgauge.evaluation.scores import load_scores, load_truth, yardsticks
from foldgauge_schemas.store import fetch_frame
from foldgauge_schemas.writing import StoreWriter


def refresh(writer: StoreWriter, run: int, datasets: Sequence[str]) -> None:
    """Judge every pool of `datasets` as they now stand, and keep the result under `run`."""
    connection = writer.edit()
    for dataset in datasets:
        connection.execute(
            "DELETE FROM leaderboard_rows WHERE run = $1 AND dataset = $2", [run, dataset]
        )
        connection.execute(
            "DELETE FROM target_rows WHERE run = $1 AND dataset = $2", [run, dataset]
        )
        yardstick = next(iter(yardsticks(connection, dataset)), None)
        key = {"run": run, "dataset": dataset}
        writer.replace("evaluations", pl.DataFrame([key | {"yardstick": yardstick}]), list(key))
        if yardstick is None:
            continue
        truth = load_truth(connection, dataset, yardstick)
        query = "SELECT DISTINCT pool FROM predicted_scores WHERE dataset = ? ORDER BY pool"
        for pool in fetch_frame(connection, query, dataset)["pool"]:
            verdicts = judge(load_scores(connection, dataset, pool).against(truth, yardstick))
            keys = [pl.lit(value).alias(name) for name, value in (key | {"pool": pool}).items()]
            writer.append(
                "leaderboard_rows", verdicts.leaderboard(FIVE_MEASURES).with_columns(keys)
            )
            writer.append("target_rows", verdicts.per_target().with_columns(keys))
