"""CASP QA files, one for each method, target and pool, that import back to the same scores."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import polars as pl

from foldgauge.names import method_label
from foldgauge.output.export.files import OutputFolder, method_folder, safe_name, whole_file
from foldgauge.output.export.scope import Connection, Scope
from foldgauge_ingest.scores.qa_files import KEYWORDS, VALUE
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.imported import IMPORTED
from foldgauge_schemas.store import fetch_frame

_VALUES_A_LINE = 20
_CHANCES_A_LINE = 8
_PICKS = 5
_OWN = "dataset = $1 AND target = $2 AND method IN $3 AND pool IN $4"
# The scores that an import derives from the order of picks are not the method's own.
_SCORES = f"""
SELECT pool, method, model, score, interface_score, errors, chances FROM
(FROM predicted_scores WHERE {_OWN} AND (details ->> 'place') IS NULL)
LEFT JOIN (FROM residue_rows WHERE {_OWN}) USING (pool, method, model)
LEFT JOIN (
    SELECT pool, method, model, string_agg(
        if(regexp_full_match(chain, '[A-Za-z]+|[0-9]'), chain, url_encode(chain) || '.')
            || residue || ':' || chance, ' ' ORDER BY chain, residue
    ) AS chances
    FROM interface_residue_scores WHERE {_OWN} GROUP BY ALL
) USING (pool, method, model)
WHERE coalesce(score, interface_score, len(errors), len(chances)) IS NOT NULL
ORDER BY pool, method, score DESC, model
"""
_CHOSEN = f"SELECT pool, method, model FROM model_picks WHERE {_OWN} ORDER BY pool, method, place"


@dataclass(frozen=True)
class QaFormat:
    """The AUTHOR and QMODE to write. By default, the method's name and all that it gives."""

    author: str | None = None
    qmode: int | None = None

    def __post_init__(self) -> None:
        if self.qmode not in (None, 1, 2, 3):
            raise UsageError("--qmode is 1, 2 or 3.")
        if self.author is not None and not re.fullmatch(r"[!-~]+( [!-~]+)*", self.author):
            raise UsageError("--author takes one line of ASCII text, such as 1234-5678-9000.")


class _Target(NamedTuple):
    dataset: str
    name: str
    first_residue: int
    length: int | None
    is_complex: bool
    methods: list[str]
    pools: list[str]


class _Body(NamedTuple):
    pool: str
    method: str
    qmode: int
    records: Iterable[str]


def write_qa_files(
    connection: Connection, scope: Scope, out: Path, wanted: QaFormat
) -> Iterator[Path]:
    """Write OUT/dataset/method/target.pool.qa, reading one target at a time."""
    condition, parameters = scope.where()
    output = OutputFolder(out)
    targets = fetch_frame(
        connection,
        "SELECT dataset, target, coalesce(min(first_residue), 1), min(len(sequence)), "
        "coalesce(min(stoichiometry), 'A1') <> 'A1', list(DISTINCT method), list(DISTINCT pool) "
        "FROM (SELECT dataset, target, pool, method FROM predicted_scores "
        "UNION SELECT dataset, target, pool, method FROM model_picks) "
        f"LEFT JOIN targets USING (dataset, target) WHERE {condition} GROUP BY ALL ORDER BY ALL",
        *parameters,
    )
    methods = fetch_frame(
        connection,
        "SELECT dataset, method, min(score) AS low, max(score) AS high, "
        "any_value(title) AS title, any_value(origin) AS origin "
        "FROM predicted_scores LEFT JOIN method_records USING (method) GROUP BY ALL",
    ).rows_by_key(["dataset", "method"], unique=True)
    # The format allows 0-1 only. Other scores are mapped onto it, and a remark undoes that.
    spans = {
        key: (min(low, 0), max(high, 1))
        for key, (low, high, *_) in methods.items()
        if low is not None and not 0 <= low <= high <= 1
    }
    for target in map(_Target._make, targets.iter_rows()):
        for pool, method, qmode, records in _bodies(connection, target, spans, wanted.qmode):
            *_, title, origin = methods[target.dataset, method]
            span = spans.get((target.dataset, method))
            name = method.removeprefix(IMPORTED)
            name = method if (target.dataset, name) in methods else name
            # CASP's archived copies drop the METHOD line, and an import keeps only AUTHOR.
            name = _token(method_label(name, origin, "{}-rederived"))
            header = [
                "PFRMAT QA",
                f"TARGET {_token(target.name)}",
                f"AUTHOR {wanted.author or name}",
                *([f"REMARK AUTHOR {name}"] if wanted.author else []),
                f"REMARK FOLDGAUGE POOL {_token(pool)}"
                + (" RANGE {!r} {!r}".format(*span) if span else ""),
                f"METHOD {re.sub(r'[^ -~]', ' ', method_label(title or method, origin))}",
                f"MODEL {2 if pool == 'stage2' else 1}",
                f"QMODE {qmode}",
            ]
            file = f"{safe_name(target.name)}.{safe_name(pool)}{'.picks' * (qmode == 3)}.qa"
            path = output.place(safe_name(target.dataset) / method_folder(method) / file)
            with whole_file(path) as draft:
                draft.write_text("\n".join([*header, *records, "END\n"]), "ascii", newline="\n")
            yield path


def _bodies(
    connection: Connection,
    target: _Target,
    spans: Mapping[tuple[str, str], tuple[float, float]],
    qmode: int | None,
) -> Iterator[_Body]:
    place = target.dataset, target.name, target.methods, target.pools
    scores = fetch_frame(connection, _SCORES, *place)
    picks = fetch_frame(connection, _CHOSEN, *place)
    if qmode == 3:  # A method that named no picks of its own gives its best five.
        ranked = scores.drop_nulls("score").join(
            picks, ["pool", "method"], "anti", maintain_order="left"
        )
        best = ranked.group_by("pool", "method", maintain_order=True).head(_PICKS)
        picks = pl.concat([picks, best.select(picks.columns)])
    if qmode in (None, 3):
        for (pool, method), rows in picks.group_by("pool", "method", maintain_order=True):
            yield _Body(pool, method, 3, [" ".join(map(_token, rows["model"]))])
    if qmode == 3:
        return
    scores = scores.with_columns(errors=_error_text(target.first_residue))
    for (pool, method), rows in scores.group_by("pool", "method", maintain_order=True):
        is_complex = target.is_complex or bool(
            rows["interface_score"].count() + rows["chances"].count()
        )
        mode = qmode or (2 if rows["chances" if is_complex else "errors"].count() else 1)
        low, high = spans.get((target.dataset, method), (0, 1))
        columns = [map(_token, rows["model"]), map(_number, (rows["score"] - low) / (high - low))]
        if is_complex:
            columns.append(map(_number, rows["interface_score"]))
        if mode == 2:
            columns.append(map(str, _residues(rows, target, is_complex)))
        records = (" ".join(cells).rstrip() for cells in zip(*columns, strict=True))
        yield _Body(pool, method, mode, records)


def _error_text(first_residue: int) -> pl.Expr:
    """Each model's errors from residue 1 on, with every digit that the store has."""
    cells = pl.when(pl.element().is_finite()).then(pl.element().cast(pl.String))
    known = pl.col("errors").list.eval(cells.fill_null("X")).list.join(" ")
    return "X " * (first_residue - 1) + known


def _residues(rows: pl.DataFrame, target: _Target, is_complex: bool) -> pl.Series:
    """Return each model's values for residues, wrapped. One chain needs an X for each it lacks."""
    if is_complex:
        text, width = rows["chances"].fill_null(""), _CHANCES_A_LINE
    else:
        given = rows.select(pl.col("errors").str.count_matches(" ", literal=True).max() + 1).item()
        if not (given or target.length):
            raise UsageError(
                f"{rows['method'][0]} has no per-residue errors for {target.name}, whose length is "
                "not known. Give --qmode 1, or leave the method out."
            )
        length = given or target.first_residue - 1 + (target.length or 0)
        text, width = rows["errors"].fill_null(" ".join("X" * length)), _VALUES_A_LINE
    return text.str.replace_all(rf"((?:[^ ]+ ){{{width - 1}}}[^ ]+) ", "$1\n")


def _number(value: float | None) -> str:
    return "X" if value is None else np.format_float_positional(value, trim="0")


def _token(name: str) -> str:
    """Return a name as one word that a reader cannot take for a value or a keyword."""
    word = quote(name, safe="+/")
    if VALUE.fullmatch(word) or word.upper() in KEYWORDS:
        return f"%{ord(word[0]):02X}{word[1:]}"
    return word
