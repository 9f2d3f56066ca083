"""The rotamer library: Top8000's torsions, with bonds and phi-psi preferences from our chains."""

import itertools
import tarfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.ndimage import gaussian_filter

from foldgauge.geometry.frames import (
    angles_between,
    dihedrals,
    lengths,
    local_frames,
    residue_frames,
)
from foldgauge.geometry.rotamers import SIDE_CHAIN, TORSION_BINS, torsion_cells
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import (
    ATOM_NAMES,
    CA,
    CB,
    EXPECTED_ATOMS,
    RESIDUE_NAMES,
    SLOTS,
    N,
    residue_types,
)
from training.data import data_folder

RAREST, COMMON = 0.3, 3.0  # per cent: rarer rotamers are left out; commoner ones get all variants
LONGEST_BOND = 1.95
Row = dict[str, Any]


def build_library(structures: Sequence[Structure]) -> dict[str, np.ndarray]:
    """Return the arrays that `foldgauge.geometry.rotamers.rotamer_library` reads."""
    atoms = np.concatenate([s.atoms for s in structures])
    local = (atoms - atoms[:, [CA]]) @ residue_frames(atoms).transpose(0, 2, 1)
    types = np.concatenate([residue_types(s.sequence) for s in structures])
    cells = np.concatenate([torsion_cells(s.atoms) for s in structures])
    whole = ~(EXPECTED_ATOMS[types] & np.isnan(local[:, :, 0])).any(axis=1)
    tables = _top8000()

    built, parents, variant_costs = [], [], []
    parent_costs: list[np.ndarray] = []
    for index, name in enumerate(RESIDUE_NAMES):
        examples = whole & (types == index)
        rows = tables.get(name, [{"frequency%": 100.0}])
        variants = [(k, shift) for k, row in enumerate(rows) for shift in _variants(row)]
        owners = np.array([k for k, _ in variants])
        shifts = np.array([shift for _, shift in variants])
        shapes = _conformations(local[examples], index, [rows[k] for k in owners], shifts)
        weights = np.exp(-0.5 * (shifts**2).sum(axis=1))
        seen = owners[nearest_rotamers(local[examples, SIDE_CHAIN], shapes, name)]
        built.append(shapes)
        parents.append(owners + len(parent_costs))
        variant_costs.append(-np.log(weights / np.bincount(owners, weights)[owners]))
        parent_costs.extend(-np.log(_preferences(rows, seen, cells[examples])))
    return {
        "starts": np.cumsum([0, *map(len, built)]),
        "atoms": np.concatenate(built),
        "reaches": np.array([np.nan_to_num(lengths(s - s[:, :1])).max() for s in built]),
        "parents": np.concatenate(parents),
        "variant_costs": np.concatenate(variant_costs).astype(np.float32),
        "parent_costs": (np.round(np.array(parent_costs).T * 16) / 16).astype(np.float16),
    }


def rotamer_deviations(side_chains: np.ndarray, rotamers: np.ndarray, name: str) -> np.ndarray:
    """Return the summed squared distances of n side chains from R rotamers, shape (n, R)."""
    names = ATOM_NAMES[RESIDUE_NAMES.index(name)][SIDE_CHAIN]
    orders = [list(range(len(names)))]
    if name in ("ASP", "GLU", "PHE", "TYR"):
        twins = [atom.translate(str.maketrans("12", "21")) for atom in names]
        orders.append([names.index(twin) for twin in twins])
    ours = np.nan_to_num(side_chains).reshape(-1, 3 * len(names))
    deviations = []
    for order in orders:
        theirs = np.nan_to_num(rotamers[:, order]).reshape(len(rotamers), -1)
        deviations.append(
            (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
        )
    return np.asarray(np.min(deviations, axis=0))


def nearest_rotamers(side_chains: np.ndarray, rotamers: np.ndarray, name: str) -> np.ndarray:
    """Return the index of the rotamer that is closest to each side chain."""
    return np.asarray(rotamer_deviations(side_chains, rotamers, name).argmin(axis=1))


def _top8000() -> dict[str, list[Row]]:
    tables = {}
    with tarfile.open(data_folder() / "training" / "top8000_rotamers.tar.gz") as tar:
        for member in tar:
            if member.name.endswith(".csv") and (file := tar.extractfile(member)):
                table = pl.read_csv(file.read()).filter(pl.col("frequency%") >= RAREST)
                tables[table["res_type"][0]] = table.sort("rotamer").to_dicts()
    return tables


def _variants(row: Row) -> Iterator[tuple[int, ...]]:
    """Yield each chi's shift in standard deviations. Longer and rarer side chains get fewer."""
    chis = sum(f"chi{k}_mean" in row for k in range(1, 5))
    common = row["frequency%"] >= COMMON
    if row.get("res_type") == "PRO" or (chis > 2 and not common):
        varied, at_once = set(), 0
    elif chis > 2:
        varied, at_once = ({0, 1, 2} if chis == 3 else {0, 1}), 1
    else:
        varied, at_once = set(range(chis)), 1 + common
    for shift in itertools.product(*[(0, -1, 1) if k in varied else (0,) for k in range(4)]):
        if np.count_nonzero(shift) <= at_once:
            yield shift


def _conformations(
    examples: np.ndarray, residue_type: int, rows: list[Row], shifts: np.ndarray
) -> np.ndarray:
    """Build one side chain a row, atom by atom, with the examples' mean internal coordinates."""
    names = ATOM_NAMES[residue_type]
    atoms = np.full((len(rows), SLOTS, 3), np.nan, dtype=np.float32)
    slots = np.flatnonzero(EXPECTED_ATOMS[residue_type])
    if CB in slots:
        atoms[:, : CB + 1] = np.median(examples[:, : CB + 1], axis=0)
    parent, depth = {CB: CA, CA: N}, {CB: 0}
    first_child: dict[int, int] = {}
    for slot in slots[slots > CB].tolist():
        spans = np.median(lengths(examples[:, CB:slot] - examples[:, [slot]]), axis=0)
        c = parent[slot] = CB + int(np.argmax(spans < LONGEST_BOND))
        b, depth[slot] = parent[c], depth[c] + 1
        sibling = first_child.setdefault(c, slot)
        a = parent[b] if sibling == slot else sibling
        chi = f"chi{depth[slot]}"
        if sibling == slot and f"{chi}_mean" in rows[0]:
            mean, spread = (
                np.radians([row[f"{chi}_{key}"] for row in rows]) for key in ("mean", "esd")
            )
            torsion = mean + spread * shifts[:, depth[slot] - 1]
        else:
            seen = dihedrals(*(examples[:, k] for k in (a, b, c, slot)))
            torsion = np.full(len(rows), np.angle(np.exp(1j * seen).sum()))
        seen = angles_between(examples[:, b] - examples[:, c], examples[:, slot] - examples[:, c])
        usual, key = np.degrees(np.median(seen)), f"{names[b]}_{names[c]}_{names[slot]}_mean"
        angle = np.radians([row.get(key, usual) for row in rows])
        heading = np.stack(
            [-np.cos(angle), np.sin(angle) * np.cos(torsion), np.sin(angle) * np.sin(torsion)]
        )
        frames = local_frames(atoms[:, b], atoms[:, c], atoms[:, a])
        atoms[:, slot] = atoms[:, c] + spans[c - CB] * np.einsum("kn,nkj->nj", heading, frames)
    return atoms[:, SIDE_CHAIN]


def _preferences(rows: list[Row], seen: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Return p(rotamer | phi, psi), shape (rotamers, cells).

    Smoothed counts are drawn towards Top8000's frequencies, reweighted by how much the cell
    favours the rotamer's chi1.
    """
    side = TORSION_BINS + 1
    counts: np.ndarray = np.zeros((len(rows), side, side))
    np.add.at(counts, (seen, cells // side, cells % side), 1)
    inner = counts[:, :-1, :-1].copy()
    counts[:, :-1, :-1] = sum(
        weight * gaussian_filter(inner, (0, width, width), mode="wrap")
        for weight, width in ((6, 1.0), (3, 3.0))
    )
    counts[:, -1, :-1] += inner.sum(axis=1)
    counts[:, :-1, -1] += inner.sum(axis=2)
    counts = counts.reshape(len(rows), -1)

    overall = np.array([[row["frequency%"]] for row in rows])
    overall /= overall.sum()
    wells = np.array([row.get("chi1_mean", 0) % 360 // 120 for row in rows])
    same_well = (wells[:, None] == wells).astype(float)
    well_share = (same_well @ (counts + 2 * overall)) / (counts.sum(axis=0) + 2)
    prior, weight = overall / (same_well @ overall) * well_share, 4 * len(rows)
    return np.asarray((counts + weight * prior) / (counts.sum(axis=0) + weight))
