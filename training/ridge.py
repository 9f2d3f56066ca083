"""Ridge regression over pools, solved once without each real target and once with all."""

from collections.abc import Sequence

import numpy as np

from training.corpus import KnownPool, real_proteins


def logit(shares: np.ndarray) -> np.ndarray:
    """Return the log-odds of scores on 0-1, with the extremes drawn in."""
    shares = np.clip(shares, 0.02, 0.98)
    return np.asarray(np.log(shares / (1 - shares)))


def moments(rows: np.ndarray, means: np.ndarray, ranking: float) -> np.ndarray:
    """Return one pool's second moments of [inputs, truth].

    `rows` are examples and `means` their average for each model. The differences between the
    models count `ranking` times more, since it is the order within a pool that matters most.
    """
    differences = means - means.mean(axis=0)
    return np.asarray(
        rows.T @ rows / len(rows) + ranking * differences.T @ differences / len(means), dtype=float
    )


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
