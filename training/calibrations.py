"""Fit the calibrations of `gauge-single` and `gauge`, once without each real target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldgauge.geometry.pairs import PairTable, compare_pool
from foldgauge.methods import gauge
from foldgauge.methods.calibration import FARTHEST, Calibration
from foldgauge.methods.evidence import evidence
from foldgauge.methods.gauge_single import Verdicts, judge, pairs_given
from foldgauge.network import Network, logit
from training.corpus import KnownPool
from training.data import SEED
from training.ridge import moments, pool_weights, solve

REAL_SHARE, PENALTY = 0.75, 0.02
PART_SIZES = (2, 2, 3, 3, 5, 5, 8, 12)
"""`gauge` is also fitted on random parts of each pool, since users' pools may be small or all bad."""
RESIDUES_PER_POOL = 1500
KNOTS = 7
TAIL = 0.045
"""Under 0.05, since a new target is off by more than those that were fitted."""


@dataclass(frozen=True)
class Examples:
    """Rows of [inputs, 1, truth] from one pool, and their `moments`."""

    rows: np.ndarray
    second_moments: np.ndarray


@dataclass(frozen=True, eq=False)
class Judged:
    """A pool with the networks' verdicts, and the true lDDT as if no atom were missing."""

    pool: KnownPool
    verdicts: list[Verdicts]
    lddt: np.ndarray
    present: np.ndarray


def fit_calibrations(
    pools: Sequence[KnownPool], networks: Sequence[Network]
) -> dict[str, np.ndarray]:
    """Return the coefficients and margins of the six calibrations, with a row for each variant."""
    judged = [_judged(pool, networks) for pool in pools]
    single_examples = [_single_examples(each) for each in judged]
    real = [each for each in judged if each.pool.protein]
    tables = [compare_pool(np.array([s.ca for s in each.pool.structures])) for each in real]
    variants = []
    real_weights = pool_weights([each.pool for each in real], 1.0)
    for shares, real_shares in zip(pool_weights(pools, REAL_SHARE), real_weights, strict=True):
        fitted = _fit_all(single_examples, shares)
        parts = [
            (examples, share * part_share)
            for each, table, share in zip(real, tables, real_shares, strict=True)
            if share
            for examples, part_share in _pool_examples(each, table, fitted)
        ]
        variants.append(fitted | _fit_all([e for e, _ in parts], np.array([s for _, s in parts])))
    return {
        f"{name}.{part}": np.array([getattr(v[name], part) for v in variants], dtype=np.float32)
        for name in variants[0]
        for part in ("coefficients", "margins")
    }


def _judged(pool: KnownPool, networks: Sequence[Network]) -> Judged:
    rows = ((judge(networks, evidence(m)), pairs_given(m)) for m in pool.models())
    verdicts, given = zip(*rows, strict=True)
    present = np.array([structure.present for structure in pool.structures])
    return Judged(pool, list(verdicts), np.minimum(pool.lddt / np.array(given), 1), present)


def _single_examples(judged: Judged) -> dict[str, Examples]:
    pool, whole = judged.pool, np.array([verdict.whole for verdict in judged.verdicts])
    present = judged.present[:, pool.target.modelled]
    lddt = np.minimum(judged.lddt / np.maximum(pool.coverage, 0.01), 1)
    residues = np.zeros((*present.shape, judged.verdicts[0].residues.shape[1]))
    residues[present] = np.vstack([verdict.residues for verdict in judged.verdicts])
    return {
        "single-gdt": _model_examples(whole, logit(pool.gdt_ts_present)),
        "single-lddt": _model_examples(whole, logit(lddt)),
        "single-error": _residue_examples(residues, pool.distances),
    }


def _pool_examples(
    judged: Judged, table: PairTable, fitted: dict[str, Calibration]
) -> Iterator[tuple[dict[str, Examples], float]]:
    """Yield the examples of a whole pool and of its parts, with half the weight on the whole."""
    pool, modelled, size = judged.pool, judged.pool.target.modelled, len(judged.verdicts)
    gdt_ts, lddt, errors = np.zeros(size), np.zeros(size), np.full(judged.present.shape, np.nan)
    for row, (verdict, has) in enumerate(zip(judged.verdicts, judged.present, strict=True)):
        results = verdict.calibrated(fitted.__getitem__, has.sum() / modelled.sum())
        gdt_ts[row], lddt[row], errors[row, has] = (result[0] for result in results)

    random = np.random.default_rng([SEED, size, modelled.sum()])
    for count in (size, *PART_SIZES):
        rows = np.sort(random.choice(size, count, replace=False))
        values = table.values[rows][:, rows]
        pairs = replace(table, ca=table.ca[rows], references=np.arange(count), values=values)
        singles = gauge.Singles(gdt_ts[rows], lddt[rows], errors[rows])
        votes = gauge.count_votes(pairs, modelled, singles)
        residues = gauge.residue_inputs(pairs, singles, votes)[:, modelled]
        examples = {
            "pool-gdt": _model_examples(votes.whole, pool.gdt_ts[rows]),
            "pool-lddt": _model_examples(votes.whole, judged.lddt[rows]),
            "pool-error": _residue_examples(residues, pool.distances[rows]),
        }
        yield examples, 0.5 if count == size else 0.5 / len(PART_SIZES)


def _model_examples(inputs: np.ndarray, truth: np.ndarray) -> Examples:
    rows = np.c_[inputs, np.ones(len(inputs)), truth]
    return Examples(rows, moments(rows, rows - rows.mean(axis=0)))


def _residue_examples(inputs: np.ndarray, distances: np.ndarray) -> Examples:
    known = np.isfinite(distances)
    truth = np.log1p(np.minimum(distances, FARTHEST))
    table = np.where(known[..., None], np.dstack([inputs, np.ones(known.shape), truth]), 0)
    means = table.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1), 1)[:, None, None]
    step = max(known.sum() // RESIDUES_PER_POOL, 1) | 1
    rows, differences = table[known][::step].copy(), (table - means)[known][::step]
    return Examples(rows, moments(rows, differences))


def _fit_all(pools: Sequence[dict[str, Examples]], shares: np.ndarray) -> dict[str, Calibration]:
    return {name: _fit([pool[name] for pool in pools], shares) for name in pools[0]}


def _fit(pools: Sequence[Examples], shares: np.ndarray) -> Calibration:
    total = np.tensordot(shares, np.array([pool.second_moments for pool in pools]), axes=1)
    variances = np.diag(total)[:-1] - total[-2, :-1] ** 2
    coefficients = solve(total, PENALTY * variances)
    rows = np.vstack([pool.rows for pool in pools])
    sizes = np.array([len(pool.rows) for pool in pools])
    values = rows[:, :-1] @ coefficients
    return Calibration(
        coefficients, _margins(values, rows[:, -1] - values, np.repeat(shares / sizes, sizes))
    )


def _margins(values: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return knots, and the tails of the offsets among the examples whose value is near each."""
    knots = np.linspace(
        *np.quantile(values, [0.01, 0.99], weights=weights, method="inverted_cdf"), KNOTS
    )
    order = np.argsort(offsets)
    nearness = np.exp(-(((values[order] - knots[:, None]) / (knots[1] - knots[0])) ** 2) / 2)
    running = np.cumsum(nearness * weights[order], axis=1)
    tails = [np.searchsorted(row, row[-1] * np.array([TAIL, 1 - TAIL])) for row in running]
    below, above = offsets[order][np.array(tails).T]
    return np.array([knots, np.minimum(below, 0), np.maximum(above, 0)])
