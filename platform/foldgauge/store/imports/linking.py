"""Linking: matching imported values to the store's targets, models and pools.

The table `imported_values` keeps each value under the names that its file used. Linking derives
ordinary score rows from them in two steps: names.sql translates the names, and link.sql chooses
the pools and writes the rows. It is done again whenever a dataset changes, so scores may be
imported before or after their models.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import duckdb
import polars as pl

from foldgauge.store.imports.datasets import merge_guessed
from foldgauge.store.imports.replacing import ROUNDING
from foldgauge.store.imports.steps import after_script
from foldgauge.store.runs import Run
from foldgauge_schemas.casp_names import DOMAIN
from foldgauge_schemas.imported import IMPORTED
from foldgauge_schemas.store import fetch_frame

_OUTDATED = "the coordinates were replaced after it was imported"
REVERSED = "its column runs against the truth: import it again, and say which way is better"
# The classes of each dataset's domains. A table of classes that was imported without --dataset
# also serves every other dataset that has its targets and no classes for them.
_CLASSES = f"""
WITH known AS (
    SELECT dataset, target FROM targets UNION SELECT dataset, target FROM imported_values
), borrowed AS (
    SELECT DISTINCT known.dataset, given.* EXCLUDE (dataset)
    FROM (FROM imported_classes SEMI JOIN guessed_datasets USING (dataset)) AS given
    JOIN known ON regexp_replace(known.target, '{DOMAIN}$', '') = given.target
)
FROM imported_classes UNION ALL (
    FROM borrowed ANTI JOIN imported_classes USING (dataset, target)
    QUALIFY 1 = row_number() OVER (PARTITION BY dataset, unit ORDER BY class, ranges)
)
"""
log = logging.getLogger("foldgauge")


def link_imports(run: Run, datasets: Iterable[str] | None = None) -> None:
    """Link the imported values of `datasets` anew; by default, of all datasets that have any.

    Call it in a run that changed models, pools or imported values.
    """
    tables = ("imported_values", "imported_classes", "repeated_values")
    query = " UNION ".join(f"SELECT dataset FROM {table}" for table in tables)
    with_imports = set(fetch_frame(run.writer.connection, query)["dataset"])
    stale = with_imports if datasets is None else set(datasets)
    if not stale:
        return
    connection = run.writer.edit()
    for dataset in sorted(stale | merge_guessed(run)):
        with _store_names(connection, dataset), after_script(connection, "link.sql"):
            if fetch_frame(connection, "FROM changed").height:
                run.touched.add(dataset)
    has_classes = connection.execute("FROM imported_classes LIMIT 1").fetchall()
    old = fetch_frame(connection, "FROM unit_classes")
    new = fetch_frame(connection, _CLASSES) if has_classes else old.clear()
    if moved := {row[0] for row in set(old.rows()) ^ set(new.rows())}:
        connection.execute("DELETE FROM unit_classes")
        run.writer.append("unit_classes", new)
        run.touched |= moved


def outdate_imports(run: Run, replaced: Iterable[tuple[str, str, str]]) -> None:
    """Set aside what was imported for each (dataset, target, model) that has new coordinates.

    The values stay in the store, and count again once they are imported again.
    """
    models = pl.DataFrame(
        list(replaced), dict.fromkeys(("dataset", "target", "model"), pl.String), orient="row"
    )
    with_imports = fetch_frame(
        run.writer.connection, "SELECT DISTINCT dataset FROM imported_values"
    )
    run.writer.delete("earlier_predicted_scores", models)
    stale = []
    for (dataset,), own in models.join(with_imports, "dataset", "semi").group_by("dataset"):
        with _store_names(run.writer.edit(), str(dataset)) as connection:
            ((count,),) = connection.execute(
                "UPDATE imported_values SET cause = getvariable('outdated') WHERE rowid IN ("
                "SELECT id FROM named WHERE (value IS NOT NULL OR residues > 0 OR has_interface) "
                "AND (target, model) IN (SELECT (unnest($1), unnest($2))))",
                [own["target"].to_list(), own["model"].to_list()],
            ).fetchall()
        if count:
            stale.append(str(dataset))
            log.warning(
                "%s: %d imported scores are of models that have since been replaced, and were "
                "set aside. Import them again if they hold for the new models.",
                dataset,
                count,
            )
    link_imports(run, stale)


def forget_imports(
    run: Run,
    dataset: str,
    target: str | None,
    models: Sequence[str],
    units: Sequence[str],
    methods: Sequence[str],
) -> int:
    """Delete the imported values of what the user is removing, and return their number.

    Otherwise the next linking would bring its scores back. The arguments are the store's names,
    however the files spelt them. A domain's truth that also serves another target is kept.
    """
    with _store_names(run.writer.edit(), dataset) as connection:
        ((count,),) = connection.execute(
            "DELETE FROM imported_values WHERE rowid IN (SELECT id FROM named GROUP BY id "
            "HAVING bool_and(target = coalesce($1, target) AND ($2 OR model IN $3 "
            "OR if(role = 'true', unit IN $4, $6 || name IN $5))))",
            [
                target,
                not (models or units or methods),
                list(models),
                list(units),
                list(methods),
                IMPORTED,
            ],
        ).fetchall()
    return int(count)


@contextmanager
def _store_names(
    connection: duckdb.DuckDBPyConnection, dataset: str
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Run names.sql for a dataset, and drop its temporary tables afterwards."""
    connection.execute("SET VARIABLE dataset = ?", [dataset])
    connection.execute("SET VARIABLE outdated = ?", [_OUTDATED])
    connection.execute("SET VARIABLE withheld = ?", [[_OUTDATED, REVERSED]])
    connection.execute("SET VARIABLE rounding = ?", [ROUNDING])
    with after_script(connection, "names.sql"):
        yield connection
