"""The tables and views that users keep in the store, beside foldgauge's own."""

import logging
import re
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from foldgauge_schemas.scripts import names_made_since, own_tables

log = logging.getLogger("foldgauge")

# Later formats list their views in the table store_format.
_VIEWS_OF_FORMAT_1 = """model_predictors unit_truth model_truth target_truth residue_truth
    model_scores residue_scores not_run model_similarity methods rejected_files pairings runs
    set_aside_values unmatched_models target_list published_figures method_summary target_summary
    target_classes selection_decisions top_five user_consensus"""
# As DuckDB prints it: the name and any column names, then the query.
_VIEW_DEFINITION = re.compile(r'CREATE VIEW ((?:"[^"]*"|[^"])+?) AS (.*);\s*', re.S)


def quoted(name: str) -> str:
    """Return any name as SQL must spell it."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """Return any text as a string of SQL, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class StoredObject:
    """A table or view of the attached store. `kind` is TABLE or VIEW."""

    kind: str
    schema: str
    name: str

    def __str__(self) -> str:
        return f"store.{quoted(self.schema)}.{quoted(self.name)}"


def stored_objects(connection: DuckDBPyConnection) -> list[StoredObject]:
    """Return all tables and views of the attached store, foldgauge's and the user's."""
    rows = connection.execute(
        "SELECT if(table_type = 'VIEW', 'VIEW', 'TABLE'), table_schema, table_name "
        "FROM information_schema.tables WHERE table_catalog = 'store' ORDER BY ALL"
    ).fetchall()
    return [StoredObject(*row) for row in rows]


def new_names(connection: DuckDBPyConnection, version: int) -> dict[StoredObject, str]:
    """Find the user's objects whose names a later format takes, and choose a free name for each."""
    views = _VIEWS_OF_FORMAT_1.split()
    if version > 1:
        ((views,),) = connection.execute("SELECT views FROM store.main.store_format").fetchall()
    wanted = names_made_since(version) - own_tables(version) - set(views)
    present = {o.name.lower(): o for o in stored_objects(connection) if o.schema == "main"}
    names = {}
    for taken in sorted(wanted & present.keys()):
        name = present[taken].name + "_yours"
        while name.lower() in present:
            name += "_"
        names[present[taken]] = name
    return names


def rename_user_objects(connection: DuckDBPyConnection, names: dict[StoredObject, str]) -> None:
    """Give the user's objects their `new_names`. Views that read them go on reading them."""
    for old, name in names.items():
        indexes = connection.execute(
            "SELECT index_name, sql FROM duckdb_indexes() WHERE database_name = 'store' "
            "AND schema_name = 'main' AND table_name = ?",
            [old.name],
        ).fetchall()
        for index, _ in indexes:  # DuckDB renames no table that has one.
            connection.execute(f"DROP INDEX {quoted(index)}")
        connection.execute(f"ALTER {old.kind} {old} RENAME TO {quoted(name)}")
        for _, sql in indexes:
            head, _, tail = re.split(rf'( ON \S*{old.name}"?)(?=\s*\(| USING)', sql, maxsplit=1)
            connection.execute(f"{head} ON {quoted(name)}{tail}")
        _redirect_views(connection, old.name, name)
        log.warning(
            "foldgauge now needs the name %s. Your %s of that name is kept as %s.",
            old.name,
            old.kind.lower(),
            name,
        )


def _redirect_views(connection: DuckDBPyConnection, old: str, new: str) -> None:
    views = connection.execute(
        "SELECT schema_name, view_name, sql, comment, (SELECT list((column_name, c.comment)) "
        "FROM duckdb_columns() AS c WHERE table_oid = view_oid AND c.comment IS NOT NULL) "
        "FROM duckdb_views() WHERE database_name = 'store'"
    ).fetchall()
    for schema, name, sql, comment, column_comments in views:
        ((head, query),) = _VIEW_DEFINITION.findall(sql)
        if not re.search(rf'(?:FROM|JOIN|,) \(*(?:\w+\.)*"?{old}\b', query, re.I) or (
            schema != "main" and StoredObject("TABLE", schema, old) in stored_objects(connection)
        ):
            continue
        # A WITH clause changes what the name means as a table, and leaves columns of that name.
        query = re.sub(rf'\b(?:\w+\.)?main\.(?="?{old}\b)', "", query, flags=re.I)
        view = StoredObject("VIEW", schema, name)
        statements = [
            f"CREATE OR REPLACE VIEW {head} AS "
            f"WITH {quoted(old)} AS (FROM main.{quoted(new)}) FROM ({query})"
        ]
        if comment:
            statements.append(f"COMMENT ON VIEW {view} IS {literal(comment)}")
        for column, text in column_comments or ():
            statements.append(f"COMMENT ON COLUMN {view}.{quoted(column)} IS {literal(text)}")
        connection.execute(";".join(statements))
