"""Which of the store's rows are exported."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import duckdb

from foldgauge.evaluation.study import resolve
from foldgauge_schemas.store import fetch_frame

Connection = duckdb.DuckDBPyConnection


@dataclass(frozen=True)
class Scope:
    """The names to keep for some of the columns dataset, target, pool and method."""

    names: dict[str, list[str]]

    def where(self, columns: Collection[str] | None = None) -> tuple[str, list[list[str]]]:
        """Return a condition on those of the columns that a view has, and its parameters."""
        used = [column for column in self.names if columns is None or column in columns]
        condition = " AND ".join(["true", *(f"{column} IN ?" for column in used)])
        return condition, [self.names[column] for column in used]


def scope_of(connection: Connection, **wanted: Sequence[str] | None) -> Scope:
    """Check that the store has each name. `imported/` may be left off a method's."""
    names = {}
    for column, given in wanted.items():
        if not given:
            continue
        query = f"SELECT DISTINCT {column} FROM predicted_scores"
        if column in ("dataset", "target"):
            query += f" UNION SELECT {column} FROM true_scores"
        known = set(fetch_frame(connection, query)[column])
        names[column] = [resolve(column, name, known) for name in given]
    return Scope(names)
