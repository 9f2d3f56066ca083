"""The SQL that defines the store, and the names of the tables and views that it makes.

Folder `migrations/N` holds the SQL that turns format N - 1 into N. Views hold no data, so they
are made anew from `views/` after every migration.
"""

import functools
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb

from foldgauge_schemas import casp_names
from foldgauge_schemas.imported import IMPORTED, IS_IMPORTED
from foldgauge_schemas.measures import INTERFACE_MEASURES, MONOMER_MEASURES

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9][0-9][0-9][0-9]"))
FORMAT_VERSION = len(MIGRATIONS)
_VIEWS = Path(__file__).with_name("views")
_LEADING_COMMENTS = re.compile(r"\A(?:\s|--.*)*")
_CREATION = re.compile(
    r"(?:CREATE (?:OR REPLACE )?(?:TABLE|VIEW)(?: IF NOT EXISTS)?|RENAME TO)\s+(\w+)", re.I
)
_SHARED_WITH_PYTHON = {
    "is_imported": IS_IMPORTED,
    "monomer_measures": json.dumps(dict.fromkeys(MONOMER_MEASURES, "DOUBLE")),
    "interface_measures": json.dumps(dict.fromkeys(INTERFACE_MEASURES, "DOUBLE")),
    "imported": IMPORTED,
    "to_error": "lambda c: if(c = 0, 'NaN', greatest(c::FLOAT - 1, c::FLOAT * 10 - 4510) / 100)",
    "state": f"(?:{casp_names.STATE})?",
    "casp_domain": casp_names.DOMAIN,
    "casp_accession": casp_names.ACCESSION,
    "casp_anonymous": casp_names.ANONYMOUS,
    "casp_phase": casp_names.PHASE,
    "casp_short_code": casp_names.SHORT_CODE,
    "casp_server_model": casp_names.SERVER_MODEL,
}


def read_script(file: Path) -> str:
    """Return a file's SQL, with names such as `${is_imported}` and `${casp_domain}` written out."""
    text = file.read_text(encoding="utf-8")
    return re.sub(r"\$\{(\w+)\}", lambda name: _SHARED_WITH_PYTHON[name[1]], text)


@functools.cache
def _statements(folder: Path) -> list[str]:
    return [
        _LEADING_COMMENTS.sub("", statement.query).rstrip("; \n")
        for script in sorted(folder.glob("[!.]*.sql"))
        for statement in duckdb.extract_statements(read_script(script))
    ]


def migration_statements(start: int, end: int | None = None) -> Iterator[str]:
    """Yield the statements that turn format `start` into `end`, by default the current one."""
    for folder in MIGRATIONS[start:end]:
        yield from _statements(folder)


def view_statements() -> Sequence[str]:
    """Return the statements that make the current views."""
    return _statements(_VIEWS)


def own_tables(version: int | None = None) -> set[str]:
    """Return the names of foldgauge's tables in a format, by default the current one."""
    names = {"store_format"}
    for statement in migration_statements(0, version):
        if gone := re.match(r"DROP TABLE (\w+)|ALTER TABLE (\w+) RENAME TO", statement, re.I):
            names.discard(gone[1] or gone[2])
        names.update(_CREATION.findall(statement))
    return names


def own_views() -> set[str]:
    """Return the names of foldgauge's current views."""
    return set(_CREATION.findall("\n".join(view_statements())))


def names_made_since(version: int) -> set[str]:
    """Return every name that migrating from `version` gives to a table or view, even briefly."""
    return own_views() | set(_CREATION.findall("\n".join(migration_statements(version))))
