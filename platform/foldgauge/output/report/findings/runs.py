"""What runs did, in words."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from foldgauge.evaluation.activity import scored_between
from foldgauge.evaluation.changes import target_changes
from foldgauge.evaluation.history import BOARD, Past
from foldgauge.evaluation.measures import INTERFACE_FIGURES
from foldgauge.evaluation.reader import StoreReader
from foldgauge.output.report.commands import with_store
from foldgauge.output.report.findings.leads import luck, title_of
from foldgauge.output.report.wording import counted, figure, series, shown_names


def changes(past: Past, before: int, after: int, tests: pl.DataFrame) -> str:
    """Say which targets were scored between two runs, and what that did to each leaderboard.

    `tests` is from `method_changes`, and may hold other runs too.
    """
    source, dataset = past.source, past.dataset
    scored = scored_between(source, *sorted((before, after)))
    targets = target_changes(past, before, [after])
    methods = tests.filter(run=after)
    if dataset is not None:
        scored = scored.filter(dataset=dataset)
    said = []
    for name in sorted({*scored["dataset"], *targets["dataset"]}):
        parts = _of_targets(scored.filter(dataset=name), targets.filter(dataset=name), source)
        said.append(f"In {name}, {'; '.join(parts)}." if parts else f"In {name}, figures changed.")
        pools = methods.filter(dataset=name).sort(BOARD, maintain_order=True).partition_by(BOARD)
        has_both = methods.filter(dataset=name)["target_type"].n_unique() > 1
        said += [_of_leaderboard(rows, source, name_type=has_both) for rows in pools]
    if not said:
        return f"No score changed between run {before} and run {after}."
    if set(methods["measure"]).isdisjoint(INTERFACE_FIGURES):
        of_interface = target_changes(past, before, [after], "interface_pearson")
        if of_interface["interface_pearson_change"].abs().sum():
            test = f"`foldgauge runs {before} {after} --measure interface_pearson` tests that."
            said.append(f"Figures for the interface changed: {with_store(test, source.path)}")
    order = "Going back from" if before > after else "From"
    return f"{order} run {before} to run {after}: {said[0][0].lower()}{' '.join(said)[1:]}"


def _of_targets(scored: pl.DataFrame, judged: pl.DataFrame, source: StoreReader) -> list[str]:
    labels, states = shown_names(source), judged.group_by("target").agg("status").sort("target")
    new, again = (scored.filter(is_new=is_new) for is_new in (True, False))
    unscored = states.filter(~pl.col("target").is_in(scored["target"].to_list())).rows()
    methods = series([labels.get(m, m) for m in sorted(set(again["method"]))], 3)
    groups: dict[str, pl.Series | list[str]] = {
        "added, with a native": new.filter("has_truth")["target"],
        "added without a native, which no leaderboard can use": new.filter(~pl.col("has_truth"))[
            "target"
        ],
        f"scored anew by {methods}": again["target"],
        "judged for the first time": [t for t, found in unscored if set(found) == {"new"}],
        "no longer judged": [t for t, found in unscored if set(found) == {"gone"}],
        "judged on other models or true scores": [t for t, found in unscored if "moved" in found],
    }
    named = {what: sorted(set(targets)) for what, targets in groups.items() if len(targets)}
    return [
        f"{counted(len(names), 'target')} ({series(names)}) {'were' if names[1:] else 'was'} {what}"
        for what, names in named.items()
    ]


def _of_leaderboard(rows: pl.DataFrame, source: StoreReader, *, name_type: bool) -> str:
    labels = shown_names(source)
    rows = rows.with_columns(pl.col("method").replace(labels)).sort("method")
    pool = rows["pool"][0]
    board = "leaderboard" if pool == "all" else f"{pool} leaderboard"
    board += f" of {rows['target_type'][0]}" * name_type
    if set(rows["status"]) == {"same"}:
        return f"The {board} is as it was."
    was, now = (
        series(rows.filter(pl.col(c) == 1)["method"].to_list()) for c in ("rank_before", "rank")
    )
    if not now:
        return f"The {board} now ranks no method."
    if not was:
        return f"The {board} is new, and is led by {now}."
    parts = [f"is still led by {now}" if was == now else f"is now led by {now} in place of {was}"]
    for status, verb in (("new", "joined"), ("gone", "left")):
        if names := rows.filter(status=status)["method"].to_list():
            parts.append(f"{series(names)} {verb} it")
    said = f"The {board} {'; '.join(parts)}."
    moved = rows.filter(pl.col("better") + pl.col("worse") > 0).sort(-pl.col("difference").abs())
    if moved.is_empty():
        return said
    most = moved.row(0, named=True)
    rival = labels.get(most["against"], most["against"])
    who = most["method"] + ("" if rival == most["method"] else f", against {rival},")
    lead = "Of those that moved, " if moved.height > 1 else ""
    return f"{said} {lead}{who} {'moved most: it ' * bool(lead)}{step(most, most['measure'])}."


def step(test: Mapping[str, Any], measure: str) -> str:
    """Return what a paired test of a change says, to follow a method's name."""
    if not test["better"] + test["worse"]:
        return f"has the same {title_of(measure)} on every target"
    ends = test["difference_low"], test["difference_high"]
    interval = "" if None in ends else f" (95% interval {figure(ends[0])} to {figure(ends[1])})"
    return (
        f"changed its mean {title_of(measure)} by {'+' * (test['difference'] > 0)}"
        f"{figure(test['difference'])}{interval}, and is better on "
        f"{counted(test['better'], 'target')} and worse on {test['worse']}. "
        f"That {luck(test['p'], test['p_holm'])}"
    )
