"""The rules for methods that leave out models or targets.

A method's figures are on what it scored, so another's gaps cannot move them. Its own gaps can, so
ranks have a second rule: a method with gaps never stands above one that would beat it if every gap
had gone as badly as it could.
"""

from dataclasses import dataclass

import numpy as np

from foldgauge.evaluation.measures import MEASURES, PICK_MEASURES, pick_values, pool_measures


@dataclass(frozen=True)
class GapRule:
    """What a comparison does about gaps.

    Attributes
    ----------
    kept_share : float
        A target counts for a method that scored this share of the fullest method's models. The
        method is ranked if that leaves it this share of the fullest one's targets.
    in_common : bool
        All methods are cut down to the models and targets that they share, of which `kept_share`
        must be left.
    as_given : bool
        The share is of all the target's models, and every method with a target that counts is
        ranked, by its figure alone.
    """

    kept_share: float
    in_common: bool = False
    as_given: bool = False


DEFAULT = GapRule(0.75)
OWN = GapRule(0, as_given=True)
SHARED = GapRule(0, in_common=True)


def share(has: np.ndarray, kept_share: float, at_least: int) -> tuple[np.ndarray, np.ndarray]:
    """Choose the methods to compare, and the items (models or targets) that they all have.

    Methods join from the fullest down, each if `kept_share` of the fullest one's items remain.

    Parameters
    ----------
    has : ndarray of bool, shape (methods, items)

    Returns
    -------
    joined : ndarray of bool, shape (methods,)
    shared : ndarray of bool, shape (items,)
    """
    if has.size and has.shape[1] >= at_least and has.all():
        return np.ones(len(has), bool), np.ones(has.shape[1], bool)
    counts = has.sum(axis=1)
    needed = max(at_least, kept_share * counts.max(initial=0))
    joined = (counts == has.shape[1]) & (counts >= needed)
    shared = np.ones(has.shape[1], bool)
    for method in np.argsort(-counts, kind="stable")[joined.sum() :]:
        if (shared & has[method]).sum() >= needed:
            shared &= has[method]
            joined[method] = True
    return joined, shared & joined.any()


def worst_case(scores: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """Return the measures if each skipped model (NaN) had been scored to do most harm.

    For correlations it gets the method's top score if it is below average, else its lowest. For
    the pick, the worst skipped model is taken if it is worse than the method's own.
    """
    skipped = np.isnan(scores)
    top, bottom = (ufunc.reduce(scores, axis=1, keepdims=True) for ufunc in (np.fmax, np.fmin))
    harmful = np.nan_to_num(np.where(truth < truth.mean(), top, bottom))
    found = pool_measures(np.where(skipped, harmful, scores), truth)
    own_pick = pool_measures(np.where(skipped, np.nan_to_num(bottom) - 1, scores), truth)
    for name, values in zip(PICK_MEASURES, pick_values(truth), strict=True):
        sign = MEASURES[name].sign
        worst_skipped = np.where(skipped, sign * values, np.inf).min(axis=1)
        found[name] = sign * np.minimum(sign * own_pick[name], worst_skipped)
    nothing = skipped.all(axis=1)
    for name, floor in _FLOORS.items():
        found[name][nothing & ~np.isnan(found[name])] = floor
    return found


_FLOORS = {"pearson": -1, "spearman": -1, "kendall": -1, "auc": 0, "absolute_error": 1}


def fair_ranks(value: np.ndarray, worst: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Rank by `value`, holding a method with `gaps` behind all whose `worst` case is better.

    Higher is better. Equal methods share a rank; NaN has none.
    """
    value, worst = value.round(12), worst.round(12)
    ranks = np.full(len(value), np.nan)
    waiting = sorted(np.flatnonzero(~np.isnan(value)), key=lambda m: (-value[m], gaps[m]))
    last = None
    for place in range(1, len(waiting) + 1):
        best_left = worst[waiting].max()
        method = next(m for m in waiting if not gaps[m] or not worst[m] < best_left)
        waiting.remove(method)
        tied = last is not None and (value[method], gaps[method]) == (value[last], gaps[last])
        ranks[method] = ranks[last] if tied else place
        last = method
    return ranks


def places_lost(value: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Return how many methods stand above each one without a higher `value`."""
    value = value.round(12)
    lost: np.ndarray = ((ranks < ranks[:, None]) & (value <= value[:, None])).sum(axis=1)
    return lost
