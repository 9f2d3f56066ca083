"""`foldgauge report`."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from foldgauge.evaluation.choosing import check_choice
from foldgauge.evaluation.inventory import TARGET_TYPES
from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.reader import NotAvailable, StoreReader, open_reader
from foldgauge.evaluation.study import TARGET_CLASSES, Focus, Study, resolve
from foldgauge.names import listed, with_variants
from foldgauge.options import Choice, with_shared_options
from foldgauge.output.report.analysis import wanted
from foldgauge.output.report.catalog import ANALYSES
from foldgauge.output.report.commands import with_store
from foldgauge.output.report.credits import provenance, scope
from foldgauge.output.report.exhibit import Exhibit
from foldgauge.output.report.shown_charts import ShownCharts, shown_charts
from foldgauge.selection.consensus import RULES
from foldgauge_schemas.casp_names import without_domain
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath

log = logging.getLogger("foldgauge")


@with_shared_options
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
    own: bool = False,
    by_domain: bool = False,
    target_type: str | None = None,
    choice: Choice,
    measure: str | None = None,
    method: str | None = None,
    against: str | None = None,
    target: str | None = None,
    model: str | None = None,
    unit: str | None = None,
    chain: str | None = None,
    residue: int | None = None,
    rule: str | None = None,
    chart: bool = False,
    store: StorePath = None,
) -> pl.DataFrame | ShownCharts:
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
        The true measure. Default: GDT-TS for chains and TM-score for complexes, or what the
        dataset has in their place. One of the interface judges each method's `interface_score`.
    methods : sequence of str, optional
        Compare only these.
    shared : bool
        Compare every method on what they all share, however little that is.
    own : bool
        Judge and rank each method on all that it scored, as published tables do.
    by_domain : bool
        Take each domain that has true scores as a target. Naming one as `target` does so too.
    target_type : {"chains", "complexes"}, optional
        Default: each in turn. They are never averaged together.
    measure, method, against, target, model : str, optional
        What the analysis singles out, where it singles something out. Any other is of `target`
        alone.
    unit, chain, residue : optional
        For one model's residues: the native to take, the chain of a complex, and a number.
    rule : {"average-rank", "mean-score", "mean-z"}, optional
        How `consensus-in-field` merges the methods.
    chart : bool
        Return the analysis's chart instead. A notebook shows it, and `save` writes it to a file.

    Returns
    -------
    DataFrame
        The table, with `dataset` and `pool` first; its finding goes to the logger `foldgauge`. With
        `out`, a row for each analysis that says which files it wrote or why it was left out.

    Examples
    --------
    >>> _ = foldgauge.run("my_targets", methods=["apollo", "pcons"])
    >>> foldgauge.report("significance", method="pcons")["against"].to_list()
    ['apollo']
    >>> foldgauge.report("per-target", chart=True).save("targets.svg")
    """
    if chart and out is not None:
        raise UsageError("Give chart=True or out=, which writes the charts too.")
    if name is not None and (name := resolve("report", name, [*ANALYSES, "list"])) == "list":
        rows = [(key, analysis.title, analysis.caption) for key, analysis in ANALYSES.items()]
        return pl.DataFrame(rows, schema=["name", "title", "shows"], orient="row")
    with open_reader(store) as stored:
        methods = None if methods is None else with_variants(listed(methods), stored.origins())
        source = stored.showing([*(methods or ()), method, against])
        known = source.methods()["method"].to_list()
        chosen = None if methods is None else tuple(resolve("method", m, known) for m in methods)
        classes = ["all"] if out is None else None
        if target_class is not None:
            classes = [resolve("class", target_class, TARGET_CLASSES)]
        target_type = target_type and resolve("target type", target_type, TARGET_TYPES)
        datasets = _datasets(source, dataset)
        if target is not None:
            target, is_domain = _target(source, datasets, target)
            by_domain |= is_domain
            if (name or out is None) and "target" not in ANALYSES[name or "leaderboard"].heeded:
                choice, target = _only(target, choice), None
        choice = check_choice(source, datasets, choice, by_domain=by_domain)
        like = Study(source, "", "", "", "all", chosen, shared, own, by_domain, target_type, choice)
        studies = _studies(like, datasets, pool, yardstick, classes)
        focus = Focus(
            measure and resolve("measure", measure, MEASURES),
            method and resolve("method", method, {*known, *_swept(source, name)}),
            against and resolve("method", against, known),
            target,
            model,
            unit,
            chain,
            residue,
            rule and resolve("rule", rule, RULES),
        )
        if name is not None or out is None:
            _check_options(name or "leaderboard", focus)
        if out is None:
            table, exhibits = _tables(name or "leaderboard", studies, focus)
            return shown_charts(table, exhibits) if chart else table
        from foldgauge.output.report.folder import write_report

        return write_report({name: ANALYSES[name]} if name else ANALYSES, studies, focus, Path(out))


def _swept(source: StoreReader, name: str | None) -> list[str]:
    """Return the names that a sweep goes by, which need not have been run themselves."""
    query = "SELECT variant_of FROM method_versions"
    return source.query(query)["variant_of"].to_list() if name == "sweep" else []


def _check_options(name: str, focus: Focus) -> None:
    heeded = ANALYSES[name].heeded
    for option, value in vars(focus).items():
        if value is not None and option not in heeded:
            takes = ", ".join(f"--{field}" for field in heeded) or "none of that kind"
            raise UsageError(
                f"The report {name} has no use for --{option}; it takes {takes}. "
                "--methods chooses the methods of any report."
            )


def _datasets(source: StoreReader, dataset: str | None) -> list[str]:
    if not (pools := source.pools()):
        advice = "Run `foldgauge run PATH` or `foldgauge import-scores FILE`."
        raise NotAvailable(f"The store has no models. {with_store(advice, source.path)}")
    return list(pools) if dataset is None else [resolve("dataset", dataset, pools)]


def _target(source: StoreReader, datasets: Sequence[str], given: str) -> tuple[str, bool]:
    """Return the target that was meant, and whether it is only a domain of another."""
    inventories = [source.inventory(dataset) for dataset in datasets]
    targets = {target for found in inventories for target in found.targets["target"]}
    domains = {domain for found in inventories for domain in found.domains}
    typed, known = given.strip().upper(), {name.upper() for name in targets | domains}
    if typed not in known and (whole := without_domain(typed)) in known:
        raise NotAvailable(
            f"The store has {whole}, but no true scores of its domain {typed}. Add that domain's "
            f"native, as {typed}.pdb or native{typed.removeprefix(whole)}.pdb, or load CASP's "
            "table of domains or of results with `foldgauge import-scores FILE`. Then `foldgauge "
            "run PATH` again."
        )
    target = resolve("target", given, targets | domains)
    return target, target not in targets


def _only(target: str, choice: Choice) -> Choice:
    if choice.targets is not None:
        raise UsageError("This report singles out no target, so give --target or --targets.")
    return replace(choice, targets=(target,))


def _studies(
    like: Study,
    datasets: Sequence[str],
    pool: str | None,
    yardstick: str | None,
    classes: Sequence[str] | None,
) -> list[Study]:
    """Return a study with the options of `like` for each dataset, pool, type and class."""
    source, pools = like.source, like.source.pools()
    if pool is not None:
        pool = resolve("pool", pool, {name for d in datasets for name in pools[d]})
    if yardstick is not None:
        known = {name for d in datasets for name in source.yardsticks(d)}
        yardstick = resolve("yardstick", yardstick, known)
    if like.by_domain and not any(source.inventory(d).domains for d in datasets):
        raise NotAvailable(
            "No domain has true scores. Add natives such as native-D1.pdb and `foldgauge run PATH` "
            "again, or load CASP's tables of domains with `foldgauge import-scores FILE`."
        )
    studies = []
    for dataset in datasets:
        types = source.inventory(dataset).types
        for target_type in types:
            part = replace(like, dataset=dataset, target_type=target_type if types[1:] else None)
            if like.target_type in (None, target_type) and yardstick in (None, *part.yardsticks()):
                studies += [
                    replace(
                        part, pool=p, yardstick=yardstick or "", target_class=c
                    ).with_yardstick()
                    for p in pools[dataset]
                    if pool in (None, p)
                    for c in classes
                    or (TARGET_CLASSES if source.classes(dataset).height else ["all"])
                ]
    if not studies:
        asked = {"pool": pool, "yardstick": yardstick, "target type": like.target_type}
        named = " and ".join(f"the {what} {name}" for what, name in asked.items() if name)
        raise UsageError(f"No dataset has {named}.")
    if like.choice == Choice():
        return studies
    return [study for study in studies if study.kept_targets()] or studies


def _tables(
    name: str, studies: Sequence[Study], focus: Focus
) -> tuple[pl.DataFrame, list[Exhibit]]:
    analysis, exhibits, tables, notes, missing = ANALYSES[name], [], [], [], {}
    is_mixed = len({study.judged_type for study in studies}) > 1
    for study, _ in wanted({name: analysis}, studies):
        try:
            exhibit = Exhibit(name, study, focus)
        except NotAvailable as error:
            missing[scope(study)] = str(error)
            continue
        exhibits.append(exhibit)
        table = exhibit.table
        keys = {"dataset": study.dataset} | ({} if analysis.whole_dataset else {"pool": study.pool})
        keys |= {"target_type": study.judged_type} if is_mixed else {}
        tables.append(table.select(*(pl.lit(v).alias(k) for k, v in keys.items()), pl.all()))
        notes += [f"{exhibit.title}. {exhibit.basis()}", exhibit.finding, *exhibit.gap_notes]
        notes.append(provenance(study.source, study.dataset))
    if not tables:
        raise NotAvailable(" ".join(dict.fromkeys(missing.values())))
    notes += [f"Left out {where}. {why}" for where, why in missing.items()]
    for note in filter(None, dict.fromkeys(notes)):
        log.info("%s", note)
    return pl.concat(tables, how="diagonal_relaxed"), exhibits
