"""Records that pass between the layers. Lengths are in Å; NaN marks what is missing."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from foldgauge_schemas.residues import (
    CA,
    NUCLEOTIDE_SLOTS,
    POLYMER_ATOM_NAMES,
    SLOTS,
    polymer_types,
)


@dataclass(frozen=True, eq=False)
class ReadOnlyArrays:
    """A record whose arrays cannot be written to."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False


@dataclass(frozen=True, eq=False)
class Chain(ReadOnlyArrays):
    """One chain as a file has it. Each of the n residues has a CA, or a C3' or P.

    Attributes
    ----------
    numbers : ndarray of int32, shape (n,)
    insertion_codes : str
        One character a residue; a blank for none.
    atoms : ndarray of float32, shape (n, 15, 3)
        In the slots of `foldgauge_schemas.residues`.
    b_factors : ndarray of float32, shape (n,)
        Of the CA atoms; all NaN if the file has one value throughout.
    ends : tuple of int
        The residues that follow a TER at a break, and so may start another molecule.
    """

    name: str
    sequence: str
    numbers: np.ndarray
    insertion_codes: str
    atoms: np.ndarray
    b_factors: np.ndarray
    ends: tuple[int, ...] = ()


def join_chains(chains: Sequence[Chain]) -> Chain:
    """Return chains end to end, as one without a name."""
    width = max(chain.atoms.shape[1] for chain in chains)
    sequence = "".join(chain.sequence for chain in chains)
    atoms, start = np.full((len(sequence), width, 3), np.nan, dtype=np.float32), 0
    for chain in chains:
        atoms[start : start + len(chain.atoms), : chain.atoms.shape[1]] = chain.atoms
        start += len(chain.atoms)
    return Chain(
        "",
        sequence,
        np.concatenate([chain.numbers for chain in chains]),
        "".join(chain.insertion_codes for chain in chains),
        atoms,
        np.concatenate([chain.b_factors for chain in chains]),
    )


@dataclass(frozen=True)
class ChainSlot:
    """The place of one chain on a residue axis that holds a complex's chains end to end.

    Attributes
    ----------
    entity : int
        Equal for the copies of one sequence, and counted from 0 in the target.
    first_residue : int
        The number that the chain's first residue is shown with.
    is_spare : bool
        A copy beyond the target's stoichiometry, which only some models have.
    """

    name: str
    entity: int
    start: int
    length: int
    first_residue: int = 1
    is_spare: bool = False

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + self.length)


Part = tuple[int, int | None]
"""A chain, as (slot, None), or an interface, as (lower slot, higher slot)."""


@dataclass(frozen=True, eq=False)
class Structure(ReadOnlyArrays):
    """A chain or a complex laid out on a sequence of L residues: a row a residue, present or not.

    Attributes
    ----------
    atoms : ndarray of float32, shape (L, 15, 3), or (L, 23, 3) with DNA or RNA
        In the atom slots of `foldgauge_schemas.residues`.
    chains : tuple of ChainSlot
        Of a complex; empty for a single chain.
    """

    sequence: str
    atoms: np.ndarray
    chains: tuple[ChainSlot, ...] = ()

    def chain(self, slot: int) -> "Structure":
        """Return one chain of a complex by itself."""
        rows = self.chains[slot].rows
        letters = self.sequence[rows]
        return Structure(letters, self.atoms[rows, : None if letters.islower() else SLOTS])

    @property
    def ca(self) -> np.ndarray:
        """CA positions, shape (L, 3)."""
        return self.atoms[:, CA]

    @property
    def present(self) -> np.ndarray:
        """Which residues the structure has, shape (L,)."""
        present: np.ndarray = ~np.isnan(self.atoms[:, CA, 0])
        return present


def lay_out(
    source: Chain | Structure,
    positions: np.ndarray,
    sequence: str,
    chains: tuple[ChainSlot, ...] = (),
) -> Structure:
    """Put residue i of `source` in row `positions[i]` of `sequence`, leaving out those at -1.

    Where the residues differ, only atoms whose names both have are kept.
    """
    paired = np.flatnonzero(positions >= 0)
    rows = positions[paired]
    slots = SLOTS if sequence == sequence.upper() else NUCLEOTIDE_SLOTS
    atoms = np.full((len(sequence), slots, 3), np.nan, dtype=np.float32)
    atoms[rows, : source.atoms.shape[1]] = source.atoms[paired, :slots]
    own, theirs = polymer_types(source.sequence)[paired], polymer_types(sequence)[rows]
    for k in np.flatnonzero(own != theirs):
        names = POLYMER_ATOM_NAMES[own[k]]
        for slot, name in enumerate(POLYMER_ATOM_NAMES[theirs[k]][:slots]):
            kept = name and name in names
            atoms[rows[k], slot] = source.atoms[paired[k], names.index(name)] if kept else np.nan
    return Structure(sequence, atoms, chains)


CUT_OFF = -2
"""The position of a native's residue that no model is judged on. At -1, models lack it."""


@dataclass(frozen=True, eq=False)
class Native:
    """An experimental structure over its own M residues, and their indices in the target or -1.

    That of a complex has chain slots of its own, and the indices are within each chain's entity.
    """

    structure: Structure
    positions: np.ndarray

    @classmethod
    def of(
        cls, chain: Chain, positions: np.ndarray, chains: tuple[ChainSlot, ...] = ()
    ) -> "Native":
        atoms = np.where((positions == CUT_OFF)[:, None, None], np.nan, chain.atoms)
        return cls(Structure(chain.sequence, atoms, chains), positions)

    def target_rows(
        self, chains: Sequence[ChainSlot], mapping: Mapping[int, int | None]
    ) -> np.ndarray:
        """Return each residue's row in a complex, or -1. `mapping` gives each own slot's there."""
        rows = np.full(len(self.positions), -1)
        for own, theirs in mapping.items():
            at = self.structure.chains[own].rows
            if theirs is not None:
                rows[at] = np.where(
                    self.positions[at] >= 0, self.positions[at] + chains[theirs].start, -1
                )
        return rows

    def rows_of(self, model: Structure) -> Structure:
        """Lay a model of the target out on the native's residues."""
        rows = np.full(len(model.sequence), -1)
        paired = np.flatnonzero(self.positions >= 0)
        rows[self.positions[paired]] = paired
        return lay_out(model, rows, self.structure.sequence)

    def on_target(self, sequence: str) -> Structure:
        """Lay the native out on the target's sequence."""
        return lay_out(self.structure, self.positions, sequence)


@dataclass(frozen=True, eq=False)
class Target(ReadOnlyArrays):
    """All that a QA method may know about a target. There is no native here.

    Attributes
    ----------
    modelled : ndarray of bool, shape (L,)
        The range that is judged: the residues that most models have, or the user's choice.
    profile : ndarray of float32, shape (L, 20), or None
        Amino-acid frequencies from the user's PSSM or alignment.
    first_residue : int
        The number that the first letter of `sequence` is shown with.
    chains : tuple of ChainSlot
        Of a complex, whose `sequence` is its chains end to end; empty for a single chain.
    """

    name: str
    sequence: str
    modelled: np.ndarray
    profile: np.ndarray | None = None
    first_residue: int = 1
    chains: tuple[ChainSlot, ...] = ()


@dataclass(frozen=True, eq=False)
class Confidence(ReadOnlyArrays):
    """What a predictor says of its own model; None for whatever is not known.

    Attributes
    ----------
    plddt : float or None
        The mean over the scored residues, 0-100.
    own_score : float or None
        What the predictor ranks by. It cannot be compared between predictors.
    own_error : float or None
        The mean of `own_errors`.
    plddts, own_errors : ndarray, shape (L,), or None
        For each residue of the target: pLDDT on 0-100, and the error in Å that the predictor
        expects. NaN where the model lacks the residue.
    cb_plddts : ndarray, shape (L,), or None
        The pLDDT of CB (CA in glycine, C3' in nucleotides), in a complex that has one an atom.
    pae : array-like, shape (L, L), or None
        The expected error in Å of residue j, when the model is aligned on residue i; NaN where
        the model lacks either. Each `np.asarray(pae)` reads it from the predictor's file.
    pae_summary : ndarray, shape (k, C, C), or None
        What the built-in methods take from `pae`, by chain slots. The store keeps only this.
    chain_pair_iptm : ndarray, shape (C, C), or None
        By the target's chain slots; NaN where there is none.
    """

    predictor: str | None = None
    plddt: float | None = None
    ptm: float | None = None
    iptm: float | None = None
    own_score: float | None = None
    own_error: float | None = None
    plddts: np.ndarray | None = None
    own_errors: np.ndarray | None = None
    cb_plddts: np.ndarray | None = None
    pae: ArrayLike | None = None
    pae_summary: np.ndarray | None = None
    chain_pair_iptm: np.ndarray | None = None
    note: str = ""


CONFIDENCE_FIGURES = ("plddt", "ptm", "iptm", "own_score", "own_error")
"""The fields of `Confidence` that are one number a model."""


@dataclass(frozen=True, eq=False)
class Estimate(ReadOnlyArrays):
    """What one method says about one model.

    Attributes
    ----------
    score : float
        On 0-1; higher is better.
    raw_score : float or None
        The method's own figure, such as an energy, where that is not `score`.
    errors : ndarray, shape (L,), or None
        Predicted CA distance from the native, for each residue of the target.
    error_bounds : ndarray, shape (2, L), or None
        The 90% interval of `errors`.
    details : mapping
        Further finite numbers, kept in the store and given to dependent methods. The view
        `model_scores` shows `score_low`, `score_high`, `lddt`, `lddt_low` and `lddt_high`.
    interface_score : float or None
        Of a complex's interfaces together, on 0-1: CASP's QSCORE.
    parts : mapping
        The score, on 0-1, of each chain and interface of a complex.
    interface_chances : ndarray, shape (L,), or None
        The chance that a residue in the model's interface is in the true one; NaN for the others.
    lddts : ndarray, shape (L,), or None
        Each residue's predicted lDDT, on 0-1. It is kept only together with `errors`.
    """

    score: float
    raw_score: float | None = None
    errors: np.ndarray | None = None
    error_bounds: np.ndarray | None = None
    details: Mapping[str, float] = field(default_factory=dict)
    interface_score: float | None = None
    parts: Mapping[Part, float] = field(default_factory=dict)
    interface_chances: np.ndarray | None = None
    lddts: np.ndarray | None = None


@dataclass(frozen=True)
class Decision:
    """One choice made while selecting from a pool, with its reason in words."""

    step: str
    model: str | None
    outcome: str
    reason: str
    position: int | None = None


@dataclass(frozen=True)
class Rejection:
    """A file that was set aside."""

    path: str
    cause: str


def shape_key(ca: np.ndarray) -> int:
    """Return a number that is equal for equal CA traces, shape (L, 3) with NaN for gaps."""
    trace = np.nan_to_num(np.asarray(ca, dtype="<f4"), nan=np.inf)
    return int.from_bytes(hashlib.sha256(trace.tobytes()).digest()[:8], "little", signed=True)
