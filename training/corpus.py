"""Pools of models with their true scores: simulated from held-out chains, or real from CASP."""

import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foldgauge.geometry.lddt import LddtReference
from foldgauge.geometry.superposition import superpose
from foldgauge.methods.base import Model
from foldgauge.methods.features.sequence.prediction import (
    PredictionBuilder,
    SequencePrediction,
    predict_sequence,
)
from foldgauge.methods.features.training_record import sketch
from foldgauge_ingest.targets.reader import read_targets
from foldgauge_schemas.records import Structure, Target
from training.data import CACHE, SEED, TrainingChain, data_folder, split_by_family
from training.decoys import make_decoy
from training.embeddings import LONGEST, embedding_of

DECOYS_PER_CHAIN, NEAR_NATIVES_PER_CHAIN = 40, 4


@dataclass(frozen=True, eq=False)
class KnownPool:
    """N models of one target, and the truth about them and their n modelled residues.

    Attributes
    ----------
    protein : str or None
        The CASP target, which its domains share; None if the pool is simulated.
    gdt_ts, lddt : ndarray, shape (N,)
    distances, local_lddt : ndarray, shape (N, n)
        NaN where the model or the native lacks the residue.
    """

    target: Target
    protein: str | None
    prediction: SequencePrediction
    names: Sequence[str]
    structures: Sequence[Structure]
    gdt_ts: np.ndarray
    lddt: np.ndarray
    distances: np.ndarray
    local_lddt: np.ndarray

    @property
    def coverage(self) -> np.ndarray:
        """The share of the native's residues that each model has, of those that any has."""
        compared = np.isfinite(self.distances)
        return np.asarray(compared.sum(axis=1) / compared.any(axis=0).sum())

    @property
    def gdt_ts_present(self) -> np.ndarray:
        """GDT-TS over the residues that each model has."""
        return np.asarray(np.minimum(self.gdt_ts / np.maximum(self.coverage, 0.01), 1))

    def models(self) -> Iterator[Model]:
        """Yield the models as methods see them."""
        for name, structure in zip(self.names, self.structures, strict=True):
            yield Model(
                target=self.target, prediction=self.prediction, name=name, structure=structure
            )


def known_pool(
    target: Target,
    protein: str | None,
    prediction: SequencePrediction,
    models: dict[str, Structure],
    native: Structure,
) -> KnownPool:
    """Compare models with their native."""
    fits = [superpose(model.ca, native.ca) for model in models.values()]
    lddt, local = zip(*map(LddtReference(native).score, models.values()), strict=True)
    distances = np.array([fit.distances for fit in fits])[:, target.modelled]
    return KnownPool(
        target,
        protein,
        prediction,
        list(models),
        list(models.values()),
        gdt_ts=np.array([fit.gdt_ts for fit in fits]),
        lddt=np.array(lddt),
        distances=distances,
        local_lddt=np.where(np.isnan(distances), np.nan, np.array(local)[:, target.modelled]),
    )


def simulated_pools(projection: np.ndarray) -> list[KnownPool]:
    """Make a pool for each chain that the sequence heads were not fitted on."""
    chains = [c for c in split_by_family()[1] if len(c.structure.sequence) <= LONGEST]
    return [_simulate(chain, number, projection) for number, chain in enumerate(chains)]


def _simulate(chain: TrainingChain, number: int, projection: np.ndarray) -> KnownPool:
    native, random = chain.structure, np.random.default_rng([SEED, number])
    target = Target(chain.name, native.sequence, native.present)
    builder = PredictionBuilder(np.arange(len(native.sequence)))
    builder.add(0, embedding_of(chain, projection))
    decoys = (make_decoy(chain, random) for _ in range(DECOYS_PER_CHAIN))
    models = {f"{k:02}-{decoy.kind}": decoy.structure for k, decoy in enumerate(decoys)}
    models |= {f"near-native-{k}": _bent(native, random) for k in range(NEAR_NATIVES_PER_CHAIN)}
    return known_pool(target, None, builder.finish(), models, native)


def _bent(native: Structure, random: np.random.Generator) -> Structure:
    """Imitate a deep-learning model: the crystal's packing, in a slightly different shape."""
    waves = np.sin(native.atoms @ random.normal(0, 0.06, (3, 8)) + random.uniform(0, 7, 8))
    shifts = waves @ random.normal(0, random.uniform(0.1, 0.6), (8, 3))
    return Structure(native.sequence, (native.atoms + shifts).astype(np.float32))


def unpacked(name: str) -> Path:
    """Return the folder in the data's ``<name>.tar.xz``."""
    if not (CACHE / name).exists():
        with tarfile.open(data_folder() / f"{name}.tar.xz") as archive:
            archive.extractall(CACHE / "unpacking", filter="data")
        (CACHE / "unpacking" / name).rename(CACHE / name)
    return CACHE / name


def real_pool(folder: Path) -> KnownPool:
    """Read a target's folder that has a native."""
    (loaded,) = read_targets(folder)
    if loaded.native is None:
        raise ValueError(f"{folder} has no native.")
    models = dict(zip(loaded.names, loaded.structures, strict=True))
    protein = folder.name.partition("-")[0]
    return known_pool(
        loaded.target, protein, predict_sequence(loaded.target), models, loaded.native
    )


def real_pools() -> list[KnownPool]:
    """Return the 20 CASP pools."""
    return [real_pool(folder) for folder in sorted(unpacked("pools").iterdir())]


def real_proteins(pools: Sequence[KnownPool]) -> list[str]:
    """Return the CASP targets, in the order of the variants that hold them out."""
    return sorted({pool.protein for pool in pools if pool.protein})


def held_out_record(pools: Sequence[KnownPool]) -> dict[str, np.ndarray]:
    """Return the sketches by which `held_out.variant` knows the CASP targets."""
    sequences = {pool.protein: pool.target.sequence for pool in pools}
    sketches = [sketch(sequences[protein]) for protein in real_proteins(pools)]
    owners = np.repeat(np.arange(len(sketches)), [len(words) for words in sketches])
    return {"words": np.concatenate(sketches), "owners": owners}
