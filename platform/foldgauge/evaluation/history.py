"""What runs did, and how the leaderboards changed from one to another."""

import polars as pl

from foldgauge.evaluation.measures import FIVE_MEASURES
from foldgauge.evaluation.reader import StoreReader
from foldgauge_schemas.errors import UsageError

_KEYS = ["dataset", "pool", "target_type", "method"]
_NOISE = 1e-9
_NAMED_TARGETS = 3


def list_runs(source: StoreReader) -> pl.DataFrame:
    return source.query(
        "SELECT run, date_trunc('second', started_at) AS started_at, command, tag, outcome, "
        "duration, computed, note, inputs, parameters, timings, versions FROM runs ORDER BY run"
    )


def find_run(source: StoreReader, name: int | str) -> int:
    """Return the run with this number, else the latest with this tag."""
    runs, typed = list_runs(source), str(name).strip()
    for matches in (pl.col("run").cast(pl.String) == typed, pl.col("tag") == typed):
        if (found := runs.filter(matches)).height:
            return int(found["run"][-1])
    raise UsageError(f"No run has the number or tag {typed!r}. `foldgauge runs` lists them.")


def _as_of(source: StoreReader, table: str, run: int, dataset: str | None) -> pl.DataFrame:
    """Return each dataset's rows from the last run up to `run` that judged it."""
    return source.query(
        "SELECT dataset, pool, method, origin, "
        "kept.* EXCLUDE (run, dataset, pool, method, true_measure), "
        f"coalesce(true_measure, yardstick) AS yardstick FROM {table} AS kept JOIN ("
        "  FROM evaluations WHERE run <= $1 AND dataset = coalesce($2, dataset)"
        "  QUALIFY run = max(run) OVER (PARTITION BY dataset)"
        ") USING (run, dataset) LEFT JOIN method_records USING (method)",
        run,
        dataset,
    )


def leaderboard_at(source: StoreReader, run: int, dataset: str | None = None) -> pl.DataFrame:
    """Return `method_summary` as it stood when `run` ended."""
    rows = _as_of(source, "leaderboard_rows", run, dataset)
    rows = rows.select(source.query("FROM method_summary LIMIT 0").columns)
    return rows.sort(
        "dataset", "pool", "target_type", "rank", -pl.col("coverage"), "method", nulls_last=True
    )


def _side_by_side(
    source: StoreReader, table: str, runs: tuple[int, int], dataset: str | None, keys: list[str]
) -> pl.DataFrame:
    """Join two runs' rows, and add how each measure changed. Yardsticks are never mixed."""
    before, after = (_as_of(source, table, run, dataset) for run in runs)
    measures = [name for name in FIVE_MEASURES if name in before.columns]
    both = after.with_columns(listed=True).join(
        before.with_columns(listed=True),
        on=[*keys, "origin", "yardstick"],
        how="full",
        coalesce=True,
        suffix="_before",
        nulls_equal=True,
    )
    changes = {f"{m}_change": (pl.col(m) - pl.col(f"{m}_before")).round(12) for m in measures}
    moved = pl.any_horizontal(
        (change.abs() > _NOISE) | (pl.col(m).is_null() != pl.col(f"{m}_before").is_null())
        for m, change in zip(measures, changes.values(), strict=True)
    )
    status = (
        pl.when(pl.col("listed_before").is_null())
        .then(pl.lit("new"))
        .when(pl.col("listed").is_null())
        .then(pl.lit("gone"))
        .when(moved)
        .then(pl.lit("moved"))
        .otherwise(pl.lit("same"))
    )
    return both.with_columns(status=status, **changes)


def target_changes(
    source: StoreReader, before: int, after: int, dataset: str | None = None
) -> pl.DataFrame:
    """Return each method and target that is new, gone or moved, the largest moves first."""
    rows = _side_by_side(source, "target_rows", (before, after), dataset, [*_KEYS, "target"])
    shown = [f"{m}{end}" for m in ("pearson", "loss") for end in ("_before", "", "_change")]
    return (
        rows.filter(pl.col("status") != "same")
        .sort(*_KEYS, -pl.col("pearson_change").abs(), "target", nulls_last=True)
        .select(*_KEYS, "origin", "target", "status", "models_before", "models", *shown)
    )


def method_changes(
    source: StoreReader, before: int, after: int, dataset: str | None = None
) -> pl.DataFrame:
    """Return how each method's rank and measures changed, and the targets that moved it most."""
    how = pl.coalesce(pl.format("r {}", pl.col("pearson_change").round(3)), "status")
    targets = (
        target_changes(source, before, after, dataset)
        .group_by(_KEYS)
        .agg(
            targets_changed=pl.len(),
            most_on=pl.format("{} ({})", "target", how).head(_NAMED_TARGETS).str.join(", "),
        )
    )
    rows = _side_by_side(source, "leaderboard_rows", (before, after), dataset, _KEYS)
    shown = ["rank_before", "rank", "targets_before", "targets"]
    shown += [f"{m}{end}" for m in ("pearson", "loss") for end in ("", "_change")]
    return (
        rows.select(*_KEYS, "origin", "status", *shown)
        .join(targets, on=_KEYS, how="left")
        .with_columns(pl.col("targets_changed").fill_null(0))
        .sort(pl.col("status") == "same", "dataset", "pool", "rank", "method", nulls_last=True)
    )


def not_run(source: StoreReader) -> pl.DataFrame:
    """Return, for each cause, the method that gave no score and where."""
    return source.query(
        "SELECT dataset, method, origin, cause, count(DISTINCT target) AS targets, "
        "count(*) AS models, min(target || ': ' || model) AS example "
        "FROM not_run LEFT JOIN method_records USING (method) GROUP BY ALL ORDER BY ALL"
    )
