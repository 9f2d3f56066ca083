"""Runs: what was done, what changed, and what went wrong."""

import polars as pl
import streamlit as st

from foldgauge.evaluation import history
from foldgauge.evaluation.reader import StoreReader
from foldgauge_dashboards import address, showing

_PROBLEMS = {
    "Files set aside": "rejected_files",
    "Imported values set aside": "set_aside_values",
    "Imported names that match nothing": "unmatched_models",
}


def _section(title: str, name: str, frame: pl.DataFrame, otherwise: str) -> None:
    if frame.is_empty():
        showing.heading(title)
        showing.caption(otherwise)
    elif "pool" in frame.columns:
        showing.table(title, name, frame)
    else:
        showing.records(title, name, frame)


def draw(source: StoreReader) -> None:
    runs = history.list_runs(source).reverse()
    _section("History", "runs", runs, "Nothing has run yet. Start with `foldgauge run PATH`.")
    if runs.height > 1:
        names = {
            str(run): f"{run}: {command}" + (f" ({tag})" if tag else "")
            for run, command, tag in runs.select("run", "command", "tag").iter_rows()
        }
        showing.heading("What changed")
        left, right = st.columns(2)
        with left:
            before = address.choose(
                "From run", "from", list(names), list(names)[1], names.__getitem__
            )
        with right:
            after = address.choose("To run", "to", list(names), show=names.__getitem__)
        pair = int(before), int(after)
        _section(
            "By method",
            "method-changes",
            history.method_changes(source, *pair),
            "Neither run has a leaderboard.",
        )
        _section(
            "By target",
            "target-changes",
            history.target_changes(source, *pair),
            "No target changed.",
        )
    _section("Methods that did not run", "not-run", history.not_run(source), "None.")
    for title, view in _PROBLEMS.items():
        _section(title, view, source.query(f"FROM {view} ORDER BY ALL"), "None.")
