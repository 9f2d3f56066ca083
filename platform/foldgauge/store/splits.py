"""Named sets of targets, such as those kept for a final test."""

import polars as pl

from foldgauge.store.runs import Run
from foldgauge_schemas.errors import UsageError


def define_splits(run: Run, members: pl.DataFrame) -> None:
    """Add the splits in `members` (split, dataset, target). None may replace another."""
    for (name,), rows in members.group_by("split", maintain_order=True):
        stored = run.query("SELECT split, dataset, target FROM splits WHERE split = ?", name)
        if stored.is_empty():
            run.writer.append("split_targets", rows)
        elif set(stored.rows()) != set(rows.rows()):
            raise UsageError(
                f"There is already a split {name}, of other targets. Choose another name, or first "
                f"run `foldgauge split {name} --remove`. Nothing was changed."
            )


def remove_split(run: Run, name: str) -> None:
    run.writer.delete("split_targets", pl.DataFrame({"split": [name]}))
