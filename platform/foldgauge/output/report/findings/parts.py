"""Findings about the interfaces and chains of one model."""

import polars as pl

from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report.wording import counted, figure, series, shown

_RIGHT = ("acceptable", "medium", "high")


def _predicted(table: pl.DataFrame, study: Study, focus: Focus, part: str) -> list[str]:
    """Say which parts the method in focus, or else another, trusts most and least."""
    for method in (focus.method or "", *study.scores().methods):
        if (label := study.label(method)) in table:
            rows = (
                table.select(part, label).drop_nulls().sort(label, part, descending=[True, False])
            )
            (best, high), (worst, low) = rows.row(0), rows.row(-1)
            if rows.height == 1:
                return [f"{shown(study, method)} gives {best} a score of {figure(high)}."]
            return [
                f"{shown(study, method)} trusts {best} most ({figure(high)}) and {worst} least "
                f"({figure(low)})."
            ]
    return []


def interfaces(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    said, true = _predicted(table, study, focus, "chains"), table.drop_nulls("native_chains")
    if true.height:
        right = true["capri"].is_in(_RIGHT).sum()
        extra = table.filter(pl.col("native_chains").is_null())["chains"].to_list()
        said.insert(
            0,
            f"{focus.model} gets {right} of the native's {counted(true.height, 'interface')} "
            "right, by CAPRI's class acceptable or better"
            + (f"; the native lacks {series(extra)}." if extra else "."),
        )
    return " ".join(said)


def chains(table: pl.DataFrame, study: Study, focus: Focus) -> str:
    said = _predicted(table, study, focus, "chain")
    true = table.drop_nulls(["chain", "tm_score"]).sort("tm_score", "chain")
    if true.height:
        ends = (f"{figure(true['tm_score'][at])} (chain {true['chain'][at]})" for at in (0, -1))
        span = " to ".join(dict.fromkeys(ends))
        said.insert(0, f"Taken alone, the chains of {focus.model} have a true TM-score of {span}.")
    return " ".join(said) or f"No chain of {focus.model} has a score."
