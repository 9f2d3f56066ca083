"""Pools of models with their true scores: from CASP, from today's predictors, or simulated."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import gemmi
import numpy as np
import polars as pl

from foldgauge.geometry.lddt import LddtReference
from foldgauge.geometry.side_chains import complete
from foldgauge.geometry.superposition import superpose
from foldgauge.methods import features
from foldgauge.methods.base import Model
from foldgauge.methods.features.calibration import pairs_given
from foldgauge.methods.features.sequence.prediction import SequencePrediction, predict_sequence
from foldgauge.methods.features.training_record import sketches
from foldgauge_schemas.records import Confidence, Structure, Target
from training.data import SEED, TrainingChain, split_by_family, usable_chains
from training.decoys import make_decoy
from training.embeddings import LONGEST
from training.families import CASP, Source, modern_table, resembles_set_aside, sources
from training.targets import read_targets

SIMULATED = "simulated"
DECOYS_PER_CHAIN = 16
NOT_TO_FIT_ON = "af3"
"""The terms of AlphaFold 3's server forbid training on its models."""


@dataclass(frozen=True, eq=False)
class Example:
    """A model, and the truth about it over the residues that it shares with the native.

    Attributes
    ----------
    lddt : float
        With its missing atoms built.
    lddt_given : float
        Over the pairs of atoms that it has itself.
    distances, local_lddt : ndarray, shape (n,)
        For the judged range; NaN where the model or the native lacks the residue.
    """

    structure: Structure
    confidence: Confidence
    gdt_ts: float
    lddt: float
    lddt_given: float
    distances: np.ndarray
    local_lddt: np.ndarray


@dataclass(frozen=True, eq=False)
class KnownPool:
    """The models of one target. `kind` is its set; `fold` is None if it is never held out."""

    kind: str
    family: str
    fold: int | None
    target: Target
    prediction: SequencePrediction
    native: Structure
    examples: Sequence[Example]

    def model(self, example: Example) -> Model:
        """Return an example as methods see it."""
        return Model(
            target=self.target,
            prediction=self.prediction,
            name="model",
            structure=example.structure,
            confidence=example.confidence,
        )

    def models(self) -> Iterator[Model]:
        return map(self.model, self.examples)


def example(
    structure: Structure, confidence: Confidence, native: Structure, target: Target
) -> Example:
    """Compare a model with its native."""
    shared = structure.present & target.modelled
    part = Structure(native.sequence, np.where(shared[:, None, None], native.atoms, np.nan))
    fit = superpose(structure.ca, part.ca)
    reference, whole = LddtReference(part), complete(structure)
    lddt, local = reference.score(whole)
    given = lddt
    if whole is not structure:
        built = features.built_share(Model(target=target, name="model", structure=structure))
        given = min(reference.score(structure)[0] / pairs_given(built), 1)
    distances, local = fit.distances[target.modelled], local[target.modelled]
    return Example(structure, confidence, fit.gdt_ts, lddt, given, distances, local)


def real_pool(source: Source, predictors_left_out: Sequence[str] = (NOT_TO_FIT_ON,)) -> KnownPool:
    """Read a target's folder. The data's own table says what each B-factor column holds."""
    (loaded,) = read_targets(source.folder)
    if loaded.native is None:
        raise ValueError(f"{source.folder} has no native.")
    rows = modern_table("models").filter(set=source.kind, target=source.folder.name)
    rows = rows.with_columns(name=pl.col("model").str.strip_suffix(".pdb"))
    about, examples = rows.rows_by_key("name", named=True, unique=True), []
    for name, structure in zip(loaded.names, loaded.structures, strict=True):
        confidence = Confidence()
        if source.kind != CASP:
            row = about[name]
            if row["predictor"] in predictors_left_out:
                continue
            file = source.folder / "models" / row["model"]
            confidence = _confidence(file, row, len(structure.sequence))
        if (structure.present & loaded.target.modelled & loaded.native.present).sum() > 20:
            examples.append(example(structure, confidence, loaded.native, loaded.target))
    prediction = predict_sequence(loaded.target)
    return KnownPool(
        source.kind, source.family, source.fold, loaded.target, prediction, loaded.native, examples
    )


def _confidence(file: Path, row: dict[str, str], length: int) -> Confidence:
    values = np.full(length, np.nan)
    for residue in gemmi.read_structure(str(file))[0][0]:
        if atom := residue.get_ca():
            values[residue.seqid.num - 1] = atom.b_iso
    meanings = {
        "none": {},
        "plddt": {"plddts": values},
        "plddt_0_1": {"plddts": 100 * values},
        "error": {"own_errors": values},
    }
    return Confidence(predictor=row["predictor"], **meanings[row["b_column"]])


def real_pools() -> list[KnownPool]:
    """Return the pools that may be fitted on."""
    pools = [real_pool(source) for source in sources() if source.fold is not None]
    return [pool for pool in pools if pool.examples]


def simulated_pools() -> list[KnownPool]:
    """Make a pool for each chain that the sequence heads were not fitted on."""
    chains = [c for c in split_by_family()[1] if len(c.structure.sequence) <= LONGEST]
    chains = [chain for chain in chains if not resembles_set_aside(chain.structure.sequence)]
    return [_simulate(chain, number) for number, chain in enumerate(chains)]


def _simulate(chain: TrainingChain, number: int) -> KnownPool:
    native, random = chain.structure, np.random.default_rng([SEED, number])
    target = Target(chain.name, native.sequence, native.present)
    decoys = [make_decoy(chain, random).structure for _ in range(DECOYS_PER_CHAIN)]
    examples = [example(decoy, Confidence(), native, target) for decoy in decoys]
    family = f"chain {chain.family}"
    return KnownPool(SIMULATED, family, None, target, predict_sequence(target), native, examples)


def pool_weights(pools: Sequence[KnownPool], worth: dict[str, float]) -> np.ndarray:
    """Return weights that add up to 1. A pool counts 1, unless `worth` names its kind.

    A family of k pools counts as √k, so that 66 nanobodies teach more than one but drown nothing.
    """
    sizes = Counter(pool.family for pool in pools)
    weights = np.array([worth.get(pool.kind, 1) / np.sqrt(sizes[pool.family]) for pool in pools])
    return np.asarray(weights / weights.sum())


def trained_proteins(pools: Sequence[KnownPool]) -> dict[str, np.ndarray]:
    """Return the sketches by which `training_record` knows each group of proteins."""
    groups = {
        "chains": [chain.structure.sequence for chain in usable_chains()],
        "modern": [p.target.sequence for p in pools if p.kind not in (CASP, SIMULATED)],
        "casp": [pool.target.sequence for pool in pools if pool.kind == CASP],
    }
    return {
        f"{group}.{part}": array
        for group, sequences in groups.items()
        for part, array in zip(("words", "sizes"), sketches(sequences), strict=True)
    }
