"""Patch QS and patch DockQ: CASP's scores for each residue in a model's interface.

The surroundings of the residue, and those of its nearest residue in another chain, are taken as
two small chains and compared with their counterparts in the native.

References
----------
Studer, Tauriello and Schwede (2023), Proteins 91, 1811-1821.
"""

import numpy as np

from foldgauge.geometry.contacts import (
    ATOM_CONTACT,
    CB_CONTACT,
    PreparedComplex,
    qs_agreement,
    qs_weight,
    residues_touch,
)
from foldgauge.geometry.dockq import INTERFACE_REACH, dockq
from foldgauge.geometry.interface_scores import MappedPair, faces, ratio
from foldgauge.geometry.jit import inlined, kernel
from foldgauge.geometry.moments import MOMENTS, rmsds
from foldgauge.geometry.neighbours import pairs_within, squared_distance

PATCH_RADIUS = 8.0  # Å between CB atoms; also what puts a residue in an interface
_Shape = tuple[np.ndarray, np.ndarray, np.ndarray]


def interface_residues(prepared: PreparedComplex) -> np.ndarray:
    """Mark the residues whose CB is within 8 Å of another chain's, shape (L,)."""
    contacts = prepared.cb_contacts
    close = faces(prepared, contacts.where(contacts.distances <= PATCH_RADIUS))
    return np.asarray(close[:-1].any(axis=1))


def patch_scores(pair: MappedPair, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return patch QS and patch DockQ, on 0-1, for each residue of the model.

    Both are NaN outside the interfaces between its proteins, and where the native lacks a residue
    of the patches. `moments` are those of `DockqReference.backbone_moments`.
    """
    model, native = pair.model, pair.reference
    contacts = model.cb_contacts
    contacts = contacts.where(~(model.nucleic[contacts.first] | model.nucleic[contacts.second]))
    facing = faces(model, contacts)
    border = np.flatnonzero(facing.any(axis=1))
    near = pairs_within(model.cb[border], PATCH_RADIUS)
    # Each residue of the border with its neighbours there, itself included.
    first = np.concatenate([border, border[near.first], border[near.second]])
    second = np.concatenate([border, border[near.second], border[near.first]])
    order = np.argsort(first, kind="stable")
    starts = np.searchsorted(first[order], np.arange(len(model.cb) + 1))

    centres = np.flatnonzero(interface_residues(model) & ~model.nucleic)
    counts, sums = _compare_patches(
        (model.atoms, model.spheres, model.cb),
        (native.atoms, native.spheres, native.cb),
        (starts, second[order], model.chain_of, facing),
        centres,
        pair.complete_rows_back,
        moments,
    )
    earned, weight, shared, touching, surplus = counts.T
    larger = (surplus >= 0)[:, None]
    receptor, ligand = np.where(larger, sums[0], sums[1]), np.where(larger, sums[1], sums[0])
    docked = dockq(ratio(shared, touching), rmsds(sums[2]), rmsds(ligand, fitted_on=receptor))
    scores = np.full((2, len(model.cb)), np.nan, dtype=np.float32)
    scores[:, centres] = np.where(
        weight > 0, [ratio(earned, weight), docked * (touching > 0)], np.nan
    )
    return scores[0], scores[1]


@inlined
def _patches(
    centre: int, cb: np.ndarray, around: tuple[np.ndarray, ...], out: np.ndarray
) -> tuple[int, int]:
    """Write the residues of both patches into `out`, and return how many each has."""
    starts, neighbours, chain_of, facing = around
    chain, own, nearest, least = chain_of[centre], 0, centre, np.inf
    for i in neighbours[starts[centre] : starts[centre + 1]]:
        if chain_of[i] == chain:
            out[0, own] = i
            own += 1
        elif squared_distance(cb[i], cb[centre]) < least:
            nearest, least = i, squared_distance(cb[i], cb[centre])
    other = 0
    for j in neighbours[starts[nearest] : starts[nearest + 1]]:
        if nearest != centre and facing[j, chain]:
            out[1, other] = j
            other += 1
    return own, other


@kernel
def _compare_patches(
    model: _Shape,
    native: _Shape,
    around: tuple[np.ndarray, ...],
    centres: np.ndarray,
    back: np.ndarray,
    moments: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return five counts for each centre, and the moments of both patches and of their interface.

    The counts are QS-score's numerator and denominator, the model's contacts that the native
    shares, all of them, and how many more residues the first patch has than the second.
    """
    counts, sums = np.zeros((len(centres), 5)), np.zeros((3, len(centres), MOMENTS))
    members, in_interface = np.empty((2, len(back)), np.int64), np.empty(len(back), np.bool_)
    for k in range(len(centres)):
        sizes = _patches(centres[k], model[2], around, members)
        answered = True
        for side in range(2):
            for i in members[side, : sizes[side]]:
                answered &= back[i] >= 0
                in_interface[i] = False
        if not answered:
            continue
        for i in members[0, : sizes[0]]:
            for j in members[1, : sizes[1]]:
                distance = np.sqrt(squared_distance(model[2][i], model[2][j]))
                true = np.sqrt(squared_distance(native[2][back[i]], native[2][back[j]]))
                if min(distance, true) < CB_CONTACT:
                    weight = qs_weight(min(distance, true))
                    counts[k, 1] += weight
                    if max(distance, true) < CB_CONTACT:
                        counts[k, 0] += weight * qs_agreement(distance, true)
                if residues_touch(model[0], model[1], i, j, ATOM_CONTACT):
                    counts[k, 2] += residues_touch(
                        native[0], native[1], back[i], back[j], ATOM_CONTACT
                    )
                    counts[k, 3] += 1
                if not (in_interface[i] and in_interface[j]) and residues_touch(
                    model[0], model[1], i, j, INTERFACE_REACH
                ):
                    in_interface[i] = in_interface[j] = True
        counts[k, 4] = sizes[0] - sizes[1]
        for side in range(2):
            for i in members[side, : sizes[side]]:
                for place in range(MOMENTS):
                    sums[side, k, place] += moments[back[i], place]
                    sums[2, k, place] += moments[back[i], place] * in_interface[i]
    return counts, sums
