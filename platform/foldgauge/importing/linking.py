"""Imported values meet the store's models, pools and each other, whichever came first."""

from collections.abc import Iterable
from pathlib import Path

from foldgauge.importing.datasets import merge_guessed
from foldgauge.pipeline.runs import Run
from foldgauge_schemas.store import fetch_frame

# A target's class is a fact about the target, so a table imported with no dataset serves all.
_CLASSES = """
WITH known AS (
    SELECT dataset, target FROM targets UNION SELECT dataset, target FROM imported_values
), borrowed AS (
    SELECT DISTINCT known.dataset, given.* EXCLUDE (dataset)
    FROM (FROM imported_classes SEMI JOIN guessed_datasets USING (dataset)) AS given
    JOIN known ON regexp_replace(known.target, '-D\\d+$', '') = given.target
)
FROM imported_classes UNION ALL (
    FROM borrowed ANTI JOIN imported_classes USING (dataset, target)
    QUALIFY 1 = row_number() OVER (PARTITION BY dataset, unit ORDER BY class, ranges)
)
"""


def link_imports(run: Run, datasets: Iterable[str] | None = None) -> None:
    """Bring the imported scores of `datasets` up to date; by default, of all that have any.

    Call it in a run that changed models, pools or imported values.
    """
    query = "SELECT dataset FROM imported_values UNION SELECT dataset FROM imported_classes"
    with_imports = set(fetch_frame(run.writer.connection, query)["dataset"])
    stale = with_imports if datasets is None else set(datasets)
    if not stale:
        return
    connection = run.writer.edit()
    script = Path(__file__).with_name("link.sql").read_text(encoding="utf-8")
    for dataset in sorted(stale | merge_guessed(run)):
        connection.execute("SET VARIABLE dataset = ?", [dataset])
        connection.execute(script)
        if fetch_frame(connection, "FROM changed").height:
            run.touched.add(dataset)
    temporary = "SELECT table_name FROM duckdb_tables() WHERE temporary"
    for name in fetch_frame(connection, temporary)["table_name"]:
        connection.execute(f"DROP TABLE temp.{name}")
    old, new = fetch_frame(connection, "FROM unit_classes"), fetch_frame(connection, _CLASSES)
    if moved := {row[0] for row in set(old.rows()) ^ set(new.rows())}:
        connection.execute("DELETE FROM unit_classes")
        run.writer.append("unit_classes", new)
        run.touched |= moved
