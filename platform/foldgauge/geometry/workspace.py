"""The memory that the TM-score search works in."""

import functools
import threading
from typing import NamedTuple

import numpy as np

from foldgauge.geometry.lanes import (
    WIDTH,
)

WORD = 32  # Residues in one word of a selection, a bit each.

# The places in `Workspace.best`. The first three are sums of S(d; d0), for the three given d0.
WITHIN_1, WITHIN_2, WITHIN_4, WITHIN_8, WITHIN_HALF, MAXSUB, RMSD = range(3, 10)


class Workspace(NamedTuple):
    """The memory of one thread's searches. `best` and `best_fits` hold the last one's result."""

    best: np.ndarray
    best_fits: np.ndarray
    centres: np.ndarray
    points: np.ndarray  # A row a residue: its place in the moving chain, then in the fixed one.
    own_moments: np.ndarray
    prefix_moments: np.ndarray
    subset_moments: np.ndarray
    queue: np.ndarray
    iterations: np.ndarray
    shuffled: np.ndarray
    moments: np.ndarray
    fits: np.ndarray
    squares: np.ndarray
    words: np.ndarray
    hashes: np.ndarray
    seen: np.ndarray
    salt: np.ndarray
    sums: np.ndarray


def _aligned(count: int, dtype: type[np.generic]) -> np.ndarray:
    raw = np.zeros(count * np.dtype(dtype).itemsize + 64, dtype=np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip + len(raw) - 64].view(dtype)


def workspace(length: int) -> Workspace:
    """Allocate for chains of up to `length` residues."""
    padded = length + WORD
    words = padded // WORD
    # A fit queues at most one more, so the queue never outgrows the seeds: under 6 a residue.
    queue = 1 << (6 * padded).bit_length()
    return Workspace(
        best=np.zeros(10),
        best_fits=np.zeros((3, 3, 4)),
        centres=np.zeros(6),
        points=_aligned(6 * padded, np.float32).reshape(padded, 6),
        own_moments=_aligned(WIDTH * padded, np.float32).reshape(padded, WIDTH),
        prefix_moments=_aligned(WIDTH * padded, np.float64),
        subset_moments=_aligned(words * 4 * WORD * WIDTH, np.float32).reshape(words, -1),
        queue=_aligned(WIDTH * queue, np.float64),
        iterations=_aligned(queue, np.float32),
        shuffled=_aligned(WIDTH * WIDTH, np.float64),
        moments=_aligned(WIDTH * WIDTH, np.float64),
        fits=_aligned(12 * WIDTH, np.float32),
        squares=_aligned(WIDTH * padded, np.float32),
        words=_aligned(WIDTH * words, np.uint32),
        hashes=_aligned(2 * WIDTH, np.uint32),
        seen=_aligned(16 * queue, np.uint32),
        salt=_aligned(1, np.uint32),
        sums=_aligned(WIDTH * WIDTH, np.float32),
    )


def kept_workspace(length: int) -> Workspace:
    """Return this thread's workspace for `length`: making one costs as much as a small search."""
    return _workspace_of(threading.get_ident(), length)


@functools.lru_cache(maxsize=16)
def _workspace_of(thread: int, length: int) -> Workspace:
    return workspace(length)
