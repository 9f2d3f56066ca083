"""Fit `gauge-single`'s networks on simulated pools, then both methods' calibrations."""

from collections.abc import Sequence

import numpy as np

from foldgauge.methods.features.evidence import evidence
from foldgauge.methods.single.gauge_single import CUTOFFS, MEMBERS
from foldgauge.network import Network, sigmoid
from training.corpus import KnownPool
from training.data import SEED
from training.fitting import fit_network

RESIDUES_PER_MODEL = 60


def fit_judges(pools: Sequence[KnownPool]) -> list[Network]:
    """Return networks that differ in their seed, fitted on a sample of residues of each model."""
    random, inputs, labels = np.random.default_rng(SEED), [], []
    for pool in pools:
        for number, model in enumerate(pool.models()):
            has = model.structure.present[pool.target.modelled]
            distances = pool.distances[number, has]
            whole = np.full(len(distances), pool.gdt_ts_present[number])
            truth = np.c_[distances[:, None] < CUTOFFS, pool.local_lddt[number, has], whole]
            chosen = random.choice(
                np.flatnonzero(np.isfinite(truth).all(axis=1)), RESIDUES_PER_MODEL
            )
            inputs.append(evidence(model)[chosen])
            labels.append(truth[chosen])
    rows, truths = np.vstack(inputs), np.vstack(labels)
    emphasis = np.r_[np.ones(len(CUTOFFS)), 3, 3]
    return [
        fit_network(
            rows,
            (64, 32, truths.shape[1]),
            lambda logits, batch: (sigmoid(logits) - truths[batch]) * emphasis,
            epochs=3,
            decay=0.3,
            dropout=0.25,
            seed=SEED + member,
        )
        for member in range(MEMBERS)
    ]
