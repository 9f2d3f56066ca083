"""Bringing a store to the current format, and checking that nothing was lost on the way."""

import re
from collections.abc import Mapping
from pathlib import Path

import duckdb

from foldgauge_schemas.errors import StoreError
from foldgauge_schemas.scripts import (
    FORMAT_VERSION,
    migration_statements,
    own_tables,
    own_views,
    view_statements,
)
from foldgauge_schemas.user_objects import (
    StoredObject,
    literal,
    new_names,
    rename_user_objects,
    stored_objects,
)

KEY_COMMENTS = {
    "dataset": "A CASP round, or the name given with --dataset",
    "target": "The protein that was modelled",
    "unit": "What a native covers: the whole target, under its name, or one domain",
    "pool": "Models scored together: all, stage1 or stage2",
    "model": "The name of its file, less .pdb, .ent, .cif and .gz",
    "method": "A QA method; see the view methods",
    "version_number": "1 for a method's first version. METHOD@NUMBER names it",
    "predictor": "The server or group that built the model",
    "residue": "Its number in the target sequence",
    "run": "The number of a run; see the view runs",
}


def format_version(connection: duckdb.DuckDBPyConnection, path: Path) -> int:
    """Return the format of an attached store, refusing one that this version cannot read."""
    try:
        ((version,),) = connection.execute("SELECT version FROM store.main.store_format").fetchall()
    except (duckdb.CatalogException, duckdb.BinderException, ValueError):
        raise StoreError(f"{path} is not a foldgauge store. Choose another --store.") from None
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} was written by a newer foldgauge (store format {version}; this one reads "
            f"up to {FORMAT_VERSION}). Upgrade foldgauge. The store was not changed."
        )
    return int(version)


def migrate(connection: duckdb.DuckDBPyConnection, version: int) -> None:
    """Bring the attached store from format `version` (0: empty) to the current one."""
    if not version:
        # With no rows to keep there is nothing to verify, and one transaction can hold it all.
        connection.execute(";\n".join(["BEGIN", *migration_statements(0), "COMMIT"]))
        _finish(connection)
        return
    renamed, before = new_names(connection, version), _row_counts(connection)
    rename_user_objects(connection, renamed)
    for statement in migration_statements(version):
        connection.execute(statement)
    _finish(connection)
    _verify(connection, version, before, renamed)


def _finish(connection: duckdb.DuckDBPyConnection) -> None:
    make_views(connection)
    connection.execute(
        "CREATE OR REPLACE TABLE store_format AS SELECT ?::INTEGER AS version, ? AS views",
        [FORMAT_VERSION, sorted(own_views())],
    )


def make_views(connection: duckdb.DuckDBPyConnection) -> None:
    """Make foldgauge's views anew, and explain the columns that they share."""
    connection.execute("BEGIN")  # Else each of hundreds of comments is a commit of its own.
    connection.execute(";\n".join(view_statements()))
    uncommented = connection.execute(
        "SELECT table_name, column_name FROM duckdb_columns() "
        "WHERE database_name = current_database() AND schema_name = 'main' "
        "AND comment IS NULL AND table_name IN ? AND column_name IN ?",
        [list(own_views()), list(KEY_COMMENTS)],
    ).fetchall()
    connection.execute(
        "".join(
            f"COMMENT ON COLUMN {view}.{column} IS {literal(KEY_COMMENTS[column])};"
            for view, column in uncommented
        )
    )
    connection.execute("COMMIT")


def check_views(connection: duckdb.DuckDBPyConnection) -> None:
    """Refuse a migrated store in which one of foldgauge's views cannot be read."""
    for view in sorted(own_views()):
        try:
            connection.execute(f"FROM {view} LIMIT 0")
        except (duckdb.CatalogException, duckdb.BinderException) as error:
            raise StoreError(
                f"Migrating the store would break {view}: {error}. The store was not changed."
            ) from None


def _row_counts(connection: duckdb.DuckDBPyConnection) -> dict[StoredObject, int]:
    """Count each table's rows. A view holds none of its own."""
    return {
        found: connection.execute(f"SELECT count(*) FROM {found}").fetchall()[0][0]
        if found.kind == "TABLE"
        else 0
        for found in stored_objects(connection)
    }


def _verify(
    connection: duckdb.DuckDBPyConnection,
    version: int,
    before: Mapping[StoredObject, int],
    renamed: Mapping[StoredObject, str],
) -> None:
    """Refuse a migration that lost a table, a view or rows, unless its SQL says to drop them."""
    after = _row_counts(connection)
    dropped = own_tables(version) - own_tables()
    dropped.update(re.findall(r"DELETE FROM (\w+)", "\n".join(migration_statements(version))))
    for old, rows in before.items():
        new = StoredObject(old.kind, old.schema, renamed.get(old, old.name))
        if after.get(new, -1) < rows and new.name not in dropped:
            raise StoreError(
                f"Migrating the store to format {FORMAT_VERSION} would lose data of {old.name}. "
                "The store was not changed."
            )
