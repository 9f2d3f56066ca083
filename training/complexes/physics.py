"""Learns what tells a true interface from a docking decoy, for `interface_physics`."""

import numpy as np

from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.methods.features.interface_physics import interface_sums, physics_inputs
from foldgauge.truth.judge import judge_of
from foldgauge_schemas.records import Native
from training.complexes.docking import docking_decoys
from training.complexes.lines import Rows, fit_line
from training.complexes.partners import (
    Partners,
    crystal_partners,
    domain_partners,
    peptide_partners,
)
from training.complexes.pools import pool_proteins
from training.data import SEED, training_chains, usable_chains
from training.homology import resemble

_CHAINS_A_PEPTIDE = 12
_WORTH = {"chains": 2.0, "domains": 1.0, "peptide": 0.7}
_WEIGHT_SPREAD = 0.15  # Of the log-odds, for one standard deviation of an input.


def all_partners() -> list[Partners]:
    """Return the pairs to learn from. None resembles a protein of the real complexes."""
    chains = training_chains()
    found = [
        *crystal_partners(usable_chains()),
        *filter(None, map(domain_partners, chains)),
        *filter(None, map(peptide_partners, chains[::_CHAINS_A_PEPTIDE])),
    ]
    return [
        pair
        for pair in found
        if not any(resemble(pair.native.sequence, protein) for protein in pool_proteins())
    ]


def simulate(pair: Partners, number: int) -> Rows:
    """Dock a pair, and return each decoy's `physics_inputs` and DockQ."""
    positions = np.concatenate([np.arange(chain.length) for chain in pair.native.chains])
    judge = judge_of(Native(pair.native, positions), ["dockq_wave"])
    decoys = list(docking_decoys(pair.native, np.random.default_rng([SEED, number])))
    sums = np.array([interface_sums(PreparedComplex(decoy))[0, 1] for decoy in decoys])
    truths = np.array([judge(decoy).measures["dockq_wave"] for decoy in decoys])
    return Rows(physics_inputs(sums), truths, np.full(len(decoys), _WORTH[pair.kind] / 4))


def fit_on(pools: list[Rows]) -> dict[str, np.ndarray]:
    """Return the arrays of `binding_odds`."""
    inputs = np.vstack([pool.inputs for pool in pools])
    middle, spread = inputs.mean(axis=0), inputs.std(axis=0)
    scaled = [Rows((pool.inputs - middle) / spread, pool.truths, pool.weights) for pool in pools]
    line = fit_line(scaled, [(0, _WEIGHT_SPREAD)] * len(middle) + [(0, 3)], pool_spread=0.5)
    weights = line[:-1] / spread
    limits = np.quantile(inputs, [0.001, 0.999], axis=0)
    return {"line": np.r_[weights, line[-1] - weights @ middle], "limits": limits}


def fit_physics() -> dict[str, np.ndarray]:
    """Simulate and fit. Print how well the families that a trial fit left out are ranked."""
    partners = all_partners()
    pools = [simulate(pair, number) for number, pair in enumerate(partners)]
    left_out = np.array([pair.family % 4 == 0 for pair in partners])
    line = fit_on([pool for pool, out in zip(pools, left_out, strict=True) if not out])["line"]
    tested = [pool for pool, out in zip(pools, left_out, strict=True) if out]
    picked = np.array([pool.truths[np.argmax(pool.inputs @ line[:-1])] for pool in tested])
    by_chance = np.mean([pool.truths >= 0.49 for pool in tested])
    print(
        f"  {len(pools)} pairs. In {len(tested)} held out, the first pick is of medium quality or "
        f"better in {np.mean(picked >= 0.49):.0%}; a random one in {by_chance:.0%}."
    )
    return fit_on(pools)
