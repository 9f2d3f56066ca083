"""Predictors' confidence into and out of the store."""

import hashlib
from collections.abc import Mapping

import polars as pl
from duckdb import DuckDBPyConnection

from foldgauge_schemas.columns import array_column, column_arrays
from foldgauge_schemas.records import CONFIDENCE_FIGURES, Confidence
from foldgauge_schemas.store import fetch_frame

_PLAIN = {"predictor": pl.String} | dict.fromkeys(CONFIDENCE_FIGURES, pl.Float64)
_ARRAYS = ("plddts", "own_errors")


def confidence_rows(confidences: Mapping[str, Confidence]) -> pl.DataFrame:
    """Return the rows of the table `confidences` for the models of which anything is known."""
    known = {
        name: own
        for name, own in confidences.items()
        if any(getattr(own, column) is not None for column in _PLAIN)
    }
    return pl.DataFrame(
        [
            pl.Series("model", list(known), pl.String),
            *(pl.Series(c, [getattr(o, c) for o in known.values()], t) for c, t in _PLAIN.items()),
            *(array_column([getattr(o, c) for o in known.values()]).alias(c) for c in _ARRAYS),
            pl.Series("content_key", list(map(_content_key, known.values())), pl.String),
        ]
    )


def _content_key(own: Confidence) -> str:
    plain = [getattr(own, column) for column in _PLAIN]
    arrays = [None if (a := getattr(own, column)) is None else a.tobytes() for column in _ARRAYS]
    return hashlib.sha256(repr([*plain, *arrays]).encode()).hexdigest()[:32]


def load_confidences(
    connection: DuckDBPyConnection, dataset: str, target: str
) -> dict[str, Confidence]:
    """Return the confidence of each of a target's models that has any."""
    query = "FROM confidences WHERE dataset = ? AND target = ?"
    rows = fetch_frame(connection, query, dataset, target)
    fields = rows.select(list(_PLAIN)).to_dicts()
    for column in _ARRAYS:
        for own, values in zip(fields, column_arrays(rows[column]), strict=True):
            own[column] = values if len(values) else None
    return {name: Confidence(**own) for name, own in zip(rows["model"], fields, strict=True)}
