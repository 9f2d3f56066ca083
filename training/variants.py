"""Copies of real models that differ in their finish and not in their fold.

With them the network learns that tidy side chains, or none, do not change a model's GDT-TS.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from foldgauge.geometry.frames import lengths
from foldgauge.geometry.side_chains import complete, repack
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA, CB, OXT, SLOTS
from training.corpus import SIMULATED, Example, KnownPool, example
from training.relaxation import relieve_clashes

MOST_A_POOL = 20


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


def roughened(structure: Structure) -> Structure:
    """Return the structure with most side chains turned at random."""
    random, atoms = np.random.default_rng(len(structure.sequence)), complete(structure).atoms.copy()
    stems = np.nan_to_num(atoms[:, CB] - atoms[:, CA], nan=1)
    angles = random.uniform(-np.pi, np.pi, len(atoms)) * (random.random(len(atoms)) < 0.7)
    angles[np.array(list(structure.sequence)) == "P"] = 0
    turns = Rotation.from_rotvec(stems * (angles / lengths(stems))[:, None]).as_matrix()
    atoms[:, CB:OXT] = (atoms[:, CB:OXT] - atoms[:, [CB]]) @ turns + atoms[:, [CB]]
    return relieve_clashes(Structure(structure.sequence, atoms), 5)


FINISHES: dict[str, Callable[[Structure], Structure]] = {
    "relaxed": relaxed,
    "repacked and relaxed": lambda structure: relaxed(repack(structure)),
    "roughened": roughened,
    "CA only": ca_only,
}


def variants(pool: KnownPool, random: np.random.Generator) -> Iterator[tuple[int, Example]]:
    """Yield one variant each of some of a real pool's full-atom models, after the model's row."""
    traces = [np.isnan(np.delete(e.structure.atoms, CA, 1)).all() for e in pool.examples]
    rows = random.permutation(np.flatnonzero(~np.array(traces)))
    for row in rows[: MOST_A_POOL * (pool.kind != SIMULATED)]:
        finish, model = list(FINISHES.values())[random.integers(len(FINISHES))], pool.examples[row]
        yield row, example(finish(model.structure), model.confidence, pool.native, pool.target)
