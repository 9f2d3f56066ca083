"""Copies of real models that differ in their finish and not in their fold.

With them the network learns that tidy side chains, or none, do not change a model's GDT-TS.
"""

from collections.abc import Callable, Iterator

import numpy as np

from foldgauge.geometry.side_chains import complete, repack
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA, SLOTS
from training.corpus import SIMULATED, Example, KnownPool, example
from training.relaxation import relieve_clashes

MOST_A_POOL = 12


def relaxed(structure: Structure) -> Structure:
    """Return the structure with its overlapping atoms pushed apart."""
    return relieve_clashes(complete(structure), 20)


def ca_only(structure: Structure) -> Structure:
    """Return the structure's CA trace."""
    atoms = np.where((np.arange(SLOTS) == CA)[:, None], structure.atoms, np.float32(np.nan))
    return Structure(structure.sequence, atoms)


def stretched(structure: Structure) -> Structure:
    """Return the structure with each residue 1.5% larger, which changes all its bonds' lengths."""
    ca = structure.ca[:, None]
    return Structure(structure.sequence, ca + np.float32(1.015) * (structure.atoms - ca))


FINISHES: dict[str, Callable[[Structure], Structure]] = {
    "relaxed": relaxed,
    "repacked and relaxed": lambda structure: relaxed(repack(structure)),
    "CA only": ca_only,
}


def variants(pool: KnownPool, random: np.random.Generator) -> Iterator[Example]:
    """Yield one variant each of some of a real pool's full-atom models."""
    whole = [e for e in pool.examples if np.isfinite(np.delete(e.structure.atoms, CA, 1)).any()]
    for row in random.permutation(len(whole))[: MOST_A_POOL * (pool.kind != SIMULATED)]:
        finish = list(FINISHES.values())[random.integers(len(FINISHES))]
        yield example(finish(whole[row].structure), whole[row].confidence, pool.native, pool.target)
