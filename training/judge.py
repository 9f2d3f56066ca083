"""Fit the network of `gauge-single`: for each residue, for each model, and for picking."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

from foldgauge.methods.features import judge
from foldgauge.methods.features.confidence import CONFIDENCE_COLUMNS, confidence_columns
from foldgauge.methods.features.evidence import Evidence, evidence
from foldgauge.methods.features.learnt import FARTHEST
from training.corpus import Example, KnownPool
from training.tensors import descend, new_networks, picking_loss, sorting_loss

WIDTH, TOLD_WIDTH, STEPS, RATE, DECAY = 48, 16, 2000, 3e-3, 0.3
POOLS_A_STEP, MODELS_A_POOL = 3, 4
VARIANT_SHARE, DAMAGED_SHARE, INFORMED_SHARE = 0.8, 0.12, 0.35
MODEL_WORTH, PICKING_WORTH, SORTING_WORTH = 1.0, 1.5, 0.7


@dataclass(frozen=True, eq=False)
class Case:
    """A model's evidence, and its truth for each residue: GDT-TS's share, lDDT, log(1 + Å)."""

    evidence: Evidence
    confidence: np.ndarray
    truth: np.ndarray
    scores: tuple[float, float]


class Lesson(NamedTuple):
    """A pool's models, their variants by row, and some damaged ones."""

    models: Sequence[Case]
    variants: Mapping[int, Case]
    damaged: Sequence[Case]


def case(pool: KnownPool, example: Example) -> Case:
    """Prepare an example for the network."""
    seen, has = evidence(pool.model(example)), example.structure.present[pool.target.modelled]
    distances = example.distances[has]
    share = (distances[:, None] < [1, 2, 4, 8]).mean(axis=1)
    truth = np.c_[share, example.local_lddt[has], np.log1p(np.minimum(distances, FARTHEST))]
    confidence = confidence_columns(example.confidence, seen.positions)
    return Case(seen, confidence, truth.astype(np.float32), (example.gdt_ts, example.lddt))


class _Average(torch.autograd.Function):
    """A sparse product through SciPy, which is several times faster at it than torch."""

    @staticmethod
    def forward(context, values: torch.Tensor, matrix: sparse.csr_array) -> torch.Tensor:
        context.matrix = matrix
        return torch.from_numpy(matrix @ values.detach().numpy())

    @staticmethod
    def backward(context, slopes: torch.Tensor) -> tuple[torch.Tensor, None]:
        return torch.from_numpy(context.matrix.T @ slopes.numpy()), None


class _Batch:
    """The `judge.Graph` of several models, end to end."""

    def __init__(self, models: Sequence[Evidence]) -> None:
        sizes = np.array([len(model.positions) for model in models])
        starts, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)

        def joined(parts: Sequence[tuple[np.ndarray, np.ndarray]]) -> sparse.csr_array:
            rows = np.vstack([part[0] + start for part, start in zip(parts, starts, strict=True)])
            weights = np.vstack([part[1] for part in parts])
            ends = np.arange(len(rows) + 1) * rows.shape[1]
            return sparse.csr_array((weights.ravel(), rows.ravel(), ends), (len(rows),) * 2)

        self._along = joined([model.along for model in models])
        self._around = joined([model.around for model in models])
        self._members = torch.tensor(owners[:, None] == np.arange(len(sizes)), dtype=torch.float32)
        self._means = (self._members / self._members.sum(0)).T

    def along(self, values: torch.Tensor) -> torch.Tensor:
        return _Average.apply(values, self._along)

    def around(self, values: torch.Tensor) -> torch.Tensor:
        return _Average.apply(values, self._around)

    def whole(self, values: torch.Tensor) -> torch.Tensor:
        return self._means @ values

    def spread(self, values: torch.Tensor) -> torch.Tensor:
        return self._members @ values


def fit_judge(
    pools: Sequence[Lesson], weights: np.ndarray, noise: float, seed: int
) -> dict[str, np.ndarray]:
    """Fit one network. Each pool is drawn by its weight."""
    random = np.random.default_rng(seed)
    sample = np.vstack([pool.models[0].evidence.signals for pool in pools])
    centre, spread = sample.mean(axis=0), sample.std(axis=0) + 1e-3
    widths = {"read": (len(centre), WIDTH, WIDTH), "judge": (WIDTH, WIDTH, 5)}
    hearing = ("own", "along", "around", "whole")
    for number in range(judge.ROUNDS):
        widths |= {f"{name}{number}": (WIDTH, WIDTH) for name in (*hearing, "answer")}
    widths |= {name + judge.TOLD: (CONFIDENCE_COLUMNS, TOLD_WIDTH) for name in hearing}
    widths |= {"recall": (WIDTH, TOLD_WIDTH), "weigh": (TOLD_WIDTH, 5)}
    parameters = new_networks(widths | {"believe": (CONFIDENCE_COLUMNS, 5)}, seed)
    # It starts by taking the predictor at its word, and learns how far to depart from that.
    parameters["judge.1"] *= 0.1
    parameters["weigh.0"] *= 0.1
    parameters["believe.0"][:] = 0
    parameters["believe.0"][-2:, :3] = torch.tensor([[-0.85, -0.55, 0.35], [0.7, 0.7, 0.5]])

    def draw(pool: int) -> Iterator[tuple[int, Case]]:
        models, variants, damaged = pools[pool]
        rows = random.permutation(len(models))[:MODELS_A_POOL]
        yield from ((pool, models[row]) for row in rows)
        # Beside its own model, a variant shows the network that the finish is all that differs.
        if rows[0] in variants and random.random() < VARIANT_SHARE:
            yield pool, variants[rows[0]]
        if random.random() < DAMAGED_SHARE:
            yield pool, damaged[random.integers(len(damaged))]

    def losses() -> Iterator[torch.Tensor]:
        while True:
            chosen = random.choice(
                len(pools), POOLS_A_STEP, replace=False, p=weights / weights.sum()
            )
            owners, cases = zip(*(row for pool in chosen for row in draw(pool)), strict=True)
            # Each protein's signals are shifted together, so that it cannot be known by them.
            shifts = {pool: noise * random.standard_normal(len(centre), "f4") for pool in chosen}
            signals = [
                (each.evidence.signals - centre) / spread + shifts[owner]
                for owner, each in zip(owners, cases, strict=True)
            ]
            inputs = map(torch.from_numpy, map(np.vstack, (signals, [c.confidence for c in cases])))
            batch = _Batch([c.evidence for c in cases])
            blind, informed = (
                _loss(outputs, batch, cases, torch.tensor(owners))
                for outputs in judge.residue_outputs(parameters, *inputs, batch)
            )
            yield (1 - INFORMED_SHARE) * blind + INFORMED_SHARE * informed

    arrays = descend(parameters, losses, STEPS, RATE, DECAY)
    first = arrays["read.0"]
    first[:-1] /= spread[:, None]
    first[-1] -= centre @ first[:-1]
    return arrays


def _loss(
    outputs: torch.Tensor, batch: _Batch, cases: Sequence[Case], owners: torch.Tensor
) -> torch.Tensor:
    truth = torch.from_numpy(np.vstack([c.truth for c in cases]))
    known, truth = truth.isfinite().all(1, keepdim=True).float(), truth.nan_to_num()
    shares = functional.binary_cross_entropy_with_logits(
        outputs[:, :2], truth[:, :2], reduction="none"
    )
    error = functional.smooth_l1_loss(outputs[:, 2], truth[:, 2], reduction="none", beta=0.3)
    local = shares[:, 0] + 4 * shares[:, 1] + 0.5 * error
    scores, true = (
        judge.model_scores(outputs, batch),
        torch.tensor([c.scores for c in cases]).float(),
    )
    return (
        batch.whole(local[:, None] * known).mean()
        + MODEL_WORTH * functional.smooth_l1_loss(scores, true, beta=0.03)
        + PICKING_WORTH * picking_loss(scores, true, owners)
        + SORTING_WORTH * sorting_loss(scores, true, owners)
    )
