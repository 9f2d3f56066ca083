"""What an import brought, and what of it could not be used."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence

import polars as pl

from foldgauge.store.imports.replacing import VALUE_KEYS
from foldgauge.store.runs import Run
from foldgauge_ingest.scores.files import ScoreFile
from foldgauge_schemas.imported import IMPORTED

_EXAMPLES = 3
_SERIES = ["dataset", "role", "name"]
_COLUMNS = dict.fromkeys(_SERIES, pl.String) | dict.fromkeys(("targets", "values"), pl.UInt32)
log = logging.getLogger("foldgauge")


def values_set_aside(run: Run, offered: pl.DataFrame) -> pl.DataFrame:
    """Return the values of this import that are not used, whether reading or linking found it."""
    # A value that the store already had keeps its first file's path there, and the query below
    # would miss it. So the causes that reading found are taken from `offered`.
    causes = offered.filter(pl.col("cause").is_not_null()).rename({"raw": "given"})
    in_store = run.query(
        "SELECT * EXCLUDE (path) FROM set_aside_values WHERE dataset IN ? AND path IN ?",
        *(offered[column].unique().to_list() for column in ("dataset", "path")),
    ).filter(~pl.col("cause").is_in(causes["cause"].unique().to_list()))
    return pl.concat([causes.select(in_store.columns), in_store]).sort(pl.all())


def summarise(
    run: Run, tables: Mapping[str, pl.DataFrame], set_aside: pl.DataFrame
) -> pl.DataFrame:
    """Return a row for each method, measure and other kind of table."""
    frames = []
    for table, rows in tables.items():
        used = pl.len()
        targets = pl.col("target").n_unique() if "target" in rows else pl.lit(None)
        if table == "imported_values":
            rows = _as_linked(run, rows)
            used = pl.col("used").sum()
            targets = pl.col("target").filter(pl.col("used") > 0).n_unique()
        else:
            rows = rows.with_columns(role=pl.lit("table"), name=pl.lit(table.split("_")[1]))
        counts = rows.group_by(_SERIES).agg(targets=targets, values=used)
        frames.append(counts.cast(pl.Schema(_COLUMNS)))
    method = (
        pl.when(pl.col("role").is_in(["predicted", "picked"]))
        .then(IMPORTED + pl.col("name"))
        .otherwise("name")
    )
    return (
        pl.concat(frames)
        .join(set_aside.group_by(_SERIES).len("set_aside"), on=_SERIES, how="left")
        .with_columns(pl.col("set_aside").fill_null(0), name=method)
        .sort(_SERIES)
    )


def _as_linked(run: Run, values: pl.DataFrame) -> pl.DataFrame:
    """Count each target's values that linking used, and spell alike the targets that it merged."""
    repeated = run.query(f"SELECT {', '.join(VALUE_KEYS)}, true AS unused FROM repeated_values")
    kept_apart = run.query(
        "SELECT dataset, unnest(list(target)) AS target, true AS apart FROM ("
        "SELECT DISTINCT dataset, target FROM predicted_scores "
        "UNION SELECT DISTINCT dataset, unit FROM true_scores"
        ") GROUP BY dataset, lower(target) HAVING count(*) > 1"
    )
    values = values.select(*VALUE_KEYS, "value")
    if repeated.height:
        values = values.join(repeated, on=VALUE_KEYS, how="left")
        values = values.with_columns(value=pl.when(pl.col("unused").is_null()).then("value"))
    return (
        values.lazy()
        .group_by(*_SERIES, "target")
        .agg(used=pl.col("value").count())
        .collect(engine="streaming")  # A third of the time, as it copies no whole column.
        .join(kept_apart, on=["dataset", "target"], how="left")
        .with_columns(
            target=pl.when("apart").then("target").otherwise(pl.col("target").str.to_lowercase())
        )
    )


def log_notes(files: Sequence[ScoreFile]) -> None:
    """Say what was converted or left out, once for all the files that it was done to."""
    paths = defaultdict(list)
    for file in files:
        for note in dict.fromkeys(file.content.notes):
            paths[note].append(file.path)
    for note, (first, *others) in paths.items():
        log.info("%s%s: %s", first, f" and {len(others)} more" if others else "", note)


def log_problems(run: Run, dataset: str, set_aside: pl.DataFrame) -> None:
    """Count and show the values that were set aside, and the dataset's names that match nothing."""
    given = (" " + pl.col("given").cast(pl.String)).fill_null("")
    example = pl.format("{} {}, {}{}: {}", "target", "model", "name", given, "cause")
    bad = set_aside.filter(dataset=dataset).select(example).to_series()
    _warn(dataset, "impossible, unreadable or repeated values set aside", bad, "set_aside_values")
    unmatched = run.query(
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
