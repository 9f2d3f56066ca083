"""Every analysis by name. The command line, the API and the dashboards all read this list."""

from dataclasses import replace

from foldgauge.evaluation import (
    accuracy,
    clusters,
    consensus,
    models,
    picks,
    predictors,
    residues,
    significance,
    structures,
    targets,
)
from foldgauge.output.report import method_charts as charts
from foldgauge.output.report import pair_charts, target_charts
from foldgauge.output.report.analysis import Analysis

_WILCOXON = Analysis(
    "Significance",
    "Wilcoxon's signed-rank test of each pair on the targets that it shares. The difference is "
    "method less against; p_holm is corrected for all the pairs.",
    significance.pairwise,
    pair_charts.significance("p_holm"),
    takes="measure method against",
)
UNCORRECTED = replace(_WILCOXON, draw=pair_charts.significance("p"))
PAIR = replace(_WILCOXON, title="The test", draw=None)
RESIDUE = Analysis(
    "This residue",
    "Predicted and true error, in Å.",
    models.tracks,
    close_up=True,
    takes="model residue",
)

ANALYSES = {
    "leaderboard": Analysis(
        "Leaderboard",
        "Means over the shared targets, with 95% bootstrap intervals.",
        accuracy.leaderboard,
        charts.means,
        takes="measure",
    ),
    "per-target": Analysis(
        "Each target",
        "Every measure of every method on every target.",
        accuracy.per_target,
        charts.per_target,
        takes="measure method target",
    ),
    "kinds": Analysis(
        "Single-model against consensus",
        "The mean over the built-in methods of each kind.",
        accuracy.kinds,
        charts.kinds,
        takes="measure",
    ),
    "stages": Analysis(
        "Stage 1 against stage 2",
        "Each method on the targets where it covers both stages.",
        accuracy.stages,
        charts.stages,
        whole_dataset=True,
        takes="measure",
    ),
    "casp": Analysis(
        "CASP's measures",
        "Two-pass Z-scores among the methods, floored at 0 and summed: z_sum is half Pearson and "
        "Spearman, plus AUC and loss. pooled_auc is for finding models of 0.5 or more.",
        accuracy.casp_measures,
        charts.figure("z_sum", "Sum of two-pass Z-scores"),
    ),
    "significance": _WILCOXON,
    "significance-loss": replace(_WILCOXON, title="Significance of loss", measure="loss"),
    "differences": Analysis(
        "Behind a p-value",
        "One pair of methods on each target that it shares.",
        significance.differences,
        pair_charts.differences,
        takes="measure method against",
    ),
    "pooled": Analysis(
        "Predicted against true, pooled",
        "All models of all targets, counted on a grid, for one method.",
        accuracy.pooled,
        charts.pooled,
        takes="method",
    ),
    "agreement": Analysis(
        "Methods against each other",
        "Mean per-target correlation between the scores of two methods.",
        accuracy.agreement,
        pair_charts.agreement,
    ),
    "residues": Analysis(
        "Per-residue accuracy",
        "Means over all shared models, with 95% intervals from resampling targets.",
        residues.residue_leaderboard,
        charts.means,
        takes="measure",
    ),
    "residues-per-target": Analysis(
        "Per-residue accuracy on each target",
        "Means over the models of a target.",
        residues.residues_per_target,
        charts.per_target,
        takes="measure method target",
    ),
    "significance-residues": replace(
        _WILCOXON, title="Significance of per-residue correlation", measure="residue_pearson"
    ),
    "error-by-distance": Analysis(
        "Error by true distance",
        "Mean predicted error for each Å of true distance; the table ends with 20 Å and over. "
        "A perfect method follows the dashed line.",
        residues.error_by_distance,
        charts.error_by_distance,
    ),
    "largest-cluster": Analysis(
        "Where consensus fails",
        "Per-target correlation against the largest cluster's mean true score over that of the "
        "pool. Below 1, the models that agree are the poor ones.",
        clusters.largest_cluster,
        charts.largest_cluster,
    ),
    "cluster-dependence": Analysis(
        "Dependence on the largest cluster",
        "Correlation, over targets, of a method's accuracy with the largest cluster's quality.",
        clusters.cluster_dependence,
        charts.figure("dependence", "Pearson r with the largest cluster's relative quality"),
    ),
    "repacking": Analysis(
        "Repacking side chains",
        "The same method before and after repacking, with Wilcoxon's test.",
        significance.repacking,
        charts.repacking,
    ),
    "top-models": Analysis(
        "Each method's first model",
        "Its mean true score and Z-score; p is Wilcoxon's, on Z, against one method.",
        picks.top_models,
        charts.means,
        takes="against",
    ),
    "wins": Analysis(
        "How often a method picked best",
        "Targets where its pick was the best of all the picks, and the best of the pool.",
        picks.wins,
        charts.figure("best_of_picks", "Targets with the best pick"),
    ),
    "picked-ranks": Analysis(
        "The rank of the pick",
        "Its true place in the pool, and the number of targets where it was among the best k.",
        picks.picked_ranks,
        charts.means,
    ),
    "method-z": Analysis(
        "Summed Z of methods",
        "For the first model and the best of five. A negative Z counts as 0.",
        picks.method_z,
        charts.summed_z,
    ),
    "predictors": Analysis(
        "Summed Z of predictors",
        "For the first model and the best of five. A negative Z or a skipped target counts as 0.",
        predictors.predictor_z,
        charts.summed_z,
    ),
    "picked-predictors": Analysis(
        "Whose models were picked",
        "How often a method put a predictor's model in each of its first five places.",
        predictors.picked_predictors,
        charts.picked_predictors,
        takes="method",
    ),
    "ablation": Analysis(
        "Leave one method out",
        "The pick of the average-rank consensus of all members, and without each. A fall in Z "
        "means that the member helps.",
        consensus.ablation,
        charts.figure("z_change", "Change in the Z-score of the pick without it", "without"),
    ),
    "contributions": Analysis(
        "Each method's contribution",
        "The loss that it saves by joining a consensus, averaged over every subset of the others.",
        consensus.contributions,
        charts.figure("loss_saved", "Loss saved ({true})"),
    ),
    "subsets": Analysis(
        "The best subsets",
        "Every subset's average-rank consensus. The in-sample loss is optimistic; the "
        "cross-validated one chooses the subset without the protein that it is judged on.",
        consensus.subsets,
        charts.subsets,
    ),
    "consensus": Analysis(
        "A consensus of chosen methods",
        "Their consensus under each rule, ranked by loss beside its members.",
        consensus.builder,
        charts.means,
        measure="loss",
    ),
    "combination": Analysis(
        "Model combination",
        "The true GDT-TS of the first model, before and after it was combined with similar ones.",
        structures.combination,
        charts.combination,
    ),
    "pools": Analysis(
        "The quality of each pool",
        "Range, quartiles and median of the true scores.",
        targets.pool_quality,
        target_charts.pool_quality,
    ),
    "ranking": Analysis(
        "The pool in one method's order",
        "A good method puts the high points on the left.",
        targets.ranking,
        target_charts.ranking,
        close_up=True,
        takes="method",
    ),
    "scores": Analysis(
        "Every score of the pool",
        "A column a method.",
        targets.pool_table,
        close_up=True,
        takes="method",
    ),
    "top-five": Analysis(
        "The chosen five",
        "Five diverse models, and why each was chosen.",
        targets.top_five,
        close_up=True,
    ),
    "distribution": Analysis(
        "Quality distribution",
        "True scores; without a native, predicted ones.",
        targets.distribution,
        target_charts.distribution,
        close_up=True,
        takes="method",
    ),
    "predicted-true": Analysis(
        "Predicted against true",
        "Each point is a model of one target.",
        targets.predicted_against_true,
        target_charts.predicted_against_true,
        close_up=True,
    ),
    "dendrogram": Analysis(
        "Dendrogram",
        "Average linkage, cut so that the largest cluster holds about a third of the pool.",
        targets.dendrogram,
        target_charts.dendrogram,
        close_up=True,
    ),
    "similarity": Analysis(
        "Similarity",
        "GDT-TS between each two models. Bright squares are clusters.",
        targets.similarity,
        target_charts.similarity,
        close_up=True,
    ),
    "model": Analysis(
        "One model's scores",
        "Its score and place under each method.",
        models.model_scores,
        close_up=True,
        takes="model",
    ),
    "tracks": Analysis(
        "Per-residue error",
        "Each method's prediction as a line, over the true distance in grey.",
        models.tracks,
        target_charts.tracks,
        close_up=True,
        takes="model",
    ),
}
