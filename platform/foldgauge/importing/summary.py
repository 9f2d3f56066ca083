"""What an import brought, and what of it could not be used."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence

import duckdb
import polars as pl

from foldgauge_ingest.scores.files import ScoreFile
from foldgauge_schemas.store import fetch_frame

_EXAMPLES = 3
_COLUMNS = {"dataset": pl.String, "role": pl.String, "name": pl.String} | dict.fromkeys(
    ("targets", "values", "set_aside"), pl.UInt32
)
log = logging.getLogger("foldgauge")


def summarise(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Return a row for each method, measure and other kind of table."""
    frames = [pl.DataFrame(schema=_COLUMNS)]
    for table, rows in tables.items():
        used, set_aside = pl.len(), pl.lit(0)
        targets = pl.col("target").n_unique() if "target" in rows else pl.lit(None)
        if table == "imported_values":
            used, set_aside = pl.col("value").count(), pl.col("cause").count()
            targets = pl.col("target").filter(pl.col("value").is_not_null()).n_unique()
        else:
            rows = rows.with_columns(role=pl.lit("table"), name=pl.lit(table.split("_")[1]))
        counts = rows.group_by("dataset", "role", "name").agg(
            targets=targets, values=used, set_aside=set_aside
        )
        frames.append(counts.cast(pl.Schema(_COLUMNS)))
    method = pl.when(role="predicted").then("imported/" + pl.col("name")).otherwise("name")
    return pl.concat(frames).with_columns(name=method).sort("dataset", "role", "name")


def log_notes(files: Sequence[ScoreFile]) -> None:
    """Say what was converted or left out, once for all the files that it was done to."""
    paths = defaultdict(list)
    for file in files:
        for note in dict.fromkeys(file.content.notes):
            paths[note].append(file.path)
    for note, (first, *others) in paths.items():
        log.info("%s%s: %s", first, f" and {len(others)} more" if others else "", note)


def log_problems(connection: duckdb.DuckDBPyConnection, dataset: str) -> None:
    """Count and show the dataset's values that were set aside and names that match nothing."""
    bad = fetch_frame(
        connection,
        "SELECT concat(target, ' ', model, ', ', name, ' ' || given, ': ', cause) "
        "FROM set_aside_values WHERE dataset = ? ORDER BY ALL",
        dataset,
    ).to_series()
    _warn(dataset, "impossible or unreadable values set aside", bad, "set_aside_values")
    unmatched = fetch_frame(
        connection,
        "SELECT role, whole_target, target, target || ' ' || model AS model "
        "FROM unmatched_models WHERE dataset = ? ORDER BY ALL",
        dataset,
    )
    for (role, whole_target), rows in unmatched.group_by(
        "role", "whole_target", maintain_order=True
    ):
        other = "true score" if role == "predicted" else "prediction"
        if whole_target:
            what, examples = f"targets with no {other} yet", rows["target"].unique().sort()
        else:
            what, examples = f"unmatched model names, with no {other} or file", rows["model"]
        _warn(dataset, what, examples, "unmatched_models")


def _warn(dataset: str, what: str, examples: pl.Series, view: str) -> None:
    if len(examples):
        shown = "; ".join(examples.head(_EXAMPLES).str.replace_all(r"\p{Cc}", " "))
        more = "; ..." if len(examples) > _EXAMPLES else ""
        log.warning(
            "%s: %d %s (%s%s). See the view %s.", dataset, len(examples), what, shown, more, view
        )
