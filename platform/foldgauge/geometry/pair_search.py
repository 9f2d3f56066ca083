"""Many searches in one call. One search of a pair feeds every method, in both directions."""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.fits import FIT_WIDTH, inverse, rounded_fit
from foldgauge.geometry.jit import inner_kernel
from foldgauge.geometry.search import search
from foldgauge.geometry.superposition import tm_scales
from foldgauge.geometry.workspace import RMSD, WITHIN_1, Workspace, kept_workspace
from foldgauge_schemas.records import ReadOnlyArrays

SEARCH_VERSION = "1"
"""Change it when a search would give other numbers. All that was stored from one goes stale."""

PCONS_D0 = 5**0.5

# The columns of `Searches.values`. A fit is in the form that `fits` gives it.
GDT_RESIDUES, TM_SCORE, PAIR_RMSD, S_SUM, TM_FIT = range(5)
S_FIT, COLUMNS = TM_FIT + FIT_WIDTH, TM_FIT + 2 * FIT_WIDTH


@dataclass(frozen=True, eq=False)
class Searches(ReadOnlyArrays):
    """The results for P ordered pairs of CA traces, each trace named by its `shape_key`.

    Attributes
    ----------
    pairs : ndarray of int64, shape (P, 2)
        The trace that moves, and the reference.
    values : ndarray of float32, shape (P, COLUMNS)
    """

    pairs: np.ndarray
    values: np.ndarray


@inner_kernel
def _search_pairs(
    ca: np.ndarray,
    centres: np.ndarray,
    scales: np.ndarray,
    pairs: np.ndarray,
    asked: np.ndarray,
    out: np.ndarray,
    work: Workspace,
) -> None:
    for p in range(len(pairs)):
        a, b = pairs[p, 0], pairs[p, 1]
        # The fits depend on the reference only through the search's cutoff.
        one_search = scales[a, 1] == scales[b, 1]
        other_d0 = scales[a, 0] if one_search and scales[a, 0] != scales[b, 0] else 0.0
        for direction in range(2):
            if not (one_search or asked[p, direction]):
                continue
            moving, fixed = (b, a) if direction else (a, b)
            reused = direction == 1 and one_search
            if not reused:
                d0s = (scales[fixed, 0], PCONS_D0, other_d0)
                cutoffs = (scales[fixed, 1] - 1, scales[fixed, 1] + 1)
                search(ca[moving], ca[fixed], d0s, cutoffs, ca.shape[1] + 1, False, work)
            best, row = work.best, out[p, direction]
            tm = 2 if reused and other_d0 > 0 else 0
            counts = best[WITHIN_1] + best[WITHIN_1 + 1] + best[WITHIN_1 + 2] + best[WITHIN_1 + 3]
            row[GDT_RESIDUES] = counts / 4
            row[TM_SCORE] = min(1.0, best[tm] / scales[fixed, 2])
            row[S_SUM] = min(best[1], scales[fixed, 2])
            row[PAIR_RMSD] = best[RMSD]
            for at, which in ((TM_FIT, tm), (S_FIT, 1)):
                fit = rounded_fit(work.best_fits[which], centres[a if reused else moving])
                for place, number in enumerate(inverse(fit) if reused else fit):
                    row[at + place] = number


def search_pairs(keys: np.ndarray, ca: np.ndarray, wanted: np.ndarray) -> Searches:
    """Search the wanted pairs. The result for a pair does not depend on the others.

    Parameters
    ----------
    keys : ndarray of int64, shape (S,)
        The distinct shape keys, ascending.
    ca : ndarray, shape (S, L, 3)
        Their traces, with NaN for gaps.
    wanted : ndarray of int64, shape (P, 2)
        Ordered pairs of keys.
    """
    if ca.shape[:1] != keys.shape or ca.shape[2:] != (3,) or not np.isin(wanted, keys).all():
        raise ValueError(f"Expected one (L, 3) trace for each key, got shape {ca.shape}.")
    moving, fixed = np.searchsorted(keys, wanted).T
    codes = np.minimum(moving, fixed) * len(keys) + np.maximum(moving, fixed)
    unordered, place = np.unique(codes, return_inverse=True)
    lengths = np.maximum(1, np.isfinite(ca[:, :, 0]).sum(axis=1))
    direction, asked = (moving > fixed).astype(int), np.zeros((len(unordered), 2), dtype=bool)
    asked[place, direction] = True
    out = np.empty((len(unordered), 2, COLUMNS), dtype=np.float32)
    ca = np.array(ca, dtype=np.float32, order="C")
    _search_pairs(
        ca,
        np.nansum(ca, axis=1, dtype=float) / lengths[:, None],
        np.column_stack([*tm_scales(lengths), lengths]),
        np.column_stack(np.divmod(unordered, len(keys))),
        asked,
        out,
        kept_workspace(ca.shape[1]),
    )
    return Searches(wanted, out[place, direction])
