"""What the corrections and intervals of `gauge-single` and `gauge` learn from.

These are verdicts on pools that the judging network had not seen, so they show how far it can
be trusted on a new protein.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldgauge.geometry.pairs import PairTable
from foldgauge.methods.combined.gauge import singles_of
from foldgauge.methods.features.calibration import error_share
from foldgauge.methods.features.witnesses import Testimony
from foldgauge.methods.single.gauge_single import Verdict
from training.calibration_fitting import Part
from training.corpus import KnownPool
from training.data import SEED
from training.targets import compare_pool

PART_SIZES, LARGEST_PART = (2, 2, 3, 3, 5, 8), 40
BEST_PART_SIZES = 6, 10, 20, 40
"""Of parts drawn from the best models of a large pool, which are more like today's pools."""
RESIDUES_A_PART = 60


@dataclass(frozen=True, eq=False)
class Judged:
    """A pool, and each model's verdicts: without the predictor's confidence, and with it."""

    pool: KnownPool
    weight: float
    verdicts: Sequence[Sequence[Verdict]]
    pairs: PairTable


def pairs_of(pool: KnownPool) -> PairTable:
    """Compare a pool's models over the judged range."""
    ca = np.array([example.structure.ca for example in pool.examples])
    return compare_pool(np.where(pool.target.modelled[:, None], ca, np.float32(np.nan)))


def single_parts(pools: Sequence[Judged]) -> dict[str, list[Part]]:
    """Return the examples for `gauge-single`'s two calibrations."""
    random, whole, residues = np.random.default_rng(SEED), [], []
    for judged in pools:
        rows = random.permutation(len(judged.verdicts))[:LARGEST_PART]
        for shown in (0, 1):
            verdicts = [judged.verdicts[row][shown] for row in rows]
            local = np.full(
                (len(rows), len(judged.pool.target.modelled), verdicts[0].residues.shape[1]), np.nan
            )
            for table, verdict in zip(local, verdicts, strict=True):
                table[verdict.positions] = verdict.residues
            parts = _parts(judged, rows, np.array([v.whole for v in verdicts]), local, 1, random)
            whole.append(parts[0])
            residues.append(parts[1])
    return {"single-whole": whole, "single-residues": residues}


def pool_parts(pools: Sequence[Judged], single: Mapping[str, np.ndarray]) -> dict[str, list[Part]]:
    """Return the examples for `gauge`: each pool whole, and in pieces as small as users'."""
    random, whole, residues = np.random.default_rng(SEED), [], []
    for judged in pools:
        size, modelled = len(judged.verdicts), judged.pool.target.modelled
        if size < 2:
            continue
        estimates = [
            [verdict.estimate(single, modelled) for verdict in two] for two in judged.verdicts
        ]
        best = np.argsort([-example.gdt_ts for example in judged.pool.examples])
        draws = [(best, size, share, 3.0) for share in (0, 1)]
        draws += [(best, min(n, size), random.choice([0, 0.5, 1]), 1.0) for n in PART_SIZES]
        draws += [(best[: 3 * n // 2], n, 0, 2.0) for n in BEST_PART_SIZES * 2 if 2 * n <= size]
        for among, count, confident, weight in draws:
            rows = random.permutation(among)[:count]
            chosen = [estimates[row][int(random.random() < confident)] for row in rows]
            pairs = PairTable(
                judged.pairs.ca[rows], np.arange(count), judged.pairs.values[rows][:, rows]
            )
            structures = [judged.pool.examples[row].structure for row in rows]
            heard = Testimony(pairs, structures, singles_of(chosen, modelled))
            kept = np.arange(min(count, LARGEST_PART))
            local = np.array([heard.residues(row) for row in kept])
            parts = _parts(judged, rows[kept], heard.whole[kept], local, weight, random)
            whole.append(parts[0])
            residues.append(parts[1])
    return {"pool-whole": whole, "pool-residues": residues}


def _parts(
    judged: Judged,
    rows: np.ndarray,
    whole: np.ndarray,
    local: np.ndarray,
    weight: float,
    random: np.random.Generator,
) -> tuple[Part, Part]:
    """Join the inputs for some models, (N, k), and for their residues, (N, L, k), to the truth."""
    examples = [judged.pool.examples[row] for row in rows]
    scores = np.array([(example.gdt_ts, example.lddt_given) for example in examples])
    truth = np.array([np.c_[error_share(e.distances), e.local_lddt] for e in examples])
    cells = np.argwhere(np.isfinite(truth).all(axis=2))
    model, residue = cells[random.integers(len(cells), size=RESIDUES_A_PART)].T
    inputs = local[model, np.flatnonzero(judged.pool.target.modelled)[residue]]
    part = Part(judged.pool.fold, judged.weight * weight, whole, scores)
    return part, replace(part, inputs=inputs, truth=truth[model, residue])
