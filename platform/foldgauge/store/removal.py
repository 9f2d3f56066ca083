"""Deleting from the store, which happens only when the user asks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from foldgauge.store.imports.linking import forget_imports, link_imports
from foldgauge.store.runs import Run
from foldgauge.store.target_rows import read_sources, write_targets
from foldgauge.store.user_consensus import refresh_consensus
from foldgauge.store.versions import USERS_VERSIONS, prune
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.scripts import own_tables
from foldgauge_schemas.versions import find_version, names_a_version
from foldgauge_schemas.writing import StoreWriter

_HISTORY = {"evaluations", "leaderboard_rows", "target_rows", "method_costs"}
_IN_USE = """(SELECT structure FROM models WHERE structure IS NOT NULL
    UNION SELECT structure FROM units WHERE structure IS NOT NULL)"""

Rows = Mapping[str, str]
"""The rows that have these values, in every table of ours that has all these columns."""


def remove_data(
    run: Run,
    dataset: str,
    target: str | None,
    models: Sequence[str],
    natives: Sequence[str],
    methods: Sequence[str],
) -> Counter[str]:
    """Delete a dataset or a target, or only the named parts of it. Count the rows by table."""
    writer = run.writer
    whole = {"dataset": dataset} | ({} if target is None else {"target": target})
    named = {"model": models, "unit": natives, "method": methods}
    parts = [whole | {column: name} for column, names in named.items() for name in names]
    for rows in parts or [whole]:
        _refuse_if_absent(writer, rows)

    removed = Counter(
        imported_values=forget_imports(run, dataset, target, models, natives, methods)
    )
    # The rows of files go when the target is rewritten, which also drops what depended on them.
    kept = {"models", "units"} if parts else set()
    for rows in parts or [whole]:
        for table in _tables_with(writer, rows) - kept:
            statement = f"DELETE FROM {table} WHERE {_condition(rows)}"
            removed[table] += writer.edit().execute(statement, rows).fetchall()[0][0]
    if target is not None and (models or natives):
        removed += _remove_files(writer, dataset, target, models, natives)
    if not methods:
        _drop_unused_coordinates(writer)
    run.touched.add(dataset)
    link_imports(run)
    refresh_consensus(run)
    return +removed


def forget_target(writer: StoreWriter, dataset: str, target: str) -> None:
    """Delete every row of a target that nothing was imported for."""
    rows = {"dataset": dataset, "target": target}
    for table in _tables_with(writer, rows):
        writer.edit().execute(f"DELETE FROM {table} WHERE {_condition(rows)}", rows)


def _remove_files(
    writer: StoreWriter, dataset: str, target: str, models: Sequence[str], natives: Sequence[str]
) -> Counter[str]:
    sources = read_sources(writer, [(dataset, target)])[dataset, target]
    query = "SELECT unit FROM units WHERE dataset = ? AND target = ? AND cut_to NOT NULL"
    for (unit,) in writer.connection.execute(query, [dataset, target]).fetchall():
        if unit in natives and target not in natives:
            raise UsageError(
                f"{unit} has no file of its own: it is cut from the native of {target}, and goes "
                "with that. Nothing was removed."
            )
    removed = Counter(
        models=sum(sources.models.pop(name, None) is not None for name in models),
        units=sum(sources.natives.pop(name, None) is not None for name in natives),
    )
    pools = {(pool, model) for pool, model in sources.pools if model in sources.models}
    write_targets(writer, {(dataset, target): replace(sources, pools=pools)})
    return removed


def _drop_unused_coordinates(writer: StoreWriter) -> None:
    # A file whose coordinates go must be read again if it is ingested again.
    writer.edit().execute(
        "DELETE FROM source_files WHERE source IN "
        f"(SELECT source FROM source_files WHERE structure NOT IN {_IN_USE});"
        f"DELETE FROM coordinates WHERE structure NOT IN {_IN_USE}"
    )


def _refuse_if_absent(writer: StoreWriter, rows: Rows) -> None:
    for table in _tables_with(writer, rows):
        query = f"SELECT 1 FROM {table} WHERE {_condition(rows)} LIMIT 1"
        if writer.connection.execute(query, rows).fetchall():
            return
    named = ", ".join(f"{column} {value}" for column, value in rows.items())
    raise UsageError(f"The store has nothing of {named}. Nothing was removed.")


def _tables_with(writer: StoreWriter, rows: Rows) -> set[str]:
    tables = own_tables() - _HISTORY
    return {table for table in tables if set(rows) <= set(writer.connection.table(table).columns)}


def _condition(rows: Rows) -> str:
    return " AND ".join(f"{column} = ${column}" for column in rows)


def remove_methods(run: Run, methods: Sequence[str]) -> Counter[str]:
    """Delete methods, with all their versions, from every dataset."""
    held = run.query(
        "FROM (SELECT dataset, method FROM predicted_scores UNION "
        "SELECT dataset, method FROM version_spans) WHERE method IN ?",
        list(methods),
    )
    if absent := set(methods) - set(held["method"]):
        raise UsageError(f"The store has nothing of method {min(absent)}. Nothing was removed.")
    removed = Counter[str]()
    for name, own in held.group_by("dataset").agg("method").sort("dataset").rows():
        removed += remove_data(run, name, None, (), (), own)
    return removed


def remove_earlier(run: Run, dataset: str | None, methods: Sequence[str]) -> Counter[str]:
    """Delete versions that are not current: `METHOD@2`, all of a `METHOD`'s, or all."""
    kept = run.query(
        "SELECT method, method || '@' || version_number AS name FROM version_spans "
        "WHERE dataset = coalesce(?, dataset) GROUP BY dataset, method, version_number "
        "HAVING bool_and(until_run NOT NULL)",
        dataset,
    )
    names = [] if methods else kept["name"].to_list()
    for given in methods:
        if names_a_version(given):
            version = run.read(find_version, given)
            own = kept.filter(name=f"{version.method}@{version.number}")
        else:
            own = kept.filter(method=given)
        if own.is_empty():
            raise UsageError(
                f"{given} is no earlier version, and has none. To delete a method with all its "
                "versions, give its plain name without --earlier. Nothing was removed."
            )
        names += own["name"].to_list()
    removed = prune(run, dataset, names) if names else Counter[str]()
    refresh_consensus(run)
    return removed


def forget_unused_versions(run: Run) -> None:
    """Delete the source and the description of what no dataset has scores of."""
    for rows in (
        "code_sources WHERE code NOT IN (SELECT code FROM method_versions)",
        f"""method_records WHERE method NOT IN (SELECT method FROM version_spans)
            AND method IN (SELECT method {USERS_VERSIONS})""",
    ):
        run.writer.edit().execute(f"DELETE FROM {rows}")
