"""Write the three references from the source: `python -m docs.references`."""

import dataclasses
import inspect
import re
import tempfile
import textwrap
from pathlib import Path

import typer.main

import foldgauge
from foldgauge.cli.app import app
from foldgauge.methods import base
from foldgauge.output.report.shown_charts import ShownCharts
from foldgauge.output.report.viewer import ModelView
from foldgauge_schemas import records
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
PYTHON_INTRODUCTION = """# Python reference

[Python](python.md) has an introduction. The examples start in a folder that holds `my_targets`,
with a folder for each target.
"""
CLASSES = (
    *(base.Model, base.Pool, base.Subject, records.Estimate, base.CannotScore),
    *(base.MethodInfo, base.SingleMethod, base.PoolMethod, ShownCharts, ModelView),
)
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


def _markdown(docstring: str | None) -> str:
    """Return a NumPy-style docstring with its lists of names as tables."""
    opening, *parts = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(docstring or ""))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    listed = "\n".join(
        sections.pop(s, "") for s in ("Parameters", "Other Parameters", "Attributes")
    )
    entries = re.findall(r"^(\S[^:\n]*?)(?: :.*)?\n((?: +.*\n?)+)", listed, re.M)
    rows = "\n".join(f"| `{name}` | {_cell(' '.join(text.split()))} |" for name, text in entries)
    blocks = [opening, rows and f"| Name | Meaning |\n|---|---|\n{rows}"]
    for title, text in sections.items():
        if title == "Examples":
            blocks.append(f"```pycon\n{text}\n```")
        else:
            words = " ".join(re.sub(r"^(\S.*)\n ", r"`\1`. ", text).split())
            blocks.append(textwrap.fill(f"{title}: {words}", 100))
    return "\n\n".join(filter(None, blocks))


def _call(name: str) -> str:
    signature = inspect.signature(getattr(foldgauge, name))
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    call = f"foldgauge.{name}{inspect.Signature(bare)}"
    return textwrap.fill(call, 100, subsequent_indent="    ")


def python() -> str:
    parts = [PYTHON_INTRODUCTION]
    for name in foldgauge.__all__:
        about = _markdown(getattr(foldgauge, name).__doc__)
        parts.append(f"## {name}\n\n```text\n{_call(name)}\n```\n\n{about}\n")
    for kind in CLASSES:
        fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
        members = [field.name for field in fields if field.name in inspect.get_annotations(kind)]
        members += [n for n in vars(kind) if not n.startswith("_") and n not in members]
        extends = [f"It extends `{b.__name__}`." for b in kind.__bases__ if b is not object]
        has = [f"It has {', '.join(f'`{name}`' for name in members)}."] if members else []
        opening = textwrap.fill(" ".join([f"In `{kind.__module__}`.", *extends, *has]), 100)
        parts.append(f"## {kind.__name__}\n\n{opening}\n\n{_markdown(kind.__doc__)}\n")
    return "\n".join(parts)


PAGES = {"commands.md": commands, "sql.md": views, "python-reference.md": python}

if __name__ == "__main__":
    for page, write in PAGES.items():
        Path(__file__).with_name(page).write_text(write(), encoding="utf-8")
