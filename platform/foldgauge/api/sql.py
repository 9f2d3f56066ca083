"""`foldgauge sql`."""

import polars as pl

from foldgauge_schemas.query import run_query
from foldgauge_schemas.store import StorePath


def sql(query: str, *, store: StorePath = None) -> pl.DataFrame:
    """Run one read-only query on the store. It can reach no other file."""
    return run_query(query, store)
