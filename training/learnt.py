"""Fit the papers' learnt methods on simulated pools and on those of today's predictors.

They never see the CASP pools, so those stay a fair test of the papers' claims.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import nnls

from foldgauge.geometry.superposition import s_score
from foldgauge.methods.features import smoq
from foldgauge.methods.features.learnt import FARTHEST, Machine
from foldgauge.methods.single import modelcheck2, modelevaluator, proq2, qprob, selectpro
from foldgauge.network import logit
from training.corpus import SIMULATED, Example, KnownPool, pool_weights
from training.data import SEED
from training.ridge import moments, solve

WORTH = {SIMULATED: 3.0}
EMPHASIS, PENALTY = 4.0, 0.1
LEAST_PULL = 0.05
"""Every feature of Qprob has a say; least squares would keep little but ModelEvaluator."""
RESIDUE_STEP = 5
"""Neighbouring residues have nearly the same inputs, so every fifth is enough."""


def _global_truth(example: Example) -> np.ndarray:
    return logit(np.array([example.gdt_ts]))


def _log_distance(example: Example) -> np.ndarray:
    return np.asarray(np.log1p(np.minimum(example.distances, FARTHEST)))


MACHINES: dict[Machine, tuple[Callable[[Example], np.ndarray], int]] = {
    modelevaluator.MACHINE: (_global_truth, 64),
    modelcheck2.MACHINE: (_global_truth, 64),
    selectpro.MACHINE: (_global_truth, 0),
    proq2.MACHINE: (lambda example: s_score(example.distances, proq2.D0), 0),
    proq2.DISTANCES: (_log_distance, 0),
    smoq.BASIC: (_log_distance, 96),
    smoq.PROFILE: (_log_distance, 96),
    smoq.PROFILE_AND_SOV: (_log_distance, 96),
}
"""What each machine predicts, and its number of supports; one with none is linear."""


def fit_machines(pools: Sequence[KnownPool]) -> dict[str, np.ndarray]:
    """Return every machine's arrays."""
    weights, totals = _bases(pools), dict.fromkeys(MACHINES, np.zeros(1))
    for pool, share in zip(pools, pool_weights(pools, WORTH), strict=True):
        found = _pool_moments(pool, weights)
        totals = {machine: total + share * found[machine] for machine, total in totals.items()}
    for machine, total in totals.items():
        weights[f"{machine.name}.coefficients"] = solve(total, PENALTY).astype(np.float32)
    return weights


def _bases(pools: Sequence[KnownPool]) -> dict[str, np.ndarray]:
    random = np.random.default_rng(SEED)
    drawn = random.choice(len(pools), 200, p=pool_weights(pools, WORTH))
    models = [pools[k].model(random.choice(pools[k].examples)) for k in drawn]
    weights = {}
    for machine, (_, supports) in MACHINES.items():
        rows = np.vstack([machine.inputs(model) for model in models]).astype(np.float32)
        centre, scale = rows.mean(axis=0), 1 / (rows.std(axis=0) + 0.01)
        chosen = random.choice(len(rows), supports, replace=False)
        weights[f"{machine.name}.centre"], weights[f"{machine.name}.scale"] = centre, scale
        weights[f"{machine.name}.supports"] = (rows[chosen] - centre) * scale
    return weights


def _pool_moments(pool: KnownPool, weights: dict[str, np.ndarray]) -> dict[Machine, np.ndarray]:
    samples: dict[Machine, list[tuple[np.ndarray, np.ndarray]]] = {m: [] for m in MACHINES}
    for number, (example, model) in enumerate(zip(pool.examples, pool.models(), strict=True)):
        for machine, (truth_of, _) in MACHINES.items():
            truth = truth_of(example)
            basis = machine.basis(np.atleast_2d(machine.inputs(model)), weights)
            rows = np.c_[basis, truth.astype(np.float32)][np.isfinite(truth)]
            sample = rows[number % min(RESIDUE_STEP, len(rows)) :: RESIDUE_STEP].copy()
            samples[machine].append((sample, rows.mean(axis=0)))
    return {machine: _moments(models) for machine, models in samples.items()}


def _moments(models: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    means = np.array([mean for _, mean in models])
    within_models = np.vstack([sample - mean for sample, mean in models])
    rows = np.vstack([sample for sample, _ in models])
    return moments(rows, means - means.mean(axis=0), within_models, emphasis=EMPHASIS)


def fit_qprob(pools: Sequence[KnownPool]) -> np.ndarray:
    """Return slopes, intercepts, spreads and weights, shape (4, 11)."""
    tables = [
        np.c_[[*map(qprob.inputs, pool.models())], [example.gdt_ts for example in pool.examples]]
        for pool in pools
    ]
    return _densities(tables, pool_weights(pools, WORTH)).astype(np.float32)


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
