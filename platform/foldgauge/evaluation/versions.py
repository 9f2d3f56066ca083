"""The versions that a store keeps of its methods, and how each did against the one before."""

import difflib
from dataclasses import replace
from itertools import compress
from pathlib import PurePath

import numpy as np
import polars as pl

from foldgauge.evaluation.reader import NotAvailable, StoreReader, remembered
from foldgauge.evaluation.significance import TESTABLE, results_for
from foldgauge.evaluation.statistics import mean_with_interval, paired_test
from foldgauge.evaluation.study import Focus, Study, chosen_measure, resolve
from foldgauge_schemas.versions import find_version, names_a_version

_SOURCES = "SELECT path, source FROM method_sources WHERE method = ? AND version_number = ?"
_VERSIONS = """
SELECT method, version_number, origin, is_current, variant_of, kept.parameters, kept.run, tag,
    git_commit, git_clean, array_to_string(datasets, ',') AS datasets, version, note
FROM method_versions AS kept JOIN (SELECT method, version_number, origin FROM version_records)
    USING (method, version_number) LEFT JOIN runs USING (run)
ORDER BY variant_of, kept.run, length(method), method
"""


def versions_of(source: StoreReader, name: str | None = None) -> pl.DataFrame:
    """Return a row for each version of a method and its variants, of one version, or of all."""
    rows = source.query(_VERSIONS)
    if name is None:
        return rows
    if names_a_version(name):
        version = source.read(find_version, name)
        return rows.filter(method=version.method, version_number=version.number)
    name = resolve("method with versions", name, {*rows["method"], *rows["variant_of"]})
    return rows.filter((pl.col("method") == name) | (pl.col("variant_of") == name))


def sources_of(source: StoreReader, name: str) -> pl.DataFrame:
    """Return the `path` and `source` of each file of a version; of a method, the current one."""
    rows = versions_of(source, name)
    is_named = pl.col("method").str.to_lowercase() == name.lower()
    method, number, *_ = rows.sort(is_named, "is_current", "run").row(-1)
    if (files := source.query(_SOURCES, method, number)).is_empty():
        raise NotAvailable(f"The store has no source of {method}@{number}. It keeps only yours.")
    return files.sort("path")


@remembered
def histories(study: Study) -> dict[str, list[int]]:
    """Return the numbers of each method that has several versions, the latest changed first."""
    query = """SELECT method, list_sort(list(DISTINCT version_number)) AS numbers
        FROM version_spans JOIN version_records USING (method, version_number) WHERE dataset = ?
        GROUP BY method HAVING len(numbers) > 1
        ORDER BY bool_or(origin IN ('user', 'imported')) DESC, max(from_run) DESC,
            length(method), method"""
    rows = study.source.query(query, study.dataset).rows()
    return {name: numbers for name, numbers in rows if name in (study.methods or [name])}


def with_versions(study: Study, focus: Focus) -> tuple[str, Study]:
    """Return the method in focus, by default the latest changed, and a study of its versions."""
    method = focus.method or next(iter(histories(study)), None)
    if method not in histories(study):
        what = f"{method} has no" if method else "No method has an"
        raise NotAvailable(
            f"{what} earlier version here. Edit yours, and `foldgauge score --plugin "
            "FILE.py:FUNCTION` again."
        )
    names = tuple(f"{method}@{number}" for number in histories(study)[method])
    return method, replace(study, source=study.source.showing(names), methods=names)


def judged_targets(study: Study, focus: Focus) -> list[str]:
    results = results_for(with_versions(study, focus)[1], chosen_measure(focus, TESTABLE))
    return list(compress(results.targets, results.covers.sum(axis=1)))


def progress(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each version's mean, and its paired test against the version before it."""
    (method, versions), measure = with_versions(study, focus), chosen_measure(focus, TESTABLE)
    results = results_for(versions, measure)
    numbers = np.array([int(name.rpartition("@")[2]) for name in results.methods])
    order = np.argsort(numbers)
    if len(order) < 2:
        raise NotAvailable(f"Only one version of {method} has this measure on these targets.")
    now, before, _ = results.paired(measure, order[1:], order[:-1])
    gains = results.sign(measure) * (now - before)
    test = paired_test(now - before, results.proteins)
    values = results.comparable(measure)[:, order]
    figures = {
        "version_number": numbers[order],
        "targets": (~np.isnan(values)).sum(axis=0),
        **mean_with_interval(measure, values, proteins=results.proteins),
    }
    steps = {
        "version_number": numbers[order[1:]],
        **{name: column for name, column in test.items() if name.startswith("difference")},
        **{"p": test["p"], "p_holm": test["p_holm"]},
        **{"better": (gains > 1e-9).sum(axis=0), "worse": (gains < -1e-9).sum(axis=0)},
    }
    about = versions_of(study.source, method).filter(method=method)
    about = about.select("version_number", "tag", pl.col("git_commit").str.head(8), "git_clean")
    table = pl.DataFrame({"method": method, **figures}, nan_to_null=True)
    for more in (pl.DataFrame(steps, nan_to_null=True), about):
        table = table.join(more, on="version_number", how="left", maintain_order="left")
    return table


def code_changes(source: StoreReader, before: str, after: str) -> str:
    """Return how the parameters and the source differ between two versions, as a unified diff."""
    texts = []
    for name in (before, after):
        method, number, parameters = versions_of(source, name)[
            "method", "version_number", "parameters"
        ].row(0)
        files = source.query(_SOURCES, method, number).rows()
        texts.append({PurePath(path).name: text for path, text in files})
        texts[-1]["parameters"] = (parameters or "").replace(",", "\n")
    return "\n".join(
        line
        for file in sorted({*texts[0], *texts[1]})
        for line in difflib.unified_diff(
            texts[0].get(file, "").splitlines(),
            texts[1].get(file, "").splitlines(),
            f"{file} of {before}",
            f"{file} of {after}",
            lineterm="",
        )
    )
