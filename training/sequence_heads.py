"""Fit the heads on ESM-2: one network for residues, and two passes for pairs."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from foldgauge.geometry.accessibility import accessible_areas, relative_accessibility
from foldgauge.geometry.dssp import assign_secondary_structure
from foldgauge.geometry.frames import backbone_torsions
from foldgauge.geometry.neighbours import find_neighbours
from foldgauge.methods.features.sequence import classes
from foldgauge.methods.features.sequence.heads import (
    OUTPUTS,
    PairInputs,
    predict_window,
    residue_probabilities,
    separation_columns,
    split_outputs,
)
from foldgauge.network import Network, sigmoid
from training.data import SEED, TrainingChain
from training.embeddings import LONGEST, distance_classes, embedding_of
from training.fitting import cross_entropy_gradient, fit_network

MOBILE = 1.5
"""Standard deviations of B-factor above its chain's mean at which a residue counts as mobile."""
PAIRS_PER_RESIDUE = 11
Weights = Mapping[str, np.ndarray]


def residue_labels(chain: TrainingChain) -> dict[str, np.ndarray]:
    """Return the observed class of each embedded residue for each of `OUTPUTS`; -1 if unknown."""
    structure, b_factors = chain.structure, chain.b_factors
    areas = accessible_areas(find_neighbours(structure.atoms)).sum(axis=1)
    mobile = b_factors > b_factors.mean() + MOBILE * b_factors.std()
    labels = {
        "secondary": assign_secondary_structure(structure).three_states,
        "exposure": classes.exposure_classes(relative_accessibility(areas, structure.sequence)),
        "torsions": classes.torsion_classes(backbone_torsions(structure.atoms)),
        "disorder": np.where(b_factors.std() > 0.5, mobile, -1),
    }
    return {name: values[:LONGEST].astype(np.int64) for name, values in labels.items()}


def fit_heads(chains: Sequence[TrainingChain], projection: np.ndarray) -> dict[str, np.ndarray]:
    """Return all the arrays that `foldgauge.methods.features.sequence` needs."""
    labelled = [residue_labels(chain) for chain in chains]
    labels = {name: np.concatenate([row[name] for row in labelled]) for name in OUTPUTS}
    residues = _fit_residues([embedding_of(c, projection).residues for c in chains], labels)

    def first_inputs(chain: TrainingChain) -> PairInputs:
        embedding = embedding_of(chain, projection)
        positions = np.arange(len(embedding.residues))
        return PairInputs.first(embedding, residue_probabilities(residues, embedding), positions)

    def context_inputs(chain: TrainingChain) -> PairInputs:
        inputs = first_inputs(chain)
        return inputs.with_context(inputs.distogram(pairs))

    def separation_inputs(chain: TrainingChain) -> tuple[np.ndarray, np.ndarray]:
        observed = distance_classes(chain)
        first, second = (side[::17] for side in np.triu_indices(len(observed), 1))
        return separation_columns(second - first, len(observed)), observed[first, second]

    pairs = _fit_pairs(_samples(chains, first_inputs), (96, 48), epochs=3)
    context = _fit_pairs(_samples(chains, context_inputs), (160, 96, 64), epochs=3)
    background = _fit_pairs(map(separation_inputs, chains), (32,), epochs=2)
    arrays = {"projection": projection, **residues.arrays("residues"), **pairs.arrays("pairs")}
    arrays |= context.arrays("context") | background.arrays("background")
    for name in ("secondary", "exposure", "torsions"):
        counts = np.bincount(labels[name] + 1, minlength=OUTPUTS[name] + 1)[1:] + 1
        arrays[f"usual_{name}"] = counts / counts.sum()
    return {name: values.astype(np.float32) for name, values in arrays.items()}


def _fit_residues(embeddings: list[np.ndarray], labels: Weights) -> Network:
    def gradient(logits: np.ndarray, rows: np.ndarray) -> np.ndarray:
        parts = split_outputs(logits)
        mobile = labels["disorder"][rows, None]
        disorder = (sigmoid(parts.pop("disorder")) - mobile) * (mobile >= 0)
        others = [cross_entropy_gradient(part, labels[name][rows]) for name, part in parts.items()]
        return np.hstack([*others, disorder])

    widths = (256, sum(OUTPUTS.values()))
    inputs = np.concatenate(embeddings)
    return fit_network(inputs, widths, gradient, epochs=6, rate=1.5e-3, decay=0.2, dropout=0.2)


def _samples(
    chains: Sequence[TrainingChain], inputs_of: Callable[[TrainingChain], PairInputs]
) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    random = np.random.default_rng(SEED)
    for chain in chains:
        inputs, observed = inputs_of(chain), distance_classes(chain)
        first, second = np.triu_indices(len(observed), 1)
        # The chance depends on inputs only, so the probabilities stay calibrated.
        chance = 1 + 10 / (second - first + 5)
        if inputs.patches is not None:
            chance += 6 * inputs.maps[-1][first, second, 1]
        keep = random.random(len(first)) < chance / chance.sum() * PAIRS_PER_RESIDUE * len(observed)
        first, second = first[keep], second[keep]
        yield inputs.rows(first, second).astype(np.float16), observed[first, second]


def _fit_pairs(
    samples: Iterable[tuple[np.ndarray, np.ndarray]], hidden: Sequence[int], epochs: int
) -> Network:
    inputs, observed = map(np.concatenate, zip(*samples, strict=True))
    return fit_network(
        inputs,
        (*hidden, classes.DISTANCE_CLASSES),
        lambda logits, rows: cross_entropy_gradient(logits, observed[rows]),
        epochs=epochs,
        batch=1024,
        decay=0.05,
    )


def head_accuracy(chains: Sequence[TrainingChain], weights: Weights) -> dict[str, float]:
    """Measure the heads on chains that they were not fitted on."""
    from sklearn.metrics import roc_auc_score

    states, burial, precision, mobility = [], [], [], []
    for chain in chains:
        labels, observed = residue_labels(chain), distance_classes(chain)
        embedding = embedding_of(chain, weights["projection"])
        predicted, distogram = predict_window(weights, embedding, np.arange(len(observed)))
        buried = predicted["exposure"][:, : classes.BURIED_CLASSES].sum(axis=1) > 0.5
        states.append(predicted["secondary"].argmax(axis=1) == labels["secondary"])
        burial.append(buried == (labels["exposure"] < classes.BURIED_CLASSES))
        mobility.append(np.c_[labels["disorder"], predicted["disorder"]][labels["disorder"] >= 0])
        distant = np.triu_indices(len(observed), 24)
        likeliest = np.argsort(-classes.nearer_than(distogram, 8)[distant])[: len(observed)]
        precision.append((classes.DISTANCE_CENTRES[observed[distant][likeliest]] < 8).mean())
    return {
        "three-state secondary structure": float(np.concatenate(states).mean()),
        "burial at 25%": float(np.concatenate(burial).mean()),
        "precision of the top L long-range contacts": float(np.mean(precision)),
        "mobility, area under the ROC curve": float(roc_auc_score(*np.concatenate(mobility).T)),
    }
