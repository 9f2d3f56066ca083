"""The loss of the average-rank consensus of every subset of methods. Arrays in, arrays out."""

import numpy as np

from foldgauge.geometry.jit import kernel

MAX_MEMBERS = 16


@kernel
def _walk_subsets(ranks: np.ndarray, loss: np.ndarray, sums: np.ndarray, found: np.ndarray) -> None:
    """Visit the subsets in Gray-code order, in which each is one method away from the last."""
    subset = 0
    for step in range(1, len(found)):
        method = 0
        while not step >> method & 1:
            method += 1
        subset ^= 1 << method
        sign = np.int32(2 * (subset >> method & 1) - 1)
        best = np.int32(2**31 - 1)
        for model in range(len(sums)):
            sums[model] += sign * ranks[method, model]
            best = min(best, sums[model])
        tied = total = 0
        for model in range(len(sums)):
            tied += sums[model] == best
            total += loss[model] * (sums[model] == best)
        found[subset] = total / tied


def subset_losses(ranks: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """Return the loss of each subset's consensus in one pool; ties for first are averaged.

    Parameters
    ----------
    ranks : ndarray, shape (M, n)
        From `selection.ranks.tied_ranks`, without gaps.
    loss : ndarray, shape (n,)
        What picking each model loses.

    Returns
    -------
    ndarray, shape (2 ** M,)
        Bit m of the index says whether method m is in the subset. The empty one is NaN.
    """
    if len(ranks) > MAX_MEMBERS or ranks.shape[1:] != loss.shape:
        raise ValueError(f"Expected at most {MAX_MEMBERS} rows of {loss.shape}, got {ranks.shape}.")
    # No subset picks a model that every method puts below one of the leaders.
    leaders = ranks[:, np.argsort(ranks.sum(axis=0))[:32]]
    candidates = ~(leaders[:, :, None] < ranks[:, None]).all(axis=0).any(axis=0)
    doubled = (2 * ranks[:, candidates]).astype(np.int32, order="C")
    found = np.full(2 ** len(ranks), np.nan)
    # Whole numbers add up the same in any order, so the sums can be vectorised.
    units = np.rint(loss[candidates] * 1e12).astype(np.int64)
    _walk_subsets(doubled, units, np.zeros(len(units), np.int32), found)
    return found / 1e12


def held_out_losses(losses: np.ndarray, proteins: np.ndarray) -> np.ndarray:
    """Return each target's loss under the subset that is best on the other proteins.

    `losses` has shape (targets, subsets). Subsets that tie there are averaged.
    """
    total, held_out = losses.sum(axis=0), np.full(len(losses), np.nan)
    for protein in np.unique(proteins):
        own = proteins == protein
        if not own.all():
            rest = total - losses[own].sum(axis=0)
            held_out[own] = losses[own][:, rest <= rest.min() + 1e-9].mean(axis=1)
    return held_out
