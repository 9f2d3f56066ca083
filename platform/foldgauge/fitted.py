"""The weights that ship in the package."""

import functools
from collections.abc import Mapping
from importlib.resources import files

import numpy as np


@functools.cache
def load_weights(name: str) -> Mapping[str, np.ndarray]:
    """Return the arrays of ``weights/<name>.npz``, with half precision widened to single."""
    with (files("foldgauge") / "weights" / f"{name}.npz").open("rb") as file, np.load(file) as npz:
        arrays = dict(npz)
    return {key: a.astype(np.float32) if a.dtype == np.float16 else a for key, a in arrays.items()}
