"""Whether two methods differ by more than luck, on the targets that the two share."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from foldgauge.evaluation.measures import PER_TARGET, RESIDUE_MEASURES
from foldgauge.evaluation.reader import NotAvailable
from foldgauge.evaluation.residues import residue_results
from foldgauge.evaluation.results import Results
from foldgauge.evaluation.statistics import mean_with_interval, paired_test
from foldgauge.evaluation.study import Focus, Study, chosen_measure, reference_method
from foldgauge.methods.registry import REPACK, built_in_methods

TESTABLE = (*PER_TARGET, *RESIDUE_MEASURES)


def results_for(study: Study, measure: str) -> Results:
    """Return the results that hold a measure: those of residues, or those of whole models."""
    return residue_results(study) if measure in RESIDUE_MEASURES else study.verdicts()


def _results(study: Study, focus: Focus, at_least: int = 2) -> tuple[Results, str, np.ndarray]:
    """Return the results that hold the measure in focus, its name, and the methods, best first."""
    measure = chosen_measure(focus, TESTABLE)
    results = results_for(study, measure)
    if len(results.methods) < at_least:
        raise NotAvailable("This needs two methods. Run `foldgauge score`.")
    return results, measure, np.argsort(results.ranks(measure), kind="stable")


def leaders(study: Study, focus: Focus, at_least: int = 1) -> list[str]:
    """Return the methods, best first on the measure in focus."""
    results, _, order = _results(study, focus, at_least)
    return [results.methods[m] for m in order]


def claims(
    study: Study, measure: str, pairs: Iterable[tuple[str, str]]
) -> list[frozenset[str] | None]:
    """Return, for `holm`, what each pair of methods tests: None if by definition nothing.

    Some built-in methods differ only in their residues, and are one method on whole models.
    """
    same = {}
    is_built_in = (o != "imported" for o in study.source.origins().values())
    if measure not in RESIDUE_MEASURES and any(is_built_in):
        same = {name: m.same_score_as for name, m in built_in_methods().items()}
    tested = (frozenset(same.get(name) or name for name in pair) for pair in pairs)
    return [pair if len(pair) == 2 else None for pair in tested]


def pair_tests(results: Results, measure: str, study: Study) -> pl.DataFrame:
    """Return Wilcoxon's test of each pair; `difference` is `method` less `against`."""
    order = np.argsort(results.ranks(measure), kind="stable")
    first, second = (order[side] for side in np.triu_indices(len(order), 1))
    names, found = pl.Series(results.methods), results.paired(measure, first, second)
    methods, others, differences = (
        names.gather(first),
        names.gather(second),
        found.first - found.second,
    )
    tested = claims(study, measure, zip(methods, others, strict=True))
    columns = {
        "method": methods,
        "against": others,
        "measure": measure,
        **paired_test(differences, results.proteins, tested),
        "models": (found.models * ~np.isnan(differences)).sum(axis=0),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def pairwise(study: Study, focus: Focus) -> pl.DataFrame:
    """Return the tests of all pairs.

    With a method in focus only its pairs are kept, but `p_holm` is still corrected for them all.
    """
    table = pair_tests(*_results(study, focus)[:2], study)
    if focus.method is None and focus.against is None:
        return table
    turned = table.with_columns(
        method="against",
        against="method",
        difference=0 - pl.col("difference"),
        difference_low=0 - pl.col("difference_high"),
        difference_high=0 - pl.col("difference_low"),
        rank_biserial=0 - pl.col("rank_biserial"),
    )
    return focus.rows_of(pl.concat([turned, table]), "method", "against")


def differences(study: Study, focus: Focus) -> pl.DataFrame:
    """Return one pair's values on each target; by default the two leaders'."""
    (results, measure, _), order = _results(study, focus), leaders(study, focus)
    method = focus.method or next(name for name in order if name != focus.against)
    against = focus.against or next(name for name in order if name != method)
    pair = (np.array([reference_method(results, measure, name)]) for name in (method, against))
    first, second, models = (column[:, 0] for column in results.paired(measure, *pair))
    rows = pl.DataFrame(
        {
            "target": results.targets,
            "method": method,
            "against": against,
            "measure": measure,
            "value": first,
            "against_value": second,
            "difference": first - second,
            "models": models,
        }
    ).drop_nans()
    if rows.is_empty():
        raise NotAvailable(f"{method} and {against} share no target.")
    return rows.sort("difference", "target")


def repacking(study: Study, focus: Focus) -> pl.DataFrame:
    """Return correlation and loss with the side chains as given and as repacked."""
    verdicts = study.verdicts()
    methods = [name for name in verdicts.methods if name + REPACK in verdicts.methods]
    if not methods:
        study.need_chains("Repacking")
        raise NotAvailable("No method was scored both ways. Run `foldgauge score --repack`.")
    tables, proteins = [], verdicts.proteins
    pairs = [np.array([verdicts.methods.index(m + end) for m in methods]) for end in ("", REPACK)]
    for measure in ("pearson", "loss"):
        given, repacked, _ = verdicts.paired(measure, *pairs)
        change = repacked - given
        given, repacked = np.where(np.isnan(change), np.nan, (given, repacked))
        columns = {
            **mean_with_interval("as_given", given, proteins=proteins),
            **mean_with_interval("repacked", repacked, proteins=proteins),
            **paired_test(change, proteins),
        }
        tables.append(
            pl.DataFrame({"method": methods, "measure": measure, **columns}, nan_to_null=True)
        )
    return pl.concat(tables)
