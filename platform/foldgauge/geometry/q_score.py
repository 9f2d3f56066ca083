"""The Q-score, which compares the CA distances within two models and needs no fit.

References
----------
McGuffin and Roche (2010), Bioinformatics 26, 182-188.
"""

from collections import Counter

import numpy as np

from foldgauge.geometry.jit import inner_kernel
from foldgauge.geometry.lanes import WIDTH, fill, load, sqrt, store, where
from foldgauge_schemas.records import shape_key


@inner_kernel
def _add_q(ca: np.ndarray, copies: np.ndarray, scratch: np.ndarray, sums: np.ndarray) -> None:
    """`ca` is (L, 3, N) and `sums` (L, N), with N a multiple of the lanes.

    The first models are the references, and `copies` says how many times each one counts.
    """
    length, _, count = ca.shape
    for a in range(length):
        for b in range(a):
            for i in range(0, count, WIDTH):
                dx = load(ca[a, 0], i) - load(ca[b, 0], i)
                dy = load(ca[a, 1], i) - load(ca[b, 1], i)
                dz = load(ca[a, 2], i) - load(ca[b, 2], i)
                store(scratch, i, sqrt((dx * dx + dy * dy + dz * dz) * (1 / 32)))
            for i in range(0, count, WIDTH):
                own, total = load(scratch, i), fill(np.float32(0))
                for j in range(len(copies)):
                    # exp(-32 t) as a series, squared five times. A gap gets exp(-16), or 1e-7.
                    t = (own - scratch[j]) * (own - scratch[j])
                    t = where(t < 0.5, t, 0.5)
                    q = 1.0 + t * (-1.0 + t * (0.5 + t * (-1 / 6 + t * (1 / 24))))
                    for _ in range(5):
                        q = q * q
                    total += q * copies[j]
                store(sums[a], i, load(sums[a], i) + total)
                store(sums[b], i, load(sums[b], i) + total)


def mean_residue_q(ca: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Return each residue's mean Q = exp(-(r - r')^2) to the other reference models.

    Parameters
    ----------
    ca : ndarray, shape (N, L, 3)
        NaN where missing. A pair of residues that either model lacks scores 0.
    references : ndarray, shape (R,)
        Indices into the models.

    Returns
    -------
    ndarray, shape (N, L)
        On 0-1, averaged over all L - 1 partners. Its mean over L is the global Q-score.
    """
    count, length, _ = ca.shape
    keys = [shape_key(trace) for trace in ca]
    copies = Counter(sorted(keys[j] for j in references))
    column_of = {key: k for k, key in enumerate(dict.fromkeys([*copies, *keys]))}
    columns = [column_of[key] for key in keys]
    padded = np.full((length, 3, -(-len(column_of) // WIDTH) * WIDTH), np.nan, dtype=np.float32)
    padded[:, :, columns] = ca.transpose(1, 2, 0)
    sums = np.zeros_like(padded[:, 0])
    _add_q(padded, np.array(list(copies.values()), np.float32), np.empty_like(sums[0]), sums)
    present = np.isfinite(ca[:, :, 0])
    is_reference = np.isin(np.arange(count), references)[:, None]
    with_itself = is_reference * present * (present.sum(axis=1, keepdims=True) - 1)
    partners = (len(references) - is_reference) * max(1, length - 1)
    means: np.ndarray = np.clip((sums.T[columns] - with_itself) / partners, 0, 1)
    return means
