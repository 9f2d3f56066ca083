"""Fits what is needed to build backbones and side chains."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize

from foldgauge.geometry.backbone import TRACE_SHAPES, trace_shapes
from foldgauge.geometry.frames import dihedrals, lengths, peptide_bonds, residue_frames
from foldgauge.geometry.rotamers import (
    ATOM_CLASSES,
    SIDE_CHAIN,
    atom_classes,
    rotamer_library,
    torsion_cells,
)
from foldgauge.geometry.side_chains import (
    CONTACT_BIN_WIDTH,
    CONTACT_BINS,
    CONTACT_REACH,
    missing_atoms,
)
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA, CB, RESIDUE_NAMES, O, residue_types
from training.data import WEIGHTS, split_by_family
from training.rotamers import build_library, nearest_rotamers, rotamer_deviations

PACKING_RESIDUES = 40_000
CONTACT_SHAPE = (len(ATOM_CLASSES), len(ATOM_CLASSES), CONTACT_BINS)
ROTAMER_TOLERANCE = 0.3  # Å², of summed squared distance


def train() -> None:
    """Write peptides.npz, rotamers.npz and packing.npz. Validation families are left out."""
    chains = sorted(split_by_family()[0], key=lambda chain: (chain.resolution, chain.name))
    structures = [chain.structure for chain in chains]
    np.savez_compressed(WEIGHTS / "peptides.npz", turns=peptide_turns(structures))
    np.savez_compressed(WEIGHTS / "rotamers.npz", allow_pickle=False, **build_library(structures))
    complete = [s for s in structures if missing_atoms(s).mean() < 0.002]
    sharpest = np.searchsorted(np.cumsum([len(s.sequence) for s in complete]), PACKING_RESIDUES)
    energies = contact_energies(complete[:sharpest])
    np.savez_compressed(WEIGHTS / "packing.npz", contact_energies=energies)


def peptide_turns(structures: Sequence[Structure]) -> np.ndarray:
    """Return the mean torsion of O about the CA-CA line, for each shape of four CA atoms."""
    atoms = np.concatenate([s.atoms[:, : O + 1] for s in structures])
    ca, bonded = atoms[:, CA], peptide_bonds(atoms)
    turns = dihedrals(ca[:-3], ca[1:-2], ca[2:-1], atoms[1:-2, O])
    usable = bonded[:-2] & bonded[1:-1] & bonded[2:] & ~np.isnan(turns)
    sums = np.zeros(TRACE_SHAPES, dtype=complex)
    np.add.at(sums, trace_shapes(ca), np.where(usable, np.exp(1j * np.nan_to_num(turns)), 0))
    nearby = gaussian_filter(sums, 1.5, mode=("nearest", "nearest", "wrap"))
    return np.asarray(np.angle(sums + 4 * nearby / (abs(nearby) + 1e-12)), dtype=np.float16)


def contact_energies(structures: Sequence[Structure]) -> np.ndarray:
    """Fit the energies under which each crystal rotamer is likeliest, given all the others."""
    features, priors, truths = zip(*(c for s in structures for c in _choices(s)), strict=True)
    counts = sparse.vstack(features, format="csr")
    sizes = np.array([len(prior) for prior in priors])
    starts = np.cumsum(sizes) - sizes
    prior, truth = np.concatenate(priors), np.concatenate(truths)
    squared = (np.arange(CONTACT_BINS) + 0.5) * CONTACT_BIN_WIDTH
    plain_repulsion = np.broadcast_to(0.5 * np.maximum(10 - squared, 0), CONTACT_SHAPE)
    # Steps are scaled to how often each bin is met, which speeds the search severalfold.
    scale = 1 / np.sqrt(_symmetric(counts.sum(axis=0).reshape(CONTACT_SHAPE)) + 3000)

    def table(parameters: np.ndarray) -> np.ndarray:
        return np.asarray(plain_repulsion + _symmetric(scale * parameters.reshape(CONTACT_SHAPE)))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        energies = prior + counts @ table(parameters).ravel().astype(np.float32)
        energies -= np.repeat(np.minimum.reduceat(energies, starts), sizes)
        log_p = -energies - np.repeat(np.log(np.add.reduceat(np.exp(-energies), starts)), sizes)
        gradient = (counts.T @ (truth - np.exp(log_p)).astype(np.float32)).reshape(CONTACT_SHAPE)
        change = table(parameters) - plain_repulsion
        roughness = np.diff(change)
        gradient = gradient + change - 5 * np.diff(roughness, prepend=0, append=0)
        penalty = 0.5 * (change**2).sum() + 2.5 * (roughness**2).sum()
        return float(penalty - truth @ log_p), (scale * _symmetric(gradient)).ravel()

    start = np.zeros(np.prod(CONTACT_SHAPE))
    fit = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return table(fit.x).astype(np.float16)


def _symmetric(table: np.ndarray) -> np.ndarray:
    """Average over the order of the two classes, and hold the last distance bin at zero."""
    return np.asarray(
        (table + table.transpose(1, 0, 2)) / 2 * (np.arange(CONTACT_BINS) < CONTACT_BINS - 1)
    )


def _choices(structure: Structure) -> Iterator[tuple[sparse.csr_array, np.ndarray, np.ndarray]]:
    """Yield, for each residue, its rotamers' contact counts, costs and closeness to the truth."""
    library = rotamer_library()
    types, frames = residue_types(structure.sequence), residue_frames(structure.atoms)
    local = (structure.atoms[:, SIDE_CHAIN] - structure.atoms[:, [CA]]) @ frames.transpose(0, 2, 1)
    options = [slice(library.starts[t], library.starts[t + 1]) for t in types]

    # While packing, the surroundings are library rotamers too.
    atoms = structure.atoms.copy()
    for t in np.unique(types):
        rows, rotamers = types == t, library.atoms[library.starts[t] : library.starts[t + 1]]
        nearest = rotamers[nearest_rotamers(local[rows], rotamers, RESIDUE_NAMES[t])]
        atoms[rows, SIDE_CHAIN] = atoms[rows][:, [CA]] + nearest @ frames[rows]
    owners, slots = np.nonzero(~np.isnan(atoms[:, :, 0]))
    points, classes, cells = atoms[owners, slots], atom_classes()[types], torsion_cells(atoms)

    for i in np.flatnonzero(~missing_atoms(structure).any(axis=1)):
        rotamers = library.atoms[options[i]]
        if len(rotamers) == 1:
            continue
        near = lengths(points - atoms[i, CB]) < library.reaches[types[i]] + CONTACT_REACH
        near &= owners != i
        around = (points[near] - atoms[i, CA]) @ frames[i].T
        squared = lengths(rotamers[:, 1:, None] - around) ** 2
        option, atom, other = np.nonzero(squared < CONTACT_REACH**2)
        bins = (squared[option, atom, other] / CONTACT_BIN_WIDTH).astype(int)
        kinds = (classes[i, CB + 1 + atom], classes[owners[near], slots[near]][other], bins)
        cell = (
            option.astype(np.int32),
            np.ravel_multi_index(kinds, CONTACT_SHAPE).astype(np.int32),
        )
        shape = (len(rotamers), int(np.prod(CONTACT_SHAPE)))
        deviations = rotamer_deviations(local[[i]], rotamers, RESIDUE_NAMES[types[i]])[0]
        closeness = np.exp((deviations.min() - deviations) / ROTAMER_TOLERANCE)
        yield (
            sparse.csr_array((np.ones(len(bins), dtype=np.float32), cell), shape=shape),
            library.costs[cells[i], options[i]].astype(np.float64),
            closeness / closeness.sum(),
        )
