"""List columns from and to NumPy arrays, without a Python object for each number."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa


def array_column(
    arrays: Sequence[np.ndarray | None], dtype: type[np.generic] = np.float32
) -> pl.Series:
    """Return a list column with one row an array."""
    present = [np.empty(0, dtype), *(array for array in arrays if array is not None)]
    offsets = np.cumsum([0, *(0 if array is None else len(array) for array in arrays)])
    nulls = np.array([array is None for array in arrays], dtype=bool)
    # Through polars, since pyarrow would import pandas to look at an ndarray.
    starts, values, mask = (
        pl.Series(part).to_arrow()
        for part in (offsets, np.concatenate(present, dtype=dtype, casting="unsafe"), nulls)
    )
    return pl.Series(pa.LargeListArray.from_arrays(starts, values, mask=mask))


def column_arrays(column: pl.Series) -> list[np.ndarray]:
    """Return each row of a list column as an array; an empty one for a null."""
    if column.is_empty():
        return []
    lengths = column.list.len().fill_null(0).to_numpy()
    values = column.filter(lengths > 0).explode().to_numpy()
    return [values[start:end] for start, end in pairwise([0, *np.cumsum(lengths).tolist()])]
