"""`foldgauge sql`."""

import polars as pl

from foldgauge_schemas.query import run_query
from foldgauge_schemas.store import StorePath


def sql(query: str, *, store: StorePath = None) -> pl.DataFrame:
    """Run one read-only query on the store. It can reach no other file.

    Examples
    --------
    >>> _ = foldgauge.run("my_targets", methods=["apollo"])
    >>> foldgauge.sql("SELECT DISTINCT target FROM model_scores ORDER BY 1")["target"].to_list()
    ['T0759', 'T0922-D1']
    """
    return run_query(query, store)
