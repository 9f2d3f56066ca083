"""`foldgauge rank`."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from foldgauge.geometry.pairs import FULL_MATRIX_LIMIT, REFERENCE_SUBSET
from foldgauge.methods.base import Method, PoolResult
from foldgauge.names import method_label
from foldgauge.output.ranking.findings import cautions, verdict
from foldgauge.output.ranking.ranked_pool import RankedPool, rank_pool
from foldgauge.pipeline.choosing import choose_methods
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.pipeline.notes import report_layout, report_rejections
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.loaded_target import LoadedTarget
from foldgauge_ingest.targets.reader import list_causes, read_pool
from foldgauge_schemas.errors import FoldgaugeError, UsageError
from foldgauge_schemas.records import CONFIDENCE_FIGURES, Estimate, Rejection, Target

AnyPath = str | os.PathLike[str]
log = logging.getLogger("foldgauge")


@dataclass(frozen=True)
class Ranking:
    """The table that `rank` returns, what is to be said about it, and the files with no score."""

    table: pl.DataFrame
    verdict: Sequence[str]
    cautions: Sequence[str]
    rejected: Sequence[Rejection]


def rank(
    models: AnyPath | Sequence[AnyPath],
    *,
    sequence: AnyPath | None = None,
    method: str = "gauge",
    out: AnyPath | None = None,
    chain: str | None = None,
    b_factors: str | Sequence[str] | None = None,
    no_confidence: bool = False,
    profile: AnyPath | None = None,
    min_identity: float | None = None,
    workers: int | None = None,
) -> pl.DataFrame:
    """Rank models of one protein, best first. No store and no native are needed.

    Cautions about the pool, and files that got no score, go to the logger `foldgauge`.

    Parameters
    ----------
    models : path or paths
        Files, folders or archives, such as the output of AlphaFold, ColabFold, Boltz or Chai.
    sequence : path, optional
        A FASTA file. By default a target folder's `sequence.fasta`, or the models' own sequence.
    out : path, optional
        A folder for the table, the diverse top five, their combined models and an HTML page.
    chain : str, optional
        The chain to score in models of several.
    b_factors : str or list of str, optional
        What that column holds, in models whose files do not say: "plddt", "plddt-0-1", "error" or
        "none". With a pattern of file names, as in "robetta*=error", it is said of those files.
    no_confidence : bool
        Let gauge judge the coordinates alone, and ignore the predictors' own confidence.
    profile : path, optional
        A PSSM or an alignment, for the methods that use a profile.

    Returns
    -------
    DataFrame
        `rank`, `model` and `score`; the 90% interval and predicted lDDT where the method gives
        them; `cluster`, `top_five` and `coverage`; the predictor's own `plddt`, `ptm`, `iptm`,
        `own_score` and `own_error`; and `same_as`, `note` and `path`. A copy of a model takes no
        part in any consensus, and has the score of the model named in `same_as`.
    """
    ranking = rank_files(
        [Path(models)] if isinstance(models, str | os.PathLike) else list(map(Path, models)),
        Choices(chain, min_identity, b_factors),
        method=method,
        no_confidence=no_confidence,
        out=None if out is None else Path(out),
        workers=workers,
        sequence=None if sequence is None else Path(sequence),
        profile=None if profile is None else Path(profile),
    )
    log_findings(ranking)
    return ranking.table


def rank_files(
    paths: Sequence[Path],
    choices: Choices,
    *,
    method: str,
    no_confidence: bool,
    out: Path | None,
    workers: int | None,
    sequence: Path | None,
    profile: Path | None,
) -> Ranking:
    """Do the work of `rank`."""
    if not paths:
        raise UsageError("Name at least one model, folder or archive.")
    needed = choose_methods([method])
    if out is not None:
        from foldgauge.output.ranking.results_folder import earlier_results

        earlier_results(out)
    loaded = read_pool(paths, choices, sequence=sequence, profile=profile, report=report_layout)
    rejected = loaded.rejected
    distinct = [model for model, name in enumerate(loaded.names) if name not in loaded.copies]
    log.info(
        "Read %d model(s) of %d residues: %d distinct. %d file(s) refused. Ranking by %s.",
        len(loaded.names),
        len(loaded.target.sequence),
        len(distinct),
        len(rejected),
        method_label(needed[-1].name, needed[-1].origin),
    )
    names = [loaded.names[model] for model in distinct]
    target = _numbered_as_models(loaded)
    structures = [loaded.structures[model] for model in distinct]
    confidences = [loaded.confidences[model] for model in distinct]
    result = score_pool(
        target,
        names,
        structures,
        [method],
        confidences=confidences,
        no_confidence=no_confidence,
        workers=workers,
    )[needed[-1].name]
    scored = [
        (name, structure, outcome)
        for name, structure, outcome in zip(names, structures, result.outcomes, strict=True)
        if isinstance(outcome, Estimate)
    ]
    if not scored:
        raise _no_scores(needed, result, rejected)
    label = method_label(needed[-1].name, needed[-1].origin)
    pool = rank_pool(target, label, scored, result.decisions, with_combinations=out is not None)

    outcomes = dict(zip(names, result.outcomes, strict=True))
    for name, item in zip(loaded.names, loaded.items, strict=True):
        if not isinstance(outcome := outcomes[loaded.copies.get(name, name)], Estimate):
            rejected.append(Rejection(item.path, f"{method} gave it no score: {outcome}"))
    warnings = cautions(pool)
    if not all(paired.is_whole_file for paired in loaded.paired):
        warnings.append(
            "One chain of a complex was scored without its partners. The score says nothing of "
            "the interface, and residues that lie in it look more exposed than they are."
        )
    if len(distinct) > FULL_MATRIX_LIMIT and any(getattr(m, "needs_pairs", False) for m in needed):
        warnings.append(
            f"The pool has more than {FULL_MATRIX_LIMIT:,} distinct models, so each was compared "
            f"with a random reference subset of {REFERENCE_SUBSET}, not with all the others."
        )
    table = _table(loaded, pool)
    if out is not None:
        from foldgauge.output.ranking.results_folder import write_results

        plddts = {name: c.plddts for name, c in zip(loaded.names, loaded.confidences, strict=True)}
        write_results(out, pool, table, cautions=warnings, rejected=rejected, plddts=plddts)
    return Ranking(table, verdict(pool), warnings, rejected)


def log_findings(ranking: Ranking) -> None:
    """Say which files got no score, and what the ranking means."""
    report_rejections(ranking.rejected)
    for sentence in ranking.verdict:
        log.info("%s", sentence)
    for sentence in ranking.cautions:
        log.warning("%s", sentence)


def _numbered_as_models(loaded: LoadedTarget) -> Target:
    """Keep the residue numbers on which all models agree, and say so where some must change."""
    starts = [
        set((model.chain.numbers - model.pairing.positions)[model.pairing.positions >= 0].tolist())
        for model in loaded.paired
    ]
    shared = set[int]().union(*starts)
    first = min(shared) if len(shared) == 1 and min(shared) > 0 else loaded.target.first_residue
    if others := [name for name, own in zip(loaded.names, starts, strict=True) if own != {first}]:
        log.info(
            "The results number the sequence from %d. That differs from the residue numbers in "
            "%d model(s), such as %s.",
            first,
            len(others),
            others[0],
        )
    return replace(loaded.target, first_residue=first)


def _no_scores(
    methods: Sequence[Method], result: PoolResult, rejected: Sequence[Rejection]
) -> FoldgaugeError:
    """Return the error for a method, the last of `methods`, that scored no model."""
    ((cause, _),) = Counter(map(str, result.outcomes)).most_common(1)
    hint = ""
    if len(result.outcomes) > 1:
        hint = " --method apollo needs only CA atoms, and no download."
    elif methods[-1].kind == "pairwise":
        hint = " There is one distinct model, which --method gauge-single can score."
    return FoldgaugeError(
        f"{methods[-1].name} scored no model: {cause.rstrip('.')}.{hint}{list_causes(rejected)}"
    )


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
