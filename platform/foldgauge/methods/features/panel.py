"""The few references that `gauge` hears in a pool too large to compare in full.

Each model is drawn with a chance that follows its say in `gauge`'s sums, and then stands for the
inverse of that chance, so the sums estimate those of the whole pool. A model with a large say,
such as the one good model among poor ones, is sure to be drawn. Near-copies share one chance.
"""

from collections.abc import Iterator

import numpy as np

from foldgauge.geometry.pairs import PANEL_SIZE, Panel
from foldgauge.geometry.sketches import Sketches
from foldgauge.methods.features.witnesses import (
    AGREEMENT_WORTH,
    BROAD_SHARPNESS,
    LEADER_SHARPNESS,
    SHARPNESS,
    Singles,
    copies_among,
)
from foldgauge_schemas.records import shape_key

_LANDMARKS, _ROWS_AT_ONCE = 800, 128
_HALF_AGREEMENT = 3.0  # Å of RMSD


def choose_panel(ca: np.ndarray, singles: Singles) -> Panel:
    """Choose among N traces, shape (N, L, 3), in a way that no name or order can change."""
    models = np.lexsort([singles.quality, np.array([shape_key(trace) for trace in ca])])
    models = models[np.isfinite(singles.gdt_ts[models])]
    if len(models) < 2:
        return Panel(models, np.ones(len(models)), np.ones(len(ca)))
    quality, lead = singles.quality[models], singles.lead[models]
    votes, agreement, order = _survey(Sketches(ca[models]), quality)

    def say(*exponents: np.ndarray) -> np.ndarray:
        weights = votes * np.exp(exponents)
        return np.asarray((weights / weights.sum(axis=1, keepdims=True)).mean(axis=0))

    trust = SHARPNESS * (quality + AGREEMENT_WORTH * agreement)
    as_witness = say(0 * quality, BROAD_SHARPNESS * quality, trust)
    as_leader = say(LEADER_SHARPNESS * lead, LEADER_SHARPNESS * (lead + agreement / 2))
    chances = _chances(as_witness + as_leader, PANEL_SIZE)
    # Even steps along an order in which like models are together leave no kind of model out.
    drawn = order[np.diff(np.floor(chances[order].cumsum() + 0.5), prepend=0) > 0]
    drawn = drawn[np.argsort(models[drawn])]
    all_votes = np.zeros(len(ca))
    all_votes[models] = votes
    return Panel(models[drawn], 1 / chances[drawn], all_votes)


def _chances(weights: np.ndarray, total: int) -> np.ndarray:
    """Scale `weights` so that, with none above 1, they add up to `total`."""
    rests = np.sort(weights).cumsum()[::-1][:total]
    return np.asarray(np.minimum(weights * ((total - np.arange(len(rests))) / rests).max(), 1))


def _survey(sketches: Sketches, quality: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each model's rough vote and agreement, and an order that keeps like models together.

    All come from the first few hundred models, which are a random sample.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage

    models = np.arange(len(quality))
    landmarks = models[:_LANDMARKS]

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for rows in np.split(models, range(_ROWS_AT_ONCE, len(models), _ROWS_AT_ONCE)):
            yield rows, sketches.rmsd(rows, landmarks)

    votes, agreement, places = np.empty((3, len(models)))
    for rows, rmsd in blocks():
        voters = (rows[:, None] != landmarks) * len(models) / len(landmarks)
        better = np.maximum.outer(quality[rows], quality[landmarks])
        votes[rows] = 1 / (1 + copies_among(rmsd, better, voters).sum(axis=1))
    weights = votes[landmarks] * np.exp(BROAD_SHARPNESS * quality[landmarks])
    apart = sketches.rmsd(landmarks, landmarks)[np.triu_indices(len(landmarks), 1)]
    leaves = np.argsort(leaves_list(linkage(apart, "average")))
    for rows, rmsd in blocks():
        agreement[rows] = 1 / (1 + rmsd / _HALF_AGREEMENT) @ weights / weights.sum()
        places[rows] = leaves[rmsd.argmin(axis=1)]
    return votes, agreement, np.lexsort([quality, places])
