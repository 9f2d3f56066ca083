"""mmCIF text, read by gemmi."""

import re
from collections.abc import Iterator

import gemmi
import numpy as np

from foldgauge_ingest import limits
from foldgauge_ingest.structures.atom_table import AtomTable, changes, runs_of
from foldgauge_schemas.errors import InputError

_ATOM_TAG = re.compile(rb"\n[ \t]*(?:loop_[ \t]+)?_atom_site\.")
# gemmi reads no atoms, and says nothing, from a table that lacks one of these.
_DEFAULTS = {"label_alt_id": ".", "label_asym_id": ".", "type_symbol": "X", "id": "0"}
_LONGEST_NAME = 7  # In gemmi's flat table.


def is_mmcif(data: bytes) -> bool:
    """Whether a line starts with a tag of the atom table. A PDB file's remark may mention one."""
    return b"_" in data and bool(_ATOM_TAG.search(data))


def mmcif_tables(data: bytes) -> Iterator[AtomTable]:
    """Yield the atoms of each model."""
    for block in gemmi.cif.read_string(data):
        if loop := block.find_loop("_atom_site.Cartn_x").get_loop():
            for column, value in _DEFAULTS.items():
                if not block.find_values(f"_atom_site.{column}"):
                    loop.add_columns([f"_atom_site.{column}"], value)
            structure = gemmi.make_structure_from_block(block)
            if len(structure) > limits.MAX_POOL_MODELS:
                raise InputError(f"it is past the limit of {limits.MAX_POOL_MODELS:,} models.")
            yield from _tables(structure)


def _tables(structure: gemmi.Structure) -> Iterator[AtomTable]:
    chains = [chain for model in structure for chain in model]
    chain_names = np.array([chain.name.encode() for chain in chains])
    chain_of = np.repeat(np.arange(len(chains)), [chain.count_atom_sites() for chain in chains])
    flat = _flattened(structure)
    residue_names, names = (np.asarray(a, "S8") for a in (flat.residue_names, flat.atom_names))
    numbers, codes, altlocs = flat.resnums, flat.icodes.astype(np.uint8), flat.altlocs
    for rows in np.split(np.arange(len(names)), np.flatnonzero(changes(flat.model_num))[1:]):
        # gemmi merges copies that share a chain ID. The serial numbers give the order back.
        ca = rows[names[rows] == b"CA"]
        if not changes(chain_of[ca], numbers[ca], codes[ca], altlocs[ca]).all():
            rows = rows[np.argsort(flat.serials[rows], kind="stable")]
        is_first = changes(*(c[rows] for c in (chain_of, numbers, codes, residue_names.view("u8"))))
        heads = rows[is_first]
        yield AtomTable(
            run_of=runs_of(np.flatnonzero(is_first), len(rows)),
            names=names[rows],
            altlocs=altlocs[rows].astype(np.uint8),
            occupancies=flat.occ[rows],
            b_factors=flat.b_iso[rows],
            xyz=flat.pos[rows].clip(-1e30, 1e30).astype(np.float32),
            chains=chain_names[chain_of[heads]].tolist(),
            residue_names=residue_names[heads].tolist(),
            numbers=numbers[heads],
            insertion_codes=codes[heads],
            hetero=flat.het_flags[heads] == ord("H"),
            sections=np.zeros(len(heads), dtype=np.int64),
        )


def _flattened(structure: gemmi.Structure) -> gemmi.FlatStructure:
    try:
        flat = gemmi.FlatStructure(structure)
    except RuntimeError:  # Predictors let users name chains and ligands at any length.
        for chain in (chain for model in structure for chain in model):
            chain.name = ""
            for residue in chain:
                residue.name = residue.name[:_LONGEST_NAME]
                residue.subchain = residue.entity_id = ""
                for atom in residue:
                    atom.name = atom.name[:_LONGEST_NAME]
        flat = gemmi.FlatStructure(structure)
    flat.strings_as_numbers = False
    return flat
