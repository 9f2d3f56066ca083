"""Every method on the 20 CASP pools, each scored by weights that were fitted without its target.

``python -m benchmarks.accuracy`` prints the tables of docs/methods.md and docs/gauge.md.
"""

import functools
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Row
from foldgauge.evaluation.measures import known_mean, pool_measures
from foldgauge.methods.base import PoolResult
from foldgauge.methods.features.sequence.prediction import predict_sequence
from foldgauge.methods.registry import built_in_methods
from foldgauge.pipeline.in_memory import score_pool
from foldgauge_ingest.targets.reader import read_targets
from foldgauge_schemas.records import Estimate, Structure
from training.corpus import KnownPool, known_pool, real_pool, real_pools, unpacked
from training.data import data_folder

Scored = Sequence[tuple[KnownPool, Mapping[str, PoolResult]]]
OURS = ("gauge-single", "gauge")
ORIGINALS = (
    "APOLLO",
    "Pcons",
    "ModFOLDclust2",
    "ProQ2",
    "DOPE",
    "RWplus",
    "OPUS-PSP",
    "RF_CB_SRS_OD",
)
IN_MATRIX = """dope dfire2 rwplus opus-psp rf-cb-srs-od modelevaluator modelcheck2 selectpro
proq2 qprob multicom-cluster multicom-novel gauge-single apollo pcons modfoldclust2 qapro gauge"""


def _score(pools: Iterable[KnownPool], methods: Sequence[str] | None = None) -> Scored:
    return [
        (p, score_pool(p.target, p.names, p.structures, methods, prediction=p.prediction))
        for p in pools
    ]


@functools.cache
def casp() -> Scored:
    return _score(real_pools())


def _scores(result: PoolResult) -> np.ndarray:
    return np.array([o.score if isinstance(o, Estimate) else 0.0 for o in result.outcomes])


def accuracy(scored: Scored, method: str) -> np.ndarray:
    """Return the mean Pearson r with GDT-TS, and the mean loss."""
    found = [pool_measures(_scores(results[method])[None], pool.gdt_ts) for pool, results in scored]
    return known_mean(np.array([[each["pearson"][0], each["loss"][0]] for each in found]))


def _domains(scored: Scored) -> Scored:
    return [(p, r) for p, r in scored if p.target.name != p.protein != "T0759"]


def _estimates(scored: Scored, method: str) -> Iterator[tuple[KnownPool, int, Estimate]]:
    for pool, results in scored:
        outcomes = enumerate(results[method].outcomes)
        yield from ((pool, row, each) for row, each in outcomes if isinstance(each, Estimate))


def _by_model_and_pool(rows: list[tuple[str, float]]) -> str:
    if not rows:
        return ""
    table = pl.DataFrame(rows, schema=["pool", "value"], orient="row")
    by_pool = table.group_by("pool").mean()["value"].to_numpy().mean()
    return f"{table['value'].to_numpy().mean():.3f} / {by_pool:.3f}"


def residue_pearson(scored: Scored, method: str) -> str:
    rows = []
    for pool, row, estimate in _estimates(scored, method):
        if estimate.errors is not None:
            both = np.array([estimate.errors[pool.target.modelled], pool.distances[row]])
            both = both[:, np.isfinite(both).all(axis=0)]
            rows.append((pool.target.name, np.corrcoef(both)[0, 1] if np.ptp(both[0]) else 0.0))
    return _by_model_and_pool(rows)


def intervals(scored: Scored, method: str) -> list[str]:
    """Return the three intervals' cover, GDT-TS's width, and the errors of GDT-TS and lDDT."""
    rows = []
    for pool, row, estimate in _estimates(scored, method):
        details, known = estimate.details, np.isfinite(pool.distances[row])
        low, high = np.asarray(estimate.error_bounds)[:, pool.target.modelled]
        values = (
            details["score_low"] <= pool.gdt_ts[row] <= details["score_high"],
            details["lddt_low"] <= pool.lddt[row] <= details["lddt_high"],
            ((low <= pool.distances[row]) & (pool.distances[row] <= high))[known].mean(),
            details["score_high"] - details["score_low"],
            abs(estimate.score - pool.gdt_ts[row]),
            abs(details["lddt"] - pool.lddt[row]),
        )
        rows.append([(pool.target.name, float(value)) for value in values])
    return [_by_model_and_pool(list(column)) for column in zip(*rows, strict=True)]


def loss_with_copies(noise: float) -> dict[str, float]:
    """Double each pool with copies of its lower-quartile model, each residue moved by `noise` Å."""
    random, losses = np.random.default_rng(0), []
    for pool, _ in casp():
        size = len(pool.names)
        poor = np.argsort(pool.gdt_ts)[size // 4]
        atoms = pool.structures[poor].atoms
        shifts = random.normal(0, noise / 3**0.5, (size, len(atoms), 1, 3)).astype(np.float32)
        structures = [
            *pool.structures,
            *(Structure(pool.target.sequence, atoms + s) for s in shifts),
        ]
        names = [f"{number:04}" for number in range(2 * size)]
        results = score_pool(
            pool.target, names, structures, ["gauge", "apollo"], prediction=pool.prediction
        )
        truth = np.r_[pool.gdt_ts, np.full(size, pool.gdt_ts[poor])]
        losses.append(
            [truth.max() - truth[_scores(results[m]).argmax()] for m in ("gauge", "apollo")]
        )
    return dict(zip(("gauge", "apollo"), np.mean(losses, axis=0).tolist(), strict=True))


def untouched_pools() -> list[KnownPool]:
    """Return T0859 and the three domains of T0953s2, which nothing was fitted on."""
    pools, area = [], data_folder() / "download_area"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        patterns = ("*/*/T0859.*", "*/*/T0953s2.*", "CASP1[23]/targets/*")
        for path in (path for pattern in patterns for path in area.glob(pattern)):
            with tarfile.open(path) as archive:
                archive.extractall(scratch, filter="data")
        for unit in ("T0859-D1", "T0953s2-D1", "T0953s2-D2", "T0953s2-D3"):
            shutil.copytree(scratch / unit.partition("-")[0], scratch / unit / "models")
            shutil.copy(scratch / f"{unit}.pdb", scratch / unit / "native.pdb")
            pools.append(_cut_to_native(scratch / unit))
    return pools


def _cut_to_native(folder: Path) -> KnownPool:
    """Cut the models to their domain, as those of the domain pools are."""
    (loaded,) = read_targets(folder)
    assert loaded.native is not None
    kept = loaded.native.present
    target = replace(loaded.target, modelled=kept & loaded.target.modelled)
    models = {
        name: replace(model, atoms=np.where(kept[:, None, None], model.atoms, np.float32("nan")))
        for name, model in zip(loaded.names, loaded.structures, strict=True)
    }
    return known_pool(target, folder.name, predict_sequence(target), models, loaded.native)


def originals() -> dict[str, tuple[str, str]]:
    """Return each original program's accuracy on CASP12, and its r with ours on T0865."""
    table = pl.read_csv(data_folder() / "scores" / "casp12_methods.csv")
    ((pool, results),) = [each for each in casp() if each[0].target.name == "T0865"]
    found = {}
    for column in ORIGINALS:
        method, truth = column.lower().replace("_", "-"), pl.col("gdt_ts")
        r, loss = (
            table.group_by("target")
            .agg(r=pl.corr(column, truth), loss=truth.max() - truth.get(pl.col(column).arg_max()))
            .select(pl.col("r", "loss").fill_nan(None).mean())
            .row(0)
        )
        ours = pl.DataFrame({"model": pool.names, "ours": _scores(results[method])})
        both = table.filter(target="T0865").join(ours, on="model")
        found[method] = (
            f"{r:.3f} / {loss:.3f}",
            f"{both.select(pl.corr(column, 'ours')).item():.2f}",
        )
    return found


def measure() -> Iterator[Row]:
    for what, scored, method in (("20", casp(), "gauge"), ("13 domain", _domains(casp()), OURS[0])):
        for name, value in zip(("Pearson r", "loss"), accuracy(scored, method), strict=True):
            yield Row(f"{method}, {what} pools: mean {name}", value, "")


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(*("| " + " | ".join(map(str, line)) + " |" for line in lines), "", sep="\n", flush=True)


def _pair(scored: Scored, method: str) -> str:
    return "{:.3f} / {:.3f}".format(*accuracy(scored, method))


def main() -> None:
    scored, known = casp(), originals()
    _table(
        ["Method", "Origin", "20 pools", "13 domains", "Residues", "Original, CASP12", "Agreement"],
        (
            [
                f"`{m}`",
                each.origin,
                _pair(scored, m),
                _pair(_domains(scored), m),
                residue_pearson(scored, m),
                *known.get(m, ("", "")),
            ]
            for m, each in sorted(built_in_methods().items(), key=lambda item: item[1].kind[::-1])
        ),
    )
    names = IN_MATRIX.split()
    matrix = np.mean([np.corrcoef([_scores(r[m]) for m in names]) for _, r in scored], axis=0)
    _table(
        ["", *map(str, range(1, len(names)))],
        ([f"{k + 1} `{m}`", *(f"{r:.2f}" for r in matrix[k, :k])] for k, m in enumerate(names)),
    )
    sets = {
        "20 pools": scored,
        "Untouched": _score(untouched_pools(), ["gauge", "apollo"]),
        "AlphaFold 2 and ESMFold": _score(
            map(real_pool, sorted((unpacked("decoys") / "af2_esmfold").iterdir())),
            ["gauge", "apollo"],
        ),
    }
    _table(
        ["", *OURS, "apollo"],
        ([k, *(_pair(s, m) for m in (*OURS, "apollo"))] for k, s in sets.items()),
    )
    _table(
        ["", "Method", "GDT-TS", "lDDT", "Residue errors", "Width", "GDT-TS error", "lDDT error"],
        ([name, f"`{m}`", *intervals(each, m)] for name, each in sets.items() for m in OURS),
    )
    before = {method: accuracy(scored, method)[1] for method in ("gauge", "apollo")}
    losses = {"none": before} | {f"{noise} Å": loss_with_copies(noise) for noise in (0.1, 0.5)}
    _table(
        ["Copies", *before], ([k, *(f"{v:.3f}" for v in row.values())] for k, row in losses.items())
    )


if __name__ == "__main__":
    main()
