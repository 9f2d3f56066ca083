"""What the other models of a pool say of each one, for `gauge`.

Each model is compared with the others as if they were the native. They count by how far
`gauge-single` trusts them, not by how many they are, and near-copies share one vote.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.local_agreement import local_agreement
from foldgauge.geometry.pairs import PairTable
from foldgauge.methods.features.calibration import error_share
from foldgauge_schemas.records import Structure

SHARPNESS = 8.0
"""A model that is thought 0.1 better counts e^0.8 times as much as a witness."""
BROAD_SHARPNESS = 4.0
"""The same for the first round, which only asks how widely a model is agreed with."""
AGREEMENT_WORTH = 0.5
LOCAL_WITNESSES = 8
GOOD, SAMPLES = (0.5, 0.7), 5
SAME_MODEL = 0.02  # Å
LAYOUTS = {"pool-whole": (9, 11), "pool-residues": (15, 0)}
"""How many of each calibration's inputs are context, and how many are merits."""


@dataclass(frozen=True, eq=False)
class Singles:
    """What `gauge-single` says of N models, as if they lacked nothing. NaN where it failed.

    Attributes
    ----------
    gdt_ts, lddt, coverage, built : ndarray, shape (N,)
    sureness : ndarray, shape (N,)
        The predictor's mean confidence; NaN if there is none.
    errors, lddts : ndarray, shape (N, L)
    """

    gdt_ts: np.ndarray
    lddt: np.ndarray
    coverage: np.ndarray
    built: np.ndarray
    sureness: np.ndarray
    errors: np.ndarray
    lddts: np.ndarray


class Testimony:
    """The inputs of `gauge`'s calibrations.

    Attributes
    ----------
    whole : ndarray, shape (N, k)
    variety : float
        1 if a model has an independent witness; 0 if the pool is copies of one model.
    """

    def __init__(self, pairs: PairTable, structures: Sequence[Structure], singles: Singles) -> None:
        self._singles, references = singles, pairs.references
        quality = np.nan_to_num(singles.gdt_ts * singles.coverage)
        has = np.isfinite(pairs.ca[:, :, 0])
        own_share = np.maximum(has.mean(axis=1, keepdims=True), 1e-9)
        alike, closely_alike = pairs.gdt_ts / own_share, pairs.s_score / own_share
        voters = pairs.others & np.isfinite(singles.gdt_ts[references])
        copies = _copies(pairs.rmsd, np.maximum(quality[:, None], quality[references]), voters)
        vote = np.isfinite(singles.gdt_ts) / (1 + copies.sum(axis=1))

        # What models agree on without being copies is likely to be true, whatever their scores.
        independent = vote[references] * (voters - copies)
        count = independent.sum(axis=1)
        broad = _shares(independent * np.exp(BROAD_SHARPNESS * quality[references]))
        agreement = (broad * alike).sum(axis=1) * count / (1 + count)
        trust = vote * np.exp(SHARPNESS * (quality + AGREEMENT_WORTH * agreement))
        others = _shares(trust[references] * voters)
        # Among a sample of references, the model itself stands for no more than one of the pool.
        own = trust * len(references) / len(quality)
        own /= own + voters @ trust[references] + 1e-30
        self.variety = min(float(np.median(count)), 1)

        chosen = np.argsort(-trust[references], kind="stable")[:LOCAL_WITNESSES]
        local = local_agreement(structures, has, references[chosen], others[:, chosen])
        self._local = np.where(np.isnan(local), singles.lddts[..., None], local)
        self._apart = pairs.mean_distances(others)
        known = others @ np.isfinite(singles.errors[references]) + 1e-30
        self._their_errors, self._their_lddts = (
            others @ np.nan_to_num(values[references]) / known
            for values in (singles.errors, singles.lddts)
        )

        def supported(likeness: np.ndarray) -> np.ndarray:
            """A model is one of its own witnesses, so a good one among bad ones keeps its place."""
            return np.asarray(own + (1 - own) * (others * likeness).sum(axis=1))

        mean_local = np.nansum(self._local, axis=1) / np.maximum(has.sum(axis=1), 1)[:, None]
        plain = _shares(voters * vote[references])
        merits = np.c_[
            singles.gdt_ts,
            singles.lddt,
            singles.sureness,
            supported(alike),
            own * quality + (1 - own) * ((others * alike) @ quality[references]),
            (broad * alike).sum(axis=1),
            (broad * closely_alike).sum(axis=1),
            (plain * alike).sum(axis=1),
            (plain * closely_alike).sum(axis=1),
            mean_local,
        ]
        # Each merit is taken from its mean over the pool, so all models share one context.
        weights = np.isfinite(merits).T * vote * np.exp(BROAD_SHARPNESS * quality)
        means = (_shares(weights) * np.nan_to_num(merits.T)).sum(axis=1)
        pool_size = 1 / (1 + vote.sum())
        of_pool = np.r_[
            pool_size,
            _shares(vote) @ np.nan_to_num(singles.built),
            _shares(vote) @ np.isfinite(singles.sureness),
        ]
        context = np.r_[means[:2], means[[0, 1, 3, 5, 8, 10]], of_pool]
        self.whole = np.c_[np.tile(context, (len(merits), 1)), np.nan_to_num(merits - means), own]
        self._context = np.c_[
            merits[:, [0, 1, 5]],
            own,
            singles.built,
            np.isfinite(singles.sureness),
            np.full(len(own), pool_size),
        ]

    def residues(self, row: int) -> np.ndarray:
        """Return one model's inputs for each residue, shape (L, k); NaN where it has none."""
        alone, apart = self._singles.errors[row], self._apart[row]
        unseen = np.isnan(apart)
        # The distance from a witness and the witness's own error add up like independent ones.
        through = np.hypot(apart, self._their_errors[row])
        distances = [np.where(unseen, alone, d) for d in (apart, through, self._their_errors[row])]
        return np.column_stack(
            [
                *(error_share(alone), self._singles.lddts[row]) * 2,
                *map(error_share, distances),
                self._local[row],
                np.where(unseen, self._singles.lddts[row], self._their_lddts[row]),
                np.tile(self._context[row], (len(alone), 1)),
            ]
        )


def _shares(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / (weights.sum(axis=-1, keepdims=True) + 1e-30))


def _copies(rmsd: np.ndarray, quality: np.ndarray, voters: np.ndarray) -> np.ndarray:
    """Return how far pairs are copies, on 0-1.

    Poor models are close only by a common origin, and share one vote. Good ones are close because
    both are right, and a predictor's samples agree when it is sure, so they share up to five.
    """

    def within(half: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.nan_to_num(1 / (1 + (rmsd / half) ** 4)) * voters)

    close = within(0.3 + 1.5 * (1 - quality) ** 2)
    others = close.sum(axis=1, keepdims=True) + 1e-9
    votes = np.interp(quality, GOOD, (1, SAMPLES))
    return np.asarray(np.maximum(within(SAME_MODEL), close * ((1 + others) / votes - 1) / others))
