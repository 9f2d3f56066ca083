"""What each method costs for a model of 166 residues, and gauge-single against VoroMQA."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, cpu_seconds, program, run_command, tmscore_seconds
from foldgauge.methods.base import Model, Pool, PoolMethod, SingleMethod
from foldgauge.methods.features.sequence.prediction import predict_afresh
from foldgauge.methods.registry import built_in_methods
from foldgauge.pipeline.in_memory import score_pool
from foldgauge.structure_files import structure_text
from training.families import unpacked
from training.targets import compare_pool, read_targets

MODELS, PEER_MODELS = 20, 3


def _score_afresh(method: PoolMethod, pool: Pool) -> None:
    method.score(replace(pool, memo={}))


def measure() -> Iterator[Row]:
    with threadpool_limits(1):  # As in a worker.
        yield from _rows()


def _rows() -> Iterator[Row]:
    folder = unpacked("pools") / "T0644"
    (loaded,) = read_targets(folder)
    target, prediction = loaded.target, predict_afresh(loaded.target)
    structures = [structure for structure in loaded.structures if structure.present.all()][:MODELS]
    methods = [m for m in built_in_methods().values() if m.judges != "complexes" and not m.requires]
    singles = [m for m in methods if isinstance(m, SingleMethod)]

    def milliseconds(chosen: Sequence[SingleMethod]) -> float:
        def each() -> None:
            for structure in structures:
                model = Model(target=target, prediction=prediction, name="m", structure=structure)
                for method in chosen:
                    method.score(model)

        return 1000 * cpu_seconds(each) / len(structures)

    voromqa = program("voronota-voromqa", "voronota")
    with tempfile.TemporaryDirectory() as scratch:
        path, peer = Path(scratch, "model.pdb"), 0.0
        for structure in structures[:PEER_MODELS]:
            path.write_text(structure_text(structure))
            peer += 1000 * run_command([voromqa, "--input", path]).cpu / PEER_MODELS

    ours = milliseconds([m for m in singles if m.name == "gauge-single"])
    once = 1000 * cpu_seconds(lambda: predict_afresh(target), repeats=1)
    pair = 1000 * tmscore_seconds(folder / "models")
    yield Row(
        "All single-model methods, a model",
        milliseconds(singles),
        "ms",
        "3 TMscore pairs",
        3 * pair,
    )
    yield Row("gauge-single, a model", ours, "ms", "VoroMQA", peer)
    yield Row("gauge-single with ESM-2, a model of 20", ours + once / 20, "ms", "VoroMQA", peer)
    yield Row("Predictions from the sequence, a target", once, "ms")
    for method in singles:
        yield Row(f"{method.name} alone, a model", milliseconds([method]), "ms")

    size, ca = len(loaded.names), np.array([structure.ca for structure in loaded.structures])
    results = score_pool(target, loaded.names, loaded.structures, prediction=prediction)
    pool = Pool(
        target=target,
        prediction=prediction,
        names=loaded.names,
        structures=loaded.structures,
        pair_table=compare_pool(ca),
        estimates={name: result.outcomes for name, result in results.items()},
    )
    yield Row(
        f"All pairs, a model of {size}",
        1000 * cpu_seconds(lambda: compare_pool(ca), 1) / size,
        "ms",
    )
    for pooled in methods:
        if isinstance(pooled, PoolMethod):
            seconds = cpu_seconds(partial(_score_afresh, pooled, pool), 1)
            yield Row(
                f"{pooled.name} beyond its inputs, a model of {size}", 1000 * seconds / size, "ms"
            )
