"""The models to look at, in one frame and with an error for each residue."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from foldgauge.geometry.complex_pairs import comparable
from foldgauge.geometry.superposition import Superposition
from foldgauge.output.export.files import safe_name
from foldgauge.output.export.model_files import ModelFile
from foldgauge.output.export.originals import read_again
from foldgauge.output.ranking.ranked_pool import RankedPool
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.selection.combination import Combination
from foldgauge.selection.similarity import fit_on
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Confidence, Estimate, Structure

_ERROR_REFERENCES, _FARTHEST_IN_PDB = 20, 900


@dataclass(frozen=True, eq=False, kw_only=True)
class Pick:
    """One of the top five. `model` is its index in the pool. A complex has no `combined` model."""

    position: int
    model: int
    reason: str
    top: ModelFile
    combination: Combination
    combined: ModelFile | None
    confidence: Confidence

    @property
    def pae(self) -> np.ndarray | None:
        """Its predictor's PAE, shape (L, L), read from the file if that is still there."""
        with suppress(InputError):
            return None if self.confidence.pae is None else np.asarray(self.confidence.pae)
        return None

    def file_name(self, kind: str, ending: str | None = None) -> str:
        """Return the name of its `top` or `combined` file; by default in the plainest format."""
        file = self.combined if self.combined and kind == "combined" else self.top
        return f"{kind}{self.position}_{safe_name(self.top.name)}.{ending or file.plainest_format}"


def picks_of(pool: RankedPool) -> tuple[list[Pick], str]:
    """Return the top five, fitted on the first, and the source of their per-residue errors."""
    shortlist, picks = pool.shortlist, []
    files, source = model_files(pool, shortlist.chosen)
    frame = files[0].structure
    if np.nanmax(np.abs(frame.ca)) > _FARTHEST_IN_PDB:
        frame = replace(frame, atoms=frame.atoms - np.nanmean(frame.ca, axis=0))
    for position, (model, file, reason, combination) in enumerate(
        zip(shortlist.chosen, files, shortlist.reasons, shortlist.combinations, strict=True), 1
    ):
        top = replace(file, fit=None if file.structure is frame else _fit(file.structure, frame))
        combined = replace(top, structure=combination.structure, content=None)
        picks.append(
            Pick(
                position=position,
                model=model,
                reason=reason,
                top=top,
                combination=combination,
                combined=None if pool.target.chains else combined,
                confidence=pool.confidence(model),
            )
        )
    return picks, source


def model_files(pool: RankedPool, models: Sequence[int]) -> tuple[list[ModelFile], str]:
    """Return some of a pool's models, and the source of their per-residue errors."""
    estimates, source = [pool.estimates[model] for model in models], pool.label
    if any(estimate.errors is None for estimate in estimates):
        errors, source = _other_errors(pool, models)
        estimates = [replace(own, errors=e) for own, e in zip(estimates, errors, strict=True)]
    names, first = [pool.names[model] for model in models], pool.target.first_residue
    contents = read_again({name: pool.originals[name] for name in names if name in pool.originals})
    return [
        ModelFile(name, pool.structures[model], estimate, pool.label, first, contents.get(name))
        for model, name, estimate in zip(models, names, estimates, strict=True)
    ], source


def _fit(model: Structure, reference: Structure) -> Superposition | None:
    if model.chains and not (comparable(model) and comparable(reference)):
        return None
    fit = fit_on(model, reference)
    return None if np.isnan(fit.rmsd) else fit


def _other_errors(pool: RankedPool, chosen: Sequence[int]) -> tuple[list[np.ndarray | None], str]:
    """Estimate each residue's error for a method that gives none."""
    best = {*chosen, *range(min(len(pool.names), _ERROR_REFERENCES))}
    models = sorted(best, key=pool.names.__getitem__)
    source = f"the mean distance to the {len(models)} best models"
    if pool.target.chains and len(models) > 1:
        return [_mean_distances(pool, model, models) for model in chosen], source
    method = "davis" if len(models) > 1 else "gauge-single"
    names, structures = [pool.names[m] for m in models], [pool.structures[m] for m in models]
    outcomes = score_pool(pool.target, names, structures, [method])[method].outcomes
    own = [outcomes[models.index(model)] for model in chosen]
    errors = [outcome.errors if isinstance(outcome, Estimate) else None for outcome in own]
    return errors, source if len(models) > 1 else method


def _mean_distances(pool: RankedPool, model: int, others: Sequence[int]) -> np.ndarray | None:
    fits = (_fit(pool.structures[model], pool.structures[o]) for o in others if o != model)
    distances = np.ma.masked_invalid([fit.distances for fit in fits if fit])
    return np.asarray(distances.mean(axis=0).filled(np.nan)) if len(distances) else None
