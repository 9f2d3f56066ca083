"""The weights that ship in the package."""

import functools
import hashlib
from collections.abc import Mapping
from importlib.resources import files

import numpy as np

_FOLDER = files("foldgauge") / "weights"


@functools.cache
def load_weights(name: str) -> Mapping[str, np.ndarray]:
    """Return the arrays of ``weights/<name>.npz``, with half precision widened to single."""
    with (_FOLDER / f"{name}.npz").open("rb") as file, np.load(file) as npz:
        arrays = dict(npz)
    return {key: a.astype(np.float32) if a.dtype == np.float16 else a for key, a in arrays.items()}


@functools.cache
def shipped_weights() -> frozenset[str]:
    """Return the names that `load_weights` takes."""
    return frozenset(f.name[:-4] for f in _FOLDER.iterdir() if f.name.endswith(".npz"))


@functools.cache
def weights_digest(name: str) -> str:
    """Return a hash of ``weights/<name>.npz``, which changes when it is trained again."""
    return hashlib.sha256((_FOLDER / f"{name}.npz").read_bytes()).hexdigest()
