"""Threading: aligning a chain to a template by sequence, secondary structure and burial."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.backbone import complete_backbone, ideal_cb
from foldgauge.geometry.dssp import COIL, assign_secondary_structure
from foldgauge.geometry.frames import peptide_bonds
from foldgauge.geometry.jit import kernel
from foldgauge.geometry.neighbours import pairs_within
from foldgauge_schemas.residues import O, residue_types
from training.data import TrainingChain
from training.homology import blosum62

GAP_OPEN, GAP_EXTEND, END_GAP = 7.0, 0.6, 0.2
STATE_SCORES = np.array([[1.2, -2, -0.8], [-2, 1.6, -0.6], [-0.8, -0.6, 0.6]])


@dataclass(frozen=True, eq=False)
class Template:
    """What threading needs of L residues: N, CA, C and O, and a description of each.

    `burial` is the number of CB within 10 Å, centred and scaled. `runs` is constant along
    each unbroken stretch of chain.
    """

    types: np.ndarray
    backbone: np.ndarray
    states: np.ndarray
    burial: np.ndarray
    runs: np.ndarray

    def __len__(self) -> int:
        return len(self.types)

    def __getitem__(self, rows: slice) -> "Template":
        return Template(*(array[rows] for array in vars(self).values()))

    @property
    def loops(self) -> np.ndarray:
        """The coil residues away from the ends; the middle one if there is none."""
        loops = np.flatnonzero(self.states[6:-6] == COIL) + 6
        return loops if len(loops) else np.array([len(self) // 2])


@functools.cache
def as_template(chain: TrainingChain) -> Template:
    """Describe a chain."""
    structure = complete_backbone(chain.structure)
    near = pairs_within(ideal_cb(structure.atoms), 10.0)
    crowd = np.bincount(np.concatenate([near.first, near.second]), minlength=len(structure.atoms))
    return Template(
        types=residue_types(structure.sequence),
        backbone=structure.atoms[:, : O + 1],
        states=assign_secondary_structure(structure).three_states,
        burial=(crowd - 16) / 6,
        runs=np.concatenate([[0], np.cumsum(~peptide_bonds(structure.atoms))]),
    )


def best_alignment(
    query: Template, templates: Sequence[Template], rng: np.random.Generator
) -> tuple[Template, np.ndarray]:
    """Return the template that fits best, and its row for each residue of `query` (-1 for none).

    The query's burial is blurred and the weights vary, as they do between real threaders.
    """
    burial = query.burial + rng.normal(0, 0.7, len(query))
    by_type = rng.uniform(0.3, 0.8) * blosum62()[query.types]
    by_state = rng.uniform(0.6, 2.0) * STATE_SCORES[query.states] + 0.4
    profile = np.concatenate([by_type, by_state, 0.6 * burial[:, None]], axis=1)
    results = []
    for template in templates:
        kinds = [np.eye(21)[template.types], np.eye(3)[template.states], template.burial[:, None]]
        results.append((*_align(profile @ np.concatenate(kinds, axis=1).T), template))
    _, rows, template = max(results, key=lambda result: result[0])
    return template, rows


@kernel
def _align(scores: np.ndarray) -> tuple[float, np.ndarray]:
    """Gotoh's global alignment, with cheap gaps at the ends."""
    height, width = scores.shape
    best = np.empty((height + 1, width + 1))
    # Where each cell's best path comes from: 0 is the diagonal, k is k rows up, -k k columns left.
    came = np.zeros((height + 1, width + 1), np.int16)
    down, down_from = np.full(width + 1, -np.inf), np.zeros(width + 1, np.int64)
    for j in range(width + 1):
        best[0, j] = -END_GAP * j
    for i in range(1, height + 1):
        best[i, 0] = -END_GAP * i
        across, across_from = -np.inf, 0
        for j in range(1, width + 1):
            start, more = (END_GAP, END_GAP) if j == width else (GAP_OPEN, GAP_EXTEND)
            down[j] -= more
            if best[i - 1, j] - start > down[j]:
                down[j], down_from[j] = best[i - 1, j] - start, i - 1
            start, more = (END_GAP, END_GAP) if i == height else (GAP_OPEN, GAP_EXTEND)
            across -= more
            if best[i, j - 1] - start > across:
                across, across_from = best[i, j - 1] - start, j - 1
            match = best[i - 1, j - 1] + scores[i - 1, j - 1]
            best[i, j] = max(match, down[j], across)
            if best[i, j] > match:
                came[i, j] = i - down_from[j] if down[j] >= across else across_from - j
    rows = np.full(height, -1)
    i, j = height, width
    while i > 0 and j > 0:
        step = came[i, j]
        if step == 0:
            rows[i - 1] = j - 1
            i, j = i - 1, j - 1
        else:
            i, j = i - max(step, 0), j + min(step, 0)
    return float(best[height][width]), rows
