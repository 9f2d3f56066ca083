"""Analyses that read coordinates: a model over its native, and what combination did to it."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from foldgauge.evaluation.models import all_tracks, chosen_model, model_distances, residue_rows
from foldgauge.evaluation.reader import NotAvailable, StoreReader, each_target, remembered
from foldgauge.evaluation.study import Focus, Study
from foldgauge.geometry.superposition import COMPLEX_STARTS, superpose
from foldgauge.selection.combination import SEED_KEPT, combine
from foldgauge.store.coordinates import load_natives, load_structures, load_target
from foldgauge.structure_files import FileFormat, structure_text
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.records import Native, Structure

_MAPPING = (
    "SELECT native_slot, model_slot FROM chain_pairs "
    "WHERE dataset = ? AND target = ? AND unit = ? AND model = ?"
)


def native_units(study: Study, focus: Focus) -> list[str]:
    """Return the target's natives: first its own, or of several the one that suits the model."""
    target = study.target(focus)
    return study.source.query(
        "SELECT unit FROM units LEFT JOIN (FROM native_choices WHERE model = $4) "
        "USING (dataset, target, unit) WHERE dataset = $1 AND target = $2 "
        "AND content_key IS NOT NULL ORDER BY is_best DESC NULLS LAST, unit <> $3, unit",
        study.dataset,
        study.stored(target),
        target,
        focus.model,
    )["unit"].to_list()


def overlay(study: Study, focus: Focus, method: str | None) -> tuple[str, str | None]:
    """Return a model fitted on the native of the unit in focus, and that native, as text.

    The model's B-factors are the errors that `method` predicts, or without one the true errors.
    A chain is written as PDB, and a complex as mmCIF.
    """
    key, name = (study.dataset, study.stored(study.target(focus))), chosen_model(study, focus)
    read = study.source.read
    try:
        first = read(load_target, *key).first_residue
        model = read(load_structures, *key, [name])[name]
    except (UsageError, KeyError):
        raise NotAvailable(
            "The store has scores for this model but no coordinates. Add them with "
            "`foldgauge run PATH --dataset NAME`."
        ) from None
    file_format: FileFormat = "cif" if model.chains else "pdb"
    native_text = None
    if (native := read(load_natives, *key).get(focus.unit or "")) is not None:
        if model.chains:
            mapping = study.source.query(_MAPPING, *key, focus.unit, name)
            model, fixed = _fitted_complex(model, native, dict(mapping.iter_rows()))
        else:
            fixed = native.on_target(model.sequence)
            model = replace(model, atoms=superpose(model.ca, fixed.ca).move(model.atoms))
        native_text = structure_text(fixed, first_residue=first, file_format=file_format)
    if method is None:
        known = model_distances(study, study.target(focus), name, focus.unit)
    else:
        known = all_tracks(study, focus).filter(method=method).select("chain", "residue", "error")
    known = residue_rows(study, key[1], name).join(known, on=["chain", "residue"])
    errors = np.full(len(model.sequence), np.nan)
    errors[known["row"].to_numpy()] = known.to_series(-1).to_numpy()
    text = structure_text(model, b_factors=errors, first_residue=first, file_format=file_format)
    return text, native_text


def _fitted_complex(
    model: Structure, native: Native, mapping: dict[int, int | None]
) -> tuple[Structure, Structure]:
    """Return a model fitted on a native under their mapping, and the native's judged chains."""
    rows, whole = native.target_rows(model.chains, mapping), native.structure
    ca = np.where(rows[:, None] >= 0, model.ca[rows], np.nan)
    fit = superpose(ca, whole.ca, most_starts=COMPLEX_STARTS)
    judged = np.full_like(whole.atoms, np.nan)
    for slot in mapping:
        judged[whole.chains[slot].rows] = whole.atoms[whole.chains[slot].rows]
    moved = model.atoms if np.isnan(fit.rmsd) else fit.move(model.atoms)
    return replace(model, atoms=moved), replace(whole, atoms=judged)


def _gdt_ts(model: Structure, natives: list[Native], weights: list[int]) -> float:
    """Return the true score as the store has it: over each native's whole length."""
    scores = [superpose(n.rows_of(model).ca, n.structure.ca).gdt_ts for n in natives]
    return float(np.average(scores, weights=weights))


def _combined(study: Study, target: str, choices: pl.DataFrame, weights: pl.DataFrame) -> list[Any]:
    """Return a target's rows of `combination`."""
    units = study.source.read(load_natives, study.dataset, target)
    counted = weights.filter(pl.col("unit").is_in(list(units)), target=target)
    if counted.is_empty():
        return []
    rows, truth = [], ([units[unit] for unit in counted["unit"]], counted["weight"].to_list())
    for _, method, name, outcome, templates in choices.filter(target=target).iter_rows():
        models = study.source.read(load_structures, study.dataset, target, [name, *templates])
        if len(models) <= len(templates):
            continue  # A model was removed since the choice was made.
        seed = result = models.pop(name)
        if outcome != SEED_KEPT:
            result = combine(seed, list(models.items()), seed.present).structure
        before, after = _gdt_ts(seed, *truth), _gdt_ts(result, *truth)
        rows.append((target, method, name, outcome, len(templates), before, after, after - before))
    return rows


@remembered
def _rows_so_far(source: StoreReader, dataset: str, pool: str) -> dict[str, list[Any]]:
    """Return a place for each target's rows, which no choice of targets or methods changes."""
    return {}


def combination(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the GDT-TS of each first model before and after combination with its templates.

    The store keeps the choice of templates, from which the combined model is built again.
    """
    if study.domains():
        raise NotAvailable("Models are combined whole, so this cannot be shown by domain.")
    judged = study.need_scores().untrained_pairs()
    choices = study.source.query(
        "SELECT target, method, any_value(model) FILTER (step = 'combination') AS model, "
        "any_value(outcome) FILTER (step = 'combination') AS outcome, "
        "coalesce(list(model ORDER BY model) FILTER (step = 'template'), []) AS templates "
        "FROM decisions WHERE dataset = ? AND pool = ? AND position = 1 GROUP BY ALL ORDER BY ALL",
        study.dataset,
        study.pool,
    ).drop_nulls("outcome")
    weights = study.source.query(
        "SELECT target, unit, weight FROM unit_weights WHERE dataset = ? AND measure = 'gdt_ts' "
        "ORDER BY ALL",
        study.dataset,
    )
    targets = sorted({target for target, _ in judged & set(choices["target", "method"].rows())})
    known = _rows_so_far(study.source, study.dataset, study.pool)
    new = [target for target in targets if target not in known]
    built = each_target(lambda target: _combined(study, target, choices, weights), new)
    known.update(zip(new, built, strict=True))
    rows = [row for target in targets for row in known[target] if row[:2] in judged]
    if not rows:
        study.need_chains("Model combination")
        raise NotAvailable(
            "No model was combined on a target with a native. Run "
            "`foldgauge score --methods multicom`."
        )
    names = ["target", "method", "model", "outcome", "templates", "before", "after", "change"]
    return pl.DataFrame(rows, schema=names, orient="row")
