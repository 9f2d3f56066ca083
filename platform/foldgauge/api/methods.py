"""`foldgauge methods`."""

from collections.abc import Sequence

import polars as pl

from foldgauge.evaluation.reader import open_reader
from foldgauge.evaluation.versions import sources_of, versions_of
from foldgauge.methods.base import Method
from foldgauge.methods.recipe import recipe_of, spelt
from foldgauge.options import DEFAULT_TIMEOUT, plugin_list
from foldgauge.pipeline.choosing import choose_methods
from foldgauge.pipeline.plugins.isolation import stop_children
from foldgauge.pipeline.plugins.loading import installed_plugins, load_plugins
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.query import run_query
from foldgauge_schemas.store import StorePath, store_path


def list_methods(
    name: str | None = None,
    *,
    versions: bool = False,
    source: bool = False,
    plugins: Sequence[object] = (),
    store: StorePath = None,
) -> pl.DataFrame:
    """Return the built-in methods, installed ones and `plugins`, and the others of a `store`.

    Parameters
    ----------
    name
        Return instead the stored versions of this method and of its variants, or of `METHOD@2`.
    versions
        Return those of every method.
    source
        Return the `path` and `source` of each file of `name`, by default of its current version.
    """
    if source and name is None:
        raise UsageError("Name the method: foldgauge methods NAME --source")
    if versions or name is not None:
        with open_reader(store) as reader:
            return sources_of(reader, name) if name and source else versions_of(reader, name)
    given = load_plugins(plugin_list(plugins), DEFAULT_TIMEOUT)
    rows = [
        (m.name, m.kind, m.origin, m.title, m.citation, _parameters(m))
        for m in choose_methods(users=installed_plugins(DEFAULT_TIMEOUT) | given)
    ]
    stop_children()
    columns = ["method", "kind", "origin", "title", "citation"]
    frame = pl.DataFrame(rows, [*columns, "parameters"], orient="row")
    if store is not None and store_path(store).exists():
        stored = run_query("FROM methods", store).select(columns)
        frame = pl.concat([frame, stored.join(frame, on="method", how="anti")], how="diagonal")
    return frame.sort("kind", "method", nulls_last=True)


def _parameters(method: Method) -> str:
    return ",".join(f"{name}={spelt(v)}" for name, v in recipe_of(method).parameters.items())
