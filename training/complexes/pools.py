"""The real pools of complexes, read as `rank` reads them, with their families and true scores."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import gemmi
import numpy as np

from foldgauge.geometry.complex_pairs import ComplexPairs, compare_complexes, complex_pairs
from foldgauge.geometry.pairs import needed_pairs
from foldgauge.methods.base import Model
from foldgauge.methods.features.interface_evidence import ComplexEvidence, complex_evidence
from foldgauge.pipeline.in_memory import predict_proteins, try_prediction
from foldgauge.pipeline.tasks import Context
from foldgauge.truth.judge import judge_models
from foldgauge.truth.result import Truth
from foldgauge_schemas.records import Target, shape_key
from training.families import unpacked
from training.targets import read_targets

UNFIT = ("7L1D", "6BJ9", "5GRS")
"""Two natives are not the biological assembly, and the third's models began from its native."""
_FAMILIES = {
    "T-cell receptors": ("7NA5", "7PBC", "7QPJ", "7RK7", "7RM4", "8D5Q", "8I5D"),
    "Fabs": ("H1233", "7SGM", "7SU1", "8TUZ"),
    "Bcl-2 and BH3": ("8CZF", "7ADT"),
    "RPA1": ("8K00", "7XV1"),
}
_BY_ALPHAFOLD_3 = re.compile("^(af3|fold)_")
"""The names of the models whose terms forbid fitting on them."""


@dataclass(frozen=True, eq=False)
class RealPool:
    """The distinct models of one complex, each with its evidence and its truth."""

    family: str
    target: Target
    models: Sequence[Model]
    evidence: Sequence[ComplexEvidence]
    truths: Sequence[Truth]
    pairs: ComplexPairs

    def true(self, measure: str) -> np.ndarray:
        return np.array([truth.measures[measure] for truth in self.truths])

    def only(self, rows: Sequence[int]) -> "RealPool":
        """Return the pool of some of the models."""
        rows = sorted(rows)
        return replace(
            self,
            models=[self.models[row] for row in rows],
            evidence=[self.evidence[row] for row in rows],
            truths=[self.truths[row] for row in rows],
            pairs=ComplexPairs(np.arange(len(rows)), self.pairs.values[rows][:, rows]),
        )

    def to_fit_on(self) -> "RealPool":
        """Return the pool without AlphaFold 3's models. It may be empty."""
        names = [model.name for model in self.models]
        return self.only([k for k, name in enumerate(names) if not _BY_ALPHAFOLD_3.match(name)])


def pool_folders() -> list[Path]:
    """Return the folders of the complexes that have a native."""
    return sorted(path.parent for path in unpacked("complexes").glob("*/native.*"))


@functools.cache
def pool_proteins() -> set[str]:
    """Return the sequences of all their proteins."""
    files = unpacked("complexes").rglob("sequences.fasta")
    return {entry.seq for file in files for entry in gemmi.read_pir_or_fasta(file.read_text())}


def real_pool(folder: Path) -> RealPool:
    """Read a pool, and compute all that does not depend on the combiner."""
    (loaded,) = read_targets(folder)
    if loaded.whole_native is None:
        raise ValueError(f"{folder} has no native.")
    context = Context(loaded.target, predict_proteins(loaded.target, try_prediction))
    models = [
        Model(**context.subject, name=name, structure=structure, confidence=confidence)
        for name, structure, confidence in zip(
            loaded.names, loaded.structures, loaded.confidences, strict=True
        )
        if name not in loaded.copies
    ]
    truths = judge_models(loaded.whole_native, {model.name: model.structure for model in models})
    keys = np.array([shape_key(model.structure.ca) for model in models])
    shapes, first = np.unique(keys, return_index=True)
    structures = [models[row].structure for row in first]
    searches = compare_complexes(shapes, structures, needed_pairs(keys, of_complex=True))
    return RealPool(
        next((name for name, members in _FAMILIES.items() if folder.name in members), folder.name),
        loaded.target,
        models,
        [complex_evidence(replace(model, memo={})) for model in models],
        list(truths.values()),
        complex_pairs(keys, [searches]),
    )


def real_pools() -> list[RealPool]:
    """Return the pools that are fit to judge by."""
    return [real_pool(folder) for folder in pool_folders() if folder.name not in UNFIT]


def true_interfaces(truth: Truth, interfaces: np.ndarray) -> np.ndarray:
    """Return the DockQ of a model's (I, 2) interfaces: 0 if the native lacks one.

    It is NaN where the native has no counterpart of one of the chains.
    """
    theirs: Mapping[int | None, int] = {own: slot for slot, own in truth.mapping.items()}

    def dockq(a: int, b: int) -> float:
        if a not in theirs or b not in theirs:
            return np.nan
        low, high = sorted((theirs[a], theirs[b]))
        return truth.parts.get((low, high), {}).get("dockq", 0.0)

    return np.array([dockq(a, b) for a, b in interfaces.tolist()])
