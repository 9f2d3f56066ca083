"""SQL: any question that the other pages do not answer."""

import streamlit as st

from foldgauge.evaluation.reader import StoreReader
from foldgauge.output.report.wording import counted
from foldgauge_dashboards import address, showing
from foldgauge_schemas.errors import StoreError
from foldgauge_schemas.query import run_query

MAX_ROWS, MAX_SECONDS = 10_000, 10
EXAMPLES = {
    "The leaderboard": "SELECT * FROM method_summary",
    "Each method's worst target": (
        "SELECT dataset, pool, method, origin, arg_max(target, loss) AS target, max(loss) AS loss\n"
        "FROM target_summary LEFT JOIN methods USING (method)\nGROUP BY ALL ORDER BY loss DESC"
    ),
    "The best model of each target": (
        "SELECT dataset, target, arg_max(model, value) AS model, max(value) AS gdt_ts\n"
        "FROM target_truth WHERE measure = 'gdt_ts'\nGROUP BY ALL ORDER BY ALL"
    ),
    "The most overrated models": (
        "SELECT dataset, target, model, method, origin, score, value AS gdt_ts\n"
        "FROM model_scores JOIN target_truth USING (dataset, target, model)\n"
        "JOIN methods USING (method)\n"
        "WHERE measure = 'gdt_ts' ORDER BY score - value DESC LIMIT 50"
    ),
    "Residues that no model gets right": (
        "SELECT dataset, unit, residue, min(distance) AS closest\n"
        "FROM residue_truth GROUP BY ALL HAVING closest > 3.8 ORDER BY ALL"
    ),
}
_SCHEMA = (
    'SELECT table_name AS "view", column_name AS "column", data_type AS "type", '
    "columns.comment AS meaning FROM duckdb_columns() AS columns "
    "JOIN duckdb_views() AS views ON view_oid = table_oid WHERE NOT views.internal "
    "AND views.database_name = current_database() "
    "ORDER BY table_name, column_index"
)


def draw(source: StoreReader) -> None:
    examples = {title: address.link(query=query) for title, query in EXAMPLES.items()}
    address.links("Examples", "examples", examples)
    query = address.write_text("Query", "query", next(iter(EXAMPLES.values())), 6, "Run")
    showing.caption(
        f"Read-only. A query returns up to {MAX_ROWS:,} rows and runs up to {MAX_SECONDS} s."
    )
    try:
        result = run_query(query, max_rows=MAX_ROWS + 1, max_seconds=MAX_SECONDS)
    except StoreError as error:
        st.code(str(error), None, wrap_lines=True)
    else:
        if result.height > MAX_ROWS:
            showing.finding(f"The query gives more than {MAX_ROWS:,} rows.")
            showing.notice(
                f"These are the first {MAX_ROWS:,} rows. `foldgauge sql QUERY` gives all."
            )
        else:
            size = f"{counted(result.height, 'row')} of {counted(result.width, 'column')}"
            showing.finding(f"The query gives {size}.")
        showing.records("Result", "query", result.head(MAX_ROWS))
    schema = source.query(_SCHEMA)
    views = schema["view"].unique(maintain_order=True).to_list()
    chosen = address.choose("Describe a view", "schema", views, "method_summary", follows=True)
    showing.records("Schema", "schema", schema.filter(view=chosen))
