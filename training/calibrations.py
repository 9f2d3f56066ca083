"""Fit the corrections and intervals of `gauge-single` and `gauge`.

They learn from verdicts on pools that the judging network had not seen, so they know how far it can
be trusted on a new protein.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn import functional

from foldgauge.geometry.pairs import PairTable
from foldgauge.methods.combined.gauge import singles_of
from foldgauge.methods.features import witnesses
from foldgauge.methods.features.calibration import corrected, error_share
from foldgauge.methods.features.witnesses import Testimony
from foldgauge.methods.single import gauge_single
from foldgauge.methods.single.gauge_single import Verdict
from foldgauge.network import soft_clip
from training.corpus import KnownPool
from training.data import SEED
from training.families import FOLDS
from training.targets import compare_pool
from training.tensors import Parameters, descend, new_networks, picking_loss, sorting_loss

Arrays = dict[str, np.ndarray]
LAYOUTS = gauge_single.LAYOUTS | witnesses.LAYOUTS
PART_SIZES, LARGEST_PART = (2, 2, 3, 3, 5, 8), 40
RESIDUES_A_PART = 60
HIDDEN, STEPS, PARTS_A_STEP = 16, 600, 24
RATE, DECAY, PICKING_WORTH, BETA = 1e-2, 0.1, 5.0, 0.02
SORTING_WORTH = 1.0
TAIL, COVER = 0.05, 0.92
"""`COVER` is over 90%, since a whole set of targets can be off together."""


@dataclass(frozen=True, eq=False)
class Judged:
    """A pool, and each model's verdicts: without the predictor's confidence, and with it."""

    pool: KnownPool
    weight: float
    verdicts: Sequence[Sequence[Verdict]]
    pairs: PairTable


@dataclass(frozen=True, eq=False)
class Part:
    """Rows of a calibration's inputs that were made together, and their two true values."""

    fold: int | None
    weight: float
    inputs: np.ndarray
    truth: np.ndarray


def pairs_of(pool: KnownPool) -> PairTable:
    """Compare a pool's models over the judged range."""
    ca = np.array([example.structure.ca for example in pool.examples])
    return compare_pool(np.where(pool.target.modelled[:, None], ca, np.float32(np.nan)))


def single_parts(pools: Sequence[Judged]) -> dict[str, list[Part]]:
    """Return the examples for `gauge-single`'s two calibrations."""
    random, whole, residues = np.random.default_rng(SEED), [], []
    for judged in pools:
        rows = random.permutation(len(judged.verdicts))[:LARGEST_PART]
        for shown in (0, 1):
            verdicts = [judged.verdicts[row][shown] for row in rows]
            local = np.full(
                (len(rows), len(judged.pool.target.modelled), verdicts[0].residues.shape[1]), np.nan
            )
            for table, verdict in zip(local, verdicts, strict=True):
                table[verdict.positions] = verdict.residues
            parts = _parts(judged, rows, np.array([v.whole for v in verdicts]), local, 1, random)
            whole.append(parts[0])
            residues.append(parts[1])
    return {"single-whole": whole, "single-residues": residues}


def pool_parts(pools: Sequence[Judged], single: Mapping[str, np.ndarray]) -> dict[str, list[Part]]:
    """Return the examples for `gauge`: each pool whole, and in pieces as small as users'."""
    random, whole, residues = np.random.default_rng(SEED), [], []
    for judged in pools:
        size, modelled = len(judged.verdicts), judged.pool.target.modelled
        if size < 2:
            continue
        estimates = [
            [verdict.estimate(single, modelled) for verdict in two] for two in judged.verdicts
        ]
        draws = [(size, share, 3.0) for share in (0, 1)]
        draws += [(min(n, size), random.choice([0, 0.5, 1]), 1.0) for n in PART_SIZES]
        for count, confident, weight in draws:
            rows = random.permutation(size)[:count]
            chosen = [estimates[row][int(random.random() < confident)] for row in rows]
            pairs = PairTable(
                judged.pairs.ca[rows], np.arange(count), judged.pairs.values[rows][:, rows]
            )
            structures = [judged.pool.examples[row].structure for row in rows]
            heard = Testimony(pairs, structures, singles_of(chosen, modelled))
            kept = np.arange(min(count, LARGEST_PART))
            local = np.array([heard.residues(row) for row in kept])
            parts = _parts(judged, rows[kept], heard.whole[kept], local, weight, random)
            whole.append(parts[0])
            residues.append(parts[1])
    return {"pool-whole": whole, "pool-residues": residues}


def _parts(
    judged: Judged,
    rows: np.ndarray,
    whole: np.ndarray,
    local: np.ndarray,
    weight: float,
    random: np.random.Generator,
) -> tuple[Part, Part]:
    """Join the inputs for some models, (N, k), and for their residues, (N, L, k), to the truth."""
    examples = [judged.pool.examples[row] for row in rows]
    scores = np.array([(example.gdt_ts, example.lddt_given) for example in examples])
    truth = np.array([np.c_[error_share(e.distances), e.local_lddt] for e in examples])
    cells = np.argwhere(np.isfinite(truth).all(axis=2))
    model, residue = cells[random.integers(len(cells), size=RESIDUES_A_PART)].T
    inputs = local[model, np.flatnonzero(judged.pool.target.modelled)[residue]]
    part = Part(judged.pool.fold, judged.weight * weight, whole, scores)
    return part, replace(part, inputs=inputs, truth=truth[model, residue])


def fit_calibration(name: str, parts: Sequence[Part]) -> dict[int | None, Arrays]:
    """Return the arrays that `calibrate` needs under `name`: without each fold, and without none.

    The intervals are widened until they hold `COVER` of the folds that were left out.
    """
    fitted = {
        fold: _fit_networks(name, [part for part in parts if part.fold != fold])
        for fold in (*range(FOLDS), None)
    }
    needed = []
    for part in parts:
        value, below, above = corrected(fitted[part.fold], name, part.inputs)
        misses = part.truth - soft_clip(value)
        needed.append(np.maximum(-misses / below, misses / above))
    for fold, arrays in fitted.items():
        kept = [k for k, part in enumerate(parts) if part.fold != fold]
        arrays[f"{name}-widening"] = np.quantile(
            np.vstack([needed[k] for k in kept]).astype(np.float32),
            COVER,
            axis=0,
            weights=_row_weights([parts[k] for k in kept]),
            method="inverted_cdf",
        )
    return fitted


def _row_weights(parts: Sequence[Part]) -> np.ndarray:
    weights = np.concatenate([np.full(len(p.inputs), p.weight / len(p.inputs)) for p in parts])
    return np.asarray(weights / weights.sum())


def _fit_networks(name: str, parts: Sequence[Part]) -> Arrays:
    rows, shares = np.vstack([part.inputs for part in parts]), _row_weights(parts)
    centre = shares @ rows
    spread, weights = np.sqrt(shares @ (rows - centre) ** 2), np.array([p.weight for p in parts])
    weights /= weights.sum()
    random, (context, merits) = np.random.default_rng(SEED), LAYOUTS[name]
    reach = f"{name}-reach"
    widths = {name: (context, HIDDEN, 2 + 2 * merits), reach: (len(centre), HIDDEN, 4)}
    parameters = new_networks(widths, SEED)
    for network in widths:
        parameters[f"{network}.1"] *= 0.1
    middle, width = torch.tensor(centre).float(), torch.tensor(spread + 0.01).float()

    def unscaled() -> Parameters:
        """Return networks for the inputs as they come; `parameters` take standardised ones."""
        arrays = dict(parameters)
        for key, columns in ((f"{name}.0", slice(2, 2 + context)), (f"{reach}.0", slice(None))):
            layer = arrays[key][:-1] / width[columns, None]
            arrays[key] = torch.vstack([layer, arrays[key][-1] - middle[columns] @ layer])
        return arrays

    def losses() -> Iterator[torch.Tensor]:
        while True:
            drawn = [parts[k] for k in random.choice(len(parts), PARTS_A_STEP, p=weights)]
            sizes = np.array([len(part.inputs) for part in drawn])
            owners = np.repeat(np.arange(len(drawn)), sizes)
            inputs = torch.tensor(np.vstack([part.inputs for part in drawn])).float()
            truth = torch.tensor(np.vstack([part.truth for part in drawn])).float()
            value, below, above = corrected(unscaled(), name, inputs)
            misses = functional.smooth_l1_loss(value, truth, reduction="none", beta=BETA)
            fixed = value.detach()
            for tail, bound in ((TAIL, fixed - below), (1 - TAIL, fixed + above)):
                misses = misses + (truth - bound) * (tail - (truth < bound).float())
            loss = (torch.tensor(1 / sizes[owners] / len(drawn)).float() @ misses).mean()
            if merits:
                loss = loss + PICKING_WORTH * picking_loss(value, truth, torch.tensor(owners))
                loss = loss + SORTING_WORTH * sorting_loss(value, truth, torch.tensor(owners))
            yield loss

    descend(parameters, losses, STEPS, RATE, DECAY)
    return {key: tensor.detach().numpy() for key, tensor in unscaled().items()}
