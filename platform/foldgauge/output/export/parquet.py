"""The views that hold scores, each as one Parquet file."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from foldgauge.output.export.files import whole_file
from foldgauge.output.export.scope import Connection, Scope
from foldgauge_schemas.errors import FoldgaugeError

VIEWS = (
    "model_scores",
    "residue_scores",
    "model_truth",
    "unit_truth",
    "residue_truth",
    "method_summary",
    "methods",
)


def write_parquet_files(connection: Connection, scope: Scope, out: Path) -> Iterator[Path]:
    """Write OUT/view.parquet. The rows stream through, so any number of them fits in memory."""
    for view in VIEWS:
        condition, parameters = scope.where(connection.view(view).columns)
        path = out / f"{view}.parquet"
        with whole_file(path) as draft:
            try:
                connection.execute(
                    f"COPY (FROM {view} WHERE {condition}) TO ${len(parameters) + 1} "
                    "(FORMAT parquet, COMPRESSION zstd)",
                    [*parameters, str(draft.absolute())],
                )
            except duckdb.IOException as error:
                raise FoldgaugeError(f"Could not write to {out}: {error}") from None
        yield path
