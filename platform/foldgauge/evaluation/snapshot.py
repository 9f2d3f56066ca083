"""The leaderboards that a run leaves in the store."""

from duckdb import DuckDBPyConnection

from foldgauge.evaluation.inventory import load_inventory
from foldgauge.evaluation.judging import judge
from foldgauge.evaluation.measures import FIVE_MEASURES
from foldgauge.evaluation.scores import load_scores, load_truth
from foldgauge.store.leaderboards import Leaderboards
from foldgauge_schemas.store import fetch_frame


def judge_dataset(connection: DuckDBPyConnection, dataset: str) -> Leaderboards:
    """Judge every pool of a dataset, as it now stands, against the default yardstick."""
    by_method, by_target = {}, {}
    if yardstick := next(iter(load_inventory(connection, dataset).yardsticks()), None):
        truth = load_truth(connection, dataset, yardstick)
        query = "SELECT DISTINCT pool FROM predicted_scores WHERE dataset = ? ORDER BY pool"
        for pool in fetch_frame(connection, query, dataset)["pool"]:
            results = judge(load_scores(connection, dataset, pool).against(truth, yardstick))
            by_method[pool] = results.leaderboard(FIVE_MEASURES)
            by_target[pool] = results.per_target()
    return Leaderboards(yardstick, by_method, by_target)
