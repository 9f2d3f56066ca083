"""How predictors count a model's parts, which is how their tables are indexed.

A standard residue is one token, and a ligand has one for each heavy atom. So has a modified
residue in AlphaFold 3 and Boltz-1, while in Boltz-2 it is one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from foldgauge_ingest.structures.atom_table import AtomTable
from foldgauge_ingest.structures.naming import STANDARD_NAMES, WATER, is_hydrogen
from foldgauge_schemas.residues import UNKNOWN


@dataclass(frozen=True)
class Tokens:
    """What a model has besides standard residues. Rows count the residues of all its chains.

    Attributes
    ----------
    ligands : sequence of (row, atoms, starts_chain)
        Each comes before that row.
    modified : sequence of (row, atoms before CA or C1', atoms)
    """

    ligands: Sequence[list[int]] = field(default_factory=list)
    modified: Sequence[list[int]] = field(default_factory=list)

    def of_residues(self, residues: int, size: int) -> np.ndarray | None:
        """Return each residue's token, by whichever way of counting makes `size` of them."""
        for ligands, modified in ((self.ligands, self.modified), (self.ligands, ()), ((), ())):
            extra = np.zeros(residues + 1, dtype=np.int64)
            for row, atoms, _ in ligands:
                extra[row] += atoms
            for row, before, atoms in modified:
                extra[row : row + 2] += before, atoms - before - 1
            if residues + extra.sum() == size:
                return np.arange(residues) + np.cumsum(extra[:-1])
        return None

    def of_chains(self, lengths: Sequence[int], size: int) -> np.ndarray | None:
        """Return each polymer chain's place among `size` chains, which may include ligands."""
        rows = [row for row, _, starts_chain in self.ligands if starts_chain]
        places = np.arange(len(lengths))
        if size == len(lengths):
            return places
        if size == len(lengths) + len(rows) or (
            size > len(lengths) and set(rows) == {sum(lengths)}
        ):
            return places + np.searchsorted(rows, np.cumsum([0, *lengths[:-1]]), side="right")
        return None


def tokens_of(table: AtomTable, types: np.ndarray, runs: np.ndarray) -> Tokens:
    """Count the tokens of a model, given each run's type and the runs that are its residues."""
    is_ligand = types != WATER
    is_ligand[runs] = False
    if not is_ligand.any() and STANDARD_NAMES.issuperset(table.residue_names):
        return Tokens()
    starts = np.searchsorted(table.run_of, np.arange(len(types) + 1))

    def heavy_atoms(run: int) -> list[bytes]:
        names = [name.strip() for name in table.names[starts[run] : starts[run + 1]].tolist()]
        # A lone HG is mercury.
        return [name for name in names if not is_hydrogen(name)] if len(names) > 1 else names

    seen, ligands = {table.chains[run] for run in runs.tolist()}, []
    others = np.flatnonzero(is_ligand)
    for run, row in zip(others.tolist(), np.searchsorted(np.sort(runs), others), strict=True):
        if table.residue_names[run] not in STANDARD_NAMES or table.hetero[run]:
            ligands.append([int(row), len(heavy_atoms(run)), int(table.chains[run] not in seen)])
            seen.add(table.chains[run])
    modified = []
    for row, run in enumerate(runs.tolist()):
        if table.residue_names[run] not in STANDARD_NAMES:
            names, centre = heavy_atoms(run), b"C1'" if types[run] > UNKNOWN else b"CA"
            modified.append([row, names.index(centre) if centre in names else 0, len(names)])
    return Tokens(ligands, modified)
