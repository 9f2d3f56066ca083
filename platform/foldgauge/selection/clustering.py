"""Clusters of models: by their similarity, or as Cao15 makes them."""

from collections.abc import Sequence

import numpy as np

from foldgauge.geometry.sketches import sampled_distances
from foldgauge.selection.similarity import Likeness
from foldgauge_schemas.records import Structure

FEWEST_CLUSTERS, MOST_CLUSTERS = 5, 40
_MOST_DISTANCES = 2000
_MOST_ROUNDS = 30
_PASSES = 3


def cluster_by_similarity(likeness: Likeness, ranking: Sequence[int]) -> np.ndarray:
    """Return the cluster of each model of `ranking`, numbered from 1 for that of the first.

    Average linkage joins clusters while their members' mean similarity is `likeness.alike` or
    more. In a large pool it runs on reference models, and each other model joins the cluster
    that it fits best by that rule. Those that fit none are clustered in the same way.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    labels, left = np.full(max(ranking) + 1, -1), np.array(ranking)
    for _ in range(_PASSES):
        references = likeness.references(left)
        square = likeness.between(references, references)
        distances = 1 - ((square + square.T) / 2)[np.triu_indices(len(references), 1)]
        own = np.ones(1, dtype=int)
        if len(references) > 1:
            own = fcluster(linkage(distances, "average"), 1 - likeness.alike, "distance")
        before = labels.max()
        labels[references] = before + own
        if len(left := left[labels[left] < 0]):
            means = likeness.to_clusters(left, references, own - 1)
            fits = means.max(axis=1) >= likeness.alike
            labels[left[fits]] = before + 1 + means[fits].argmax(axis=1)
            left = left[~fits]
        if not len(left):
            break
    labels[left] = labels.max() + 1 + np.arange(len(left))
    numbers = {label: n for n, label in enumerate(dict.fromkeys(labels[list(ranking)]), 1)}
    return np.array([numbers[label] for label in labels[list(ranking)]])


def cluster_models(structures: Sequence[Structure]) -> np.ndarray:
    """Return each model's cluster, shape (N,), numbered from 1 for the largest.

    This is a re-derivation in the role of MUFOLD-CL: k-means, with the root mean square difference
    of the CA distances that a model shares with a centroid. There are up to 2 sqrt(N) clusters,
    from 5 to 40, and no more than there are distinct models.

    References
    ----------
    Zhang and Xu (2013), Proteomics 13, 221-229.
    """
    rng = np.random.default_rng(0)
    distances = sampled_distances(np.array([s.ca for s in structures]), _MOST_DISTANCES, rng)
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
