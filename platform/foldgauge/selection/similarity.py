"""How alike the models of a pool are: in shape if they are chains, in binding if complexes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from foldgauge.geometry.chain_mapping import map_rigidly
from foldgauge.geometry.complex_pairs import binding_mode_similarity, complex_pairs
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.pair_search import GDT_RESIDUES, Searches
from foldgauge.geometry.pairs import PairTable, pair_table, reference_limits, search_traces
from foldgauge.geometry.sketches import Sketches
from foldgauge.geometry.superposition import Superposition, superpose
from foldgauge_schemas.records import Structure, Target, shape_key

_FRESH_REFERENCES = 100
_MEMBERS_ASKED = 3
_COMPLEX_STARTS = 16
_Models = Sequence[int] | np.ndarray


def mutual_gdt_ts(model: Structure, reference: Structure) -> float:
    """Return GDT-TS over the longer of the two, so that a fragment does not equal the whole."""
    lengths = model.present.sum(), reference.present.sum()
    gdt_ts = np.nan_to_num(superpose(model.ca, reference.ca).gdt_ts)
    return float(gdt_ts * lengths[1] / max(lengths))


def over_the_longer(table: PairTable, lengths: np.ndarray) -> np.ndarray:
    """Return the same for each model and reference of a table, given the models' lengths."""
    longer = np.maximum.outer(lengths, lengths[table.references])
    return np.asarray(table.values[:, :, GDT_RESIDUES] / longer)


def fit_on(
    model: Structure, reference: Structure, positions: np.ndarray | None = None
) -> Superposition:
    """Superpose a chain, or a complex under its best chain mapping, with distances on its rows.

    A complex that is a native has chains of its own, and `positions` places them.
    """
    if not model.chains:
        return superpose(model.ca, reference.ca)
    moving, fixed = PreparedComplex(model), PreparedComplex(reference, positions)
    rows = fixed.counterparts(moving, map_rigidly(fixed, moving))
    goals = np.full(model.ca.shape, np.nan)
    goals[rows[rows >= 0]] = reference.ca[rows >= 0]
    return superpose(model.ca, goals, most_starts=_COMPLEX_STARTS)


class Likeness:
    """The similarity of any two models of a pool, on 0-1, and 1 for a model with itself.

    That of chains is GDT-TS within the judged range, over the one that has more of it. That of
    complexes is QS-global. Pairs that scoring has compared, in `searches`, are not compared again.

    Attributes
    ----------
    measure : str
    alike, same : float
        From these, two models have one fold or binding mode, or are nearly the same.
    """

    def __init__(
        self, target: Target, structures: Sequence[Structure], searches: Iterable[Searches] = ()
    ) -> None:
        self.measure, self.alike, self.same = (
            ("QS-global", 0.5, 0.9) if target.chains else ("GDT-TS", 0.7, 0.95)
        )
        self._target, self._structures = target, structures
        self._is_large = len(structures) > reference_limits(of_complex=False)[0]
        self._columns: dict[int, int] = {}
        self._known = np.empty((len(structures), 0))
        self._lengths = np.array([max(1, s.present[target.modelled].sum()) for s in structures])
        keys = np.array([shape_key(structure.ca) for structure in structures], dtype=np.int64)
        with suppress(ValueError):  # No pairwise method has run on these models.
            self._take(keys, searches)

    def _take(self, keys: np.ndarray, searches: Iterable[Searches]) -> None:
        if self._target.chains:
            pairs = complex_pairs(keys, searches)
            references, self._known = pairs.references, pairs.qs_global
        else:
            ca = np.array([structure.ca for structure in self._structures])
            table = pair_table(ca, keys, searches).within(self._target.modelled)
            references, self._known = table.references, over_the_longer(table, self._lengths)
        self._columns = {model: column for column, model in enumerate(references.tolist())}

    def references(self, models: np.ndarray) -> np.ndarray:
        """Return those of `models` that it is cheap to compare all the others with."""
        known = models[np.isin(models, list(self._columns))]
        return known if len(known) else models[:_FRESH_REFERENCES]

    def between(self, models: _Models, references: _Models) -> np.ndarray:
        """Return the similarities, shape (len(models), len(references))."""
        rows, columns = np.asarray(models, dtype=int), np.asarray(references, dtype=int)
        if self._columns.keys() >= set(columns.tolist()):
            values = self._known[rows[:, None], [self._columns[c] for c in columns.tolist()]]
        else:
            values = self._compared(rows, columns)
        return np.where(rows[:, None] == columns, 1.0, np.nan_to_num(values).clip(0, 1))

    def to_clusters(
        self, models: np.ndarray, references: np.ndarray, clusters: np.ndarray
    ) -> np.ndarray:
        """Return each model's mean similarity to each cluster of `references`, numbered from 0.

        Where that would take too many new searches, a model is compared only with a few members
        of the cluster that holds the reference most like it, and has 0 for the others.
        """
        members = clusters[:, None] == np.arange(clusters.max() + 1)
        if self._target.chains or not self._is_large or references[0] in self._columns:
            return np.asarray(self.between(models, references) @ (members / members.sum(axis=0)))
        ca = np.array([structure.ca[self._target.modelled] for structure in self._structures])
        nearest = clusters[Sketches(ca).rmsd(models, references).argmin(axis=1)]
        spread = (np.arange(_MEMBERS_ASKED) + 0.5) / _MEMBERS_ASKED
        asked = np.array([references[own][(spread * own.sum()).astype(int)] for own in members.T])
        means = np.zeros((len(models), len(asked)))
        means[np.arange(len(models)), nearest] = self._searched(
            models[:, None], asked[nearest]
        ).mean(axis=1)
        return means

    def _compared(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if not self._target.chains:
            return self._searched(rows[:, None], columns)
        models = np.union1d(rows, columns)
        structures = [self._structures[model] for model in models]
        places = np.searchsorted(models, columns).tolist()
        return binding_mode_similarity(structures, places)[1][np.searchsorted(models, rows)]

    def _searched(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        models = np.union1d(rows, columns)
        ca = np.array([self._structures[model].ca[self._target.modelled] for model in models])
        values = search_traces(ca, np.searchsorted(models, rows), np.searchsorted(models, columns))
        longer = np.maximum(self._lengths[rows], self._lengths[columns])
        return np.asarray(values[..., GDT_RESIDUES] / longer)
