"""CASP QA files, one for each method, target and pool, that import back to the same scores."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np
import polars as pl

from foldgauge.names import method_label
from foldgauge.output.export.files import OutputFolder, method_folder, safe_name, whole_file
from foldgauge.output.export.scope import Connection, Scope
from foldgauge_ingest.scores.qa_files import KEYWORDS, VALUE
from foldgauge_schemas.imported import IMPORTED
from foldgauge_schemas.store import fetch_frame

_VALUES_A_LINE = 20
_SCORES = """
SELECT pool, method, model, score, errors FROM
(FROM predicted_scores WHERE dataset = $1 AND target = $2 AND method IN $3) LEFT JOIN
(FROM predicted_residues WHERE dataset = $1 AND target = $2 AND method IN $3)
USING (pool, method, model) WHERE pool IN $4 AND (score IS NOT NULL OR errors IS NOT NULL)
ORDER BY pool, method, score DESC, model
"""


def write_qa_files(connection: Connection, scope: Scope, out: Path) -> Iterator[Path]:
    """Write OUT/dataset/method/target.pool.qa, reading one target at a time."""
    condition, parameters = scope.where()
    output = OutputFolder(out)
    targets = fetch_frame(
        connection,
        "SELECT dataset, target, coalesce(min(first_residue), 1), list(DISTINCT method), "
        "list(DISTINCT pool) FROM predicted_scores LEFT JOIN targets USING (dataset, target) "
        f"WHERE {condition} GROUP BY ALL ORDER BY ALL",
        *parameters,
    )
    methods = fetch_frame(
        connection,
        "SELECT dataset, method, min(score) AS low, max(score) AS high, "
        "any_value(title) AS title, any_value(origin) AS origin "
        "FROM predicted_scores LEFT JOIN method_records USING (method) GROUP BY ALL",
    ).rows_by_key(["dataset", "method"], unique=True)
    for dataset, target, first_residue, *wanted in targets.iter_rows():
        scores = fetch_frame(connection, _SCORES, dataset, target, *wanted)
        scores = scores.with_columns(errors=_error_text(first_residue))
        for (pool, method), rows in scores.group_by("pool", "method", maintain_order=True):
            low, high, title, origin = methods[dataset, method]
            # The format allows 0-1 only. Other scores are mapped onto it, and a remark undoes that.
            span = None if low is None or 0 <= low <= high <= 1 else (min(low, 0), max(high, 1))
            author = method.removeprefix(IMPORTED)
            author = method if (dataset, author) in methods else author
            # CASP's archived copies drop the METHOD line, and an import keeps only AUTHOR.
            author = method_label(author, origin, "{}-rederived")
            header = [
                "PFRMAT QA",
                f"TARGET {_token(target)}",
                f"AUTHOR {_token(author)}",
                f"REMARK FOLDGAUGE POOL {_token(pool)}"
                + (" RANGE {!r} {!r}".format(*span) if span else ""),
                f"METHOD {re.sub(r'[^ -~]', ' ', method_label(title or method, origin))}",
                f"MODEL {2 if pool == 'stage2' else 1}",
                f"QMODE {2 if rows['errors'].count() else 1}",
            ]
            name = f"{safe_name(target)}.{safe_name(pool)}.qa"
            path = output.place(safe_name(dataset) / method_folder(method) / name)
            with whole_file(path) as draft:
                lines = [*header, *_records(rows, span or (0, 1)), "END\n"]
                draft.write_text("\n".join(lines), encoding="ascii")
            yield path


def _error_text(first_residue: int) -> pl.Expr:
    """Each model's errors from residue 1 on, with every digit that the store has."""
    cells = pl.when(pl.element().is_finite()).then(pl.element().cast(pl.String))
    known = pl.col("errors").list.eval(cells.fill_null("X")).list.join(" ")
    return "X " * (first_residue - 1) + known


def _records(rows: pl.DataFrame, span: tuple[float, float]) -> Iterator[str]:
    length = rows.select(pl.col("errors").str.count_matches(" ", literal=True).max() + 1).item()
    errors = rows["errors"].fill_null(" ".join("X" * (length or 0)))
    wrapped = errors.str.replace_all(rf"((?:[^ ]+ ){{{_VALUES_A_LINE - 1}}}[^ ]+) ", "$1\n")
    low, high = span
    for model, score, local in zip(rows["model"], rows["score"], wrapped, strict=True):
        number = "X"
        if score is not None:
            number = np.format_float_positional((score - low) / (high - low), trim="0")
        yield f"{_token(model)} {number} {local}".rstrip()


def _token(name: str) -> str:
    """Return a name as one word that a reader cannot take for a value or a keyword."""
    word = quote(name, safe="+/")
    if VALUE.fullmatch(word) or word.upper() in KEYWORDS:
        return f"%{ord(word[0]):02X}{word[1:]}"
    return word
