"""Fit the papers' learnt methods on simulated and real pools, half and half."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import nnls

from foldgauge.geometry.superposition import s_score
from foldgauge.methods.features import smoq
from foldgauge.methods.features.learnt import FARTHEST, Machine
from foldgauge.methods.single import modelcheck2, modelevaluator, proq2, qprob, selectpro
from foldgauge.network import from_logit, logit
from training.corpus import KnownPool
from training.data import SEED
from training.ridge import moments, pool_weights, solve

REAL_SHARE, EMPHASIS, PENALTY = 0.5, 4.0, 0.03
LEAST_PULL = 0.05
"""Every feature of Qprob has a say; least squares would keep little but ModelEvaluator."""
RESIDUE_STEP = 5
"""Neighbouring residues have nearly the same inputs, so every fifth is enough."""


def _global_truth(pool: KnownPool) -> np.ndarray:
    return logit(pool.gdt_ts_present)[:, None]


def _log_distance(pool: KnownPool) -> np.ndarray:
    return np.asarray(np.log1p(np.minimum(pool.distances, FARTHEST)))


MACHINES: dict[Machine, tuple[Callable[[KnownPool], np.ndarray], int]] = {
    modelevaluator.MACHINE: (_global_truth, 64),
    modelcheck2.MACHINE: (_global_truth, 64),
    selectpro.MACHINE: (_global_truth, 0),
    proq2.MACHINE: (lambda pool: s_score(pool.distances, proq2.D0), 0),
    proq2.DISTANCES: (_log_distance, 0),
    smoq.BASIC: (_log_distance, 96),
    smoq.PROFILE: (_log_distance, 96),
    smoq.PROFILE_AND_SOV: (_log_distance, 96),
}
"""What each machine predicts, and its number of supports; one with none is linear."""


def fit_machines(pools: Sequence[KnownPool]) -> dict[str, np.ndarray]:
    """Return every machine's arrays. Scales and supports come from simulated pools only."""
    weights = _bases([pool for pool in pools if pool.protein is None])
    by_pool = [_pool_moments(pool, weights) for pool in pools]
    shares = pool_weights(pools, REAL_SHARE)
    for machine in MACHINES:
        totals = np.tensordot(shares, np.array([pool[machine] for pool in by_pool]), axes=1)
        coefficients = [solve(total, PENALTY) for total in totals]
        weights[f"{machine.name}.coefficients"] = np.array(coefficients, dtype=np.float32)
    return weights


def _bases(pools: Sequence[KnownPool]) -> dict[str, np.ndarray]:
    random = np.random.default_rng(SEED)
    models = [model for pool in pools for model in list(pool.models())[:3]]
    weights = {}
    for machine, (_, supports) in MACHINES.items():
        rows = np.vstack([machine.inputs(model) for model in models]).astype(np.float32)
        centre, scale = rows.mean(axis=0), 1 / (rows.std(axis=0) + 0.01)
        chosen = random.choice(len(rows), supports, replace=False)
        weights[f"{machine.name}.centre"], weights[f"{machine.name}.scale"] = centre, scale
        weights[f"{machine.name}.supports"] = (rows[chosen] - centre) * scale
    return weights


def _pool_moments(pool: KnownPool, weights: dict[str, np.ndarray]) -> dict[Machine, np.ndarray]:
    truths = {machine: truth(pool) for machine, (truth, _) in MACHINES.items()}
    samples: dict[Machine, list[tuple[np.ndarray, np.ndarray]]] = {m: [] for m in MACHINES}
    for number, model in enumerate(pool.models()):
        for machine, truth in truths.items():
            basis = machine.basis(np.atleast_2d(machine.inputs(model)), weights)
            rows = np.c_[basis, truth[number].astype(np.float32)][np.isfinite(truth[number])]
            sample = rows[number % min(RESIDUE_STEP, len(rows)) :: RESIDUE_STEP].copy()
            samples[machine].append((sample, rows.mean(axis=0)))
    return {machine: _moments(models) for machine, models in samples.items()}


def _moments(models: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    means = np.array([mean for _, mean in models])
    within_models = np.vstack([sample - mean for sample, mean in models])
    rows = np.vstack([sample for sample, _ in models])
    return moments(rows, means - means.mean(axis=0), within_models, emphasis=EMPHASIS)


def fit_qprob(pools: Sequence[KnownPool], machines: dict[str, np.ndarray]) -> np.ndarray:
    """Return slopes, intercepts, spreads and weights, shape (variants, 4, 11)."""
    evaluator, tables, bases = modelevaluator.MACHINE, [], []
    for pool in pools:
        models = list(pool.models())
        tables.append(np.c_[[qprob.inputs(model) for model in models], pool.gdt_ts_present])
        bases.append(evaluator.basis(np.array([evaluator.inputs(m) for m in models]), machines))
    variants = []
    for variant, shares in enumerate(pool_weights(pools, REAL_SHARE)):
        coefficients = machines[f"{evaluator.name}.coefficients"][variant]
        for table, basis in zip(tables, bases, strict=True):
            # This input must not have seen the held-out target either.
            table[:, qprob.MODELEVALUATOR] = from_logit(basis @ coefficients)
        variants.append(_densities(tables, shares))
    return np.array(variants, dtype=np.float32)


def _densities(tables: list[np.ndarray], shares: np.ndarray) -> np.ndarray:
    rows = np.vstack(tables)
    weights = np.concatenate(
        [np.full(len(t), s / len(t)) for t, s in zip(tables, shares, strict=True)]
    )
    within = np.vstack([table - table.mean(axis=0) for table in tables]) * np.sqrt(weights)[:, None]
    covariance = within.T @ within
    # Each feature gets the spread of GDT-TS; least squares would shrink it towards the mean.
    slopes = np.sign(covariance[-1, :-1]) * np.sqrt(covariance[-1, -1] / np.diag(covariance)[:-1])
    errors = rows[:, :-1] * slopes - rows[:, -1:]
    intercepts = -weights @ errors
    spreads = np.sqrt(weights @ (errors + intercepts) ** 2)
    # Near the mode, a density pulls with its weight over the cube of its spread.
    pulls, _ = nnls(within[:, :-1] * slopes, within[:, -1])
    return np.array([slopes, intercepts, spreads, (pulls + LEAST_PULL) * spreads**3])
