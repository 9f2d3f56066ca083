"""`foldgauge methods`."""

from collections.abc import Sequence

import polars as pl

from foldgauge.options import DEFAULT_TIMEOUT
from foldgauge.pipeline.choosing import choose_methods
from foldgauge.pipeline.plugins.loading import installed_plugins, load_plugins
from foldgauge_schemas.query import run_query
from foldgauge_schemas.store import StorePath, store_path


def list_methods(*, plugins: Sequence[str] = (), store: StorePath = None) -> pl.DataFrame:
    """Return the built-in methods, installed ones and `plugins`, and the others of a `store`."""
    users = installed_plugins(DEFAULT_TIMEOUT) | load_plugins(plugins, DEFAULT_TIMEOUT)
    rows = [(m.name, m.kind, m.origin, m.title, m.citation) for m in choose_methods(users=users)]
    columns = ["method", "kind", "origin", "title", "citation"]
    frame = pl.DataFrame(rows, columns, orient="row")
    if store is not None and store_path(store).exists():
        stored = run_query("FROM methods", store).select(columns)
        frame = pl.concat([frame, stored.join(frame, on="method", how="anti")])
    return frame.sort("kind", "method", nulls_last=True)
