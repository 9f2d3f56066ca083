"""What the consensus methods and baselines of the CASP11 MULTICOM pipeline share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldgauge.geometry.pair_search import GDT_RESIDUES
from foldgauge.geometry.pairs import PairTable
from foldgauge.methods.base import CannotScore, Pool, PoolMethod, PoolResult, TryAgain, shared
from foldgauge.methods.registry import built_in_methods
from foldgauge.selection import redundancy
from foldgauge.selection.consensus import average_rank, merge
from foldgauge_schemas.records import Decision, Estimate

CITATION = "Cao, Bhattacharya, Adhikari, Li and Cheng (2015), Bioinformatics 31, i116-i123"
SIX = ("qprob", "qapro", "pcons", "modelcheck2", "dope", "opus-psp")
FOURTEEN = (
    *SIX,
    *("proq2", "rwplus", "modelevaluator", "rf-cb-srs-od", "selectpro", "dfire2"),
    *("modfoldclust2", "apollo"),
)
JUST_BELOW = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class Filtered:
    """A pool after the redundancy filter.

    Attributes
    ----------
    kept : ndarray, shape (K,)
        The indices, in the whole pool, of the K models of `pool`.
    twins : dict
        For each dropped model, the kept one that it repeats, by indices in the whole pool.
    """

    pool: Pool
    kept: np.ndarray
    twins: dict[int, int]
    decisions: Sequence[Decision]

    def scores(self, method: str) -> np.ndarray:
        """Return a method's scores of the kept models, as if the others had never been there."""
        scorer = built_in_methods()[method]
        if not self.twins or not isinstance(scorer, PoolMethod) or not scorer.needs_pairs:
            return self.pool.scores(method)
        if scorer not in self.pool.memo:
            rescored = replace(self.pool, estimates={method: scorer.score(self.pool).outcomes})
            self.pool.memo[scorer] = rescored.scores(method)
        return np.asarray(self.pool.memo[scorer])

    def spread(self, scores: np.ndarray) -> np.ndarray:
        """Return scores for the whole pool, with each dropped model just below its twin."""
        spread = np.empty(len(self.kept) + len(self.twins))
        spread[self.kept] = scores
        spread[list(self.twins)] = spread[list(self.twins.values())] * JUST_BELOW
        return spread


def filter_pool(pool: Pool) -> Filtered:
    """Drop the models that repeat another of their server."""
    twins, decisions = _redundant(pool)
    kept = np.setdiff1d(np.arange(len(pool.names)), list(twins))
    pairs = pool.pairs
    columns = np.flatnonzero(np.isin(pairs.references, kept))
    if len(columns) < 2:
        reason = "it would leave one model, and nothing to compare that with"
        skipped = Decision(redundancy.STEP, None, "not applied", reason)
        return Filtered(pool, np.arange(len(pool.names)), {}, [skipped])
    if twins:
        references = np.searchsorted(kept, pairs.references[columns])
        pairs = PairTable(pairs.ca[kept], references, pairs.values[kept[:, None], columns])
    smaller = replace(
        pool,
        names=[pool.names[model] for model in kept],
        structures=[pool.structures[model] for model in kept],
        pair_table=pairs,
        estimates={name: [each[m] for m in kept] for name, each in pool.estimates.items()},
        memo=pool.memo.setdefault(filter_pool, {}),
    )
    return Filtered(smaller, kept, twins, decisions)


@shared
def _redundant(pool: Pool) -> tuple[dict[int, int], list[Decision]]:
    pairs, searched = pool.pairs, None
    if len(pairs.references) == len(pool.names):
        lengths = np.isfinite(pairs.ca[:, :, 0]).sum(axis=1)
        searched = pairs.values[:, :, GDT_RESIDUES].astype(float) / np.maximum.outer(
            lengths, lengths
        )
    return redundancy.find_redundant(pool.names, pool.structures, searched)


def require_members(pool: Pool, members: Sequence[str]) -> None:
    """Refuse to go on if a member scored nothing: the rest would be another method."""
    absent = [member for member in members if np.isnan(pool.scores(member)).all()]
    if absent:
        cause = pool.estimates[absent[0]][0]
        refusal = TryAgain if isinstance(cause, TryAgain) else CannotScore
        raise refusal(f"{', '.join(absent)} could not run ({absent[0]}: {cause})")


def rank_consensus(pool: Pool, members: Sequence[str]) -> PoolResult:
    """Filter the pool, and average each model's ranks over the members that scored it."""
    require_members(pool, members)
    filtered = filter_pool(pool)
    scores = np.array([filtered.scores(member) for member in members])
    decisions = [*filtered.decisions, *_gaps(filtered.pool.names, members, scores)]
    return scored_pool(filtered.spread(average_rank(scores)), decisions)


def baseline(pool: Pool, rule: str) -> PoolResult:
    """Merge the scores that the 14 members gave the whole pool."""
    require_members(pool, FOURTEEN)
    scores = np.array([pool.scores(member) for member in FOURTEEN])
    merged, raw_scores = merge(rule, scores)
    return scored_pool(merged, _gaps(pool.names, FOURTEEN, scores), raw_scores)


def scored_pool(
    scores: np.ndarray, decisions: Sequence[Decision], raw_scores: np.ndarray | None = None
) -> PoolResult:
    """Wrap one score a model; NaN is a model that no member scored."""
    rows = zip(
        scores.tolist(), (scores if raw_scores is None else raw_scores).tolist(), strict=True
    )
    unscored = CannotScore("none of its member methods scored this model")
    return PoolResult([unscored if np.isnan(s) else Estimate(s, raw) for s, raw in rows], decisions)


def _gaps(names: Sequence[str], members: Sequence[str], scores: np.ndarray) -> list[Decision]:
    return [
        Decision(
            "members",
            name,
            f"averaged over {(~lacking).sum()} of {len(members)}",
            f"no score from {', '.join(np.array(members)[lacking])}",
        )
        for name, lacking in zip(names, np.isnan(scores).T, strict=True)
        if lacking.any()
    ]


def over_modelled(pool: Pool, score: float) -> float:
    """Restate a score over the modelled residues, so that a pool of one domain is not "hard"."""
    return float(score / pool.target.modelled.mean())
