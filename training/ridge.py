"""Ridge regression over pools, solved once without each real target and once with all."""

from collections.abc import Sequence

import numpy as np

from training.corpus import KnownPool, real_proteins


def moments(rows: np.ndarray, *contrasts: np.ndarray, emphasis: float = 2.0) -> np.ndarray:
    """Return one pool's second moments of rows of [inputs, 1, truth].

    Each of `contrasts` holds differences of such rows, as between the models of a pool or the
    residues of a model. They count `emphasis` times more, since order matters more than level.
    """
    within = sum(contrast.T @ contrast / len(contrast) for contrast in contrasts)
    return np.asarray(rows.T @ rows / len(rows) + emphasis * within, dtype=float)


def pool_weights(pools: Sequence[KnownPool], real_share: float) -> np.ndarray:
    """Return each pool's weight in each variant, shape (variants, pools). Rows add up to 1."""
    proteins = np.array([pool.protein or "" for pool in pools])
    real = (proteins != "") & (proteins != np.array([*real_proteins(pools), ""])[:, None])
    simulated = (proteins == "") / max((proteins == "").sum(), 1)
    return np.asarray(
        real_share * real / real.sum(axis=1, keepdims=True) + (1 - real_share) * simulated
    )


def solve(total: np.ndarray, penalty: float | np.ndarray) -> np.ndarray:
    """Return the coefficients for summed `moments`. The last input, a constant, is free."""
    penalties = np.broadcast_to(penalty, len(total) - 1) * (
        np.arange(len(total) - 1) < len(total) - 2
    )
    return np.asarray(np.linalg.solve(total[:-1, :-1] + np.diag(penalties), total[:-1, -1]))
