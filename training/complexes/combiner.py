"""Fits the lines of `gauge-single` and `gauge` for complexes.

There are few pools, so each weight starts from a prior that has the physically sensible sign.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.methods.complexes import gauge, gauge_single
from foldgauge.methods.features.complex_combiner import Combiner, log_odds
from foldgauge.methods.features.complex_witnesses import Jury
from foldgauge.methods.features.interface_evidence import COLUMNS
from foldgauge.methods.features.learnt import FARTHEST
from foldgauge.truth.result import Truth
from training.complexes.lines import Rows, fit_line
from training.complexes.pools import RealPool, true_interfaces
from training.data import SEED

Lines = dict[str, np.ndarray]
MEASURES = {"interface": "dockq_wave", "fold": "tm_score"}

_INTERFACE_PRIORS = {
    "physics": (0.35, 0.1),
    "physics_beside_belief": (0.2, 0.05),
    "clashes": (-2.0, 0.7),
    "smallness": (-0.5, 0.3),
    "asymmetry": (-1.5, 0.5),
    "chain_error": (-0.5, 0.3),
    "belief": (2.6, 0.25),  # About the slope of pDockQ2's own curve
    "nucleic": (0.0, 0.3),
    "basic": (1.5, 0.5),
}
PRIORS = {
    "single-interface": [*map(_INTERFACE_PRIORS.__getitem__, COLUMNS), (-0.5, 2)],
    "single-fold": [(0.5, 0.3), (0.8, 0.3), (-0.5, 2)],
    "single-error": [(0.7, 0.3), (2, 2), (0, 0.3), (0.5, 0.5), (0.5, 0.5), (0, 1)],
    "single-chance": [(0.7, 0.5), (0.5, 0.5), (0.5, 2)],
    "pool-interface": [(0.4, 0.2), (1.0, 0.5), (0, 2)],
    "pool-fold": [(0.3, 0.2), (0.6, 0.3), (1.5, 0.7), (0, 2)],
    "pool-error": [(0.4, 0.5), (0.5, 0.5), (1, 2), (0, 0.5), (0, 1)],
    "pool-chance": [(0.8, 0.5), (1.5, 1), (0.5, 0.5), (-1, 2)],
}
"""The mean and spread of each weight before any pool is seen. The last is the intercept's."""

_POOL_SPREAD = 0.7  # In log-odds
_POOL_WORTH = 5.0
_FULL_POOL = 25  # More models of one complex teach little more.
_MODELS_FOR_RESIDUES = 16
_SUBPOOL_SIZES, _SUBPOOLS = (3, 5, 15), 6


def pool_weights(pools: Sequence[RealPool]) -> np.ndarray:
    """Return how many independent examples each pool counts as."""
    members = Counter(pool.family for pool in pools)
    worths = [min(len(pool.models), _FULL_POOL) / members[pool.family] for pool in pools]
    return _POOL_WORTH * np.sqrt(worths)


def log_errors(truth: Truth) -> np.ndarray:
    """Return the true errors on the scale of their lines."""
    return np.asarray(np.log1p(np.minimum(truth.distances, FARTHEST)))


def in_true_interface(truth: Truth) -> np.ndarray:
    """Return 1 or 0 for each residue; NaN where the native lacks it."""
    return np.where(np.isnan(truth.distances), np.nan, np.asarray(truth.in_interface))


def _rows(inputs: Sequence[np.ndarray], truths: Sequence[np.ndarray], weight: float) -> Rows:
    """Join the rows of some models, and share a pool's weight among those that count."""
    joined, true = np.vstack(inputs), np.hstack(truths)
    counted = np.isfinite(true + joined.sum(axis=1)).sum()
    return Rows(joined, true, np.full(len(true), weight / max(counted, 1)))


def _sample(pool: RealPool) -> range:
    return range(0, len(pool.models), (len(pool.models) - 1) // _MODELS_FOR_RESIDUES + 1)


def _fit(lines: Lines, name: str, rows: Sequence[Rows]) -> None:
    ranks = name.endswith(("interface", "fold"))
    lines[name] = fit_line(
        rows, PRIORS[name], logistic=not name.endswith("error"), pool_spread=_POOL_SPREAD * ranks
    )


def fit_single(pools: Sequence[RealPool]) -> Lines:
    """Fit the lines of `gauge-single`, each on the results of those before it."""
    lines: Lines = {}
    combiner, weighted = (
        Combiner(lines, "single"),
        list(zip(pools, pool_weights(pools), strict=True)),
    )
    interfaces = []
    for pool, weight in weighted:
        layouts = [seen.layout for seen in pool.evidence]
        truths = map(true_interfaces, pool.truths, [layout.interfaces for layout in layouts])
        shares = np.hstack([layout.shares for layout in layouts]) * weight / len(layouts)
        inputs = np.vstack([seen.columns for seen in pool.evidence])
        interfaces.append(Rows(inputs, np.hstack(list(truths)), shares))
    _fit(lines, "single-interface", interfaces)

    folds, errors, chances = [], [], []
    for pool, weight in weighted:
        inputs_of = [gauge_single.fold_inputs(combiner, seen) for seen in pool.evidence]
        coverages = np.array([seen.coverage for seen in pool.evidence])
        folds.append(_rows(inputs_of, [np.minimum(pool.true("tm_score") / coverages, 1)], weight))
    _fit(lines, "single-fold", folds)
    for pool, weight in weighted:
        some = pool.only(_sample(pool))
        inputs_of = [gauge_single.error_inputs(combiner, seen) for seen in some.evidence]
        errors.append(_rows(inputs_of, list(map(log_errors, some.truths)), weight))
        inputs_of = [gauge_single.chance_inputs(combiner, seen) for seen in some.evidence]
        chances.append(_rows(inputs_of, list(map(in_true_interface, some.truths)), weight))
    _fit(lines, "single-error", errors)
    _fit(lines, "single-chance", chances)
    return lines | _no_bounds("single")


def _no_bounds(stage: str) -> Lines:
    names = "interface", "fold", "error"
    return {f"{stage}-{name}-bounds": np.zeros((3, 1)) for name in names}


def _with_subpools(pool: RealPool, weight: float) -> Iterator[tuple[list[int], float]]:
    """Yield the rows of the pool, and of small random ones, since most users bring few models."""
    count, rng = len(pool.models), np.random.default_rng(SEED)
    sizes = [size for size in _SUBPOOL_SIZES if 2 * size <= count] * _SUBPOOLS
    yield list(range(count)), weight / (1 + bool(sizes))
    for size in sizes:
        yield sorted(rng.choice(count, size, replace=False).tolist()), weight / 2 / len(sizes)


Hearings = Sequence[tuple[gauge.Hearing, RealPool, float]]
"""Of a pool and then of its subpools, each with its models and its weight."""


def _corrections(hearings: Hearings, name: str, combiner: Combiner) -> Rows:
    """Return one pool's rows for the line that corrects the interface score or the fold's."""
    parts = []
    for hearing, pool, weight in hearings:
        if name == "interface":
            inputs, alone, ceiling = hearing.interface_inputs(), hearing.interface, hearing.joined
        else:
            inputs, alone, ceiling = hearing.fold_inputs(combiner), hearing.fold, hearing.coverage
        ceiling, count = np.where(ceiling > 0, ceiling, np.nan), len(pool.models)
        truths = np.minimum(pool.true(MEASURES[name]) / ceiling, 1)
        weights, scales = np.full(count, weight / count), np.full(count, hearing.votes.variety)
        parts.append((inputs, truths, weights, log_odds(alone / ceiling), scales))
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def fit_lines(pools: Sequence[RealPool]) -> Lines:
    """Fit the lines of both methods, with intervals of no width."""
    lines = fit_single(pools) | _no_bounds("pool")
    combiner, singles, heard = Combiner(lines, "pool"), [], []
    for pool, weight in zip(pools, pool_weights(pools), strict=True):
        if len(pool.models) > 1:
            singles.append([gauge_single.estimate(lines, seen) for seen in pool.evidence])
            heard.append(
                [
                    (
                        gauge.Hearing(lines, part.pairs, [singles[-1][row] for row in rows]),
                        part,
                        share,
                    )
                    for rows, share in _with_subpools(pool, weight)
                    for part in [pool.only(rows)]
                ]
            )
    for name in MEASURES:
        _fit(lines, f"pool-{name}", [_corrections(each, name, combiner) for each in heard])

    errors, chances = [], []
    for estimates, hearings in zip(singles, heard, strict=True):
        (hearing, pool, _), weight = hearings[0], sum(share for _, _, share in hearings)
        structures = [model.structure for model in pool.models]
        jury, scores = Jury(pool.pairs, hearing.votes, structures), hearing.scores(combiner)
        cases = [
            gauge.Case(estimates[k], jury.hear(k, PreparedComplex(structures[k])), *scores[k])
            for k in _sample(pool)
        ]
        truths = [pool.truths[k] for k in _sample(pool)]
        inputs = [case.error_inputs() for case in cases]
        errors.append(_rows(inputs, list(map(log_errors, truths)), weight))
        inputs = [case.chance_inputs() for case in cases]
        chances.append(_rows(inputs, list(map(in_true_interface, truths)), weight))
    _fit(lines, "pool-error", errors)
    _fit(lines, "pool-chance", chances)
    return lines
