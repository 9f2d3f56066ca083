"""Showing an older store in the current format, without changing or copying its file.

The migrations run in memory, in front of the read-only file: a name is looked up in memory first,
then in the file. A table that only gains or loses columns becomes a view of the file's. One that a
migration changes in any other way is copied to memory, so large tables should only be altered.
"""

import re
from collections import defaultdict

from duckdb import DuckDBPyConnection

from foldgauge_schemas.migrate import make_views
from foldgauge_schemas.scripts import migration_statements, own_tables
from foldgauge_schemas.user_objects import new_names, quoted

# A view has no rowid, so for these tables it is passed on as a column.
_READ_BY_ROWID = ("coordinates", "imported_values", "source_files")
_CHANGED_TABLE = re.compile(
    r"\b(?:(?:ALTER|DROP|REPLACE) TABLE|UPDATE|INTO|DELETE FROM|TRUNCATE)\s+(\w+)", re.I
)
_COLUMN_CHANGE = re.compile(
    r"ALTER TABLE \w+\s+(?:DROP COLUMN (?P<dropped>\w+)|ADD COLUMN (?P<added>\w+)\s+"
    r"(?P<type>\w+(?:\[\d*\])*)(?:\s+DEFAULT (?P<default>'[^']*'|[\w.-]+|\[\]))?)",
    re.I,
)


def show_as_current(connection: DuckDBPyConnection, version: int) -> None:
    """Make the attached store, of format `version`, answer queries as if it had been migrated."""
    connection.execute("SET search_path = 'memory.main,store.main'")
    for old, name in new_names(connection, version).items():
        connection.execute(f"CREATE VIEW {quoted(name)} AS FROM {old}")
    in_file = own_tables(version)
    column_changes = defaultdict[str, list[re.Match[str]]](list)
    for statement in migration_statements(version):
        if re.match(r"COMMENT|CREATE INDEX", statement, re.I):
            continue
        table = next((name for name in _CHANGED_TABLE.findall(statement) if name in in_file), None)
        if table and (change := _COLUMN_CHANGE.fullmatch(statement)):
            column_changes[table].append(change)
            _show_with_changes(connection, table, column_changes[table])
            continue
        if table:
            _copy_to_memory(connection, table, column_changes[table])
            in_file.remove(table)
        connection.execute(statement)
    make_views(connection)


def _show_with_changes(
    connection: DuckDBPyConnection, table: str, changes: list[re.Match[str]]
) -> None:
    query = f"SELECT *{', rowid' if table in _READ_BY_ROWID else ''} FROM store.main.{table}"
    for change in changes:
        if change["dropped"]:
            query = f"SELECT * EXCLUDE ({change['dropped']}) FROM ({query})"
        else:
            value = f"CAST({change['default'] or 'NULL'} AS {change['type']})"
            query = f"SELECT *, {value} AS {change['added']} FROM ({query})"
    connection.execute(f"CREATE OR REPLACE VIEW {table} AS {query}")


def _copy_to_memory(
    connection: DuckDBPyConnection, table: str, changes: list[re.Match[str]]
) -> None:
    ((definition,),) = connection.execute(
        "SELECT sql FROM duckdb_tables() WHERE database_name = 'store' AND schema_name = 'main' "
        "AND table_name = ?",
        [table],
    ).fetchall()
    connection.execute(f"DROP VIEW IF EXISTS memory.main.{table}; {definition}")
    connection.execute(f"INSERT INTO memory.main.{table} FROM store.main.{table}")
    for change in changes:
        connection.execute(change[0])
