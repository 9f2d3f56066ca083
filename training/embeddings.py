"""One pass of ESM-2 over the training chains, kept on disk. It is most of the training time."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from rich.progress import track
from scipy.spatial.distance import cdist

from foldgauge.methods.features.sequence.checkpoint import REVISION
from foldgauge.methods.features.sequence.classes import (
    DISTANCE_CLASSES,
    DISTANCE_EDGES,
    beta_positions,
)
from foldgauge.methods.features.sequence.embedding import Embedding, embed
from foldgauge.methods.features.sequence.esm import language_model
from foldgauge.methods.features.sequence.esm_layer import HEADS, LAYERS
from training.data import CACHE, SEED, TrainingChain
from training.fitting import cross_entropy_gradient, fit_network

LONGEST = 320
"""Of a longer chain, only the first residues are embedded."""
CHANNELS = 32
FOLDER = CACHE / f"esm-{REVISION[:8]}"


def distance_classes(chain: TrainingChain) -> np.ndarray:
    """Return the observed class of each pair of the embedded residues."""
    beta = beta_positions(chain.structure.atoms[:LONGEST])
    return np.asarray(np.searchsorted(DISTANCE_EDGES, cdist(beta, beta)), dtype=np.int8)


def fit_projection(chains: Sequence[TrainingChain]) -> np.ndarray:
    """Return the mixtures of attention maps that tell most about distances, shape (600, 32).

    They are the first layer of a network that is fitted on 150 short chains.
    """
    path = FOLDER / "projection.npy"
    if not path.exists():
        random = np.random.default_rng(SEED)
        short = {c.family: c for c in chains if 70 <= len(c.structure.sequence) <= 170}
        chosen = [short[family] for family in random.permutation(sorted(short))[:150]]
        samples = [_sample_attention(chain, random) for chain in chosen]
        inputs, classes = map(np.concatenate, zip(*samples, strict=True))
        network = fit_network(
            inputs,
            (CHANNELS, 64, DISTANCE_CLASSES),
            lambda logits, rows: cross_entropy_gradient(logits, classes[rows]),
            epochs=6,
            decay=0.1,
        )
        FOLDER.mkdir(parents=True, exist_ok=True)
        np.save(path, network.layers[0][: LAYERS * HEADS].astype(np.float16))
    projection: np.ndarray = np.load(path).astype(np.float32)
    return projection


def _sample_attention(
    chain: TrainingChain, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    sequence = chain.structure.sequence
    identity = np.eye(LAYERS * HEADS, dtype=np.float32)
    maps = embed(language_model(), sequence, np.arange(len(sequence)), identity).pairs
    first, second = np.triu_indices(len(sequence), 3)
    classes = distance_classes(chain)[first, second]
    keep = random.random(len(first)) < np.where(classes < 5, 0.8, 0.25)
    separation = (second - first)[keep, None]
    inputs = np.hstack([maps[first[keep], second[keep]], np.log(separation), 1 / separation])
    return inputs.astype(np.float16), classes[keep]


def embedding_path(chain: TrainingChain, projection: np.ndarray) -> Path:
    """Return where this chain's embedding is kept."""
    key = hashlib.sha256(chain.structure.sequence[:LONGEST].encode() + projection.tobytes())
    return FOLDER / f"{key.hexdigest()[:20]}.npz"


def embedding_of(chain: TrainingChain, projection: np.ndarray) -> Embedding:
    """Return the embedding of the chain's first `LONGEST` residues, in half precision."""
    path = embedding_path(chain, projection)
    if not path.exists():
        sequence = chain.structure.sequence[:LONGEST]
        embedding = embed(language_model(), sequence, np.arange(len(sequence)), projection)
        partial = path.with_name(f"{chain.name}.partial.npz")
        np.savez(partial, **{k: v.astype(np.float16) for k, v in vars(embedding).items()})
        partial.replace(path)
    with np.load(path) as arrays:
        return Embedding(**arrays)


def embed_all(chains: Sequence[TrainingChain], projection: np.ndarray) -> None:
    """Embed the chains that are not on disk yet, one on each core."""

    def store(chain: TrainingChain) -> None:
        embedding_of(chain, projection)

    missing = [chain for chain in chains if not embedding_path(chain, projection).exists()]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
        for _ in track(threads.map(store, missing), "ESM-2", total=len(missing)):
            pass
