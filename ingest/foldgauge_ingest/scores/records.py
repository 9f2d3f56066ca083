"""What the readers of score files are told, and the frames that they return."""

from collections.abc import Collection, Mapping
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
        "role": pl.String(),  # predicted or true
        "name": pl.String(),  # The method or the measure.
        "value": pl.Float64(),
        "raw": pl.Float64(),
        "errors": pl.List(pl.Float32()),
        "cause": pl.String(),
    }
)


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
    labels : list of str
        The columns and methods that an option could have named.
    """

    kind: Literal["values", "groups", "classes", "targets", "figures"]
    rows: pl.DataFrame
    notes: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
