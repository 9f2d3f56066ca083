"""Fit the calibrations of `gauge-single` and `gauge`, once without each real target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.pairs import PairTable, compare_pool
from foldgauge.methods.combined import gauge
from foldgauge.methods.features.calibration import FLATTENING, Calibration
from foldgauge.methods.features.evidence import evidence
from foldgauge.methods.single.gauge_single import NetworkOutputs, judge, pairs_given
from foldgauge.network import Network, logit
from training.corpus import KnownPool
from training.data import SEED
from training.margins import Examples, fit_calibration, model_examples, residue_examples
from training.ridge import pool_weights

REAL_SHARE = 0.8
PART_SIZES = (2, 2, 3, 3, 5, 5, 8, 12)
BEST_SIMULATED = 8
TAIL = 0.05
TAILS = {"pool-lddt": 0.04}
"""The lDDT of a large pool's models is off by one amount, which few such pools show."""


@dataclass(frozen=True, eq=False)
class Judged:
    """A pool with the networks' verdicts, and the true lDDT as if no atom were missing."""

    pool: KnownPool
    verdicts: list[NetworkOutputs]
    lddt: np.ndarray
    present: np.ndarray


@dataclass(frozen=True, eq=False)
class Part:
    """Some models of pool number `source`, scored together. `share` is of that pool's weight."""

    source: int
    rows: np.ndarray
    pairs: PairTable
    share: float


def fit_calibrations(
    pools: Sequence[KnownPool], networks: Sequence[Network]
) -> dict[str, np.ndarray]:
    """Return the coefficients and margins of the six calibrations, with a row for each variant."""
    judged = [_judged(pool, networks) for pool in pools]
    single_examples = [_single_examples(each) for each in judged]
    parts = [part for source, pool in enumerate(pools) for part in _parts(source, pool)]
    variants = []
    for shares in pool_weights(pools, REAL_SHARE):
        fitted = _fit_all(single_examples, shares, [pool.protein for pool in pools])
        fitted |= _fit_all(
            [_pool_examples(judged[part.source], part, fitted) for part in parts],
            np.array([shares[part.source] * part.share for part in parts]),
            [pools[part.source].protein for part in parts],
        )
        variants.append(fitted)
    return {
        f"{name}.{field}": np.array([getattr(v[name], field) for v in variants], dtype=np.float32)
        for name in variants[0]
        for field in ("coefficients", "margins")
    }


def _judged(pool: KnownPool, networks: Sequence[Network]) -> Judged:
    rows = ((judge(networks, evidence(m)), pairs_given(m)) for m in pool.models())
    verdicts, given = zip(*rows, strict=True)
    present = np.array([structure.present for structure in pool.structures])
    return Judged(pool, list(verdicts), np.minimum(pool.lddt / np.array(given), 1), present)


def _parts(source: int, pool: KnownPool) -> list[Part]:
    """Return a real pool whole and in random parts, since users' pools may be small or all bad.

    A simulated pool gives a few of its best models, as a deep-learning predictor would.
    """
    random, size = np.random.default_rng([SEED, source]), len(pool.names)
    if pool.protein is None:
        best = np.argsort(-pool.gdt_ts)[:BEST_SIMULATED]
        choices = [(random.choice(best, random.integers(2, 6), replace=False), 1.0)]
    else:
        choices = [(np.arange(size), 0.5)]
        choices += [
            (random.choice(size, n, replace=False), 0.5 / len(PART_SIZES)) for n in PART_SIZES
        ]
    ca = np.array([structure.ca for structure in pool.structures])
    return [Part(source, rows, compare_pool(ca[rows]), share) for rows, share in choices]


def _single_examples(judged: Judged) -> dict[str, Examples]:
    pool, whole = judged.pool, np.array([verdict.whole for verdict in judged.verdicts])
    present = judged.present[:, pool.target.modelled]
    lddt = np.minimum(judged.lddt / np.maximum(pool.coverage, 0.01), 1)
    residues = np.zeros((*present.shape, judged.verdicts[0].residues.shape[1]))
    residues[present] = np.vstack([verdict.residues for verdict in judged.verdicts])
    return {
        "single-gdt": model_examples(whole, logit(pool.gdt_ts_present)),
        "single-lddt": model_examples(whole, logit(lddt)),
        "single-error": residue_examples(residues, pool.distances),
    }


def _pool_examples(
    judged: Judged, part: Part, fitted: dict[str, Calibration]
) -> dict[str, Examples]:
    pool, modelled, present = judged.pool, judged.pool.target.modelled, judged.present[part.rows]
    gdt_ts, lddt = np.zeros((2, len(present)))
    errors = np.full(present.shape, np.nan)
    for k, (row, has) in enumerate(zip(part.rows, present, strict=True)):
        results = judged.verdicts[row].calibrated(fitted.__getitem__, has.sum() / modelled.sum())
        gdt_ts[k], lddt[k], errors[k, has] = (result[0] for result in results)
    singles = gauge.Singles(gdt_ts, lddt, errors)
    votes = gauge.count_votes(part.pairs, modelled, singles)
    residues = gauge.residue_inputs(part.pairs, singles, votes)[:, modelled]
    return {
        "pool-gdt": model_examples(votes.whole, pool.gdt_ts[part.rows]),
        "pool-lddt": model_examples(votes.whole, judged.lddt[part.rows]),
        "pool-error": residue_examples(residues, pool.distances[part.rows]),
    }


def _fit_all(
    pools: Sequence[dict[str, Examples]], shares: np.ndarray, proteins: Sequence[str | None]
) -> dict[str, Calibration]:
    return {
        name: fit_calibration(
            [p[name] for p in pools], shares, proteins, TAILS.get(name, TAIL), name in FLATTENING
        )
        for name in pools[0]
    }
