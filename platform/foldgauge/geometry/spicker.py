"""SPICKER's choice of one model from a pool.

References
----------
Zhang and Skolnick (2004), J. Comput. Chem. 25, 865-871.
"""

import numpy as np

_MIN_COVERAGE = 0.9


def spicker_model(ca: np.ndarray, rmsd: np.ndarray) -> int:
    """Return the index of the first cluster's member that is nearest to its centroid.

    SPICKER needs complete models. Here those covering under 90% of the longest are left out.

    Parameters
    ----------
    ca : ndarray, shape (N, L, 3)
        NaN where missing.
    rmsd : ndarray, shape (N, N)
        In Å, each over the residues that the pair shares.
    """
    present = np.isfinite(ca[:, :, 0])
    lengths = present.sum(axis=1)
    usable = np.flatnonzero(lengths >= _MIN_COVERAGE * lengths.max())
    rmsd = rmsd[np.ix_(usable, usable)]
    neighbours = rmsd < _cluster_radius(rmsd)
    centre = neighbours.sum(axis=1).argmax()
    members = usable[neighbours[centre]]
    shared = present[members].all(axis=0)
    if shared.sum() < 3:
        return int(usable[centre])
    traces = ca[members][:, shared].astype(float)
    centroid = _fitted(traces, ca[usable[centre], shared]).mean(axis=0)
    return int(members[((_fitted(traces, centroid) - centroid) ** 2).sum(axis=(1, 2)).argmin()])


def _cluster_radius(rmsd: np.ndarray) -> float:
    tenths, tried = 80, set()
    while tenths not in tried:  # The program's rule can cycle for ever.
        tried.add(tenths)
        share = (rmsd < tenths / 10).sum(axis=1).max() / len(rmsd)
        if share > 0.7 and tenths > 35:
            tenths -= 1
        elif share < 0.15 and tenths < 120:
            tenths += 2
    return min(tenths, 120) / 10


def _fitted(traces: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """Fit each of `traces` on `fixed`, with both centred on the origin (Kabsch 1978)."""
    traces = traces - traces.mean(axis=1, keepdims=True)
    u, _, vt = np.linalg.svd(traces.transpose(0, 2, 1) @ (fixed - fixed.mean(axis=0)))
    u[:, :, -1] *= np.sign(np.linalg.det(u @ vt))[:, None]
    fitted: np.ndarray = traces @ u @ vt
    return fitted
