"""What the other models of a complex say of each one, for `gauge`.

Each is asked as if it were the native. They count by how far `gauge-single` trusts their
interfaces, and a binding mode gains only slowly by being repeated.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.chain_mapping import map_by_contacts
from foldgauge.geometry.complex_pairs import ComplexPairs
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.interface_scores import MappedPair, qs_scores
from foldgauge.geometry.patches import interface_residues
from foldgauge.geometry.superposition import superpose
from foldgauge.methods.features.complex_combiner import log_odds
from foldgauge_schemas.records import Structure

SHARPNESS = 5.0
"""A model whose odds are thought twice as high counts 2^5 times as much as a witness."""
CROWDING = 0.5
"""A binding mode that n models share counts as n^0.5 models."""
LOCAL_WITNESSES = 8
_HALF_A_POOL = 3  # With so many independent witnesses, the pool gets half its full say.
_COPY_POWER = 40  # Two models are half a copy at a QS-score of 0.983.
_STARTS = 4


@dataclass(frozen=True, eq=False)
class Votes:
    """How the R reference models bear on each of N models.

    Attributes
    ----------
    own, trusted : ndarray, shapes (N,) and (N, R)
        The weights of the model itself and of each other; together they add up to 1.
    plain : ndarray, shape (N, R)
        Equal weights, but shared among near-copies. They add up to 1.
    variety : float
        Nearly 1 if a model has many independent witnesses; 0 if the pool is copies of one model.
    """

    own: np.ndarray
    trusted: np.ndarray
    plain: np.ndarray
    variety: float


def count_votes(pairs: ComplexPairs, interface_scores: np.ndarray) -> Votes:
    """Weigh the models by `gauge-single`'s interface scores, shape (N,), NaN where it failed."""
    references, alike = pairs.references, pairs.qs_global
    voters = pairs.others & np.isfinite(interface_scores[references])
    # Each reference stands for this many models of the pool.
    standing = len(interface_scores) / len(references)
    copies = voters * (alike * pairs.tm_score) ** _COPY_POWER
    vote = 1 / (1 + standing * copies.sum(axis=1))
    votes = standing * vote[references] * voters
    crowd = vote + (votes * alike**2).sum(axis=1)
    odds = log_odds(np.nan_to_num(interface_scores))
    trust = vote * np.exp(SHARPNESS * (odds - odds.max())) / crowd**CROWDING
    trusted = standing * trust[references] * voters
    total = trust + trusted.sum(axis=1)
    independent = float(np.median((votes * (1 - copies)).sum(axis=1)))
    plain = votes / (votes.sum(axis=1, keepdims=True) + 1e-30)
    variety = independent / (independent + _HALF_A_POOL)
    return Votes(trust / total, trusted / total[:, None], plain, variety)


@dataclass(frozen=True, eq=False)
class Testimony:
    """The weighted mean of what the witnesses say of one model; NaN where none can say.

    Attributes
    ----------
    interfaces : ndarray, shape (C, C)
        The QS-score of each of its interfaces.
    distances, in_interface : ndarray, shape (L,)
        log(1 + Å) to each residue's counterpart, and whether that is in an interface.
    """

    interfaces: np.ndarray
    distances: np.ndarray
    in_interface: np.ndarray


class Jury:
    """A few reference models that stand for all, each with the weight of those most like it."""

    def __init__(self, pairs: ComplexPairs, votes: Votes, structures: Sequence[Structure]) -> None:
        references, trust = pairs.references, votes.trusted.sum(axis=0)
        likeness = (pairs.qs_global + pairs.tm_score)[references] / 2
        chosen, explained = list[int](), np.zeros(len(references))
        while len(chosen) < min(LOCAL_WITNESSES, int(np.count_nonzero(trust))):
            gains = trust @ np.maximum(likeness - explained[:, None], 0)
            gains[chosen], gains[trust == 0] = -1, -1
            chosen.append(int(gains.argmax()))
            explained = np.maximum(explained, likeness[:, chosen[-1]])
        self._rows, self._likeness = references[chosen], likeness[:, chosen]
        self._trusted = votes.trusted
        self._members = [PreparedComplex(structures[row]) for row in self._rows]
        self._in_interface = [interface_residues(member) for member in self._members]

    def hear(self, row: int, model: PreparedComplex) -> Testimony:
        """Compare the pool's model at `row` with each member but itself."""
        nearest = np.where(self._rows == row, -1, self._likeness).argmax(axis=1)
        weights = np.bincount(nearest, self._trusted[row], len(self._rows)) * (self._rows != row)
        weights /= weights.sum() + 1e-300
        interfaces = np.zeros((len(model.starts),) * 2)
        distances, inside, known = np.zeros((3, len(model.cb)))
        for member in np.flatnonzero(weights > 0.02):
            witness, weight = self._members[member], weights[member]
            pair = MappedPair(model, witness, map_by_contacts(model, witness).mapping)
            interfaces += weight * qs_scores(pair)[0].interfaces
            fit = superpose(witness.ca_at(pair.rows), model.structure.ca, most_starts=_STARTS)
            has = weight * (pair.rows >= 0)
            distances += has * np.nan_to_num(np.log1p(fit.distances))
            inside += has * self._in_interface[member][pair.rows]
            known += has
        with np.errstate(invalid="ignore"):
            return Testimony(interfaces, distances / known, inside / known)
