"""Fit `gauge-single` and `gauge`, fold by fold.

Each judging network leaves one fold of families out. The calibrations learn from its verdicts on
that fold, and what ships is the mean of networks of all the folds.
"""

from collections.abc import Sequence

import numpy as np

from foldgauge.methods import features
from foldgauge.methods.single.gauge_single import verdict
from foldgauge_schemas.records import Confidence
from training import calibrations
from training.calibration_fitting import Arrays, Part, fit_calibration
from training.calibrations import Judged
from training.corpus import SIMULATED, KnownPool, example, pool_weights
from training.damage import damaged_examples
from training.data import SEED
from training.families import CASP, FOLDS
from training.judge import Case, Lesson, case, fit_judge
from training.tensors import stacked
from training.variants import variants

ROSETTA = "af3_robetta"
WORTH = {SIMULATED: 0.4, CASP: 3.0, ROSETTA: 2.0}
CLOSE_WORTH = {SIMULATED: 0.1, CASP: 2.0, ROSETTA: 2.0, "casp15": 3.0, "eigenfold": 0.5}
SCHOOLS = (WORTH, 0.15), (CLOSE_WORTH, 0.25)
"""Each fold has a network that meets all kinds of model, and one that meets mostly today's.

A school is the worth of each kind of pool, and the noise on the signals.
"""
REPEATS = 2
"""Only the first network of a school ships, for speed. With the others, a fold's verdicts are
nearly as steady as those of the eight that do."""
NATIVE_COPIES = 2


def fit_gauge(pools: Sequence[KnownPool]) -> tuple[Arrays, list[Arrays]]:
    """Return the weights to ship, and for each fold weights that were fitted without it."""
    random, weights = np.random.default_rng(SEED), pool_weights(pools, WORTH)
    cases = [[case(pool, each) for each in pool.examples] for pool in pools]
    lessons = [
        Lesson(
            [*own, *_natives(pool)],
            {row: case(pool, each) for row, each in variants(pool, random)},
            [case(pool, each) for each in damaged_examples(pool, random)],
        )
        for pool, own in zip(pools, cases, strict=True)
    ]
    networks = []
    for fold in range(FOLDS):
        kept = np.flatnonzero([pool.fold != fold for pool in pools])
        own = [lessons[k] for k in kept]
        networks.append(
            [
                fit_judge(own, pool_weights(pools, worth)[kept], noise, fold + FOLDS * k)
                for k, (worth, noise) in enumerate(SCHOOLS * REPEATS)
            ]
        )

    judged = [
        _judged(pool, weight, own, stacked(networks[pool.fold]))
        for pool, weight, own in zip(pools, weights, cases, strict=True)
        if pool.fold is not None
    ]
    fitted = _calibrations(calibrations.single_parts(judged))
    for fold, arrays in _calibrations(calibrations.pool_parts(judged, fitted[None])).items():
        fitted[fold] |= arrays
    shipped = (
        stacked([network for fold in networks for network in fold[: len(SCHOOLS)]]) | fitted[None]
    )
    return shipped, [stacked(networks[fold]) | fitted[fold] for fold in range(FOLDS)]


def _natives(pool: KnownPool) -> list[Case]:
    """Set the crystal structure against models that Rosetta relaxed, whose energies are as good.

    Other pools hold better models to learn that from; here those are AlphaFold 3's.
    """
    if pool.kind != ROSETTA:
        return []
    return [
        case(pool, example(pool.native, Confidence(), pool.native, pool.target))
    ] * NATIVE_COPIES


def _judged(pool: KnownPool, weight: float, cases: Sequence[Case], networks: Arrays) -> Judged:
    verdicts = []
    for model, each in zip(pool.models(), cases, strict=True):
        built = features.built_share(model)
        verdicts.append(
            [verdict(networks, each.evidence, c, built) for c in (Confidence(), model.confidence)]
        )
    return Judged(pool, weight, verdicts, calibrations.pairs_of(pool))


def _calibrations(parts: dict[str, list[Part]]) -> dict[int | None, Arrays]:
    whole, residues = (fit_calibration(name, examples) for name, examples in parts.items())
    return {fold: whole[fold] | residues[fold] for fold in whole}
