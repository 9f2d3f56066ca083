"""What the names of residues and atoms mean. A type is an index in `POLYMER_LETTERS`."""

import functools

import gemmi

from foldgauge_schemas.residues import (
    BASES,
    LETTERS,
    NUCLEOTIDES,
    POLYMER_ATOM_NAMES,
    POLYMER_LETTERS,
    RESIDUE_NAMES,
    SIDE_CHAINS,
    UNKNOWN,
)

LIGAND, WATER, UNLISTED = -1, -2, -3
"""The types of what is no residue, and of a name that only the atoms can explain."""
OTHER_ATOM, HYDROGEN = -1, -2
"""The slots of atoms that are not kept."""
STANDARD_NAMES = frozenset(
    name.encode() for name in (*RESIDUE_NAMES, *"ACGUN", "DA", "DC", "DG", "DT", "DN")
)

_PARENTS = {
    **dict.fromkeys(["HID", "HIE", "HIP", "HSD", "HSE", "HSP", "HIH"], "H"),
    **dict.fromkeys(["CYX", "CYM", "CYD", "CYZ", "SEC"], "C"),
    **dict.fromkeys(["LYN", "LSN", "PYL"], "K"),
    **{"ASH": "D", "GLH": "E", "ARN": "R", "TYM": "Y"},
    **{"ADE": "a", "CYT": "c", "GUA": "g", "THY": "t", "URA": "u", "T": "t"},
    **dict(zip(RESIDUE_NAMES, LETTERS, strict=True)),
}
_WATERS = {"HOH", "DOD", "WAT", "H2O", "SOL", "TIP", "TIP3", "TIP4", "TIP5", "SPC", "T3P", "T4P"}
_ATOM_ALIASES = {"OT1": "O", "OC1": "O", "O1": "O", "OT2": "OXT", "OC2": "OXT", "O2": "OXT"}
_NUCLEOTIDE_ALIASES = {"O1P": "OP1", "O2P": "OP2", "C5M": "C7", "C5A": "C7"}
_ALIASES_BY_PARENT = {("I", "CD"): "CD1", ("M", "SE"): "SD", ("C", "SE"): "SG"}
_OWN_ATOMS = {
    letter: set(names.split())
    for letter, names in (*zip(LETTERS, SIDE_CHAINS.values(), strict=True), *BASES.items())
}


def _text(name: bytes) -> str:
    return name.decode("ascii", "replace").strip().upper()


@functools.lru_cache(maxsize=4096)
def type_of_name(name: bytes) -> int:
    """Return the type of a residue's parent, or LIGAND, WATER or UNLISTED."""
    text = _text(name)
    # A force field's fourth letter marks a state or a chain's end, as in LYSH and NASP.
    for spelling in (text, text[:3], text[1:]) if len(text) == 4 else (text,):
        if spelling in _PARENTS:
            return POLYMER_LETTERS.index(_PARENTS[spelling])
    if text in _WATERS:
        return WATER
    listed = gemmi.find_tabulated_residue(text)
    if not (listed and listed.found()):
        return UNLISTED
    if listed.is_nucleic_acid():
        base = listed.one_letter_code.lower()
        return POLYMER_LETTERS.index(base) if base in NUCLEOTIDES else UNLISTED
    if listed.is_amino_acid():
        letter = listed.one_letter_code.upper()
        return LETTERS.index(letter) if letter in LETTERS else UNKNOWN
    return LIGAND


def _standard_atom(text: str, letter: str) -> str:
    aliases = _NUCLEOTIDE_ALIASES if letter in NUCLEOTIDES else _ATOM_ALIASES
    return _ALIASES_BY_PARENT.get((letter, text)) or aliases.get(text, text.replace("*", "'"))


def is_hydrogen(name: bytes) -> bool:
    return _text(name).lstrip("0123456789").startswith(("H", "D"))


@functools.lru_cache(maxsize=4096)
def slots_of(name: bytes) -> bytes:
    """Return, as int8, an atom's slot in each type. Indices -1 and -2 are LIGAND and WATER."""
    text, missing = _text(name), HYDROGEN if is_hydrogen(name) else OTHER_ATOM
    slots = []
    for letter, names in zip(POLYMER_LETTERS, POLYMER_ATOM_NAMES, strict=True):
        own = _standard_atom(text, letter)
        slots.append(names.index(own) if own and own in names else missing)
    return bytes(slot % 256 for slot in (*slots, missing, missing))


@functools.lru_cache(maxsize=4096)
def type_of_atoms(names: frozenset[bytes], *, has_side_chains: bool) -> int:
    """Recognise a residue as the largest standard one whose atoms it has, or as a LIGAND.

    In a file that `has_side_chains`, their absence tells glycine and alanine.
    """
    texts = {_text(name).replace("*", "'") for name in names if not is_hydrogen(name)}
    if "CA" in texts:
        if len(texts & {"N", "C"}) == 1:
            return LIGAND  # A cap, such as an acetyl or methylamide group.
        letters = LETTERS
    elif {"C3'", "C4'", "O3'"} <= texts:
        letters = NUCLEOTIDES
    else:
        return LIGAND

    def fits(letter: str) -> bool:
        own = {_standard_atom(text, letter) for text in texts} - {"N", "CA", "C", "O", "OXT"}
        if letter in "GAP":  # Most other side chains have these atoms' names too.
            return own == _OWN_ATOMS[letter] and has_side_chains and "N" in texts
        return own >= _OWN_ATOMS[letter]

    return POLYMER_LETTERS.index(max(filter(fits, letters), key=lambda c: len(_OWN_ATOMS[c])))
