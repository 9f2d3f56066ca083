"""`foldgauge report`."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.reader import NotAvailable, StoreReader, open_reader
from foldgauge.evaluation.study import TARGET_CLASSES, Focus, Study, resolve
from foldgauge.output.report.analysis import wanted
from foldgauge.output.report.catalog import ANALYSES
from foldgauge.output.report.credits import provenance, scope
from foldgauge.output.report.exhibit import Exhibit
from foldgauge.output.report.presenting import coverage_notes
from foldgauge.selection.consensus import RULES
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath

log = logging.getLogger("foldgauge")


def report(
    name: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    dataset: str | None = None,
    pool: str | None = None,
    target_class: str | None = None,
    yardstick: str | None = None,
    methods: Sequence[str] | None = None,
    shared: bool = False,
    measure: str | None = None,
    method: str | None = None,
    against: str | None = None,
    target: str | None = None,
    model: str | None = None,
    unit: str | None = None,
    residue: int | None = None,
    rule: str | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Return one table, or write tables and figures to a folder.

    Parameters
    ----------
    name : str, optional
        An analysis; "list" lists them. Default: the leaderboard, or with `out` all of them.
    out : path, optional
        Write `index.html` here, each table as CSV and LaTeX, and each figure as SVG, PDF and PNG.
    dataset, pool : str, optional
        Default: each in turn.
    target_class : {"all", "tbm", "fm"}, optional
        Default: all targets, and with `out` each class too.
    yardstick : str, optional
        The true measure. Default: GDT-TS, or what the dataset has in its place.
    methods : sequence of str, optional
        Compare only these.
    shared : bool
        Compare every method on what they all share, however little that is.
    measure, method, against, target, model : str, optional
        What the analysis singles out, where it singles something out.
    unit, residue : optional
        For one model's residues: the native to take, such as a domain's, and a residue's number.
    rule : {"average-rank", "mean-score", "mean-z"}, optional
        How `consensus-in-field` merges the methods.

    Returns
    -------
    DataFrame
        The table, with `dataset` and `pool` first; its finding goes to the logger `foldgauge`. With
        `out`, a row for each analysis that says which files it wrote or why it was left out.
    """
    if name is not None and (name := resolve("report", name, [*ANALYSES, "list"])) == "list":
        rows = [(key, analysis.title, analysis.caption) for key, analysis in ANALYSES.items()]
        return pl.DataFrame(rows, schema=["name", "title", "shows"], orient="row")
    with open_reader(store) as source:
        known = source.methods()["method"].to_list()
        chosen = None if methods is None else tuple(resolve("method", m, known) for m in methods)
        classes = ["all"] if out is None else None
        if target_class is not None:
            classes = [resolve("class", target_class, TARGET_CLASSES)]
        studies = _studies(source, dataset, pool, yardstick, classes, chosen, shared)
        if target is not None:
            pools = [source.scores(s.dataset, s.pool).models["target"] for s in studies]
            target = resolve("target", target, set(pl.concat(pools)))
        focus = Focus(
            measure and resolve("measure", measure, MEASURES),
            method and resolve("method", method, known),
            against and resolve("method", against, known),
            target,
            model,
            unit,
            residue,
            rule and resolve("rule", rule, RULES),
        )
        if name is not None or out is None:
            _check_options(name or "leaderboard", focus)
        if out is None:
            return _tables(name or "leaderboard", studies, focus)
        from foldgauge.output.report.folder import write_report

        return write_report({name: ANALYSES[name]} if name else ANALYSES, studies, focus, Path(out))


def _check_options(name: str, focus: Focus) -> None:
    heeded = ANALYSES[name].heeded
    for option, value in vars(focus).items():
        if value is not None and option not in heeded:
            takes = ", ".join(f"--{field}" for field in heeded) or "none of that kind"
            raise UsageError(
                f"The report {name} has no use for --{option}; it takes {takes}. "
                "--methods chooses the methods of any report."
            )


def _studies(
    source: StoreReader,
    dataset: str | None,
    pool: str | None,
    yardstick: str | None,
    classes: Sequence[str] | None,
    methods: tuple[str, ...] | None,
    shared: bool,
) -> list[Study]:
    pools = source.pools()
    if not pools:
        raise NotAvailable(
            "The store has no models. Run `foldgauge run PATH` or `foldgauge import-scores FILE`."
        )
    datasets = list(pools) if dataset is None else [resolve("dataset", dataset, pools)]
    if pool is not None:
        pool = resolve("pool", pool, {name for d in datasets for name in pools[d]})
    if yardstick is not None:
        yardstick = resolve(
            "yardstick", yardstick, {y for d in datasets for y in source.yardsticks(d)}
        )
        datasets = [d for d in datasets if yardstick in source.yardsticks(d)]
    studies = [
        Study(source, d, p, yardstick or next(iter(source.yardsticks(d)), ""), c, methods, shared)
        for d in datasets
        for p in pools[d]
        if pool in (None, p)
        for c in classes or (TARGET_CLASSES if source.classes(d).height else ["all"])
    ]
    if not studies:
        raise UsageError(f"No dataset has both the pool {pool} and the yardstick {yardstick}.")
    return studies


def _tables(name: str, studies: Sequence[Study], focus: Focus) -> pl.DataFrame:
    analysis, tables, notes, missing = ANALYSES[name], [], [], {}
    for study, _ in wanted({name: analysis}, studies):
        try:
            exhibit = Exhibit(name, study, focus)
        except NotAvailable as error:
            missing[scope(study)] = str(error)
            continue
        table = exhibit.table
        keys = {"dataset": study.dataset} | ({} if analysis.whole_dataset else {"pool": study.pool})
        tables.append(table.select(*(pl.lit(v).alias(k) for k, v in keys.items()), pl.all()))
        notes += [f"{exhibit.title}. {exhibit.basis()}", exhibit.finding, *coverage_notes(table)]
        notes.append(provenance(study.source, study.dataset))
    if not tables:
        raise NotAvailable(" ".join(dict.fromkeys(missing.values())))
    notes += [f"Left out {where}. {why}" for where, why in missing.items()]
    for note in filter(None, dict.fromkeys(notes)):
        log.info("%s", note)
    return pl.concat(tables, how="diagonal_relaxed")
