"""Fit the network that guesses a sequence from its backbone, on crystal structures."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn import functional

from foldgauge.geometry.backbone import complete_backbone
from foldgauge.geometry.dssp import assign_secondary_structure
from foldgauge.geometry.frames import backbone_torsions
from foldgauge.geometry.surroundings import COLUMNS, find_surroundings
from foldgauge.methods.features import inverse_folding as folding
from foldgauge.methods.features.inverse_folding import OUTPUTS, TYPES, Backbone
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import residue_types
from training.data import SEED
from training.tensors import descend, new_networks

EPOCHS, EDGE, NODE = 14, 64, 96
NOISE = 0.04, 0.16
"""The range, in Å, of the noise on each coordinate. It hides bond lengths and angles."""


def fit_inverse_folding(structures: Sequence[Structure]) -> dict[str, np.ndarray]:
    """Return the network's arrays, and how common each type is."""
    random, structures = np.random.default_rng(SEED), [*map(complete_backbone, structures)]
    labels = [[*map(torch.from_numpy, _labels(structure))] for structure in structures]
    parameters = new_networks(
        {
            "view": (COLUMNS, EDGE),
            "first": (EDGE, 128, NODE),
            "turns": (4, 32, NODE),
            "send": (NODE, EDGE),
            "type": (TYPES, EDGE),
            "hear": (NODE, EDGE),
            "edge": (EDGE, EDGE),
            "second": (EDGE, 128, NODE),
            "guess": (NODE, 128, TYPES + 3 + 3 * TYPES),
        },
        SEED,
    )

    def losses() -> Iterator[torch.Tensor]:
        while True:
            for number in random.permutation(len(structures)):
                backbone = _backbone(structures[number], random.uniform(*NOISE), random)
                tensors = Backbone(*(torch.tensor(values) for values in backbone))
                values = folding.logits(
                    parameters, tensors, lambda a, rows: functional.embedding(rows, a)
                )
                types, states, wells = labels[number]
                by_type = values[:, OUTPUTS["wells"]].reshape(-1, TYPES, 3)
                parts = (
                    (values[:, OUTPUTS["types"]], types),
                    (values[:, OUTPUTS["states"]], states),
                    (by_type[torch.arange(len(types)), types], wells),
                )
                yield (
                    sum(
                        weight * functional.cross_entropy(*part, ignore_index=-1, reduction="sum")
                        for weight, part in zip((1, 0.4, 0.7), parts, strict=True)
                    )
                    / 250
                )

    arrays = descend(parameters, losses, EPOCHS * len(structures), rate=2.5e-3, decay=0.03)
    counts = (
        np.bincount(residue_types("".join(s.sequence for s in structures)), minlength=TYPES) + 1
    )
    return arrays | {"usual": (counts / counts.sum()).astype(np.float32)}


def recovery(structures: Sequence[Structure]) -> float:
    """Return the share of residues whose type the shipped network guesses."""
    random = np.random.default_rng(SEED)
    guesses = [folding.guess(_backbone(complete_backbone(s), 0, random)).types for s in structures]
    types = residue_types("".join(structure.sequence for structure in structures))
    return float(np.mean(np.vstack(guesses).argmax(axis=1) == types))


def _backbone(structure: Structure, noise: float, random: np.random.Generator) -> Backbone:
    atoms = structure.atoms + noise * random.standard_normal(structure.atoms.shape, np.float32)
    around = find_surroundings(atoms, np.arange(len(atoms)))
    return Backbone.of(around, backbone_torsions(atoms), residue_types(structure.sequence))


def _labels(structure: Structure) -> list[np.ndarray]:
    torsions = folding.first_side_chain_torsions(structure.atoms)
    wells = np.where(np.isnan(torsions), -1, np.cos(torsions[:, None] - folding.WELLS).argmax(1))
    states = assign_secondary_structure(structure).three_states
    return [
        labels.astype(np.int64) for labels in (residue_types(structure.sequence), states, wells)
    ]
