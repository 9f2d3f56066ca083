"""Which copy of a chain in a model answers which copy in a reference.

Chains pair one to one within their entity, and as many pair as can. A mapping is an array with the
model's slot for each slot of the reference, or -1.

References
----------
Studer, Tauriello and Schwede (2023), Proteins 91, 1811-1821, as OpenStructure implements it.
"""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.moments import COUNT, MOMENTS, best_fits, pair_moments, rmsds
from foldgauge.geometry.qs_search import grow_mappings, match_interfaces, sum_matches

MOST_MAPPINGS = 40_320  # Up to so many, all are tried.
MOST_SEEDS = 256  # Beyond, the search starts from at most so many pairs of chains.
_SAMPLED_POSITIONS = 50
_REFITS = 4
# Against a symmetric reference, several mappings differ only by rounding.
_EQUAL_QS, _EQUAL_RMSD = 1e-6, 1e-5

Groups = list[tuple[list[int], list[int]]]


@dataclass(frozen=True, eq=False)
class QsMapping:
    """The mapping with the highest QS-global, that score on 0-1, and the (K, C) that have it."""

    mapping: np.ndarray
    qs_global: float
    equals: np.ndarray


def map_by_contacts(
    reference: PreparedComplex,
    model: PreparedComplex,
    preferred: np.ndarray | None = None,
    *,
    spare_copies: bool = False,
) -> QsMapping:
    """Find the mapping with the highest QS-global, which serves every measure of interfaces.

    Where contacts leave a choice, chains pair as in the mapping `preferred`. If neither complex
    has a contact, QS-global is 1 when all chains of both pair, and else 0.

    With `spare_copies`, the reference's unmapped chains cost nothing, so that of several copies
    of the model's interfaces the most similar wins, not the largest.
    """
    groups = _groups(reference, model)
    matches = match_interfaces(reference.contact_index, model.contact_index)
    total = float(reference.cb_weights.sum() + model.cb_weights.sum())
    if preferred is None:
        preferred = np.full(len(reference.entities), -1)
    mappings = _all_mappings(groups, len(reference.entities))
    if mappings is None:
        mappings = grow_mappings(matches, _permitted_pairs(groups), preferred, total, MOST_SEEDS)
    shared, overlap = sum_matches(matches, mappings)
    weights = total - overlap
    if spare_copies:
        sizes = reference.by_interface(reference.cb_contacts, reference.cb_weights)[:-1, :-1]
        mapped = (mappings >= 0).astype(np.float64)
        weights -= (sizes.sum() - ((mapped @ sizes) * mapped).sum(axis=1)) / 2
    scores = shared / np.maximum(weights, 1e-9)
    equals = mappings[scores >= scores.max() - _EQUAL_QS]
    best, score = equals[(equals == preferred).sum(axis=1).argmax()], min(1.0, float(scores.max()))
    if total == 0:
        paired = np.count_nonzero(best >= 0)
        score = float(paired == len(reference.chains_in_order) == len(model.chains_in_order))
    return QsMapping(best.copy(), score, equals)


def map_rigidly(reference: PreparedComplex, model: PreparedComplex) -> np.ndarray:
    """Find the mapping with the lowest CA RMSD, which serves GDT and RMSD."""
    groups = _groups(reference, model)
    mappings = _all_mappings(groups, len(reference.entities))
    if mappings is not None and len(mappings) == 1:
        return np.asarray(mappings[0])
    moments = _chain_moments(reference, model, groups)
    if mappings is None:
        mappings = _refitted_mappings(moments, groups)
    deviations = np.nan_to_num(rmsds(_summed(moments, mappings)), nan=np.inf)
    return np.array(mappings[np.argmax(deviations <= deviations.min() + _EQUAL_RMSD)])


def _groups(reference: PreparedComplex, model: PreparedComplex) -> Groups:
    """Return the chains of the reference and of the model, for each entity that both have."""
    groups: dict[int, tuple[list[int], list[int]]] = {}
    for side, prepared in enumerate((reference, model)):
        entities = prepared.entities.tolist()
        for chain in prepared.chains_in_order:
            groups.setdefault(entities[chain], ([], []))[side].append(chain)
    return [group for entity, group in groups.items() if entity >= 0 and all(group)]


def _permitted_pairs(groups: Groups) -> np.ndarray:
    return np.array([pair for group in groups for pair in itertools.product(*group)])


def _all_mappings(groups: Groups, slots: int) -> np.ndarray | None:
    """Return every mapping, shape (K, slots), or None if there are too many."""
    choices = _choices(tuple((len(own), len(theirs)) for own, theirs in groups))
    if choices is None:
        return None
    partners = np.array([*(chain for _, theirs in groups for chain in theirs), -1])
    mappings = np.full((len(choices), slots), -1)
    mappings[:, [chain for own, _ in groups for chain in own]] = partners[choices]
    return mappings


@functools.lru_cache(maxsize=32)
def _choices(sizes: tuple[tuple[int, int], ...]) -> np.ndarray | None:
    """List the ways of pairing groups of these sizes, with each side's chains counted through."""
    if math.prod(math.perm(max(size), min(size)) for size in sizes) > MOST_MAPPINGS:
        return None
    choices, offset = np.zeros((1, 0), dtype=np.int64), 0
    for own, theirs in sizes:
        picks = np.array(list(itertools.permutations(range(max(own, theirs)), min(own, theirs))))
        if own <= theirs:
            ways = picks + offset
        else:
            ways = np.full((len(picks), own), -1)
            np.put_along_axis(ways, picks, np.arange(theirs) + offset, axis=1)
        choices = np.hstack([choices.repeat(len(ways), axis=0), np.tile(ways, (len(choices), 1))])
        offset += theirs
    return choices


def _chain_moments(
    reference: PreparedComplex, model: PreparedComplex, groups: Groups
) -> np.ndarray:
    """Return the CA moments of each pair of chains, shape (C, C' + 1, 17); zero at -1.

    They are over a sample of the positions that all copies have, so that no copy is favoured for
    being short.
    """
    moments = np.zeros((len(reference.entities), len(model.entities) + 1, MOMENTS))
    everywhere = np.arange(reference.positions.max() + 1)
    for group in groups:
        own, theirs = map(np.array, group)
        fixed = reference.rows_at(own[:, None], everywhere)
        moving = model.rows_at(theirs[:, None], everywhere)
        sample = np.flatnonzero((fixed >= 0).all(axis=0) & (moving >= 0).all(axis=0))
        if len(sample) < 3:
            sample = np.flatnonzero((fixed >= 0).any(axis=0) & (moving >= 0).any(axis=0))
        sample = sample[:: max(1, len(sample) // _SAMPLED_POSITIONS)]
        a, b = np.divmod(np.arange(len(own) * len(theirs)), len(theirs))
        traces = model.ca_at(moving[:, sample]), reference.ca_at(fixed[:, sample])
        moments[own[a], theirs[b]] = pair_moments(*traces, b, a)
    return moments


def _summed(moments: np.ndarray, mappings: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(mappings), MOMENTS))
    for own, partners in zip(moments, mappings.T, strict=True):
        sums += own.take(partners, axis=0)
    return sums


def _refitted_mappings(moments: np.ndarray, groups: Groups) -> np.ndarray:
    """From a fit on one pair of chains, pair all the chains best and fit again, a few times."""
    from scipy.optimize import linear_sum_assignment

    pairs = _permitted_pairs(groups)
    # Long chains fix a fit best. A chain's pairs stay together, since only one may be right.
    longest = moments[:, :, COUNT].max(axis=1)[pairs[:, 0]]
    seeds = pairs[np.argsort(-longest, kind="stable")[:MOST_SEEDS]]
    sums = moments[seeds[:, 0], seeds[:, 1]]
    blocks = [(own, np.array(theirs), moments[np.ix_(own, theirs)]) for own, theirs in groups]
    for _ in range(_REFITS):
        fits = best_fits(sums)
        mappings = np.full((len(fits), len(moments)), -1)
        for own, theirs, block in blocks:
            for mapping, fit in zip(mappings, fits, strict=True):
                rows, columns = linear_sum_assignment(block @ fit)
                mapping[np.take(own, rows)] = theirs[columns]
        mappings = mappings[np.sort(np.unique(mappings, axis=0, return_index=True)[1])]
        sums = _summed(moments, mappings)
    return mappings
