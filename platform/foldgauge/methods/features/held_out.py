"""Which variant of the weights scores a target.

What is fitted on real CASP pools ships once for each of their targets, fitted without it, and once
fitted on all. So no target is ever scored by weights that have seen it.
"""

import functools

import numpy as np

from foldgauge.fitted import load_weights
from foldgauge.methods.features.training_record import LEAST_SHARE, LEAST_WORDS, sketch

WEIGHTS_FILE = "real_targets"
FITTED_ON_ALL = -1


@functools.lru_cache(maxsize=4096)
def variant(sequence: str) -> int:
    """Return the number of the real target that this protein is, or `FITTED_ON_ALL`."""
    record, query = load_weights(WEIGHTS_FILE), sketch(sequence)
    sizes = np.bincount(record["owners"])
    common = np.bincount(record["owners"][np.isin(record["words"], query)], minlength=len(sizes))
    needed = np.maximum(LEAST_SHARE * np.minimum(sizes, len(query)), LEAST_WORDS)
    best = int(np.argmax(common / needed))
    return best if common[best] >= needed[best] else FITTED_ON_ALL
