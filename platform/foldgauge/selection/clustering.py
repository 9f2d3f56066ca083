"""Clustering by CA distance matrices, in the role of MUFOLD-CL. It needs no superposition.

This is a re-derivation: k-means, with the root mean square difference of the distances that a
model shares with a centroid. Time and memory are linear in the number of models.

References
----------
Zhang and Xu (2013), Proteomics 13, 221-229.
"""

from collections.abc import Sequence

import numpy as np

from foldgauge.geometry.restraints import separations
from foldgauge_schemas.records import Structure

FEWEST_CLUSTERS, MOST_CLUSTERS = 5, 40
_MOST_DISTANCES = 2000
_MOST_ROUNDS = 30


def cluster_models(structures: Sequence[Structure]) -> np.ndarray:
    """Return each model's cluster, shape (N,), numbered from 1 for the largest.

    There are up to 2 sqrt(N) clusters, from 5 to 40, and no more than there are distinct models.
    """
    rng = np.random.default_rng(0)
    distances = _sampled_distances(structures, rng)
    known = (~np.isnan(distances)).astype(np.float64)
    # Centred, so that expanding the square below loses no precision.
    values = np.nan_to_num(distances - np.nansum(distances, axis=0) / known.sum(axis=0).clip(1))

    # Starting from models drawn evenly, not from far ones, divides the crowd of good models
    # rather than giving each wild model a cluster of its own.
    distinct = list({row.tobytes(): model for model, row in enumerate(values)}.values())
    wanted = int(np.clip(round(2 * len(distinct) ** 0.5), FEWEST_CLUSTERS, MOST_CLUSTERS))
    centroids = values[rng.permutation(distinct)[:wanted]]
    labels = np.full(len(values), -1)
    for _ in range(_MOST_ROUNDS):
        nearest = (known @ (centroids**2).T - 2 * values @ centroids.T).argmin(axis=1)
        if (nearest == labels).all():
            break
        labels = nearest
        members = (labels == np.unique(labels)[:, None]).astype(np.float64)
        centroids = members @ values / (members @ known).clip(1)

    _, cluster, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    numbers: np.ndarray = np.argsort(np.argsort(-sizes, kind="stable"))[cluster] + 1
    return numbers


def _sampled_distances(structures: Sequence[Structure], rng: np.random.Generator) -> np.ndarray:
    """Return the same few thousand CA distances of each model; NaN where one is missing."""
    modelled = np.flatnonzero(sum(structure.present.astype(int) for structure in structures))
    first, second = rng.choice(modelled, (2, _MOST_DISTANCES))
    return np.array([separations(s.ca, first, second) for s in structures], dtype=np.float64)
