"""What the readers of score files are told, and the frames that they return."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

LocalScale = Literal["angstrom", "s-score", "plddt"]

VALUES = pl.Schema(
    {
        "dataset": pl.String(),  # Null unless the file says.
        "target": pl.String(),
        "pool": pl.String(),  # Empty unless the file says.
        "model": pl.String(),
        "role": pl.String(),  # predicted, true, or picked (QMODE 3)
        "name": pl.String(),  # The method or the measure.
        "value": pl.Float64(),
        "raw": pl.Float64(),
        "errors": pl.List(pl.Float32()),
        "cause": pl.String(),
        "direction_assumed": pl.Boolean(),  # True or null.
        "official": pl.Boolean(),  # True for one of CASP's result tables, else null.
        "interface_value": pl.Float64(),
        "interface_chains": pl.List(pl.String),
        "interface_residues": pl.List(pl.Int32),
        "interface_chances": pl.List(pl.Float32),
    }
)
FIGURES = ("value", "errors", *(name for name in VALUES if name.startswith("interface_")))
"""The columns of `VALUES` that say something of the model."""


@functools.lru_cache(maxsize=32)
def repeated(
    value: str | bool | None, length: int, dtype: pl.DataType = VALUES["name"]
) -> pl.Series:
    """Return a column of one value. `pl.repeat` costs more than parsing a small file does."""
    return _one(value, dtype).new_from_index(0, length)


@functools.lru_cache(maxsize=1024)
def _one(value: str | bool | None, dtype: pl.DataType) -> pl.Series:
    return pl.Series([value], dtype=dtype)


@functools.lru_cache(maxsize=8)
def _null_columns(height: int) -> dict[str, pl.Series]:
    return {key: repeated(None, height, dtype).alias(key) for key, dtype in VALUES.items()}


def value_rows(role: str, name: str, **columns: pl.Series) -> pl.DataFrame:
    """Return the rows of one method or measure. The columns of `VALUES` not given are null."""
    height = len(columns["model"])
    columns |= {"role": repeated(role, height), "name": repeated(name, height)}
    named = {
        key: cells if cells.name == key else cells.alias(key) for key, cells in columns.items()
    }
    return pl.DataFrame(list((_null_columns(height) | named).values()))


@dataclass(frozen=True)
class ReadOptions:
    """What the user settled. See `foldgauge.import_scores`."""

    target: str | None = None
    method: str | None = None
    pool: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    scales: Mapping[str, float] = field(default_factory=dict)
    lower_is_better: Collection[str] = ()
    higher_is_better: Collection[str] = ()
    local: LocalScale | None = None
    keep_impossible: bool = False


@dataclass(frozen=True, eq=False)
class Content:
    """What one file holds.

    Attributes
    ----------
    kind : str
        `values` has the columns of `VALUES`; the others are those of `casp_tables`.
    notes : list of str
        What was left out or converted, for the user to see.
    header : sequence of str
        The names that the file itself gives to its columns.
    labels : list of str
        The other names, of methods and of the file, that an option could have used.
    """

    kind: Literal["values", "groups", "classes", "targets", "figures"]
    rows: pl.DataFrame
    notes: list[str] = field(default_factory=list)
    header: Sequence[str] = ()
    labels: list[str] = field(default_factory=list)
