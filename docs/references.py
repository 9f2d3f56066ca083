"""Write commands.md and sql.md from the source: `python -m docs.references`."""

import inspect
import tempfile
from pathlib import Path

import typer.main

from foldgauge.cli.app import app
from foldgauge_schemas.migrate import KEY_COMMENTS
from foldgauge_schemas.writing import write_store

COMMANDS_INTRODUCTION = """# Commands

Results go to standard output, and progress and warnings to standard error. The exit status is 0
when done, 1 on failure or if a named file got no score, and 2 for wrong usage. `run` and `ingest`
exit with 0 when they set a bad file aside. Each command has a twin in [Python](python.md).

| Shared option | Meaning |
|---|---|
| `--store PATH` | The store. Default: `FOLDGAUGE_STORE`, or `foldgauge.duckdb` |
| `--format` | `table`, `csv` or `json`. In CSV, text that a spreadsheet would run gets a `'` |
"""

SQL_INTRODUCTION = """# SQL views

```sh
foldgauge sql "SELECT method, pearson, loss FROM method_summary"
foldgauge sql "SELECT target, method, arg_max(model, score) AS pick FROM model_scores GROUP BY ALL"
```

A query can read the store and nothing else, and works while a run is writing. Scores are on 0-1
and distances in Å. These columns mean the same in every view:

| Column | Meaning |
|---|---|
"""
_SHARED = ("--store", "--format")


def _cell(text: str | None) -> str:
    return (text or "").replace("|", "\\|").rstrip(".")


def commands() -> str:
    parts = [COMMANDS_INTRODUCTION]
    for name, command in typer.main.get_command(app).commands.items():  # type: ignore[attr-defined]
        rows, shared = [], []
        for parameter in command.params:
            word = parameter.opts[0]
            if word in _SHARED:
                shared.append(f"`{word}`")
                continue
            default = parameter.default
            suffix = f". Default: {default}" if default not in (None, False, ()) else ""
            shown = word if word.startswith("-") else word.upper()
            rows.append(f"| `{shown}` | {_cell(parameter.help)}{suffix} |\n")
        also = f" Takes {' and '.join(shared)}." if shared else ""
        table = "\n| Option | Meaning |\n|---|---|\n" + "".join(rows)
        parts.append(f"## {name}\n\n{inspect.cleandoc(command.help)}{also}\n{table}")
    return "\n".join(parts)


def views() -> str:
    with tempfile.TemporaryDirectory() as folder, write_store(Path(folder, "empty")) as writer:
        columns = writer.connection.execute(
            "SELECT view_name, views.comment, column_name, columns.comment "
            "FROM duckdb_views() AS views JOIN duckdb_columns() AS columns ON view_oid = table_oid "
            "WHERE views.database_name = 'store' ORDER BY view_name, column_index"
        ).fetchall()
    common = KEY_COMMENTS
    text = SQL_INTRODUCTION + "".join(f"| `{c}` | {meaning} |\n" for c, meaning in common.items())
    for view, about in dict.fromkeys((view, about) for view, about, _, _ in columns):
        own = [(column, meaning) for name, _, column, meaning in columns if name == view]
        keys = ", ".join(f"`{c}`" for c, meaning in own if common.get(c) == meaning)
        text += f"\n## {view}\n\n{about}.{f' Has {keys}.' if keys else ''}\n"
        rows = [f"| `{c}` | {_cell(meaning)} |\n" for c, meaning in own if common.get(c) != meaning]
        text += "\n| Column | Meaning |\n|---|---|\n" + "".join(rows) if rows else ""
    return text


PAGES = {"commands.md": commands, "sql.md": views}

if __name__ == "__main__":
    for page, write in PAGES.items():
        Path(__file__).with_name(page).write_text(write(), encoding="utf-8")
