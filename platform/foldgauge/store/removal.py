"""Deleting from the store, which happens only when the user asks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from foldgauge.store.target_rows import read_sources, write_target
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.writing import StoreWriter

_HISTORY = ("evaluations", "leaderboard_rows", "target_rows", "method_costs")
_IN_USE = """(SELECT structure FROM models WHERE structure IS NOT NULL
    UNION SELECT structure FROM units WHERE structure IS NOT NULL)"""


def remove_data(
    writer: StoreWriter,
    dataset: str,
    target: str | None,
    models: Sequence[str],
    natives: Sequence[str],
) -> dict[str, int]:
    """Delete a dataset, a target, or some models and natives of it. Return the rows by table."""
    scope = {"dataset": dataset} | ({} if target is None else {"target": target})
    removed: dict[str, int] = {}
    if target is not None and (models or natives):
        sources = read_sources(writer, dataset, target)
        for column, names, files in (
            ("model", models, sources.models),
            ("unit", natives, sources.natives),
        ):
            for name in names:
                _delete(
                    writer,
                    scope | {column: name},
                    removed,
                    keep=("models", "units"),
                    found=name in files,
                )
                if files.pop(name, None):
                    removed[f"{column}s"] = removed.get(f"{column}s", 0) + 1
        write_target(
            writer,
            dataset,
            target,
            replace(sources, pools={p for p in sources.pools if p[1] in sources.models}),
        )
    else:
        _delete(writer, scope, removed)
    # A file whose coordinates go must be read again if it is ingested again.
    writer.edit().execute(
        "DELETE FROM source_files WHERE source IN "
        f"(SELECT source FROM source_files WHERE structure NOT IN {_IN_USE});"
        f"DELETE FROM coordinates WHERE structure NOT IN {_IN_USE}"
    )
    return removed


def remove_methods(
    writer: StoreWriter, dataset: str, target: str | None, methods: Sequence[str]
) -> dict[str, int]:
    """Delete the scores of `methods`. Return the rows by table."""
    scope = {"dataset": dataset} | ({} if target is None else {"target": target})
    removed: dict[str, int] = {}
    for method in methods:
        _delete(writer, scope | {"method": method}, removed)
    return removed


def _delete(
    writer: StoreWriter,
    equal: Mapping[str, str],
    removed: dict[str, int],
    keep: Sequence[str] = (),
    found: bool = False,
) -> None:
    """Delete the matching rows of every table that has all the columns of `equal`."""
    tables = writer.connection.execute(
        "SELECT table_name FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid) "
        "WHERE column_name IN ? GROUP BY table_name HAVING count(*) = ?",
        [list(equal), len(equal)],
    ).fetchall()
    condition = " AND ".join(f"{column} = ${column}" for column in equal)
    for (table,) in tables:
        if table not in (*_HISTORY, *keep):
            statement = f"DELETE FROM {table} WHERE {condition}"
            if count := writer.edit().execute(statement, equal).fetchall()[0][0]:
                removed[table], found = removed.get(table, 0) + count, True
    if not found:
        named = ", ".join(f"{column} {value}" for column, value in equal.items())
        raise UsageError(f"The store has nothing of {named}. Nothing was removed.")
