"""gauge: `gauge-single`, sharpened by the pool.

Each model is compared with the others as if they were the native, and they count by how far
`gauge-single` trusts them, not by how many they are. A model is one of its own witnesses, so a
good one among many bad ones keeps its place. Near-copies share one vote.
"""

from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.pairs import PairTable
from foldgauge.methods.base import Pool, PoolMethod, PoolResult
from foldgauge.methods.features.calibration import (
    PAIRS_GIVEN,
    bounded_estimate,
    bounded_values,
    calibrations_for,
    from_log_distance,
    to_unit_range,
)
from foldgauge.methods.features.training_record import trained_on
from foldgauge_schemas.records import Estimate

SINGLE = "gauge-single"
SHARPNESS = 12.0
"""A model that is thought 0.1 better counts e^1.2 times as much as a witness."""
BROAD_SHARPNESS = 4.0
"""The same for the first round, which only asks how widely a model is agreed with."""
AGREEMENT_WORTH = 0.5


@dataclass(frozen=True)
class Singles:
    """What `gauge-single` says of N models: shapes (N,), (N,) and (N, L). NaN if it failed."""

    gdt_ts: np.ndarray
    lddt: np.ndarray
    errors: np.ndarray


@dataclass(frozen=True)
class Votes:
    """How the models of a pool bear on each one.

    Attributes
    ----------
    own : ndarray, shape (N,)
    others : ndarray, shape (N, R)
        Weights of the model itself and of each reference; together they add up to 1.
    level : ndarray, shape (N,)
        The weighted mean of `gauge-single`'s GDT-TS.
    whole : ndarray, shape (N, k)
        The inputs of the calibrations of GDT-TS and lDDT.
    variety : float
        1 if a model has an independent witness; 0 if the pool is copies of one model.
    """

    own: np.ndarray
    others: np.ndarray
    level: np.ndarray
    whole: np.ndarray
    variety: float


def count_votes(pairs: PairTable, modelled: np.ndarray, singles: Singles) -> Votes:
    """Weigh the models, and sum up what they say of each other."""
    quality, references = np.nan_to_num(singles.gdt_ts), pairs.references
    voters = pairs.others & np.isfinite(singles.gdt_ts[references])
    alike = np.minimum(pairs.gdt_ts / modelled.mean(), 1)
    copies = _copies(pairs.rmsd, np.maximum(quality[:, None], quality[references])) * voters
    vote = 1 / (1 + copies.sum(axis=1))

    # What models agree on without being copies is likely to be true, whatever their scores.
    independent = vote[references] * (voters - copies)
    broad, count = independent * np.exp(BROAD_SHARPNESS * quality[references]), independent.sum(1)
    broad *= (count / (1 + count) / (broad.sum(axis=1) + 1e-9))[:, None]
    agreement, to_be_expected = (broad * alike).sum(axis=1), quality * (broad @ quality[references])

    trust = vote * np.exp(SHARPNESS * (quality + AGREEMENT_WORTH * agreement))
    # Among a sample of references, the model itself stands for no more than one of the pool.
    sampled = len(references) / len(quality)
    others = trust[references] * voters
    total = sampled * trust + others.sum(axis=1)
    own, others = sampled * trust / total, others / total[:, None]

    coverage = np.isfinite(pairs.ca[:, :, 0]).sum(axis=1) / modelled.sum()
    support = own * coverage + (others * alike).sum(axis=1)
    vouched = own * quality + (others * alike) @ quality[references]
    level = own * quality + others @ quality[references]
    columns = [quality, np.nan_to_num(singles.lddt), support, vouched, level * coverage]
    whole = np.stack([*columns, agreement, to_be_expected], axis=1)
    return Votes(own, others, level, whole, min(float(np.median(count)), 1))


def _copies(rmsd: np.ndarray, quality: np.ndarray) -> np.ndarray:
    """Return how far pairs are copies, on 0-1.

    Good models are close because both are right. Poor ones are close only by a common origin.
    """
    half_a_copy = 0.3 + 1.5 * (1 - quality) ** 2  # Å
    return np.asarray(np.nan_to_num(1 / (1 + (rmsd / half_a_copy) ** 4)))


def residue_inputs(pairs: PairTable, singles: Singles, votes: Votes) -> np.ndarray:
    """Return the inputs of the calibration of errors, shape (N, L, k), in log(1 + Å)."""
    alone = np.log1p(singles.errors)
    known = np.isfinite(singles.errors[pairs.references])
    theirs = votes.others @ np.nan_to_num(singles.errors[pairs.references])
    shares = votes.others @ known
    apart = pairs.mean_distances(votes.others / (votes.others.max(axis=1, keepdims=True) + 1e-30))
    # The distance from a witness and the witness's own error add up like independent ones.
    through = np.log1p(np.hypot(apart, theirs / (shares + 1e-30)))
    through = np.where(np.isnan(apart), alone, through)
    direct = np.where(np.isnan(apart), alone, np.log1p(apart))
    level = np.broadcast_to(votes.level[:, None], alone.shape)
    columns = [alone, shares * (through - alone), shares * (direct - alone), direct, shares]
    return np.stack([*columns, level, level * alone], axis=-1, dtype=np.float32)


def score(pool: Pool) -> PoolResult:
    outcomes = list(pool.estimates[SINGLE])
    scored = {row: each for row, each in enumerate(outcomes) if isinstance(each, Estimate)}
    if len(scored) < 2:
        return PoolResult(outcomes)
    lddt = np.full(len(outcomes), np.nan)
    errors = np.full((len(outcomes), len(pool.target.sequence)), np.nan, dtype=np.float32)
    for row, each in scored.items():
        lddt[row], errors[row] = each.details["lddt"] / each.details[PAIRS_GIVEN], each.errors
    singles = Singles(pool.scores(SINGLE), lddt, errors)
    votes = count_votes(pool.pairs, pool.target.modelled, singles)
    residues = residue_inputs(pool.pairs, singles, votes)
    calibrations = calibrations_for(pool.target.sequence)
    for row, each in scored.items():
        pooled = (
            to_unit_range(calibrations("pool-gdt")(votes.whole[row])),
            to_unit_range(calibrations("pool-lddt")(votes.whole[row])),
            from_log_distance(calibrations("pool-error")(residues[row])),
        )
        # Copies tell nothing about each other, so a pool of them is judged as one model is.
        gdt_ts, lddt, errors = (
            votes.variety * together + (1 - votes.variety) * alone
            for together, alone in zip(pooled, bounded_values(each), strict=True)
        )
        outcomes[row] = bounded_estimate(gdt_ts, lddt, errors, each.details[PAIRS_GIVEN])
    return PoolResult(outcomes)


METHOD = PoolMethod(
    name="gauge",
    title="gauge: gauge-single and the trusted models of the pool",
    origin="own",
    kind="hybrid",
    needs=(SINGLE,),
    trained_on=trained_on,
    score=score,
)
