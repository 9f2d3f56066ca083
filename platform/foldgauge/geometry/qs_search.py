"""QS-global of any chain mapping from one table, and the search for the best of too many to try.

With T the weight of all contacts of both complexes, QS-global is S / (T - M). Only shared contacts
add to S (the larger weight, less a share for the change in distance) and to M (the smaller
weight). So both are sums over the pairs of interfaces that a mapping lays on each other.
"""

from typing import NamedTuple

import numpy as np

from foldgauge.geometry.contacts import ContactIndex, qs_agreement
from foldgauge.geometry.jit import inlined, kernel

_ROUNDING = 1e-13


class Matches(NamedTuple):
    """S and M for each interface of a reference against each of a model's, either way round.

    Attributes
    ----------
    sums : ndarray, shape (I, 2 J + 2, 2)
        By the reference's `chain_pairs` and the model's `sides`. The last two are zero.
    """

    sums: np.ndarray
    chain_pairs: np.ndarray
    own_sides: np.ndarray
    model_sides: np.ndarray


def match_interfaces(reference: ContactIndex, model: ContactIndex) -> Matches:
    """Compare every interface of `reference` with every one of `model`."""
    sums = np.zeros((len(reference.chain_pairs), 2 * len(model.chain_pairs) + 2, 2))
    own, theirs = ((x.keys, x.side_of, x.distances, x.weights) for x in (reference, model))
    _join(own, theirs, sums)
    return Matches(sums, reference.chain_pairs, reference.sides, model.sides)


@kernel
def _join(own: tuple[np.ndarray, ...], theirs: tuple[np.ndarray, ...], sums: np.ndarray) -> None:
    keys, sides, distances, weights = own
    their_keys, their_sides, their_distances, their_weights = theirs
    start = 0
    for i in range(len(keys)):
        if sides[i] & 1:
            continue
        while start < len(their_keys) and their_keys[start] < keys[i]:
            start += 1
        j = start
        while j < len(their_keys) and their_keys[j] == keys[i]:
            earned = qs_agreement(distances[i], their_distances[j])
            sums[sides[i] >> 1, their_sides[j], 0] += max(weights[i], their_weights[j]) * earned
            sums[sides[i] >> 1, their_sides[j], 1] += min(weights[i], their_weights[j])
            j += 1


@inlined
def _qs(shared: float, overlap: float, total: float) -> float:
    return shared / (total - overlap) if total > 0 else 0.0


@inlined
def _sums(matches: Matches, mapping: np.ndarray) -> tuple[float, float]:
    shared = overlap = 0.0
    for i in range(len(matches.chain_pairs)):
        a, b = matches.chain_pairs[i, 0], matches.chain_pairs[i, 1]
        side = matches.model_sides[mapping[a], mapping[b]]
        shared += matches.sums[i, side, 0]
        overlap += matches.sums[i, side, 1]
    return shared, overlap


@kernel
def sum_matches(matches: Matches, mappings: np.ndarray) -> np.ndarray:
    """Return S and M for each of (K, C) mappings, shape (2, K)."""
    sums = np.empty((2, len(mappings)))
    for k in range(len(mappings)):
        sums[0, k], sums[1, k] = _sums(matches, mappings[k])
    return sums


def grow_mappings(
    matches: Matches, pairs: np.ndarray, preferred: np.ndarray, total: float, most_seeds: int
) -> np.ndarray:
    """Return good mappings, shape (K, C), each grown from one of the permitted `pairs` of chains.

    The pair that raises QS-global most is added until all chains pair, and then partners are
    exchanged for as long as that helps. The pairs whose interfaces match best start first.
    """
    own, theirs = _neighbours(matches.own_sides), _neighbours(matches.model_sides)
    promise = _promise(matches, pairs, own, theirs)
    unwanted = preferred[pairs[:, 0]] != pairs[:, 1]
    # Rounded, so that a symmetric reference's equal pairs keep the order in which they came.
    pairs = pairs[np.lexsort([unwanted, -promise.round(2)])]
    place = np.full((len(own), len(theirs)), -1)
    place[pairs[:, 0], pairs[:, 1]] = np.arange(len(pairs))
    found = [preferred.copy()] if (preferred >= 0).any() else []
    covered = np.zeros(len(pairs), dtype=bool)
    for seed in range(len(pairs)):
        if len(found) > most_seeds:
            break
        # With many pairs, one that an earlier result holds would only find that result again.
        if len(pairs) <= most_seeds or not covered[seed]:
            found.append(_grow(matches, pairs, place, own, theirs, seed, total))
            covered |= found[-1][pairs[:, 0]] == pairs[:, 1]
    for mapping in found:
        _exchange(matches, pairs, own, mapping, preferred.copy(), total)
    return np.array(found)


def _neighbours(sides: np.ndarray) -> np.ndarray:
    """List the chains that touch each chain, padded with -1."""
    touching = sides[:-1, :-1] >= 0
    order = np.argsort(~touching, axis=1, kind="stable")[:, : touching.sum(axis=1).max()]
    return np.ascontiguousarray(np.where(np.take_along_axis(touching, order, axis=1), order, -1))


@inlined
def _match(matches: Matches, a: int, b: int, c: int, d: int) -> tuple[float, float]:
    """Return S and M for the reference's neighbours a and b against the model's c and d."""
    side = matches.own_sides[a, b]
    theirs = matches.model_sides[c, d] ^ (side & 1)
    return matches.sums[side >> 1, theirs, 0], matches.sums[side >> 1, theirs, 1]


@kernel
def _promise(
    matches: Matches, pairs: np.ndarray, own: np.ndarray, theirs: np.ndarray
) -> np.ndarray:
    """Return the S that each pair of chains would bring if all their neighbours paired ideally."""
    promise = np.zeros(len(pairs))
    for pair in range(len(pairs)):
        a, c = pairs[pair, 0], pairs[pair, 1]
        for b in own[a]:
            best = 0.0
            for d in theirs[c]:
                if b >= 0 and d >= 0:
                    best = max(best, _match(matches, a, b, c, d)[0])
            promise[pair] += best
    return promise


@kernel
def _grow(
    matches: Matches,
    pairs: np.ndarray,
    place: np.ndarray,
    own: np.ndarray,
    theirs: np.ndarray,
    chosen: int,
    total: float,
) -> np.ndarray:
    mapping, taken = np.full(len(own), -1), np.zeros(len(theirs), np.bool_)
    gains, border = np.zeros((len(pairs), 2)), np.empty(len(pairs), np.int64)
    shared, overlap, count, unused = 0.0, 0.0, 0, 0
    while chosen < len(pairs):
        a, c = pairs[chosen, 0], pairs[chosen, 1]
        mapping[a], taken[c] = c, True
        shared, overlap = shared + gains[chosen, 0], overlap + gains[chosen, 1]
        for b in own[a]:
            for d in theirs[c]:
                if b >= 0 and d >= 0 and place[b, d] >= 0:
                    pair, (more_shared, more_overlap) = place[b, d], _match(matches, a, b, c, d)
                    if more_shared > 0 and gains[pair, 0] == 0:
                        border[count] = pair
                        count += 1
                    gains[pair, 0] += more_shared
                    gains[pair, 1] += more_overlap
        # Where nothing borders on the mapped chains, the most promising free pair starts anew.
        while unused < len(pairs) and (mapping[pairs[unused, 0]] >= 0 or taken[pairs[unused, 1]]):
            unused += 1
        chosen, best, kept = unused, -1.0, 0
        for pair in border[:count]:
            if mapping[pairs[pair, 0]] < 0 and not taken[pairs[pair, 1]]:
                border[kept] = pair
                kept += 1
                score = _qs(shared + gains[pair, 0], overlap + gains[pair, 1], total)
                if score > best + _ROUNDING or (score > best - _ROUNDING and pair < chosen):
                    chosen, best = pair, score
        count = kept
    return mapping


@inlined
def _repair(
    matches: Matches, own: np.ndarray, mapping: np.ndarray, a: int, partner: int
) -> tuple[float, float]:
    """Give chain a another partner, and return the change in S and M."""
    shared = overlap = 0.0
    if a >= 0:
        for b in own[a]:
            if b < 0:
                break
            new = _match(matches, a, b, partner, mapping[b])
            old = _match(matches, a, b, mapping[a], mapping[b])
            shared, overlap = shared + new[0] - old[0], overlap + new[1] - old[1]
        mapping[a] = partner
    return shared, overlap


@kernel
def _exchange(
    matches: Matches,
    pairs: np.ndarray,
    own: np.ndarray,
    mapping: np.ndarray,
    preferred: np.ndarray,
    total: float,
) -> None:
    """Exchange two chains' partners while that raises QS-global, or is free and preferred."""
    holder = np.full(len(matches.model_sides), -1)
    for a in range(len(mapping)):
        holder[mapping[a]] = a
    shared, overlap = _sums(matches, mapping)
    for _ in range(len(mapping)):
        changed = False
        for pair in range(len(pairs)):
            a, c = pairs[pair, 0], pairs[pair, 1]
            b, d = holder[c], mapping[a]
            if c == d:
                continue
            first = _repair(matches, own, mapping, a, c)
            second = _repair(matches, own, mapping, b, d)
            new_shared, new_overlap = shared + first[0] + second[0], overlap + first[1] + second[1]
            gain = _qs(new_shared, new_overlap, total) - _qs(shared, overlap, total)
            if gain > _ROUNDING or (gain > -_ROUNDING and preferred[a] == c):
                shared, overlap, holder[c], holder[d], changed = new_shared, new_overlap, a, b, True
            else:
                mapping[a] = d
                if b >= 0:
                    mapping[b] = c
        if not changed:
            break
