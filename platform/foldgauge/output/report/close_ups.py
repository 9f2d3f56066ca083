"""The analyses of pools and models, which `catalog` lists with the rest. Few need a native."""

from foldgauge.evaluation import models, targets
from foldgauge.evaluation.residues import CA_DISTANCE
from foldgauge.output.report import shortlist
from foldgauge.output.report import target_charts as charts
from foldgauge.output.report.analysis import Analysis
from foldgauge.output.report.findings import targets as about

CLOSE_UPS = {
    "pools": Analysis(
        "Each pool",
        "The number of models of each target.",
        targets.pool_quality,
        about.pools,
        charts.pool_quality,
        with_truth="The range, quartiles and median are of their true scores.",
    ),
    "top-five": Analysis(
        "The models to look at",
        "Up to five good models that differ from each other, as `foldgauge rank` chooses them.",
        shortlist.top_five,
        about.pick,
        close_up=True,
        takes="method",
    ),
    "ranking": Analysis(
        "The pool in one method's order",
        "Each point is a model.",
        targets.ranking,
        about.ranking,
        charts.ranking,
        close_up=True,
        takes="method",
        with_truth="A good method puts the truly best models on the left.",
    ),
    "scores": Analysis(
        "Every score of the pool",
        "A column a method, in the order of the first.",
        targets.pool_table,
        about.scores,
        close_up=True,
        takes="method",
        lead=targets.lead_method,
    ),
    "distribution": Analysis(
        "Quality distribution",
        "The number of models in each range of score.",
        targets.distribution,
        about.distribution,
        charts.distribution,
        close_up=True,
        takes="method",
    ),
    "predicted-true": Analysis(
        "Predicted against true",
        "Each point is a model of one target.",
        targets.predicted_against_true,
        about.predicted_against_true,
        charts.predicted_against_true,
        close_up=True,
    ),
    "dendrogram": Analysis(
        "Dendrogram",
        "Average linkage, cut so that the largest cluster holds about a third of the pool.",
        targets.dendrogram,
        about.dendrogram,
        charts.dendrogram,
        close_up=True,
    ),
    "similarity": Analysis(
        "Similarity",
        "GDT-TS between each two models. Bright squares are clusters.",
        targets.similarity,
        about.similarity,
        charts.similarity,
        close_up=True,
        truth=None,
    ),
    "model": Analysis(
        "One model's scores",
        "Its score and place under each method. Models that tie share their mean place.",
        models.model_scores,
        about.model,
        close_up=True,
        takes="model",
    ),
    "tracks": Analysis(
        "Per-residue error",
        "Each method's prediction as a line, on a square-root scale; a band is its 90% interval.",
        models.tracks,
        about.tracks,
        charts.tracks,
        close_up=True,
        takes="model unit residue",
        truth=CA_DISTANCE,
        with_truth="The true error is in grey.",
    ),
    "residue": Analysis(
        "One residue",
        "Each method's predicted error; by default for the residue that they doubt most.",
        models.one_residue,
        about.residue,
        close_up=True,
        takes="model unit residue",
        truth=CA_DISTANCE,
    ),
}
