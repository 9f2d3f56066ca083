"""QS-score, ICS and IPS: how many of the contacts between chains two complexes share.

References
----------
Bertoni, Kiefer, Biasini, Bordoli and Schwede (2017), Sci. Rep. 7, 10480: QS-score.
Lafita et al. (2018), Proteins 86 (S1), 247-256: ICS and IPS.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldgauge.geometry.contacts import CB_CONTACT, PreparedComplex, qs_agreement, qs_weight
from foldgauge.geometry.frames import lengths
from foldgauge.geometry.neighbours import NearPairs


@dataclass(frozen=True, eq=False)
class Score:
    """A measure on 0-1: of the whole, and of each two chains of the reference, shape (C, C)."""

    whole: float
    interfaces: np.ndarray


@dataclass(frozen=True, eq=False)
class MappedPair:
    """A reference, a model, and the model's slot for each of the reference's, or -1."""

    reference: PreparedComplex
    model: PreparedComplex
    mapping: np.ndarray

    @cached_property
    def rows(self) -> np.ndarray:
        """The model's row for each residue of the reference, or -1."""
        return self.reference.counterparts(self.model, self.mapping)

    @cached_property
    def complete_rows(self) -> np.ndarray:
        """As `rows`, but -1 where either residue has gaps in its backbone."""
        gaps = np.isnan(self.reference.cb[:, 0] + self.model.cb[self.rows, 0])
        return np.where(gaps, -1, self.rows)

    @cached_property
    def complete_rows_back(self) -> np.ndarray:
        """The inverse of `complete_rows`: the reference's row for each residue of the model."""
        back = np.full(len(self.model.cb) + 1, -1)
        back[self.complete_rows] = np.arange(len(self.rows))
        return back[:-1]

    @cached_property
    def reproduced(self) -> np.ndarray:
        """Which of the reference's `atom_contacts` the model has."""
        own, theirs, size = self.reference.atom_contacts, self.model.atom_contacts, 2**32
        a, b = self.rows.take(own.first), self.rows.take(own.second)
        wanted = np.minimum(a, b) * size + np.maximum(a, b)
        keys = np.append(theirs.first.astype(np.int64) * size + theirs.second, 2**62)
        return np.asarray(keys[np.searchsorted(keys, wanted)] == wanted)

    def own_sums(self, contacts: NearPairs, weights: np.ndarray | None = None) -> np.ndarray:
        """Sum contacts of the reference for each two of its chains, shape (C, C)."""
        return self.reference.by_interface(contacts, weights)[:-1, :-1]

    def model_sums(self, contacts: NearPairs, weights: np.ndarray | None = None) -> np.ndarray:
        """Sum contacts of the model for each two chains of the reference, shape (C, C)."""
        return np.asarray(self.model.by_interface(contacts, weights)[self.mapping][:, self.mapping])


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Return `part / whole`, at most 1, and 0 where the whole is 0."""
    return np.asarray(np.minimum(1.0, part / np.where(whole > 0, whole, np.inf)))


def _both(contacts: NearPairs, marked: np.ndarray) -> np.ndarray:
    return np.asarray(marked.take(contacts.first) & marked.take(contacts.second))


def qs_scores(pair: MappedPair) -> tuple[Score, Score]:
    """Return QS-global, and QS-best, which leaves out the residues that either complex lacks."""
    reference, model, rows = pair.reference, pair.model, pair.complete_rows
    own, theirs = reference.cb_contacts, model.cb_contacts
    points = np.where((rows >= 0)[:, None], model.cb[rows], np.nan)
    distances = lengths(points.take(own.first, axis=0) - points.take(own.second, axis=0))
    shared = np.flatnonzero(distances < CB_CONTACT)
    contacts, distances = own.where(distances < CB_CONTACT), distances[shared]
    weights = reference.cb_weights[shared], qs_weight(distances)
    agreement = qs_agreement(distances, contacts.distances)
    earned = pair.own_sums(contacts, np.maximum(*weights) * agreement)
    overlap = pair.own_sums(contacts, np.minimum(*weights))
    same_chains = (
        np.count_nonzero(pair.mapping >= 0)
        == len(reference.chains_in_order)
        == len(model.chains_in_order)
    )

    def score(own_weights: np.ndarray, their_weights: np.ndarray) -> Score:
        totals = pair.own_sums(own, own_weights) + pair.model_sums(theirs, their_weights)
        total = own_weights.sum() + their_weights.sum() - overlap.sum() / 2
        whole = ratio(earned.sum() / 2, total) if total > 0 else same_chains
        return Score(float(whole), ratio(earned, totals - overlap))

    return score(reference.cb_weights, model.cb_weights), score(
        reference.cb_weights * _both(own, rows >= 0),
        model.cb_weights * _both(theirs, pair.complete_rows_back >= 0),
    )


def contact_scores(pair: MappedPair, *, trimmed: bool = False) -> tuple[Score, Score]:
    """Return ICS, the F1 score of the contacts, and IPS, the Jaccard index of their residues.

    With `trimmed`, the model's mapped chains first lose the residues that the reference lacks.
    """
    reference, model = pair.reference, pair.model
    counted = ~np.isnan(model.cb[:, 0])
    if trimmed:
        counted &= (pair.complete_rows_back >= 0) | ~np.isin(model.chain_of, pair.mapping)
    own, theirs = reference.atom_contacts, model.atom_contacts
    shared = pair.own_sums(own, pair.reproduced & _both(own, pair.complete_rows >= 0))
    own = own.where(_both(own, ~np.isnan(reference.cb[:, 0])))
    theirs = theirs.where(_both(theirs, counted))
    ics = Score(
        float(ratio(shared.sum(), np.asarray(len(own.first) + len(theirs.first)))),
        ratio(2 * shared, pair.own_sums(own) + pair.model_sums(theirs)),
    )

    own_faces, their_faces = faces(reference, own), faces(model, theirs)
    common = reference.by_chain(
        own_faces[:-1, :-1] & their_faces[pair.complete_rows][:, pair.mapping]
    )
    their_sizes = np.vstack([model.by_chain(their_faces), np.zeros(their_faces.shape[1])])
    union = reference.by_chain(own_faces[:, :-1]) + their_sizes[pair.mapping][:, pair.mapping]
    union -= common
    own_patch, their_patch = (np.asarray(f.any(axis=1)) for f in (own_faces, their_faces))
    both = (own_patch[:-1] & their_patch[pair.complete_rows]).sum()
    return ics, Score(
        float(ratio(both, own_patch.sum() + their_patch.sum() - both)),
        ratio(common + common.T, union + union.T),
    )


def faces(prepared: PreparedComplex, contacts: NearPairs) -> np.ndarray:
    """Mark the chains that each residue has a contact with, shape (L + 1, C + 1); none at -1."""
    marked = np.zeros((len(prepared.chain_of) + 1, len(prepared.starts) + 1), dtype=bool)
    marked[contacts.first, prepared.chain_of.take(contacts.second)] = True
    marked[contacts.second, prepared.chain_of.take(contacts.first)] = True
    return marked
