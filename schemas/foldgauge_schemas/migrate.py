"""The store's format version, and the numbered migrations that reach it.

Folder `migrations/N` holds the SQL that turns format N - 1 into N. Views hold no data, so they
are made anew from `views/` after every migration.
"""

from pathlib import Path

import duckdb

from foldgauge_schemas.errors import StoreError

_HERE = Path(__file__).parent
MIGRATIONS = sorted((_HERE / "migrations").iterdir())
FORMAT_VERSION = len(MIGRATIONS)

KEY_COMMENTS = {
    "dataset": "A CASP round, or the name given with --dataset",
    "target": "The protein that was modelled",
    "unit": "What a native covers: the whole target, under its name, or one domain",
    "pool": "Models scored together: all, stage1 or stage2",
    "model": "The name of its file, less .pdb, .ent, .cif and .gz",
    "method": "A QA method; see the view methods",
    "predictor": "The server or group that built the model",
    "residue": "Its number in the target sequence",
    "run": "The number of a run; see the view runs",
}


def format_version(connection: duckdb.DuckDBPyConnection, path: Path) -> int:
    """Return the format of an attached store, refusing one that this version cannot read."""
    try:
        ((version,),) = connection.execute("SELECT version FROM store_format").fetchall()
    except duckdb.CatalogException:
        raise StoreError(f"{path} is not a foldgauge store. Choose another --store.") from None
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} was written by a newer foldgauge (store format {version}; this one reads "
            f"up to {FORMAT_VERSION}). Upgrade foldgauge. The store was not changed."
        )
    return int(version)


def migrate(connection: duckdb.DuckDBPyConnection, version: int) -> None:
    """Bring the attached store from format `version` (0: empty) to the current one."""
    if version == FORMAT_VERSION:
        return
    connection.begin()
    for folder in [*MIGRATIONS[version:], _HERE / "views"]:
        for script in sorted(folder.glob("*.sql")):
            connection.execute(script.read_text(encoding="utf-8"))
    uncommented = connection.execute(
        "SELECT table_name, column_name FROM duckdb_columns() "
        "WHERE database_name = current_database() AND comment IS NULL AND column_name IN ?",
        [list(KEY_COMMENTS)],
    ).fetchall()
    connection.execute(
        "".join(
            f"COMMENT ON COLUMN {table}.{column} IS '{KEY_COMMENTS[column]}';"
            for table, column in uncommented
        )
        + f"CREATE OR REPLACE TABLE store_format AS SELECT {FORMAT_VERSION} AS version"
    )
    connection.commit()
