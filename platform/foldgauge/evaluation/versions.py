"""The versions that a store keeps of its methods."""

import polars as pl

from foldgauge.evaluation.reader import NotAvailable, StoreReader
from foldgauge.evaluation.study import resolve
from foldgauge_schemas.versions import find_version, names_a_version

_VERSIONS = """
SELECT method, version_number, origin, is_current, variant_of, kept.parameters, kept.run, tag,
    git_commit, git_clean, array_to_string(datasets, ',') AS datasets, version, note
FROM method_versions AS kept JOIN (SELECT method, version_number, origin FROM version_records)
    USING (method, version_number) LEFT JOIN runs USING (run)
ORDER BY variant_of, kept.run, length(method), method
"""


def versions_of(source: StoreReader, name: str | None = None) -> pl.DataFrame:
    """Return a row for each version of a method and its variants, of one version, or of all."""
    rows = source.query(_VERSIONS)
    if name is None:
        return rows
    if names_a_version(name):
        version = source.read(find_version, name)
        return rows.filter(method=version.method, version_number=version.number)
    name = resolve("method with versions", name, {*rows["method"], *rows["variant_of"]})
    return rows.filter((pl.col("method") == name) | (pl.col("variant_of") == name))


def sources_of(source: StoreReader, name: str) -> pl.DataFrame:
    """Return the `path` and `source` of each file of a version; of a method, the current one."""
    rows = versions_of(source, name)
    is_named = pl.col("method").str.to_lowercase() == name.lower()
    method, number, *_ = rows.sort(is_named, "is_current", "run").row(-1)
    query = "SELECT path, source FROM method_sources WHERE method = ? AND version_number = ?"
    if (files := source.query(query, method, number)).is_empty():
        raise NotAvailable(f"The store has no source of {method}@{number}. It keeps only yours.")
    return files.sort("path")
