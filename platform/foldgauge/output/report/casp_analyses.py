"""The analyses of complexes and CASP's rankings, which `catalog` lists with the rest."""

from collections.abc import Callable

import polars as pl

from foldgauge.evaluation import accuracy, casp_ranking, five_picks, interface_residues
from foldgauge.evaluation import used_targets as used
from foldgauge.evaluation.study import Focus, Study
from foldgauge.output.report import method_charts as charts
from foldgauge.output.report.analysis import Analysis
from foldgauge.output.report.findings import methods as about

_Z = "Two-pass Z-scores among the methods, floored at 0 and summed: half of those for Pearson and "
_RULES = (
    "A complex counts if its best model has a {} of 0.6 or more, and for a method that scored 80% "
    "of its {}."
)
_Z_CHART = charts.figure("z_sum", "Sum of two-pass Z-scores")


def _z_ranking(
    what: str,
    caption: str,
    compute: Callable[[Study, Focus], pl.DataFrame],
    rows: Callable[[Study], pl.DataFrame],
) -> Analysis:
    return Analysis(
        f"CASP's ranking of {what}",
        f"{_Z}Spearman, plus {caption}",
        compute,
        about.summed("z_sum", f"CASP's summed Z for {what}"),
        _Z_CHART,
        uses=used.in_rows(rows),
        truth=None,
    )


CASP_ANALYSES = {
    "casp": Analysis(
        "CASP's measures",
        f"{_Z}Spearman, plus those for AUC and loss. The pooled AUC is for finding models that "
        "score 0.5 or more, on a yardstick that runs from 0 to 1. "
        + _RULES.format("TM-score, or for interfaces a QS-score,", "models"),
        casp_ranking.casp_measures,
        about.summed("z_sum", "CASP's summed Z"),
        _Z_CHART,
        uses=used.assessed,
        gap_rule=casp_ranking.casp_rule,
    ),
    "interfaces": Analysis(
        "Leaderboard of interfaces",
        "Each method's interface score, or its only score, against a true measure of the "
        "interface. Means over the targets, with 95% bootstrap intervals.",
        accuracy.interface_leaderboard,
        about.leader,
        charts.means,
        takes="measure",
        turn=accuracy.of_interfaces,
    ),
    "casp-score": _z_ranking(
        "SCORE",
        "those for AUC and loss, against TM-score and oligomeric GDT-TS where they are known. "
        + _RULES.format("TM-score", "models"),
        casp_ranking.score_ranking,
        casp_ranking.score_rows,
    ),
    "casp-qscore": _z_ranking(
        "QSCORE",
        "those for AUC and loss, against QS-best and DockQ-wave where they are known. "
        + _RULES.format("QS-score", "models"),
        casp_ranking.qscore_ranking,
        casp_ranking.qscore_rows,
    ),
    "casp-local": _z_ranking(
        "interface residues",
        "that for AUC, against local lDDT, patch QS and patch DockQ. "
        + _RULES.format("QS-score", "models' interface residues"),
        interface_residues.ranking,
        interface_residues.z_rows,
    ),
    "interface-residues": Analysis(
        "Accuracy on interface residues",
        "The residues in the interfaces of a target's models are pooled, and the measures averaged "
        "over the method's targets. The AUC is for finding the best quarter of them, or those that "
        "are in an interface of the native.",
        interface_residues.accuracy,
        about.interface_residues,
        uses=used.in_rows(interface_residues.by_target),
        truth=None,
    ),
    "qmode3": Analysis(
        "Five picks in order (QMODE 3)",
        "The penalty is the Mahalanobis length of the squared gaps, in each true score, between "
        "the five best models and the five picks. It is put on 0-1 among the methods on each "
        "target, and averaged; lower is better. For the rank, a skipped target counts as 1.",
        five_picks.ranking,
        about.summed("penalty", "the penalty for its five picks"),
        charts.figure("penalty", "Mean penalty, 0-1"),
        uses=used.in_rows(five_picks.penalties),
        truth=None,
    ),
}
