"""The MULTICOM pipeline on the 20 CASP pools: its loss, its top five and its combined models."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from benchmarks.harness import Row
from foldgauge.evaluation.measures import pool_measures
from foldgauge.geometry.superposition import superpose
from foldgauge.methods.features.cao15 import FOURTEEN
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.selection.combination import SEED_KEPT
from foldgauge.selection.consensus import best_first
from foldgauge.selection.shortlist import make_shortlist
from foldgauge.selection.soundness import count_faults
from training.families import unpacked
from training.targets import read_targets

METHODS = ("multicom", "consensus-6", "consensus-14", "mean-score", "mean-z", "proq2-apollo")


def measure() -> Iterator[Row]:
    figures: dict[str, list[float]] = defaultdict(list)
    for folder in sorted(unpacked("pools").iterdir()):
        (pool,) = read_targets(folder)
        assert pool.native is not None
        native = pool.native.ca
        truth = np.array([superpose(model.ca, native).gdt_ts for model in pool.structures])
        results = score_pool(pool.target, pool.names, pool.structures, METHODS)
        scores = {
            method: np.array([getattr(outcome, "score", np.nan) for outcome in result.outcomes])
            for method, result in results.items()
        }
        for method in (*METHODS, *FOURTEEN):
            measures = pool_measures(scores[method][None], truth)
            for name in ("pearson", "loss"):
                figures[f"{method}: {name}"].append(float(measures[name][0]))

        ranking, decisions = scores["multicom"], results["multicom"].decisions
        shortlist = make_shortlist(pool.names, pool.structures, ranking, decisions)
        figures["loss of the best of the diverse five"].append(
            truth.max() - truth[list(shortlist.chosen)].max()
        )
        figures["loss of the best of the first five"].append(
            truth.max() - truth[best_first(ranking)[:5]].max()
        )
        for seed, combination in zip(shortlist.chosen, shortlist.combinations, strict=True):
            gdt_ts = superpose(combination.structure.ca, native).gdt_ts
            figures["share of seeds that were combined"].append(combination.outcome != SEED_KEPT)
            figures["share that gained GDT-TS"].append(gdt_ts > truth[seed])
            figures["share that lost GDT-TS"].append(gdt_ts < truth[seed])
            figures["seeds: GDT-TS"].append(truth[seed])
            figures["combined: GDT-TS"].append(gdt_ts)
            for kind, model in (
                ("seeds", pool.structures[seed]),
                ("combined", combination.structure),
            ):
                for fault, count in asdict(count_faults(model)).items():
                    figures[f"{kind}: {fault} a model"].append(count)

    means = {name: float(np.mean(values)) for name, values in figures.items()}
    median = float(np.median([means[f"{member}: loss"] for member in FOURTEEN]))
    yield Row("multicom: loss", means.pop("multicom: loss"), "", "its median member", median)
    for name, mean in means.items():
        if name.split(":")[0] not in FOURTEEN:
            yield Row(name, mean, "")
