"""Every model of a pool against every reference model."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry import pair_search
from foldgauge.geometry.fits import SHIFT_STEP, Three, rotation
from foldgauge.geometry.jit import also_in_kernels, kernel
from foldgauge.geometry.pair_search import Searches, search_pairs
from foldgauge_schemas.records import ReadOnlyArrays, shape_key

FULL_MATRIX_LIMIT = 1000
REFERENCE_SUBSET = 400
COMPLEX_LIMITS = 500, 200
"""The same two for complexes, whose pairs cost more."""
PANEL_SIZE = 64


@dataclass(frozen=True, eq=False)
class Panel(ReadOnlyArrays):
    """R references that a method chose for itself from a very large pool of N.

    Attributes
    ----------
    references : ndarray, shape (R,)
        Indices into the N models, ascending.
    stands_for : ndarray, shape (R,)
        For how many models each one stands, 1 or more.
    votes : ndarray, shape (N,)
        About what share each model has of the votes of its near-copies.
    """

    references: np.ndarray
    stands_for: np.ndarray
    votes: np.ndarray


@dataclass(frozen=True, eq=False)
class PairTable(ReadOnlyArrays):
    """N models against R reference models, which are all N unless the pool is very large.

    Attributes
    ----------
    ca : ndarray, shape (N, L, 3)
    references : ndarray, shape (R,)
        Indices into the N models, ascending.
    values : ndarray of float32, shape (N, R, COLUMNS)
        In the columns of `pair_search`; read them through the properties.
    panel : Panel, optional
        What the references stand for, if they were chosen and not drawn evenly.
    """

    ca: np.ndarray
    references: np.ndarray
    values: np.ndarray
    panel: Panel | None = None

    @property
    def gdt_ts(self) -> np.ndarray:
        """GDT-TS over the length of the target, shape (N, R)."""
        return self._over_target(pair_search.GDT_RESIDUES)

    @property
    def s_score(self) -> np.ndarray:
        """The best sum of S(d; sqrt 5) over the length of the target, shape (N, R)."""
        return self._over_target(pair_search.S_SUM)

    @property
    def tm_score(self) -> np.ndarray:
        """TM-score over the length of the reference, shape (N, R)."""
        return self.values[:, :, pair_search.TM_SCORE].astype(float)

    @property
    def rmsd(self) -> np.ndarray:
        """RMSD in Å over the shared residues, shape (N, R); NaN if there are none."""
        return self.values[:, :, pair_search.PAIR_RMSD].astype(float)

    @property
    def others(self) -> np.ndarray:
        """Whether the reference is another model than the row's own, shape (N, R)."""
        others: np.ndarray = np.arange(len(self.ca))[:, None] != self.references
        return others

    def within(self, residues: np.ndarray) -> "PairTable":
        """Return the table of the models cut to `residues`, a mask of shape (L,).

        Only pairs that share a residue outside it are searched again. So `tm_score` stays over
        the uncut reference's length in the others.
        """
        beyond = np.isfinite(self.ca[:, ~residues, 0])
        if not beyond.any():
            return self
        ca, values = np.where(residues[:, None], self.ca, np.float32(np.nan)), self.values.copy()
        rows, columns = np.nonzero(beyond.astype(np.float32) @ beyond[self.references].T)
        if len(rows):
            wanted = np.c_[rows, self.references[columns]]
            values[rows, columns] = search_pairs(np.arange(len(ca)), ca, wanted).values
        return PairTable(ca, self.references, values, self.panel)

    def _over_target(self, column: int) -> np.ndarray:
        scores: np.ndarray = self.values[:, :, column].astype(float) / self.ca.shape[1]
        return scores

    def mean(self, values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Average (N, R) `values` over the other models. `weights` broadcasts to (N, R)."""
        return weighted_means(values, self.others * weights)

    def mean_distances(self, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Return each residue's mean distance to the other models under the TM-score fit.

        The shape is (N, L). It is NaN where no other model with a weight has the residue.
        """
        totals, shares = self._residue_sums(pair_search.TM_FIT, weights, 0.0, np.inf)
        with np.errstate(invalid="ignore"):
            means: np.ndarray = totals / shares
        return means

    def mean_s_scores(
        self,
        d0: float,
        weights: np.ndarray | float = 1.0,
        *,
        cutoff: float = np.inf,
        fit: int = pair_search.TM_FIT,
    ) -> np.ndarray:
        """Return each residue's weighted sum of S(d; d0), over the number of other models.

        The shape is (N, L). A residue past `cutoff`, or one that either model lacks, scores 0.
        """
        totals, _ = self._residue_sums(fit, weights, d0, cutoff)
        means: np.ndarray = totals / self.others.sum(axis=1, keepdims=True)
        return means

    def _residue_sums(
        self, fit: int, weights: np.ndarray | float, d0: float, cutoff: float
    ) -> tuple[np.ndarray, np.ndarray]:
        totals, shares = np.zeros((2, *self.ca.shape[:2]), dtype=np.float32)
        _add_residue_terms(
            np.array(self.ca.transpose(0, 2, 1), dtype=np.float32, order="C"),
            self.references,
            self.values,
            fit,
            (self.others * weights).astype(np.float32),
            np.array([d0**2, cutoff**2], dtype=np.float32),
            totals,
            shares,
        )
        return totals, shares


@also_in_kernels
def _single(three: Three) -> Three:
    return np.float32(three[0]), np.float32(three[1]), np.float32(three[2])


@kernel
def _add_residue_terms(
    ca: np.ndarray,
    references: np.ndarray,
    values: np.ndarray,
    fit: int,
    weights: np.ndarray,
    squares: np.ndarray,
    totals: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Add up distances (if d0 is 0) or S-scores, and the weights that went into them."""
    scale, limit, zero = squares[0], squares[1], np.float32(0)
    for i in range(len(ca)):
        x, y, z, total, share = ca[i, 0], ca[i, 1], ca[i, 2], totals[i], shares[i]
        for r in range(len(references)):
            weight, f, j = weights[i, r], values[i, r, fit:], references[r]
            if weight == 0:
                continue
            rows = rotation(f)
            xx, xy, xz = _single(rows[0])
            yx, yy, yz = _single(rows[1])
            zx, zy, zz = _single(rows[2])
            x0, y0, z0 = _single((f[3] * SHIFT_STEP, f[4] * SHIFT_STEP, f[5] * SHIFT_STEP))
            u, v, w = ca[j, 0], ca[j, 1], ca[j, 2]
            for k in range(len(x)):
                dx = xx * x[k] + xy * y[k] + xz * z[k] + x0 - u[k]
                dy = yx * x[k] + yy * y[k] + yz * z[k] + y0 - v[k]
                dz = zx * x[k] + zy * y[k] + zz * z[k] + z0 - w[k]
                square = dx * dx + dy * dy + dz * dz
                term = scale / (scale + square) if scale > 0 else np.sqrt(square)
                total[k] += weight * term if square <= limit else zero
                share[k] += weight if square <= limit else zero


def weighted_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Average each row of (N, R) `values`; NaN where it has no weight."""
    # Sorted, so that copies of a model add the same terms in the same order, and tie.
    totals = np.sort(values * weights, axis=1).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return np.asarray(totals / np.sort(weights, axis=1).sum(axis=1))


def reference_limits(of_complex: bool) -> tuple[int, int]:
    """Return the most models that are all compared with all, and the references of more."""
    return COMPLEX_LIMITS if of_complex else (FULL_MATRIX_LIMIT, REFERENCE_SUBSET)


def choose_references(keys: np.ndarray, of_complex: bool = False) -> np.ndarray:
    """Return the indices of a pool's reference models, given each model's shape key.

    The keys are hashes, so the lowest are a random sample that no name or order can change, and
    that one more model changes by at most one.
    """
    limit, subset = reference_limits(of_complex)
    if len(keys) <= limit:
        return np.arange(len(keys))
    return np.sort(np.argsort(keys, kind="stable")[:subset])


def gather_values(
    keys: np.ndarray, references: np.ndarray, searches: Iterable[Searches], width: int
) -> np.ndarray:
    """Return a pool's values, shape (N, R, width), from searches of its pairs and any others."""
    shapes, row_of = np.unique(keys, return_inverse=True)
    columns, column_of = np.unique(keys[references], return_inverse=True)
    distinct = np.empty((len(shapes), len(columns), width), dtype=np.float32)
    filled = np.zeros(distinct.shape[:2], dtype=bool)
    for block in searches:
        row = np.searchsorted(shapes, block.pairs[:, 0]) % len(shapes)
        column = np.searchsorted(columns, block.pairs[:, 1]) % len(columns)
        ours = (shapes[row] == block.pairs[:, 0]) & (columns[column] == block.pairs[:, 1])
        distinct[row[ours], column[ours]] = block.values[ours]
        filled[row[ours], column[ours]] = True
    if not filled.all():
        raise ValueError(f"{(~filled).sum()} pairs of the pool were not searched.")
    return np.asarray(distinct[row_of[:, None], column_of])


def pair_table(ca: np.ndarray, keys: np.ndarray, searches: Iterable[Searches]) -> PairTable:
    """Assemble a pool's table from `searches`, which hold its pairs and perhaps others."""
    references = choose_references(keys)
    return PairTable(ca, references, gather_values(keys, references, searches, pair_search.COLUMNS))


def search_traces(ca: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Search the traces `rows` against the traces `columns`, two arrays that broadcast together.

    The values, along a last axis, do not depend on the order of the traces in `ca`.
    """
    keys = np.array([shape_key(trace) for trace in ca], dtype=np.int64)
    shapes, first = np.unique(keys, return_index=True)
    wanted = np.stack(np.broadcast_arrays(keys[rows], keys[columns]), axis=-1)
    values = search_pairs(shapes, ca[first], wanted.reshape(-1, 2)).values
    return values.reshape(*wanted.shape[:-1], pair_search.COLUMNS)


def needed_pairs(keys: np.ndarray, of_complex: bool = False) -> np.ndarray:
    """Return the distinct ordered pairs of shape keys that a pool needs, shape (P, 2)."""
    references = keys[choose_references(keys, of_complex)]
    grid = np.meshgrid(np.unique(keys), np.unique(references), indexing="ij")
    return np.stack(grid, axis=-1).reshape(-1, 2)
