"""Ridge regression over pools, from their second moments."""

import numpy as np


def moments(rows: np.ndarray, *contrasts: np.ndarray, emphasis: float) -> np.ndarray:
    """Return one pool's second moments of rows of [inputs, 1, truth].

    Each of `contrasts` holds differences of such rows, as between the models of a pool or the
    residues of a model. They count `emphasis` times more, since order matters more than level.
    """
    within = sum(contrast.T @ contrast / len(contrast) for contrast in contrasts)
    return np.asarray(rows.T @ rows / len(rows) + emphasis * within, dtype=float)


def solve(total: np.ndarray, penalty: float) -> np.ndarray:
    """Return the coefficients for summed `moments`. The last input, a constant, is free."""
    penalties = penalty * (np.arange(len(total) - 1) < len(total) - 2)
    return np.asarray(np.linalg.solve(total[:-1, :-1] + np.diag(penalties), total[:-1, -1]))
