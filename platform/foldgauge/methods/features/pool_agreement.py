"""What the pairwise methods share."""

import numpy as np

from foldgauge.geometry.pairs import PairTable
from foldgauge.methods.base import Pool, PoolResult, shared
from foldgauge_schemas.records import Estimate


def pool_result(pool: Pool, scores: np.ndarray, errors: np.ndarray) -> PoolResult:
    """Wrap scores, shape (N,), and errors in Å, shape (N, L), of the residues a model has."""
    errors = np.where(np.isfinite(pool.pairs.ca[:, :, 0]), errors, np.nan).astype(np.float32)
    rows = zip(scores.tolist(), errors, strict=True)
    return PoolResult([Estimate(score, errors=row) for score, row in rows])


@shared
def mean_gdt_ts(pool: Pool) -> np.ndarray:
    """Return each model's mean GDT-TS to the others, over the length of the target."""
    return pool.pairs.mean(pool.pairs.gdt_ts)


def top_references(pool: Pool, count: int) -> np.ndarray:
    """Mark the `count` reference models with the highest mean GDT-TS, shape (R,)."""
    order = np.argsort(-mean_gdt_ts(pool)[pool.pairs.references], kind="stable")
    return np.isin(np.arange(len(order)), order[:count])


@shared
def judged_pairs(pool: Pool) -> PairTable:
    """Return the pool's pairs as if no model had a residue outside the range that is judged."""
    return pool.pairs.within(pool.target.modelled)
