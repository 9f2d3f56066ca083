"""`foldgauge rank`."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from foldgauge.geometry.pairs import FULL_MATRIX_LIMIT, REFERENCE_SUBSET
from foldgauge.methods.base import Method, PoolResult
from foldgauge.names import method_label
from foldgauge.output.ranking.findings import cautions, verdict
from foldgauge.output.ranking.ranked_pool import RankedPool, rank_pool
from foldgauge.pipeline.choosing import choose_methods
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.pipeline.notes import report_rejections
from foldgauge_ingest.confidence.b_factors import B_FACTOR_MEANINGS
from foldgauge_ingest.targets.model_set import ModelSet, read_model_set
from foldgauge_schemas.errors import FoldgaugeError, UsageError
from foldgauge_schemas.records import Estimate, Rejection

AnyPath = str | os.PathLike[str]
log = logging.getLogger("foldgauge")
_FIGURES = ("plddt", "ptm", "iptm", "own_score", "own_error")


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
    b_factors: str | None = None,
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
        The chain to score. Without it, a model of several chains is refused.
    b_factors : {"plddt", "plddt-0-1", "error"}, optional
        What that column holds, in models whose files do not say.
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
        method=method,
        out=None if out is None else Path(out),
        workers=workers,
        sequence=None if sequence is None else Path(sequence),
        profile=None if profile is None else Path(profile),
        chain=chain,
        b_factors=b_factors,
        min_identity=min_identity,
    )
    log_findings(ranking)
    return ranking.table


def rank_files(
    paths: Sequence[Path], *, method: str, out: Path | None, workers: int | None, **reading: Any
) -> Ranking:
    """Do the work of `rank`. `reading` holds the options of `read_model_set`."""
    if not paths:
        raise UsageError("Name at least one model, folder or archive.")
    if reading.get("b_factors") not in (None, *B_FACTOR_MEANINGS):
        raise UsageError(f"--b-factors is one of {', '.join(B_FACTOR_MEANINGS)}.")
    needed = choose_methods([method])
    if out is not None:
        from foldgauge.output.ranking.results_folder import earlier_results

        earlier_results(out)
    models = read_model_set(paths, **reading)
    loaded = models.loaded
    distinct = sorted(set(models.originals))
    log.info(
        "Read %d model file(s) of %d residues: %d distinct, %d refused. Ranking by %s.",
        len(loaded.names) + len(loaded.rejected),
        len(loaded.target.sequence),
        len(distinct),
        len(loaded.rejected),
        method_label(needed[-1].name, needed[-1].origin),
    )
    names = [loaded.names[model] for model in distinct]
    structures = [loaded.structures[model] for model in distinct]
    result = score_pool(loaded.target, names, structures, [method], workers=workers)[
        needed[-1].name
    ]
    pool = _ranked(models, distinct, needed[-1], result, with_combinations=out is not None)

    outcomes = dict(zip(distinct, result.outcomes, strict=True))
    rejected = [*loaded.rejected] + [
        Rejection(item.path, f"{method} gave it no score: {outcomes[original]}")
        for item, original in zip(loaded.items, models.originals, strict=True)
        if not isinstance(outcomes[original], Estimate)
    ]
    warnings = cautions(pool)
    if any("chosen of" in paired.note for paired in loaded.paired):
        warnings.append(
            "One chain of a complex was scored without its partners. The score says nothing of "
            "the interface, and residues that lie in it look more exposed than they are."
        )
    if len(distinct) > FULL_MATRIX_LIMIT and any(getattr(m, "needs_pairs", False) for m in needed):
        warnings.append(
            f"The pool has more than {FULL_MATRIX_LIMIT:,} distinct models, so each was compared "
            f"with a random reference subset of {REFERENCE_SUBSET}, not with all the others."
        )
    table = _table(models, pool)
    if out is not None:
        from foldgauge.output.ranking.results_folder import write_results

        plddts = {name: c.plddts for name, c in zip(loaded.names, models.confidences, strict=True)}
        write_results(out, pool, table, cautions=warnings, rejected=rejected, plddts=plddts)
    return Ranking(table, verdict(pool), warnings, rejected)


def log_findings(ranking: Ranking) -> None:
    """Say which files got no score, and what the ranking means."""
    report_rejections(ranking.rejected)
    for sentence in ranking.verdict:
        log.info("%s", sentence)
    for sentence in ranking.cautions:
        log.warning("%s", sentence)


def _ranked(
    models: ModelSet,
    distinct: Sequence[int],
    method: Method,
    result: PoolResult,
    *,
    with_combinations: bool,
) -> RankedPool:
    loaded = models.loaded
    scored = [
        (loaded.names[model], loaded.structures[model], outcome)
        for model, outcome in zip(distinct, result.outcomes, strict=True)
        if isinstance(outcome, Estimate)
    ]
    if not scored:
        ((cause, _),) = Counter(map(str, result.outcomes)).most_common(1)
        hint = ""
        if "two models" in cause:
            hint = " There is one distinct model, which --method gauge-single can score."
        elif len(distinct) > 1:
            hint = " --method apollo needs only CA atoms, and no download."
        refusals = "".join(f"\n{file.path}: {file.cause}" for file in loaded.rejected[:20])
        raise FoldgaugeError(f"{method.name} scored no model: {cause.rstrip('.')}.{hint}{refusals}")
    label = method_label(method.name, method.origin)
    return rank_pool(
        loaded.target, label, scored, result.decisions, with_combinations=with_combinations
    )


def _table(models: ModelSet, pool: RankedPool) -> pl.DataFrame:
    """Return a row for each file, but one for all of a predictor's files of one prediction."""
    loaded, confidences = models.loaded, models.confidences
    notes = [
        [paired.note, own.note] for paired, own in zip(loaded.paired, confidences, strict=True)
    ]
    for model, original in enumerate(models.originals):
        if models.is_own_copy[model]:
            notes[original].append(f"also as {Path(loaded.items[model].path).name}")
    files = pl.DataFrame(
        [
            pl.Series("model", [loaded.names[original] for original in models.originals]),
            pl.Series("predictor", [own.predictor for own in confidences], pl.String),
            *(pl.Series(f, [getattr(own, f) for own in confidences], pl.Float64) for f in _FIGURES),
            pl.Series("name", loaded.names),
            pl.Series("note", ["; ".join(filter(None, n)) or None for n in notes], pl.String),
            pl.Series("path", [item.path for item in loaded.items]),
        ]
    ).filter(~pl.Series(models.is_own_copy))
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
