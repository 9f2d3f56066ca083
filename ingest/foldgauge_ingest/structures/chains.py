"""From the atoms of a file to polymer chains: what counts as a residue, an atom and a chain."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from foldgauge_ingest import limits
from foldgauge_ingest.structures import naming
from foldgauge_ingest.structures.atom_table import AtomTable, changes
from foldgauge_ingest.structures.continuity import (
    MAX_CA_STEP,
    chain_order,
    possible_ends,
    split_copies,
    take_residues,
)
from foldgauge_ingest.structures.tokens import Tokens, tokens_of
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain
from foldgauge_schemas.residues import (
    CA,
    CB,
    NUCLEOTIDE_BACKBONE,
    NUCLEOTIDE_SLOTS,
    POLYMER_LETTERS,
    SLOTS,
    UNKNOWN,
    C,
    N,
)

# Å. Conformers of a CA that are closer than this are one position, and the first stands, as in
# the TMscore program.
_COORDINATE_ERROR = 0.25
_P, _O3 = NUCLEOTIDE_BACKBONE.index("P"), NUCLEOTIDE_BACKBONE.index("O3'")
_PLACEHOLDER = -3
_LETTERS = np.frombuffer(POLYMER_LETTERS.encode(), np.uint8)
_TER = "a TER at a break parts a chain only from what is not of the target's sequence"
_LIGANDS = "ligands are not scored"


@dataclass(frozen=True, eq=False)
class FileChains:
    """The polymer chains of one MODEL, and what was dropped or repaired to get them.

    `tokens` and `cb_b_factors` serve to lay a predictor's confidence out, and are there only when
    the file has just been read. The latter has a value for each residue of all the chains.
    """

    chains: tuple[Chain, ...]
    note: str
    tokens: Tokens = field(default_factory=Tokens)
    cb_b_factors: np.ndarray | None = None

    def atoms_key(self) -> str:
        """Return a hash that is equal for the same atoms, whatever the format and the header."""
        return hashlib.sha256(b"".join(c.atoms.tobytes() for c in self.chains)).hexdigest()[:32]


def polymer_chains(table: AtomTable) -> FileChains:
    """Keep the heavy atoms of polymers, one conformer each, and part them into chains."""
    notes: dict[str, object] = {}
    types, slots = _types_and_slots(table, notes)
    kept = np.flatnonzero(slots >= 0)
    if not len(kept):
        return FileChains((), "")
    chain_of, residue_of = _residues(table, types, kept, slots)
    sources = _conformers(table, types, kept, slots, residue_of, notes)
    runs = table.run_of[_anchors(sources)]
    # Where a slot is empty its source is -1, which finds NaN here.
    xyz = np.concatenate([table.xyz, np.full((1, 3), np.nan, np.float32)])

    chains, taken = [], []
    in_chains = chain_of[runs]
    order = np.argsort(in_chains, kind="stable")
    for rows in np.split(order, np.flatnonzero(changes(in_chains[order]))[1:]) if len(runs) else ():
        own = sources[rows, : NUCLEOTIDE_SLOTS if types[runs[rows[0]]] > UNKNOWN else SLOTS]
        is_ligand = _is_ligand(table, types, runs[rows], own, xyz)
        if is_ligand.any():
            notes[_LIGANDS], own = True, own[~is_ligand]
        if len(own):
            chain, own = _chain(table, types, own, xyz)
            chains += split_copies(chain)
            taken.append(own[:, : CB + 1])
    if not chains:
        return FileChains((), "")
    notes[_TER] = any(chain.ends for chain in chains)
    centres = np.concatenate(taken)
    runs = table.run_of[_anchors(centres)]
    has_cb = (centres[:, CB] >= 0) & (types[runs] <= UNKNOWN)
    return FileChains(
        tuple(chains),
        "; ".join(note for note, applies in notes.items() if applies),
        tokens_of(table, types, runs),
        table.b_factors[np.where(has_cb, centres[:, CB], _anchors(centres))],
    )


def _types_and_slots(table: AtomTable, notes: dict[str, object]) -> tuple[np.ndarray, np.ndarray]:
    """Return each run's type, and each atom's slot. Both are negative for what is not kept."""
    by_name = {name: naming.type_of_name(name) for name in set(table.residue_names)}
    types = np.fromiter(map(by_name.__getitem__, table.residue_names), np.int64)
    atom_names, name_of = table.distinct_names()
    if naming.UNLISTED in by_name.values():
        starts = np.searchsorted(table.run_of, np.arange(len(types) + 1))
        has_side_chains = any(name.strip() == b"CG" for name in atom_names)
        for run in np.flatnonzero(types == naming.UNLISTED):
            names = frozenset(table.names[starts[run] : starts[run + 1]].tolist())
            types[run] = naming.type_of_atoms(names, has_side_chains=has_side_chains)
    slot_table = np.frombuffer(b"".join(map(naming.slots_of, atom_names)), np.int8)
    width, atom_types = len(slot_table) // len(atom_names), types[table.run_of]
    slots = slot_table[name_of * width + (types % width)[table.run_of]]
    in_polymer, placeholders = atom_types >= 0, table.placeholders()
    slots[placeholders[slots[placeholders] >= 0]] = _PLACEHOLDER

    dropped = slots[(slots < 0) & in_polymer]
    notes["hydrogens dropped"] = naming.HYDROGEN in dropped
    notes["unknown atoms dropped"] = naming.OTHER_ATOM in dropped
    notes["placeholders for unresolved atoms dropped"] = _PLACEHOLDER in dropped
    notes["waters dropped"] = naming.WATER in by_name.values()
    notes[_LIGANDS] = naming.LIGAND in types
    notes["modified or force-field residues read as their parents"] = (
        not naming.STANDARD_NAMES.issuperset(by_name)
        and any(
            0 <= own != UNKNOWN and name not in naming.STANDARD_NAMES
            for name, own in zip(table.residue_names, types.tolist(), strict=True)
        )
    )
    is_far = ~(np.abs(table.xyz) < limits.MAX_COORDINATE)
    is_far[placeholders[np.isfinite(table.xyz[placeholders]).all(axis=1)]] = False
    if is_far.any():
        raise InputError(
            f"some coordinates are not finite numbers under {limits.MAX_COORDINATE:,.0f} Å. "
            "Write the model again."
        )
    return types, slots


def _in_order_of_appearance(keys: np.ndarray) -> np.ndarray:
    """Number the distinct keys from 0, as they first come."""
    if (keys[1:] >= keys[:-1]).all():
        return np.cumsum(changes(keys), dtype=np.int64) - 1
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).take(index)


def _residues(
    table: AtomTable, types: np.ndarray, kept: np.ndarray, slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Number the chain and the residue of each run that has atoms among the `kept`."""
    ids = {name: index for index, name in enumerate(dict.fromkeys(table.chains))}
    chain_of = 2 * np.fromiter(map(ids.__getitem__, table.chains), np.int64) + (types > UNKNOWN)
    runs = table.run_of[kept]
    runs = runs[changes(runs)]
    numbers = table.numbers.astype(np.int64)
    in_chain = ((numbers + 2**31) << 8) | table.insertion_codes
    ca = np.flatnonzero(slots == CA)
    conformers = np.sort((((chain_of << 40) | in_chain)[table.run_of[ca]] << 8) | table.altlocs[ca])
    if not changes(conformers).all():
        # Copies under one chain ID: each starts where the numbers fall back.
        restarts = np.diff(numbers[runs], prepend=numbers[runs[0]]) < 0
        chain_of[runs] += 2 * len(ids) * np.cumsum(restarts)
    chain_of[runs] = _in_order_of_appearance(chain_of[runs])
    residue_of = np.zeros_like(chain_of)
    residue_of[runs] = _in_order_of_appearance(((chain_of << 40) | in_chain)[runs])
    return chain_of, residue_of


def _conformers(
    table: AtomTable,
    types: np.ndarray,
    kept: np.ndarray,
    slots: np.ndarray,
    residue_of: np.ndarray,
    notes: dict[str, object],
) -> np.ndarray:
    """Return the atom that fills each slot of each residue that has a CA or a P, or -1."""
    count = int(residue_of.max()) + 1
    if count > limits.MAX_COMPLEX_RESIDUES:
        raise InputError(
            f"it has {count:,} residues, past the limit of {limits.MAX_COMPLEX_RESIDUES:,}."
        )
    width = NUCLEOTIDE_SLOTS if types.max() > UNKNOWN else SLOTS
    residues = residue_of[table.run_of]

    def filled_by(atoms: np.ndarray) -> np.ndarray:
        """Where several atoms have one place, the last is left in it."""
        sources = np.full(count * width, -1)
        sources[residues[atoms] * width + slots[atoms]] = atoms
        return sources.reshape(count, width)

    sources = filled_by(kept)
    if np.count_nonzero(sources >= 0) < len(kept):
        notes["alternative conformers or repeated atoms dropped"] = True
        first = filled_by(kept[::-1])[:, CA]
        # The highest occupancy wins, and the first on a tie. CA's tells which amino acid it is.
        rising = kept[np.argsort(-table.occupancies[kept], kind="stable")[::-1]]
        atom_types = types[table.run_of]
        winners = atom_types[_anchors(filled_by(rising))]
        sources = filled_by(rising[atom_types[rising] == winners[residues[rising]]])
        apart = np.linalg.norm(table.xyz[first] - table.xyz[sources[:, CA]], axis=1)
        is_one = (apart < _COORDINATE_ERROR) & (first >= 0)
        table.xyz[sources[is_one, CA]] = table.xyz[first[is_one]]
    # A strand often ends in a nucleotide of which only the phosphate is resolved.
    is_phosphate = (sources[:, _P] >= 0) & (types[table.run_of[sources[:, _P]]] > UNKNOWN)
    has_ca = (sources[:, CA] >= 0) | is_phosphate
    notes["residues without a CA dropped"] = not has_ca.all()
    return sources.compress(has_ca, axis=0)


def _anchors(sources: np.ndarray) -> np.ndarray:
    """Return the atom that stands for each residue: CA or C3', or else P."""
    return np.where(sources[:, CA] >= 0, sources[:, CA], sources[:, _P])


def _is_ligand(
    table: AtomTable, types: np.ndarray, runs: np.ndarray, sources: np.ndarray, xyz: np.ndarray
) -> np.ndarray:
    """Mark free amino acids and nucleotides, and ligands such as SAM or ATP with their atoms."""
    hetero = table.hetero[runs]
    names = list(map(table.residue_names.__getitem__, runs.tolist()))
    if not hetero.any() and naming.STANDARD_NAMES.issuperset(names):
        return np.zeros(len(runs), dtype=bool)
    is_nucleic = sources.shape[1] == NUCLEOTIDE_SLOTS
    before, after = (_O3, _P) if is_nucleic else (CA, CA)
    steps = np.linalg.norm(xyz[sources[:-1, before]] - xyz[sources[1:, after]], axis=1)
    bonds = np.concatenate([[False], steps < MAX_CA_STEP, [False]])
    is_standard = np.array([name in naming.STANDARD_NAMES for name in names])
    is_unlisted = np.array([naming.type_of_name(name) == naming.UNLISTED for name in names])
    is_unknown = (types[runs] == UNKNOWN) & ~is_standard
    doubtful = is_unknown | (hetero & (is_standard | is_unlisted | is_nucleic))
    no_backbone = (sources[:, [N, C]] < 0).all(axis=1) & (not is_nucleic)
    ligand: np.ndarray = doubtful & (~(bonds[:-1] | bonds[1:]) | (hetero & no_backbone))
    return ligand


def _chain(
    table: AtomTable, types: np.ndarray, sources: np.ndarray, xyz: np.ndarray
) -> tuple[Chain, np.ndarray]:
    """Return a chain, and `sources` in its order."""
    ca = _anchors(sources)
    runs, b_factors = table.run_of[ca], table.b_factors[ca]
    if (b_factors == b_factors[0]).all() and np.ptp(table.b_factors[sources[sources >= 0]]) == 0:
        b_factors = np.full_like(b_factors, np.nan)
    chain = Chain(
        name=table.chains[runs[0]].decode("ascii", "replace"),
        sequence=_LETTERS[types[runs]].tobytes().decode(),
        numbers=table.numbers[runs],
        insertion_codes=table.insertion_codes[runs].clip(ord(" "), ord("~")).tobytes().decode(),
        atoms=xyz.take(sources, axis=0),
        b_factors=b_factors,
    )
    if (order := chain_order(chain)) is not None:
        chain, sources, runs = take_residues(chain, order), sources[order], runs[order]
    if table.sections[runs[0]] != table.sections[runs[-1]]:
        marks = np.flatnonzero(changes(table.sections[runs]))[1:]
        chain = replace(chain, ends=possible_ends(chain, marks))
    return chain, sources
