"""What runs did, and the leaderboards that they left."""

from dataclasses import dataclass

import polars as pl

from foldgauge.evaluation.choosing import chosen_targets
from foldgauge.evaluation.fairness import DEFAULT, OWN
from foldgauge.evaluation.reader import StoreReader, remembered
from foldgauge.options import Choice
from foldgauge_schemas.errors import UsageError

BOARD = ["dataset", "pool", "target_type"]
"""The columns that tell one leaderboard from another."""

_MEANS = ("pearson", "spearman", "kendall", "loss")
_AS_OF = """
SELECT dataset, pool, method, origin, kept.* EXCLUDE (run, dataset, pool, method, true_measure),
    coalesce(true_measure, yardstick) AS yardstick, version_number
FROM {table} AS kept JOIN (
    FROM evaluations WHERE run <= $1 AND dataset = coalesce($2, dataset)
    QUALIFY run = max(run) OVER (PARTITION BY dataset)
) USING (run, dataset)
LEFT JOIN method_records USING (method)
LEFT JOIN (
    FROM version_spans WHERE $1 BETWEEN from_run AND coalesce(until_run - 1, $1)
) USING (dataset, method)
"""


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


@dataclass(frozen=True)
class Past:
    """The figures that runs left, on some of the targets. A dataset has those of its last run."""

    source: StoreReader
    dataset: str | None = None
    choice: Choice = Choice()  # noqa: RUF009 (it is frozen)
    own: bool = False

    @remembered
    def targets(self, run: int) -> pl.DataFrame:
        """Return a row a method and target. `is_covered` says that it may be set against others."""
        rows = self.source.query(_AS_OF.format(table="target_rows"), run, self.dataset)
        if self.choice != Choice():
            rows = rows.join(self._chosen(), on=["dataset", "target"], how="semi")
        least = (OWN if self.own else DEFAULT).kept_share * pl.col("pool_size")
        return rows.with_columns(is_covered=pl.col("models") >= least)

    @remembered
    def _chosen(self) -> pl.DataFrame:
        datasets = [name for name in self.source.pools() if self.dataset in (None, name)]
        rows = [(d, t) for d in datasets for t in chosen_targets(self.source, d, self.choice)]
        return pl.DataFrame(rows, {"dataset": pl.String, "target": pl.String}, orient="row")

    def leaderboard(self, run: int) -> pl.DataFrame:
        """Return `method_summary` as it stood when `run` ended, or its means over the choice."""
        if self.choice == Choice() and not self.own:
            rows = self.source.query(_AS_OF.format(table="leaderboard_rows"), run, self.dataset)
        else:
            rows = self._averaged(self.targets(run))
        return rows.sort(*BOARD, "rank", -pl.col("coverage"), "method", nulls_last=True)

    def _averaged(self, targets: pl.DataFrame) -> pl.DataFrame:
        """The worst case of a gap was not kept, so a method with gaps is ranked only with `own`."""
        counts = pl.col("shared") | self.own
        sizes = pl.col("pool_size").filter(pl.col("target").is_first_distinct()).sum()
        due = pl.col("pool_size").filter(
            pl.when(counts).then("target").is_first_distinct() & counts
        )
        rows = (
            targets.with_columns(size=sizes.over(BOARD), due=due.sum().over(BOARD))
            .group_by("dataset", "pool", "method", "origin", "target_type", "yardstick")
            .agg(
                targets=pl.len(),
                shared_targets=counts.sum(),
                coverage=pl.col("models").sum() / pl.first("size"),
                **{name: pl.col(name).filter(counts).mean() for name in _MEANS},
                version_number=pl.first("version_number"),
                is_whole=(pl.col("models").filter(counts).sum() == pl.first("due")) | self.own,
            )
        )
        merit = pl.when("is_whole").then(pl.col("pearson").round(12))
        rank = merit.rank("min", descending=True).over(BOARD).cast(pl.Int32)
        return rows.with_columns(rank=rank).drop("is_whole")


def not_run(source: StoreReader) -> pl.DataFrame:
    """Return, for each cause, the method that gave no score and where."""
    return source.query(
        "SELECT dataset, method, origin, cause, count(DISTINCT target) AS targets, "
        "count(*) AS models, min(target || ': ' || model) AS example "
        "FROM not_run LEFT JOIN method_records USING (method) GROUP BY ALL ORDER BY ALL"
    )
