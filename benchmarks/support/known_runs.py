"""`foldgauge run` on pools whose natives are known, with its results as tables.

A run is kept on disk under a key of the package's weights and methods, and so made once.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

import foldgauge
from foldgauge.geometry.superposition import superpose
from foldgauge.methods.features.training_record import trained_on
from foldgauge.structure_files import structure_text
from foldgauge_schemas.records import Structure
from training.cross_validation import package_without
from training.data import CACHE, WEIGHTS
from training.families import Source, modern_table
from training.targets import read_targets

Writer = Callable[[Source, Path], None]
"""Fills the `models` folder of a target."""
WITH_PLDDT = "af2_esmfold"
_MEANINGS = {"plddt": "plddt", "plddt_0_1": "plddt-0-1", "error": "error"}
_MODELS = """
WITH by_residue AS (
    SELECT target, model, method,
        corr(said.lddt, truth.lddt) AS residue_lddt_r,
        corr(plddts[residue], truth.lddt) FILTER (NOT isnan(truth.lddt)) AS residue_plddt_r,
        corr(error, distance) AS residue_error_r,
        avg((distance BETWEEN error_low AND error_high)::INTEGER) AS residue_cover
    FROM residue_scores AS said
    JOIN residue_truth AS truth USING (dataset, target, model, residue)
    LEFT JOIN confidences USING (dataset, target, model)
    GROUP BY ALL
)
SELECT target, sequence, model, method, score, score_low, score_high, predicted_lddt,
    predicted_lddt_low, predicted_lddt_high, trained_on, gdt_ts, lddt, plddt / 100 AS plddt,
    by_residue.* EXCLUDE (target, model, method)
FROM model_scores JOIN model_truth USING (dataset, target, model)
JOIN targets USING (dataset, target)
LEFT JOIN model_confidence USING (dataset, target, model)
LEFT JOIN by_residue USING (target, model, method)
"""


def as_given(source: Source, folder: Path) -> None:
    """Copy the models. Each name ends with what its B-factors are, for `--b-factors`."""
    rows = modern_table("models").filter(set=source.kind, target=source.folder.name)
    meanings = dict(rows["model", "b_column"].rows())
    for file in (source.folder / "models").iterdir():
        meaning = "plddt" if source.kind == WITH_PLDDT else meanings.get(file.name)
        shutil.copy(file, folder / (f"{file.stem}~{meaning}.pdb" if meaning else file.name))


def with_copies(noise: float) -> Writer:
    """Double a pool with copies of its lower-quartile model, each residue moved by `noise` Å."""

    def write(source: Source, folder: Path) -> None:
        as_given(source, folder)
        (loaded,), random = read_targets(source.folder), np.random.default_rng(0)
        assert loaded.native is not None
        truth = [superpose(model.ca, loaded.native.ca).gdt_ts for model in loaded.structures]
        poor = loaded.structures[np.argsort(truth)[len(truth) // 4]]
        for number in range(len(truth)):
            shifts = random.normal(0, noise / 3**0.5, (len(poor.atoms), 1, 3))
            copy = Structure(poor.sequence, poor.atoms + shifts.astype(np.float32))
            (folder / f"copy{number}.pdb").write_text(structure_text(copy))

    return write


def refinished(finishes: Mapping[str, Callable[[Structure], Structure]]) -> Writer:
    """Write a pool's first model once for each of `finishes`, under that name."""

    def write(source: Source, folder: Path) -> None:
        (loaded,) = read_targets(source.folder)
        for name, finish in finishes.items():
            (folder / f"{name}.pdb").write_text(structure_text(finish(loaded.structures[0])))

    return write


def run_on(
    name: str,
    sources: Sequence[Source],
    options: Mapping[str, Sequence[str]],
    *,
    write: Writer = as_given,
    without_fold: int | None = None,
) -> pl.DataFrame:
    """Return a row for each model and method of each run. `options` gives each run's, by name.

    Proteins whose crystal structures were trained on are left out.
    """
    path = CACHE / "accuracy" / _package_key() / f"{name}.parquet"
    if not path.exists():
        with tempfile.TemporaryDirectory() as scratch:
            table = _run(Path(scratch), sources, options, write, without_fold)
        path.parent.mkdir(parents=True, exist_ok=True)
        table.write_parquet(path)
    return pl.read_parquet(path)


def _run(
    scratch: Path,
    sources: Sequence[Source],
    options: Mapping[str, Sequence[str]],
    write: Writer,
    without_fold: int | None,
) -> pl.DataFrame:
    named = {f"target{number}": source for number, source in enumerate(sources)}
    for target, source in named.items():
        folder = scratch / "pools" / target
        shutil.copytree(source.folder, folder, ignore=shutil.ignore_patterns("models"))
        (folder / "models").mkdir()
        write(source, folder / "models")
    paths = [os.environ.get("PYTHONPATH", "")]
    if without_fold is not None:
        paths.insert(0, str(package_without(without_fold, scratch / "package")))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    store, tables = scratch / "store.duckdb", []
    command = [sys.executable, "-m", "foldgauge", "run", "pools", "--store", str(store)]
    command += [f"--b-factors=*~{column}={meaning}" for column, meaning in _MEANINGS.items()]
    for run, words in options.items():
        done = subprocess.run(
            [*command, *words], cwd=scratch, env=environment, capture_output=True, text=True
        )
        if done.returncode > 1 or not store.exists():
            sys.exit(done.stderr)
        tables.append(foldgauge.sql(_MODELS, store=store).with_columns(run=pl.lit(run)))
    table = pl.concat(tables)
    seen = [sequence for sequence in table["sequence"].unique() if trained_on(sequence)]
    about = pl.DataFrame(
        [(target, s.kind, s.folder.name, s.family) for target, s in named.items()],
        ["target", "set", "name", "family"],
        orient="row",
    )
    table = table.filter(~pl.col("sequence").is_in(seen)).join(about, on="target")
    return table.drop("sequence", "target").rename({"name": "target"}).fill_nan(None)


def _package_key() -> str:
    files = sorted([*WEIGHTS.glob("*.npz"), *(WEIGHTS.parent / "methods").rglob("*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
