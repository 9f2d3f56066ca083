"""Every model of a pool of complexes against every reference model, each pair with its own mapping.

The TM-score is over residues paired by their place in the sequence, under the mapping with the
lowest RMSD. QS-global is under the mapping that makes it highest.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.chain_mapping import map_by_contacts, map_rigidly
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.neighbours import is_piled_up
from foldgauge.geometry.pair_search import SEARCH_VERSION, Searches
from foldgauge.geometry.pairs import choose_references, gather_values, weighted_means
from foldgauge.geometry.search import search
from foldgauge.geometry.superposition import tm_scales
from foldgauge.geometry.workspace import RMSD, Workspace, workspace
from foldgauge_schemas.records import ReadOnlyArrays, Structure, shape_key

COMPLEX_SEARCH_VERSION = f"{SEARCH_VERSION}.1"
"""Change it when a comparison would give other numbers."""
COMPLEX_COLUMNS = ("tm_score", "qs_global", "rmsd")
"""The columns of `Searches.values` for complexes."""

_MOST_POINTS = 256  # A longer complex is fitted on evenly spaced residues.
_STARTS = 16


@dataclass(frozen=True, eq=False)
class ComplexPairs(ReadOnlyArrays):
    """N models of a complex against R reference models, which are all N in all but large pools.

    Attributes
    ----------
    references : ndarray, shape (R,)
        Indices into the N models, ascending.
    values : ndarray of float32, shape (N, R, 3)
        In `COMPLEX_COLUMNS`; read them through the properties.
    """

    references: np.ndarray
    values: np.ndarray

    @property
    def tm_score(self) -> np.ndarray:
        """TM-score over the length of the reference, shape (N, R)."""
        return self.values[:, :, 0].astype(float)

    @property
    def qs_global(self) -> np.ndarray:
        """The share of the contacts between chains that both have, on 0-1, shape (N, R)."""
        return self.values[:, :, 1].astype(float)

    @property
    def rmsd(self) -> np.ndarray:
        """RMSD in Å over the shared residues, shape (N, R); NaN if there are none."""
        return self.values[:, :, 2].astype(float)

    @property
    def others(self) -> np.ndarray:
        """Whether the reference is another model than the row's own, shape (N, R)."""
        return np.asarray(np.arange(len(self.values))[:, None] != self.references)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average (N, R) `values` over the other models."""
        return weighted_means(values, self.others)


def comparable(structure: Structure) -> PreparedComplex | None:
    """Prepare a model for comparisons; None if it is empty or its residues lie in one pile."""
    if not structure.present.any() or is_piled_up(structure.ca):
        return None
    return PreparedComplex(structure)


def compare_complexes(
    keys: np.ndarray, structures: Sequence[Structure], wanted: np.ndarray
) -> Searches:
    """Compare the wanted pairs, as `search_pairs` does for chains.

    Parameters
    ----------
    keys : ndarray of int64, shape (S,)
        The distinct shape keys of `structures`, ascending.
    wanted : ndarray of int64, shape (P, 2)
        Ordered pairs of keys.
    """
    prepared, work = [comparable(s) for s in structures], workspace(_MOST_POINTS)
    places = np.searchsorted(keys, wanted)
    unordered, place = np.unique(np.sort(places, axis=1), axis=0, return_inverse=True)
    both_ways = np.array([_compare(prepared[a], prepared[b], work) for a, b in unordered.tolist()])
    values = both_ways[place, (places[:, 0] > places[:, 1]).astype(int)]
    return Searches(wanted, values.astype(np.float32))


def _compare(
    first: PreparedComplex | None, second: PreparedComplex | None, work: Workspace
) -> list[list[float]]:
    """Return the columns of `first` on `second`, and of `second` on `first`."""
    if first is None or second is None:
        return [[0.0, 0.0, np.nan]] * 2
    rows = second.counterparts(first, map_rigidly(second, first))
    shared = np.flatnonzero(rows >= 0)
    sample = shared[:: len(shared) // _MOST_POINTS + 1]
    lengths = np.array([second.sizes.sum(), first.sizes.sum()])
    d0s, cutoffs = tm_scales(lengths)
    cutoff = cutoffs.max()
    moving, fixed = first.structure.ca[rows[sample]], second.structure.ca[sample]
    search(moving, fixed, (d0s[0], d0s[1], 0.0), (cutoff - 1, cutoff + 1), _STARTS, False, work)
    tm_scores = np.minimum(work.best[:2] / lengths * len(shared) / max(1, len(sample)), 1)
    qs_global = _shared_contacts(first, second)
    return [[tm_score, qs_global, float(work.best[RMSD])] for tm_score in tm_scores.tolist()]


def _shared_contacts(first: PreparedComplex | None, second: PreparedComplex | None) -> float:
    """Return QS-global, but 0 for models whose chains do not touch: they agree on no binding."""
    if first is None or second is None or not len(first.cb_weights):
        return 0.0
    return map_by_contacts(second, first).qs_global


def complex_pairs(keys: np.ndarray, searches: Iterable[Searches]) -> ComplexPairs:
    """Assemble a pool's table from `searches`, which hold its pairs and perhaps others."""
    references = choose_references(keys, of_complex=True)
    return ComplexPairs(references, gather_values(keys, references, searches, len(COMPLEX_COLUMNS)))


def binding_mode_similarity(
    structures: Sequence[Structure], references: Sequence[int] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Say how alike the models of a complex bind, whatever their chains' order and number.

    Parameters
    ----------
    references
        The indices of the models to compare all with. By default all, or a fixed sample of a very
        large pool.

    Returns
    -------
    references : ndarray, shape (R,)
    similarity : ndarray, shape (N, R)
        QS-global, on 0-1; 1 for a model with itself. From about 0.5, two models bind alike.
    """
    if references is None:
        keys = np.array([shape_key(structure.ca) for structure in structures], dtype=np.int64)
        references = choose_references(keys, of_complex=True).tolist()
    theirs = {reference: comparable(structures[reference]) for reference in references}
    column_of = {reference: column for column, reference in enumerate(references)}
    similarity = np.ones((len(structures), len(references)))
    for row, structure in enumerate(structures):
        model = theirs[row] if row in theirs else comparable(structure)
        for column, reference in enumerate(references):
            if row in column_of and reference < row:
                similarity[row, column] = similarity[reference, column_of[row]]
            elif reference != row:
                similarity[row, column] = _shared_contacts(model, theirs[reference])
    return np.array(references, dtype=np.int64), similarity
