"""Cutting a native that has more chains than its target to the copies that fit a model best."""

from collections import Counter

import numpy as np

from foldgauge.geometry.chain_mapping import map_by_contacts, map_rigidly
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.interface_scores import MappedPair, qs_scores
from foldgauge_schemas.records import Structure

_REPRODUCED = 0.1  # The QS-global from which an interface is shared by more than chance.


def fitting_copies(native: PreparedComplex, model: PreparedComplex) -> frozenset[int]:
    """Return the slots of the native to judge a model on: no more copies than its target has.

    The core is the largest piece of the native whose interfaces the model reproduces. The chains
    that touch it most complete it, whatever the model has there: else a model could avoid an
    interface that it got wrong by taking that partner from another copy in the crystal.
    """
    entities = native.entities.tolist()
    room = Counter(slot.entity for slot in model.structure.chains if not slot.is_spare)
    usable = [slot for slot in native.chains_in_order if entities[slot] in room]
    if Counter(entities[slot] for slot in usable) <= room:
        return frozenset(usable)

    mapping = map_by_contacts(native, model, map_rigidly(native, model), spare_copies=True).mapping
    pair = MappedPair(native, model, mapping)
    sizes = pair.own_sums(native.cb_contacts, native.cb_weights)
    quality = qs_scores(pair)[0].interfaces
    kept = _largest_piece(np.where(quality > _REPRODUCED, quality * sizes, 0))

    def fits(*slots: int) -> bool:
        return Counter(entities[slot] for slot in slots) <= room

    if not kept:
        touching = [(a, b) for a in usable for b in usable if sizes[a, b] > 0 and fits(a, b)]
        kept = list(max(touching, key=lambda slots: sizes[slots], default=()))
    while free := [slot for slot in usable if slot not in kept and fits(slot, *kept)]:
        kept.append(max(free, key=lambda slot: (sizes[slot, kept].sum(), mapping[slot] >= 0)))
    return frozenset(kept)


def _largest_piece(links: np.ndarray) -> list[int]:
    """Return the connected chains whose (C, C) links add up to most; none if there is no link."""
    joined = (links > 0) | np.eye(len(links), dtype=bool)
    for _ in range(len(links).bit_length()):
        joined = joined @ joined
    piece = joined[np.argmax(joined @ links.sum(axis=1))]
    return list(np.flatnonzero(piece).tolist()) if links.any() else []


def keep_chains(native: PreparedComplex, slots: frozenset[int]) -> PreparedComplex:
    """Return the native with its other chains emptied, so that slots and rows stay the same."""
    if slots == set(native.chains_in_order):
        return native
    whole, kept = native.structure, np.isin(native.chain_of, list(slots))
    atoms = np.where(kept[:, None, None], whole.atoms, np.nan)
    return PreparedComplex(Structure(whole.sequence, atoms, whole.chains), native.positions)
