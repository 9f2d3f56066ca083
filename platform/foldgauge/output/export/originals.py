"""What a model's file has besides the scored residues: ligands, modifications and other chains.

The records hold none of that, so it is read again from the file when a model is written.
"""

import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import gemmi
import numpy as np

from foldgauge.structure_files import NO_ESTIMATE, slots_of
from foldgauge_ingest.files.sources import entries_of, file_on_disk
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Structure

log = logging.getLogger("foldgauge")
# The reader's notes on a file from which it left such things out.
_HAS_MORE = re.compile("ligands are not|modified or force-field|not in the target dropped")
_ONE_OF_SEVERAL = re.compile(r"chosen of \d")
_CENTRES = ("CA", "C3'", "C3*")
_SAME_PLACE = 0.01  # Å


@dataclass(frozen=True)
class Original:
    """Where a model came from, and the reader's note on it. `content` is for one in memory."""

    path: str
    note: str | None
    content: bytes | None = None

    @property
    def has_more(self) -> bool:
        """Whether to read it again. A chain that was picked from a complex is written alone."""
        note = self.note or ""
        return bool(_HAS_MORE.search(note)) and not _ONE_OF_SEVERAL.search(note)


def read_again(originals: Mapping[str, Original]) -> dict[str, bytes]:
    """Return the content of those that have more, by name; empty where it cannot be read.

    An archive is gone through once.
    """
    wanted = {name: own for name, own in originals.items() if own.has_more}
    paths = {own.path for own in wanted.values() if own.content is None}
    contents = {}
    for file in filter(None, set(map(file_on_disk, paths))):
        for entry in entries_of(file, (file.name,)):
            if entry.path in paths:
                with suppress(InputError):
                    contents[entry.path] = entry.read()
    return {name: own.content or contents.get(own.path, b"") for name, own in wanted.items()}


def restore(atoms: gemmi.Structure, structure: Structure, content: bytes, name: str) -> None:
    """Add to `atoms`, made by `as_gemmi` of `structure`, what else the file's `content` has."""
    from scipy.spatial import KDTree

    centres = KDTree(structure.ca[structure.present])
    for model in _models(content):
        residues = [(chain.name, residue) for chain in model for residue in chain]
        places = [
            next((a.pos.tolist() for a in r if a.name in _CENTRES), None) for _, r in residues
        ]
        distances, nearest = centres.query([place or [1e9] * 3 for place in places])
        # The atoms say which MODEL of the file it is, and that the file has not changed.
        if 2 * (distances < _SAME_PLACE).sum() > centres.n:
            _merge(atoms[0], structure, residues, np.where(distances < _SAME_PLACE, nearest, -1))
            return
    log.warning(
        "The file of %s has gone or changed, or gemmi cannot read it. The model is written "
        "without its ligands and modified residues.",
        name,
    )


def _models(content: bytes) -> list[gemmi.Model]:
    try:
        file = gemmi.read_structure_string(content, format=gemmi.CoorFormat.Detect)
    except (RuntimeError, ValueError, IndexError):
        return []
    file.remove_alternative_conformations()
    file.remove_waters()
    file.remove_hydrogens()
    return [model for model in file if model.count_atom_sites()]


def _merge(
    model: gemmi.Model,
    structure: Structure,
    residues: list[tuple[str, gemmi.Residue]],
    places: np.ndarray,
) -> None:
    """`places` has each of the file's `residues`' index among the model's own, or -1."""
    own = [(chain.name, residue) for chain in model for residue in chain]
    homes, extras = {}, defaultdict(list)
    for (chain, residue), place in zip(residues, places.tolist(), strict=True):
        if place >= 0:
            homes[chain] = own[place][0]
            _restore_modified(own[place][1], residue)
        elif len(residue):
            extras[chain].append(residue)
    taken = {slot.name for slot in slots_of(structure)}
    for chain, others in extras.items():
        if chain in homes:  # Its tags and tails are outside the target, and stay out.
            others = [r for r in others if r.het_flag == "H" or not _is_standard(r)]
        elif not structure.chains and any(map(_is_standard, others)) and len(others) > 1:
            continue
        else:
            homes[chain] = next(name for name in _names_like(chain) if name not in taken)
            taken.add(homes[chain])
            model.add_chain(gemmi.Chain(homes[chain]))
        is_polymer = len(others) > 1 and 2 * sum(map(_is_standard, others)) > len(others)
        _append(model[homes[chain]], others, is_polymer=is_polymer and not len(model[homes[chain]]))


def _is_standard(residue: gemmi.Residue) -> bool:
    return gemmi.find_tabulated_residue(residue.name).is_standard()


def _names_like(name: str) -> Iterator[str]:
    yield from filter(None, [name, *"LMNOPQRSTUVWXYZ"])
    yield from (f"L{number}" for number in itertools.count(1))


def _restore_modified(own: gemmi.Residue, original: gemmi.Residue) -> None:
    """Put a modified residue back in its parent's place. A force field's name is none."""
    is_known = original.het_flag == "H" or gemmi.find_tabulated_residue(original.name).found()
    if is_known and not _is_standard(original):
        b_factor, own.name, own.het_flag = own[0].b_iso, original.name, "H"
        del own[:]
        for atom in original:
            own.add_atom(atom).b_iso = b_factor


def _append(chain: gemmi.Chain, residues: list[gemmi.Residue], *, is_polymer: bool) -> None:
    """Add residues that have no estimate. They keep their numbers, if those are free."""
    numbers = {residue.seqid.num or 0 for residue in chain}
    for index, residue in enumerate(residues, 1):
        if (number := residue.seqid.num) is None or number in numbers:
            number = max(numbers, default=0) + 1
        numbers.add(number)
        residue.seqid, residue.segment = gemmi.SeqId(number, " "), ""
        if is_polymer and _is_standard(residue):
            residue.entity_type, residue.label_seq = gemmi.EntityType.Polymer, index
            residue.subchain = chain.name
        else:
            residue.entity_type, residue.label_seq = gemmi.EntityType.NonPolymer, None
            residue.het_flag, residue.subchain = "H", f"{chain.name}x{index}"
        for atom in residue:
            atom.b_iso = NO_ESTIMATE
        chain.add_residue(residue)
