"""Targets with their natives and pairs, without a store, for training, benchmarks and tests."""

from pathlib import Path

import numpy as np

from foldgauge.geometry.pair_search import search_pairs
from foldgauge.geometry.pairs import PairTable, needed_pairs, pair_table
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.loaded_target import LoadedTarget, load_files
from foldgauge_ingest.targets.reader import find_files
from foldgauge_schemas.records import shape_key

_NO_CHOICES = Choices()


def read_targets(path: Path, choices: Choices = _NO_CHOICES) -> list[LoadedTarget]:
    """Return the targets under a path, as `run` would store them, in order of dataset and name."""
    found = find_files([path], choices)
    return [
        load_files(name, files, found.chains)
        for (_, name), files in sorted(found.layout.targets.items())
        if files.models or files.natives
    ]


def compare_pool(ca: np.ndarray) -> PairTable:
    """Search a whole pool on one core. `ca` has shape (N, L, 3), with NaN for gaps."""
    keys = np.array([shape_key(trace) for trace in ca], dtype=np.int64)
    shapes, first = np.unique(keys, return_index=True)
    return pair_table(ca, keys, [search_pairs(shapes, ca[first], needed_pairs(keys))])
