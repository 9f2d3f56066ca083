"""Models that no predictor should make. Unless it has seen some, a network may rate them highly."""

from collections.abc import Iterator

import numpy as np

from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA
from training.corpus import Example, KnownPool, example

MOST_A_POOL = 2


def damaged(structure: Structure, random: np.random.Generator) -> Structure:
    """Return the structure shaken, swollen or in pieces: all of it, or one stretch."""
    atoms, size = structure.atoms, len(structure.atoms)
    reach = np.exp(random.uniform(np.log(0.4), np.log(12)))  # Å
    pieces = np.searchsorted(
        np.sort(random.integers(size, size=random.integers(2, 12))), range(size)
    )
    ca = atoms[:, [CA]]
    shifts = (
        random.normal(0, reach, (size, 1, 3)),
        random.normal(0, reach / 3, atoms.shape),
        random.normal(0, reach, (12, 1, 3))[pieces],
        reach / 6 * (ca - np.nanmean(ca, axis=0)),
        reach / 6 * (atoms - np.nanmean(ca, axis=0)),
    )[random.integers(5)]
    start, stop = (0, size) if random.random() < 0.6 else np.sort(random.integers(size, size=2))
    moved = atoms.copy()
    moved[start:stop] += shifts[start:stop]
    return Structure(structure.sequence, moved)


def damaged_examples(pool: KnownPool, random: np.random.Generator) -> Iterator[Example]:
    """Yield damaged copies of a few of a pool's models, with their true scores."""
    for row in random.permutation(len(pool.examples))[:MOST_A_POOL]:
        model = pool.examples[row]
        yield example(damaged(model.structure, random), model.confidence, pool.native, pool.target)
