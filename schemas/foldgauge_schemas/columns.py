"""List columns from and to NumPy arrays, without a Python object for each number."""

from collections.abc import Sequence

import numpy as np
import polars as pl


def array_column(
    arrays: Sequence[np.ndarray | None], dtype: type[np.generic] = np.float32
) -> pl.Series:
    """Return a list column with one row an array."""
    inner = pl.Series(np.empty(0, dtype)).dtype
    rows = [None if array is None else pl.Series(np.asarray(array, dtype)) for array in arrays]
    return pl.Series(rows, dtype=pl.List(inner))


def column_arrays(column: pl.Series) -> list[np.ndarray]:
    """Return each row of a list column as an array; an empty one for a null."""
    if column.is_empty():
        return []
    lengths = column.list.len().fill_null(0).to_numpy()
    return np.split(column.filter(lengths > 0).explode().to_numpy(), np.cumsum(lengths)[:-1])
