"""A pool that was read from files and scored in memory, ranked."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from foldgauge.geometry.pairs import PANEL_SIZE, reference_limits
from foldgauge.methods.applying import caution
from foldgauge.methods.base import Method, PoolResult
from foldgauge.names import method_label
from foldgauge.output.export.originals import Original
from foldgauge.output.ranking.findings import cautions
from foldgauge.output.ranking.ranked_pool import RankedPool, rank_pool
from foldgauge.output.ranking.ranking import Ranking
from foldgauge.pipeline.in_memory import Scored, Unscored
from foldgauge.pipeline.tasks import has_panel
from foldgauge_ingest.targets.loaded_target import LoadedTarget
from foldgauge_ingest.targets.ranges import AUTO
from foldgauge_schemas.errors import FoldgaugeError
from foldgauge_schemas.records import CONFIDENCE_FIGURES, Estimate, Rejection, Target

log = logging.getLogger("foldgauge")


def distinct_models(loaded: LoadedTarget) -> Unscored:
    """Return what is to be scored. The residue numbers on which all models agree are kept."""
    target = loaded.target
    if not target.chains:
        target = replace(target, first_residue=loaded.models_first_number or target.first_residue)
    models = [model for model, name in enumerate(loaded.names) if name not in loaded.copies]
    return Unscored(
        target,
        [loaded.names[model] for model in models],
        [loaded.structures[model] for model in models],
        [loaded.confidences[model] for model in models],
    )


def report_numbering(loaded: LoadedTarget, target: Target) -> None:
    """Say so where the results do not number a chain's residues as its models do."""
    if target.chains:
        return
    starts = zip(loaded.names, loaded.first_numbers, strict=True)
    if others := [name for name, own in starts if own != {target.first_residue}]:
        log.info(
            "The results number the sequence from %d. That differs from the residue numbers in "
            "%d model(s), such as %s.",
            target.first_residue,
            len(others),
            others[0],
        )


def ranking_of(
    loaded: LoadedTarget,
    scored: Scored,
    method: Method,
    contents: Mapping[str, bytes],
    *,
    with_combinations: bool,
) -> Ranking:
    """Rank by `method`, or raise FoldgaugeError. `contents` are the files in memory, by path."""
    given, result = scored.pool, scored.results[method.name]
    models = [
        (name, structure, outcome)
        for name, structure, outcome in zip(
            given.names, given.structures, result.outcomes, strict=True
        )
        if isinstance(outcome, Estimate)
    ]
    if not models:
        raise _no_scores(method, result, is_complex=bool(given.target.chains))
    pool = replace(
        rank_pool(
            given.target,
            method_label(method.name, method.origin),
            models,
            result.decisions,
            scored.searches,
            with_combinations=with_combinations,
        ),
        confidences=dict(zip(loaded.names, loaded.confidences, strict=True)),
        originals={
            name: Original(item.path, paired.note, contents.get(item.path))
            for name, item, paired in zip(loaded.names, loaded.items, loaded.paired, strict=True)
        },
    )
    rejected, outcomes = loaded.rejected, dict(zip(given.names, result.outcomes, strict=True))
    for name, item in zip(loaded.names, loaded.items, strict=True):
        if not isinstance(outcome := outcomes[loaded.copies.get(name, name)], Estimate):
            rejected.append(Rejection(item.path, f"{method.name} gave it no score: {outcome}"))
    warnings = [*cautions(pool), *_cautions_on_scoring(loaded, scored, method)]
    return Ranking(pool, _table(loaded, pool), warnings, rejected)


def _cautions_on_scoring(loaded: LoadedTarget, scored: Scored, method: Method) -> list[str]:
    target = scored.pool.target
    found = list(filter(None, [caution(method, target)]))
    if not all(paired.is_whole_file for paired in loaded.paired):
        found.append(
            "One chain of a complex was scored without its partners. The score says nothing of "
            "the interface, and residues that lie in it look more exposed than they are."
        )
    if loaded.items[0].choices.range not in (None, AUTO) and method.origin != "own":
        found.append(
            f"Only gauge and gauge-single keep wholly to --range. {method.name} may score the "
            "residues outside it too."
        )
    limit, subset = reference_limits(bool(target.chains))
    if has_panel(method, target, len(scored.pool.names)):
        found.append(
            f"The pool has more than {limit:,} distinct models, so each was compared with "
            f"{PANEL_SIZE} references, chosen by trust and diversity, not with all the others."
        )
    elif len(scored.pool.names) > limit and scored.searches:
        found.append(
            f"The pool has more than {limit:,} distinct models, so each was compared with a "
            f"random reference subset of {subset}, not with all the others."
        )
    return found


def _no_scores(method: Method, result: PoolResult, *, is_complex: bool) -> FoldgaugeError:
    ((cause, _),) = Counter(map(str, result.outcomes)).most_common(1)
    hint = ""
    if len(result.outcomes) > 1:
        other = "consensus-qs needs only" if is_complex else "apollo needs only CA"
        hint = f" --method {other} atoms, and no download."
    elif method.kind == "pairwise":
        hint = " There is one distinct model, which --method gauge-single can score."
    return FoldgaugeError(f"{method.name} scored no model: {cause.rstrip('.')}.{hint}")


def _table(loaded: LoadedTarget, pool: RankedPool) -> pl.DataFrame:
    """Return a row for each model. A copy follows its original, with the same scores."""
    confidences = loaded.confidences
    files = pl.DataFrame(
        [
            pl.Series("model", [loaded.copies.get(name, name) for name in loaded.names]),
            pl.Series("predictor", [own.predictor for own in confidences], pl.String),
            *(
                pl.Series(figure, [getattr(own, figure) for own in confidences], pl.Float64)
                for figure in CONFIDENCE_FIGURES
            ),
            pl.Series("name", loaded.names),
            pl.Series("note", loaded.notes, pl.String),
            pl.Series("path", [item.path for item in loaded.items]),
        ]
    )
    is_copy = pl.col("name") != pl.col("model")
    return (
        pool.table()
        .with_row_index("rank")
        .join(files, on="model")
        .sort("rank", is_copy, "name")
        .with_columns(
            rank=pl.int_range(1, pl.len() + 1),
            model="name",
            name=pl.when(is_copy).then("model"),
            top_five=pl.when(~is_copy).then("top_five"),
        )
        .rename({"name": "same_as"})
    )
