"""Findings about one pool or one model. Without a native, none speaks of a true value."""

import math

import numpy as np
import polars as pl

from foldgauge.evaluation import targets
from foldgauge.evaluation.local_measures import WRONG_BEYOND
from foldgauge.evaluation.scores import direction
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.findings.leads import labels
from foldgauge.output.report.wording import (
    counted,
    figure,
    heading,
    in_sentence,
    series,
    shown,
    truth_name,
)


def pools(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    size = f"{counted(table.height, 'target')} with {counted(sum(table['models']), 'model')}"
    known = table.drop_nulls("median").sort(direction(study.yardstick) * pl.col("median"), "target")
    if known.is_empty():
        return f"Here are {size}; no target has a native."
    worst, best = (f"{figure(known['median'][at])} on {known['target'][at]}" for at in (0, -1))
    lacking = table.height - known.height
    return (
        f"Among {size}, the median true {truth_name(study.yardstick)} is "
        + (f"best at {best} and worst at {worst}" if known.height > 1 else best)
        + (f"; there is no native for {counted(lacking, 'target')}." if lacking else ".")
    )


def _of_interface(table: pl.DataFrame, column: str, words: str) -> str:
    """Return `words` about the first row's value of a column that only complexes have."""
    value = table[column][0] if column in table else None
    return "" if value is None else words.format(figure(value))


def _true_interface(table: pl.DataFrame) -> str:
    column = next((name for name in table.columns if name.startswith("true:")), "true:")
    return _of_interface(
        table, column, f" Its interfaces have a {in_sentence(heading(column))} of {{}}."
    )


def pick(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    """Name the model to trust: the first by the method in focus."""
    ranking = targets.ranking(study, focus)
    top, method = (
        ranking.filter(model=table["model"][0]).row(0, named=True),
        labels(table, study)[0],
    )
    tied = (ranking["score"] == top["score"]).sum() - 1
    said = (
        f"The model to trust for {top['target']} is {top['model']}: {method} ranks it first of "
        f"{ranking.height:,}, with a score of {figure(top['score'])}"
        + _of_interface(table, "interface_score", " and an interface score of {}")
        + (f", level with {counted(tied, 'other')}." if tied else ".")
    )
    if top["true"] is None:
        return said
    best = ranking.sort(-direction(study.yardstick) * pl.col("true"), nulls_last=True)["true"][0]
    said += f" Its true {truth_name(study.yardstick)} is {figure(top['true'])}"
    said += ", the best of the pool." if best == top["true"] else f"; the best is {figure(best)}."
    said += _true_interface(table)
    return said + (f" {method} was trained on this protein." if top["trained_on"] else "")


def ranking(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    method, known = labels(table[:1], study)[0], table.drop_nulls("true")
    if known.is_empty():
        first, last = (figure(table["score"][at]) for at in (0, -1))
        return f"The scores of {method} fall from {first} for {table['model'][0]} to {last}."
    best = known.sort(-direction(study.yardstick) * pl.col("true"), "place").row(0, named=True)
    return (
        f"{method} puts the truly best model of {best['target']}, {best['model']}, in place "
        f"{1 + (table['score'] > best['score']).sum()} of {table.height:,}."
    )


def scores(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    firsts = targets.target_scores(study, focus).filter(
        pl.col("place") == pl.col("place").min().over("method")
    )
    votes, first = firsts["model"].value_counts(name="votes"), table["model"][0]
    favourite, most = votes.sort(-pl.col("votes").cast(int), pl.col("model") != first, "model").row(
        0
    )
    own = (firsts["model"] == first).sum()
    said = f"{own} of {counted(firsts['method'].n_unique(), 'method')} put {first} first"
    return f"{said}." if favourite == first else f"{said}, and {most} put {favourite} first."


def distribution(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    of = f"a true {truth_name(study.yardstick)}"
    if "method" in table:
        of = f"a score by {labels(table[:1], study)[0]}"
    filled = table.filter(pl.col("models") > 0)
    peak = filled.sort(-pl.col("models"), "from").row(0, named=True)
    return (
        f"The {counted(sum(table['models']), 'model')} of {peak['target']} have {of} between "
        f"{filled['from'][0]:.2f} and {filled['to'][-1]:.2f}, most often {peak['from']:.2f} to "
        f"{peak['to']:.2f}."
    )


def dendrogram(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    largest = table.filter("in_largest_cluster")
    said = f"The largest cluster of {focus.target} holds {largest.height} of {table.height} models"
    if not largest["true"].count():
        return f"{said}."
    own, whole = (figure(rows["true"].drop_nulls().to_numpy().mean()) for rows in (largest, table))
    truth = truth_name(study.yardstick)
    return f"{said}; their mean true {truth} is {own}, against {whole} for the whole pool."


def similarity(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    pairs = table.filter(pl.col("model") != pl.col("other")).to_series(-1).to_numpy()
    return (
        f"Among the {math.isqrt(table.height)} models of {focus.target}, the "
        f"{truth_name(table.columns[-1])} of a pair runs "
        f"from {pairs.min():.2f} to {pairs.max():.2f}, with a median of {np.median(pairs):.2f}."
    )


def predicted_against_true(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    r = direction(study.yardstick) * pl.corr("score", "true")
    found = table.group_by("method").agg(r=r).drop_nans().drop_nulls().sort(-pl.col("r"), "method")
    if found.is_empty():
        return f"The models of {focus.target} are too few or too even for a correlation."
    names = labels(found, study)
    rest = f", and {names[-1]} least ({figure(found['r'][-1])})" if names[1:] else ""
    return (
        f"On {focus.target}, {names[0]} follows the models' true quality most closely "
        f"(Pearson r {figure(found['r'][0])}){rest}."
    )


def model(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    rows, size = table.sort("place", "method"), len(targets.models_of(study, focus))
    names, places = labels(rows, study), rows["place"].to_list()
    said = f"{names[0]} puts {focus.model} in place {places[0]:g} of {size:,}"
    if places[0] != places[-1]:
        said += f", and {names[-1]}, which doubts it most, in place {places[-1]:g}"
    elif names[1:]:
        every = "Both" if rows.height == 2 else f"All {rows.height}"
        said = f"{every} methods put {focus.model} in place {places[0]:g} of {size:,}"
    if (true := rows["true"][0]) is None:
        return f"{said}."
    return (
        f"{said}; its true {truth_name(study.yardstick)} is {figure(true)}.{_true_interface(rows)}"
    )


def _chain_of_model(focus: Focus) -> str:
    return f"chain {focus.chain} of {focus.model}" if focus.chain else str(focus.model)


def tracks(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    whose = _chain_of_model(focus)
    residues = table.group_by("residue").agg(pl.col("error", "true_distance").median())
    known = table.drop_nulls("true_distance")
    if known.is_empty():
        return (
            f"By the median of {counted(table['method'].n_unique(), 'method')}, "
            f"{(residues['error'] > WRONG_BEYOND).sum()} of the {residues.height} residues of "
            f"{whose} are predicted to be more than {WRONG_BEYOND} Å out."
        )
    true = residues["true_distance"].drop_nulls()
    said = (
        f"{(true > WRONG_BEYOND).sum()} of the {len(true)} residues of {whose} that the "
        f"native has are more than {WRONG_BEYOND} Å out"
    )
    found = known.group_by("method").agg(r=pl.corr("error", "true_distance")).drop_nans()
    if found.drop_nulls().is_empty():
        return f"{said}."
    method, r = found.drop_nulls().sort(-pl.col("r"), "method").row(0)
    return f"{said}; {shown(study, method)} follows the errors best (Pearson r {figure(r)})."


def residue(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    rows = table.sort("error", "method")
    names = labels(rows, study)
    ends = dict.fromkeys(f"{rows['error'][at]:.2f} Å ({names[at]})" for at in (0, -1))
    predicted = f"{'between ' * (len(ends) > 1)}{series(list(ends))}"
    which = f"Residue {rows['residue'][0]} of {_chain_of_model(focus)}"
    if (true := rows["true_distance"][0]) is None:
        return f"{which} is predicted to be out by {predicted}."
    return (
        f"{which} is {true:.2f} Å from its true place, and was predicted to be out by {predicted}."
    )
