"""Whether a protein is one of those that the shipped weights were fitted on."""

import functools
import re
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foldgauge.fitted import load_weights
from foldgauge_schemas.residues import LETTERS, residue_types

WEIGHTS_FILE = "trained_proteins"
WORD = 6
# Sequences of 77% identity share a fifth of their words. A short tag gives fewer than five.
LEAST_SHARE, LEAST_WORDS = 0.2, 5

Sketches = tuple[np.ndarray, np.ndarray]
"""The `sketch` of each of some proteins, end to end, and the size of each."""


def without_tag(sequence: str) -> str:
    """Drop a run of histidines for purification and its linker, which unrelated proteins share."""
    return re.sub(r".{0,6}H{5,}.{0,14}", "", sequence)


def sketch(sequence: str) -> np.ndarray:
    """Return a fixed third of the hashes of a sequence's six-letter words, sorted."""
    if len(sequence := without_tag(sequence)) < WORD:
        return np.empty(0, dtype=np.uint32)
    codes = sliding_window_view(residue_types(sequence), WORD) @ len(LETTERS) ** np.arange(WORD)
    hashes = codes * 2654435761 % 2**32  # Knuth's multiplicative hash
    return np.unique(hashes[hashes < 2**32 // 3]).astype(np.uint32)


def sketches(sequences: Sequence[str]) -> Sketches:
    each = [sketch(sequence) for sequence in sequences]
    return np.concatenate([sketch(""), *each]), np.array([len(s) for s in each], np.int64)


def is_among(proteins: Sketches, sequence: str) -> bool:
    """Say whether `sequence` is, holds, is part of or is a close variant of one of `proteins`."""
    (words, sizes), query = proteins, sketch(sequence)
    owners = np.searchsorted(sizes.cumsum(), np.flatnonzero(np.isin(words, query)), side="right")
    common = np.bincount(owners, minlength=len(sizes))
    needed = np.maximum(LEAST_SHARE * np.minimum(sizes, len(query)), LEAST_WORDS)
    return bool((common >= np.minimum(needed, sizes).clip(min=1)).any())


def trained_on(sequence: str) -> bool:
    """Say whether `sequence` is, holds, is part of or is a close variant of a training chain.

    The potentials and the predictions from the sequence were fitted on those crystal structures.
    """
    return _was_trained_on(sequence, "chains")


def trained_on_modern_pools(sequence: str) -> bool:
    """The same for the papers' learnt methods, which have also seen today's predictors' models."""
    return trained_on(sequence) or _was_trained_on(sequence, "modern")


def trained_on_all_pools(sequence: str) -> bool:
    """The same for `gauge`, which has seen the CASP pools too."""
    return trained_on_modern_pools(sequence) or _was_trained_on(sequence, "casp")


@functools.lru_cache(maxsize=4096)
def _was_trained_on(sequence: str, group: str) -> bool:
    record = load_weights(WEIGHTS_FILE)
    return is_among((record[f"{group}.words"], record[f"{group}.sizes"]), sequence)
