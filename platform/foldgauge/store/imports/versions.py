"""Imported scores that a new import replaces, which are kept as an earlier version."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import polars as pl

from foldgauge.store.runs import Run
from foldgauge_schemas.imported import IMPORTED

_KEY = ["dataset", "target", "pool", "model", "method"]


@contextmanager
def keeping_replaced(run: Run, datasets: Collection[str], values: pl.DataFrame) -> Iterator[None]:
    """Wrap the linking of `values`. A method whose scores it changes gets a new version.

    Further models or targets make none. Only the scores of whole models are kept.
    """
    names = [IMPORTED + name for name in values.filter(role="predicted")["name"].unique()]
    query = "FROM predicted_scores WHERE dataset IN ? AND method IN ?", sorted(datasets), names
    before = run.query(*query)
    yield
    if before.is_empty():
        return
    both = before.join(run.query(*query), on=_KEY, suffix="_now")
    given = [pl.coalesce(f"raw_score{end}", f"score{end}") for end in ("", "_now")]
    changed = both.filter(given[0] != given[1])
    for dataset, method in changed.select("dataset", "method").unique().sort(pl.all()).rows():
        rows = before.filter(dataset=dataset, method=method)
        current = "WHERE dataset = ? AND method = ? AND until_run IS NULL"
        known = run.query(
            f"SELECT version_number FROM version_spans {current}", dataset, method
        ).rows()
        number = known[0][0] if known else _begin(run, dataset, method, rows["run"].sort()[0])
        run.writer.append("earlier_predicted_scores", rows.with_columns(version_number=number))
        ending = f"UPDATE version_spans SET until_run = ? {current}"
        run.writer.edit().execute(ending, [run.number, dataset, method])
        _begin(run, dataset, method, run.number)


def _begin(run: Run, dataset: str, method: str, since: int) -> int:
    """Record a new version as current, and return its number."""
    query = "SELECT coalesce(max(version_number), 0) + 1 FROM version_records WHERE method = ?"
    number: int = run.query(query, method).item()
    record = run.query("FROM method_records WHERE method = ?", method).with_columns(
        version_number=number, version=pl.lit(""), code=pl.lit(""), family="method", run=since
    )
    run.writer.append("version_records", record)
    span = {"dataset": dataset, "method": method, "version_number": number, "from_run": since}
    run.writer.append("version_spans", pl.DataFrame([span]))
    return number
