"""From the atoms of a file to polymer chains: what counts as a residue, an atom and a chain."""

import functools
import hashlib
from dataclasses import dataclass

import gemmi
import numpy as np

from foldgauge_ingest import limits
from foldgauge_ingest.structures.continuity import MAX_CA_STEP, in_chain_order, split_copies
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain
from foldgauge_schemas.residues import (
    CA,
    LETTERS,
    NUCLEOTIDE_SLOTS,
    NUCLEOTIDES,
    POLYMER_ATOM_NAMES,
    POLYMER_LETTERS,
    RESIDUE_NAMES,
    SLOTS,
    UNKNOWN,
    C,
    N,
)

# Å. Conformers of a CA that are closer than this are one position, and the first stands, as in
# the TMscore program.
_COORDINATE_ERROR = 0.25

_PARENTS = {
    **dict.fromkeys(["HID", "HIE", "HIP", "HSD", "HSE", "HSP", "HIH"], "H"),
    **dict.fromkeys(["CYX", "CYM", "CYD", "CYZ", "SEC"], "C"),
    **dict.fromkeys(["LYN", "LSN", "PYL"], "K"),
    **{"ASH": "D", "GLH": "E", "ARN": "R", "TYM": "Y"},
    **{"ADE": "a", "CYT": "c", "GUA": "g", "THY": "t", "URA": "u", "URI": "u"},
    **{
        kind + base + end: base.lower()
        for kind in ("", "D", "R")
        for base in "ACGTU"
        for end in ("", "3", "5")
    },
}
_ATOM_ALIASES = {"OT1": "O", "OC1": "O", "O1": "O", "OT2": "OXT", "OC2": "OXT", "O2": "OXT"}
_ALIASES_BY_PARENT = {("I", "CD"): "CD1", ("M", "SE"): "SD", ("C", "SE"): "SG"}
_NUCLEOTIDE_ALIASES = {"O1P": "OP1", "O2P": "OP2", "C5M": "C7", "C5A": "C7"}
_OTHER, _HYDROGEN = -1, -2
_MAX_C3_STEP = 9.0  # Å between the C3' atoms of bonded nucleotides.
_LIGANDS = "ligands are not scored; waters and unknown atoms are dropped"


@dataclass(frozen=True)
class FileChains:
    """The polymer chains of one MODEL, and what was dropped or repaired to get them."""

    chains: tuple[Chain, ...]
    note: str

    def atoms_key(self) -> str:
        """Return a hash that is equal for the same atoms, whatever the format and the header."""
        return hashlib.sha256(b"".join(c.atoms.tobytes() for c in self.chains)).hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class AtomTable:
    """One row an atom, as gemmi gives them."""

    models: np.ndarray
    serials: np.ndarray
    chains: np.ndarray
    numbers: np.ndarray
    insertion_codes: np.ndarray
    residue_names: np.ndarray
    hetero: np.ndarray
    names: np.ndarray
    altlocs: np.ndarray
    occupancies: np.ndarray
    b_factors: np.ndarray
    xyz: np.ndarray

    def take(self, rows: np.ndarray) -> "AtomTable":
        return AtomTable(**{name: column[rows] for name, column in vars(self).items()})

    def in_serial_order(self) -> "AtomTable":
        return self.take(np.argsort(self.serials, kind="stable"))

    def residue_keys(self) -> np.ndarray:
        """Return a number for each atom's residue: its chain, number and insertion code."""
        chains = np.unique(self.chains, return_inverse=True)[1] << 48
        numbers = (self.numbers.astype(np.int64) + 2**31) << 16
        keys: np.ndarray = (
            chains | numbers | (self.insertion_codes.astype(np.uint8) * np.int64(256))
        )
        return keys

    def repeats_residues(self) -> bool:
        """Whether a CA comes twice with the same alternative location."""
        ca = self.take(
            np.flatnonzero(
                np.isin(self.names, [b"CA", b"C3'", b"C3*"]) & (self.residue_names != b"CA")
            )
        )
        keys = ca.residue_keys() | ca.altlocs.astype(np.uint8)
        return len(set(keys.tolist())) < len(keys)


def _codes(names: np.ndarray) -> tuple[list[bytes], np.ndarray]:
    distinct, index = np.unique(names.astype("S8").view(np.uint64), return_inverse=True)
    return distinct.view("S8").tolist(), index


@functools.lru_cache(maxsize=4096)
def _residue_type(name: bytes) -> int:
    """Return the type of a residue's parent; UNKNOWN if unlisted, _OTHER if no amino acid."""
    text = name.decode("ascii", "replace").upper()
    listed = gemmi.find_tabulated_residue(text)
    if text in _PARENTS:
        return POLYMER_LETTERS.index(_PARENTS[text])
    if listed and listed.is_nucleic_acid():
        base = listed.one_letter_code.lower()
        return POLYMER_LETTERS.index(base if base in NUCLEOTIDES else "n")
    if listed and listed.found() and not listed.is_amino_acid():
        return _OTHER
    letter = listed.one_letter_code.upper() if listed else "X"
    return LETTERS.index(letter) if letter in LETTERS else UNKNOWN


@functools.lru_cache(maxsize=4096)
def _slots(name: bytes) -> tuple[int, ...]:
    """Return an atom's slot in each residue type, and last in what is no amino acid."""
    text = name.decode("ascii", "replace").upper()
    missing = _HYDROGEN if text.lstrip("0123456789").startswith(("H", "D")) else _OTHER
    slots = []
    for letter, names in zip(POLYMER_LETTERS, POLYMER_ATOM_NAMES, strict=True):
        aliases = _NUCLEOTIDE_ALIASES if letter in NUCLEOTIDES else _ATOM_ALIASES
        own = _ALIASES_BY_PARENT.get((letter, text)) or aliases.get(text, text.replace("*", "'"))
        slots.append(names.index(own) if own and own in names else missing)
    return (*slots, _OTHER)


def polymer_chains(table: AtomTable) -> FileChains:
    """Keep the heavy atoms of polymers, one conformer each, and part them into chains."""
    residue_names, residue_index = _codes(table.residue_names)
    atom_names, atom_index = _codes(table.names)
    types = np.array([_residue_type(name) for name in residue_names])[residue_index]
    slots = np.array([_slots(name) for name in atom_names])[atom_index, types]
    notes = {
        "hydrogens dropped": (slots == _HYDROGEN).any(),
        _LIGANDS: (slots == _OTHER).any(),
        "modified or force-field residues read as their parents": any(
            0 <= _residue_type(name) < UNKNOWN and name.decode() not in RESIDUE_NAMES
            for name in residue_names
        ),
    }
    kept = np.flatnonzero(slots >= 0)
    if len(kept) < len(slots):
        table, types, slots = table.take(kept), types[kept], slots[kept]

    chain_names, chain_of = np.unique(table.chains, return_inverse=True)
    if table.repeats_residues():
        # Copies under one chain ID: each starts where the numbers fall back.
        restarts = np.diff(table.numbers, prepend=table.numbers[:1]) < 0
        chain_of = chain_of + len(chain_names) * np.cumsum(restarts)
    chain_of = 2 * chain_of + (types > UNKNOWN)
    chains = []
    for first in np.sort(np.unique(chain_of, return_index=True)[1]):
        rows = np.flatnonzero(chain_of == chain_of[first])
        chain = _chain(table.take(rows), types[rows], slots[rows], notes)
        if chain.sequence:
            chains += split_copies(in_chain_order(chain))
    return FileChains(tuple(chains), "; ".join(note for note, applies in notes.items() if applies))


def _chain(table: AtomTable, types: np.ndarray, slots: np.ndarray, notes: dict[str, bool]) -> Chain:
    width = NUCLEOTIDE_SLOTS if types[0] > UNKNOWN else SLOTS
    _, first, residue_of = np.unique(table.residue_keys(), return_index=True, return_inverse=True)
    residue_of = np.argsort(np.argsort(first))[residue_of]
    # Of an atom's conformers, the one with the highest occupancy wins, and the first on a tie.
    order = np.argsort(-table.occupancies, kind="stable")
    ca_rows = order[slots[order] == CA]
    with_ca, best = np.unique(residue_of[ca_rows], return_index=True)
    ca_rows = ca_rows[best]
    residue_types = np.full(len(first), _OTHER)
    residue_types[with_ca] = types[ca_rows]
    order = order[types[order] == residue_types[residue_of[order]]]
    places, best = np.unique(residue_of[order] * width + slots[order], return_index=True)
    atoms = np.full((len(first) * width, 3), np.nan, dtype=np.float32)
    atoms[places] = table.xyz[order[best]]
    atoms = atoms.reshape(-1, width, 3)[with_ca]
    every_ca = np.flatnonzero(slots == CA)
    first_ca = table.xyz[every_ca[np.unique(residue_of[every_ca], return_index=True)[1]]]
    same_place = np.linalg.norm(first_ca - atoms[:, CA], axis=1) < _COORDINATE_ERROR
    atoms[same_place, CA] = first_ca[same_place]
    if len(places) < len(order):
        notes["alternative conformers or repeated atoms dropped"] = True
    if len(with_ca) < len(first):
        notes["residues without a CA dropped"] = True

    in_chain = ~_is_ligand(table.take(ca_rows), types[ca_rows], atoms)
    if not in_chain.all():
        notes[_LIGANDS] = True
    ca_rows, name = ca_rows[in_chain], table.chains[0].decode("ascii", "replace")
    if len(ca_rows) > limits.MAX_CHAIN_RESIDUES:
        raise InputError(
            f"a chain has {len(ca_rows):,} residues, past the limit of "
            f"{limits.MAX_CHAIN_RESIDUES:,}. Cut it into domains."
        )
    b_factors = table.b_factors[ca_rows]
    codes = np.clip(table.insertion_codes[ca_rows], ord(" "), ord("~")).astype(np.uint8)
    return Chain(
        name=name,
        sequence="".join(POLYMER_LETTERS[t] for t in types[ca_rows].tolist()),
        numbers=table.numbers[ca_rows],
        insertion_codes=codes.tobytes().decode(),
        atoms=atoms[in_chain],
        b_factors=b_factors if np.ptp(table.b_factors) > 0 else np.full_like(b_factors, np.nan),
    )


def _is_ligand(ca: AtomTable, types: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Mark free amino acids, and ligands such as SAM that have an amino acid's atom names."""
    is_nucleic = atoms.shape[1] == NUCLEOTIDE_SLOTS
    longest = _MAX_C3_STEP if is_nucleic else MAX_CA_STEP
    steps = np.linalg.norm(np.diff(ca.xyz, axis=0), axis=1) < longest
    linked = np.zeros(len(types), dtype=bool)
    linked[1:] |= steps
    linked[:-1] |= steps
    if is_nucleic:
        return np.asarray(ca.hetero & ~linked)
    standard = ca.residue_names == np.array(RESIDUE_NAMES, dtype="S8")[types]
    doubtful = np.where(types == UNKNOWN, ~standard, ca.hetero & standard)
    no_backbone = np.isnan(atoms[:, [N, C], 0]).all(axis=1)
    ligand: np.ndarray = doubtful & (~linked | (ca.hetero & no_backbone))
    return ligand
