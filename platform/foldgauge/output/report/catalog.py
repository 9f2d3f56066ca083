"""Every analysis by name. The command line, the API and the dashboards all read this list."""

from dataclasses import replace

from foldgauge.evaluation import (
    accuracy,
    clusters,
    consensus,
    picks,
    predictors,
    residues,
    significance,
    structures,
    used_targets,
    yardsticks,
)
from foldgauge.output.report import method_charts as charts
from foldgauge.output.report import pair_charts
from foldgauge.output.report.analysis import Analysis
from foldgauge.output.report.casp_analyses import CASP_ANALYSES
from foldgauge.output.report.close_ups import CLOSE_UPS
from foldgauge.output.report.experiments import EXPERIMENTS
from foldgauge.output.report.findings import consensus as about_consensus
from foldgauge.output.report.findings import methods as about
from foldgauge.output.report.findings import pairs as about_pairs

_WILCOXON = Analysis(
    "Significance",
    "Wilcoxon's signed-rank test of each pair on the models that it shares. The targets of "
    "one protein count once. The difference is "
    "the method's mean less the other's. The rank-biserial r gives the side that the signed ranks "
    "favour, from -1 to 1. Holm's correction is for all the pairs.",
    significance.pairwise,
    about_pairs.tests("p_holm"),
    pair_charts.significance("p_holm"),
    uses=used_targets.tested,
    takes="measure method against",
)

ANALYSES = {
    "leaderboard": Analysis(
        "Leaderboard",
        "Means over the targets, with 95% bootstrap intervals.",
        accuracy.leaderboard,
        about.leader,
        charts.means,
        takes="measure",
    ),
    "yardsticks": Analysis(
        "Several yardsticks",
        "Means over the targets, against each true measure in turn. The rank is that on the first.",
        yardsticks.side_by_side,
        about.yardsticks,
        takes="measure",
        uses=used_targets.by_any_yardstick,
        truth=None,
    ),
    "per-target": Analysis(
        "Each target",
        "Each point is one method on one target.",
        accuracy.per_target,
        about.per_target,
        charts.per_target,
        takes="measure method target",
    ),
    "kinds": Analysis(
        "Single-model against consensus",
        "The mean over the built-in methods of each kind.",
        accuracy.kinds,
        about.kinds,
        charts.kinds,
        takes="measure",
    ),
    "stages": Analysis(
        "Stage 1 against stage 2",
        "Each method on the targets where it covers both stages.",
        accuracy.stages,
        about.stages,
        charts.stages,
        uses=used_targets.in_both_stages,
        whole_dataset=True,
        takes="measure",
    ),
    **CASP_ANALYSES,
    "significance": _WILCOXON,
    "significance-uncorrected": replace(
        _WILCOXON,
        title="Significance, not corrected",
        find=about_pairs.tests("p"),
        draw=pair_charts.significance("p"),
    ),
    "significance-loss": replace(_WILCOXON, measure="loss"),
    "differences": Analysis(
        "Behind a p-value",
        "One pair of methods on each target that it shares.",
        significance.differences,
        about_pairs.one_pair,
        pair_charts.differences,
        takes="measure method against",
    ),
    "pooled": Analysis(
        "Pooled scores against the truth",
        "All models of all targets, counted on a grid, for one method.",
        accuracy.pooled,
        about.pooled,
        charts.pooled,
        uses=used_targets.scored,
        takes="method",
    ),
    "agreement": Analysis(
        "Methods against each other",
        "Mean per-target correlation between the scores of two methods.",
        accuracy.agreement,
        about.agreement,
        pair_charts.agreement,
        uses=used_targets.compared,
        truth=None,
    ),
    "residues": Analysis(
        "Per-residue accuracy",
        "Means over all models, with 95% intervals from resampling targets.",
        residues.residue_leaderboard,
        about.leader,
        charts.means,
        takes="measure",
    ),
    "residues-per-target": Analysis(
        "Per-residue accuracy on each target",
        "Means over the models of a target.",
        residues.residues_per_target,
        about.per_target,
        charts.per_target,
        takes="measure method target",
    ),
    "significance-residues": replace(_WILCOXON, measure="residue_pearson"),
    "error-by-distance": Analysis(
        "Error by true distance",
        "Mean predicted error for each Å of true distance; the table ends with 20 Å and over. "
        "A perfect method follows the dashed line.",
        residues.error_by_distance,
        about.error_by_distance,
        charts.error_by_distance,
        uses=used_targets.with_residues,
        truth=residues.CA_DISTANCE,
    ),
    "largest-cluster": Analysis(
        "Where consensus fails",
        "Per-target correlation against how many times better the largest cluster is than the "
        "whole pool, on average. Below 1, the models that agree are the poor ones.",
        clusters.largest_cluster,
        about.largest_cluster,
        charts.largest_cluster,
    ),
    "cluster-dependence": Analysis(
        "Dependence on the largest cluster",
        "Correlation, over targets, of a method's accuracy with the largest cluster's quality.",
        clusters.cluster_dependence,
        about.cluster_dependence,
        charts.figure("dependence", "Pearson r with the largest cluster's relative quality"),
        uses=used_targets.clustered,
    ),
    "repacking": Analysis(
        "Repacking side chains",
        "The same method before and after repacking, with Wilcoxon's test.",
        significance.repacking,
        about.repacking,
        charts.repacking,
        uses=used_targets.tested,
    ),
    "top-models": Analysis(
        "Each method's first model",
        "Its mean true score and Z-score; p is Wilcoxon's, on Z, against one method.",
        picks.top_models,
        about.leader_on("top_true"),
        charts.means,
        takes="against",
    ),
    "wins": Analysis(
        "How often a method picked best",
        "Targets where its pick was the best of all the picks, and the best of the pool.",
        picks.wins,
        about.wins,
        charts.figure("best_of_picks", "Targets with the best pick"),
    ),
    "picked-ranks": Analysis(
        "The rank of the pick",
        "Its true place in the pool, and the number of targets where it was among the best k.",
        picks.picked_ranks,
        about.leader_on("top_rank"),
        charts.means,
    ),
    "method-z": Analysis(
        "Summed Z of methods",
        "For the first model and the best of five. A negative Z counts as 0.",
        picks.method_z,
        about.summed("z_first", "the summed Z of first models"),
        charts.summed_z,
    ),
    "predictors": Analysis(
        "Summed Z of predictors",
        "For the first model and the best of five. A negative Z or a skipped target counts as 0.",
        predictors.predictor_z,
        about.predictors,
        charts.summed_z,
        uses=used_targets.of_predictors,
    ),
    "selectors": Analysis(
        "Methods that select, beside the predictors",
        "The summed Z of the five models that a method selects from all the predictors' models. "
        "It builds none, so it has no rank among them.",
        predictors.selector_z,
        about.selectors,
        uses=used_targets.of_predictors,
    ),
    "picked-predictors": Analysis(
        "Whose models were picked",
        "How often a method put a predictor's model in each of its first five places. Models that "
        "tie share a place, and the counts are rounded.",
        predictors.picked_predictors,
        about.picked_predictors,
        charts.picked_predictors,
        uses=used_targets.picked_from,
        truth=None,
        takes="method",
    ),
    "ablation": Analysis(
        "Leave one method out",
        "The pick of the average-rank consensus of all members, and without each. A fall in Z "
        "means that the member helps.",
        consensus.ablation,
        about_consensus.ablation,
        charts.figure("z_change", "Change in the Z-score of the pick without it", "without"),
        uses=used_targets.of_members,
    ),
    "contributions": Analysis(
        "Each method's contribution",
        "The loss that it saves by joining a consensus, averaged over every subset of the others.",
        consensus.contributions,
        about_consensus.contributions,
        charts.figure("loss_saved", "Loss saved ({true})"),
        uses=used_targets.of_members,
    ),
    "subsets": Analysis(
        "The best subsets",
        "Every subset's average-rank consensus. The in-sample loss is optimistic; the "
        "cross-validated one chooses the subset without the protein that it is judged on.",
        consensus.subsets,
        about_consensus.subsets,
        charts.subsets,
        uses=used_targets.of_members,
    ),
    "consensus": Analysis(
        "Each rule, beside the members",
        "The consensus of the chosen methods under each rule, on the pools that they all scored.",
        consensus.builder,
        about_consensus.beside_members,
        charts.means,
        uses=used_targets.beside_members,
        measure="loss",
    ),
    "consensus-in-field": Analysis(
        "Your consensus against the whole field",
        "The consensus of the chosen methods among all methods, as `foldgauge consensus` would "
        "keep it. Members chosen by looking at these targets make its loss optimistic.",
        consensus.field,
        about_consensus.in_field,
        charts.means,
        measure="loss",
        takes="rule",
        uses=used_targets.in_field,
    ),
    "combination": Analysis(
        "Model combination",
        "The true GDT-TS of the first model, before and after it was combined with similar ones.",
        structures.combination,
        about_consensus.combination,
        charts.combination,
        truth="gdt_ts",
    ),
    **EXPERIMENTS,
    **CLOSE_UPS,
}
