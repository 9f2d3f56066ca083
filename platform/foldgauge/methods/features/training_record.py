"""Whether a protein is one of those that the shipped weights were fitted on."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foldgauge.fitted import load_weights
from foldgauge_schemas.residues import LETTERS, residue_types

WORD = 6
# Sequences of 77% identity share a fifth of their words. A cloning tag gives fewer than five.
LEAST_SHARE, LEAST_WORDS = 0.2, 5


def sketch(sequence: str) -> np.ndarray:
    """Return a fixed third of the hashes of a sequence's six-letter words, sorted."""
    if len(sequence) < WORD:
        return np.empty(0, dtype=np.uint32)
    codes = sliding_window_view(residue_types(sequence), WORD) @ len(LETTERS) ** np.arange(WORD)
    hashes = codes * 2654435761 % 2**32  # Knuth's multiplicative hash
    return np.unique(hashes[hashes < 2**32 // 3]).astype(np.uint32)


@functools.lru_cache(maxsize=4096)
def trained_on(sequence: str) -> bool:
    """Say whether `sequence` is, holds, is part of or is a close variant of a training protein."""
    words, owners, sizes = _record()
    query = sketch(sequence)
    common = np.bincount(owners[np.isin(words, query)], minlength=len(sizes))
    needed = np.maximum(LEAST_SHARE * np.minimum(sizes, len(query)), LEAST_WORDS)
    return bool((common >= np.minimum(needed, sizes)).any())


@functools.cache
def _record() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    record = load_weights("trained_proteins")
    sizes = record["sizes"].astype(np.int64)
    return record["words"], np.repeat(np.arange(len(sizes)), sizes), sizes
