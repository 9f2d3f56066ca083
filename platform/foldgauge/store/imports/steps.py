"""Running the SQL scripts of linking, less the steps that a dataset has no need of.

Planning a step takes longer than most tables of scores take to pass through it. So a script may
hold `-- IF query`, then `-- ELSE` if need be, then `-- END`, never nested. The first branch is
run if the query has a row. A long query goes on in comment lines that are indented.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from foldgauge_schemas.scripts import read_script

_MARK = re.compile(r"^-- (IF .*(?:\n--  .*)*|ELSE|END)$", re.MULTILINE)
_TEMPORARY = re.compile(r"^CREATE TEMP (\w+) (\w+)", re.MULTILINE)


@contextmanager
def after_script(connection: duckdb.DuckDBPyConnection, name: str) -> Iterator[None]:
    """Run a script of this folder, and drop its temporary tables and views on leaving."""
    parts = ["END", *_MARK.split(read_script(Path(__file__).with_name(name)))]
    made, is_wanted = [], True
    for mark, statements in zip(parts[::2], parts[1::2], strict=True):
        if mark.startswith("IF "):
            query = mark.removeprefix("IF ").replace("\n--", "")
            is_wanted = bool(connection.execute(f"{query} LIMIT 1").fetchall())
        else:
            is_wanted = mark == "END" or not is_wanted
        if is_wanted:
            connection.execute(statements)
            made += _TEMPORARY.findall(statements)
    yield
    connection.execute(";".join(f"DROP {kind} temp.{own}" for kind, own in reversed(made)))
