"""Runs: what was done, what changed, and what went wrong."""

import polars as pl
import streamlit as st

from foldgauge.evaluation import history
from foldgauge.evaluation.changes import method_changes, target_changes
from foldgauge.evaluation.reader import StoreReader
from foldgauge.output.report.findings.runs import changes
from foldgauge.output.report.presenting import tests_only
from foldgauge_dashboards import address, showing
from foldgauge_dashboards.choosing import choose_data

_PROBLEMS = {
    "Files set aside": "rejected_files",
    "Imported values set aside": "set_aside_values",
    "Imported names that match nothing": "unmatched_models",
}


def _section(title: str, name: str, frame: pl.DataFrame, source: StoreReader, empty: str) -> None:
    if frame.is_empty():
        showing.heading(title)
        showing.caption(empty)
    elif "method" in frame.columns:
        showing.table(title, name, frame, source)
    else:
        showing.records(title, name, frame)


def _what_changed(source: StoreReader, runs: pl.DataFrame) -> None:
    """Compare two runs; until others are chosen, always the latest with the one before."""
    names = {
        str(run): f"{run}: {command}" + (f" ({tag})" if tag else "")
        for run, command, tag in runs.select("run", "command", "tag").iter_rows()
    } | {"0": "the empty store"}
    left, right = st.columns(2)
    with right:
        later = {"": "The latest"} | names
        after = int(
            address.choose("To run", "to", list(later), show=later.__getitem__) or runs["run"][0]
        )
    with left:
        earlier = {"": "The one before"} | names
        chosen = address.choose("From run", "from", list(earlier), show=earlier.__getitem__)
        before = int(chosen or max((run for run in runs["run"] if run < after), default=0))
    with st.sidebar:
        choice = choose_data(source, list(source.pools()))
        own = address.switch("Each on its own models", "own", "Judge each on all that it scored.")
    past = history.Past(source, None, choice, own)
    by_method, by_target = (
        compare(past, before, [after]) for compare in (method_changes, target_changes)
    )
    showing.finding(changes(past, before, after, by_method))
    empty = "Neither run has a leaderboard."
    _section("What changed, by method", "method-changes", tests_only(by_method), source, empty)
    empty = "No figure of a target with a native changed."
    _section("What changed, by target", "target-changes", by_target.drop("run"), source, empty)


def draw(source: StoreReader) -> None:
    runs = history.list_runs(source).reverse()
    if runs.height:
        _what_changed(source, runs)
    empty = "Nothing has run yet. Start with `foldgauge run PATH`."
    _section("History", "runs", runs, source, empty)
    _section("Methods that did not run", "not-run", history.not_run(source), source, "None.")
    for title, view in _PROBLEMS.items():
        _section(title, view, source.query(f"FROM {view} ORDER BY ALL"), source, "None.")
