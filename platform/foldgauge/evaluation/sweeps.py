"""A method's accuracy against its parameters, and what tuning them is really worth."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from foldgauge.evaluation.fairness import share
from foldgauge.evaluation.inventory import COMPLEXES
from foldgauge.evaluation.measures import MEASURES
from foldgauge.evaluation.reader import NotAvailable, remembered
from foldgauge.evaluation.significance import TESTABLE, results_for
from foldgauge.evaluation.statistics import mean_with_interval
from foldgauge.evaluation.study import Focus, Study, chosen_measure
from foldgauge.evaluation.subsets import held_out_losses

_CURRENT = """
SELECT method, family, code, parameters FROM version_records JOIN version_spans
    USING (method, version_number)
WHERE dataset = ? AND until_run IS NULL AND len(parameters) > 0 ORDER BY from_run, method
"""
_TAKEN = {*MEASURES, *"dataset pool method origin measure target targets is_best".split()}  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class Sweep:
    """The variants of one version of a method's code.

    Attributes
    ----------
    settings : DataFrame
        `method`, and a column for each parameter that differs among them, in order of those.
    """

    family: str
    settings: pl.DataFrame

    @property
    def methods(self) -> list[str]:
        return self.settings["method"].to_list()

    @property
    def parameters(self) -> list[str]:
        return self.settings.columns[1:]


@remembered
def sweeps(study: Study) -> list[Sweep]:
    """Return the sweeps among a study's methods, the latest first."""
    rows = study.source.query(_CURRENT, study.dataset)
    rows = rows.filter(pl.col("method").is_in(study.scores().methods)).reverse()
    found = []
    for variants in rows.partition_by("family", "code"):
        by_name = variants.sort(~pl.col("method").str.ends_with("]"), maintain_order=True)
        distinct = by_name.unique("parameters", keep="first")
        if distinct.height > 1:
            found.append(Sweep(variants["family"][0], _settings(distinct)))
    return found


def _settings(variants: pl.DataFrame) -> pl.DataFrame:
    given = pl.from_dicts(
        [{p["parameter"]: p["value"] for p in each} for each in variants["parameters"]],
        infer_schema_length=None,
    )
    columns = []
    for column in given:
        if column.n_unique() > 1:
            casts = (column.cast(kind, strict=False) for kind in (pl.Int64, pl.Float64, pl.String))
            typed = next(cast for cast in casts if cast.null_count() == column.null_count())
            columns.append(typed.alias(f"{column.name}_value") if column.name in _TAKEN else typed)
    return pl.DataFrame([variants["method"], *columns]).sort([column.name for column in columns])


def sweep_in_focus(study: Study, focus: Focus) -> Sweep:
    """Return the sweep of the method in focus, or that it is part of; by default the latest."""
    for found in sweeps(study):
        if focus.method in (None, found.family, *found.methods):
            return found
    what = f"{focus.method} does not have" if focus.method else "No method has"
    how = "`foldgauge score --methods pcons --param d0=1,2,3,5`, or give your own with --plugin"
    if study.judged_type == COMPLEXES:
        how = "`foldgauge score --plugin FILE.py:FUNCTION --param NAME=1,2,3`"
    raise NotAvailable(f"{what} two variants of the same code here. Sweep one with {how}.")


def name_in_focus(study: Study, focus: Focus) -> str:
    """Return the name that finds the sweep in focus: its method's, unless a later one has that."""
    sweep = sweep_in_focus(study, focus)
    is_latest = sweep is sweep_in_focus(study, Focus(method=sweep.family))
    return sweep.family if is_latest else sweep.methods[0]


@remembered
def _compared(study: Study, sweep: Sweep, measure: str) -> tuple[list[str], np.ndarray, int]:
    """Return the targets that the variants share, their values (T, variants), and the sign.

    A variant that fails on too many targets is all NaN, so that it cannot win by skipping.
    """
    results = results_for(replace(study, methods=tuple(sweep.methods)), measure)
    by_name = dict(zip(results.methods, results.comparable(measure).T, strict=True))
    nothing = np.full(len(results.targets), np.nan)
    values = np.array([by_name.get(method, nothing) for method in sweep.methods])
    joined, targets = share(~np.isnan(values), study.rule.kept_share, 1)
    if not targets.any():
        raise NotAvailable(f"The variants of {sweep.family} share no target that has this measure.")
    values[~joined] = np.nan
    return list(compress(results.targets, targets)), values.T[targets], results.sign(measure)


def shared_targets(study: Study, focus: Focus) -> list[str]:
    return _compared(study, sweep_in_focus(study, focus), chosen_measure(focus, TESTABLE))[0]


def tuning(study: Study, focus: Focus) -> pl.DataFrame:
    """Return each variant's mean, and beside the best the cross-validated figure.

    That judges each protein by the variant that is best on all the other proteins.
    """
    sweep, measure = sweep_in_focus(study, focus), chosen_measure(focus, TESTABLE)
    targets, values, sign = _compared(study, sweep, measure)
    proteins, joined = study.proteins(targets), ~np.isnan(values[0])
    means = mean_with_interval(measure, values, proteins=proteins)
    is_best = np.arange(len(joined)) == np.nanargmax(sign * means[measure])
    held_out = -sign * held_out_losses(-sign * values[:, joined], proteins)
    honest = mean_with_interval("cross_validated", held_out[:, None], proteins=proteins)
    columns = {
        "targets": len(targets) * joined,
        **means,
        "is_best": is_best,
        **{name: np.where(is_best, value, np.nan) for name, value in honest.items()},
    }
    return sweep.settings.hstack(pl.DataFrame(columns, nan_to_null=True))
