"""Accuracy, all of it through `foldgauge run`.

``python -m benchmarks.accuracy`` writes docs/accuracy.md. Its cross-validation needs the weights
that ``python -m training gauge`` leaves in build/training/.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template

import polars as pl

from benchmarks.harness import Row
from benchmarks.support import accuracy_tables as tables
from benchmarks.support.known_runs import (
    WITH_PLDDT,
    Writer,
    as_given,
    refinished,
    run_on,
    with_copies,
)
from foldgauge.methods.registry import built_in_methods
from foldgauge.names import method_label
from training import variants
from training.families import CASP, FOLDS, Source, sources, unpacked

PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"
TEMPLATE = Path(__file__).parent / "support" / "accuracy.template"
_METHODS = ["--methods", "gauge,apollo,pcons"]
_BLIND = {"blind": [*_METHODS, "--no-confidence"]}
_BOTH = {"informed": _METHODS} | _BLIND
_FINISHES = {
    "given": lambda structure: structure,
    "bonds-stretched": variants.stretched,
    **{name.replace(" ", "-"): finish for name, finish in variants.FINISHES.items()},
}


def _set_aside_sources() -> list[Source]:
    return [source for source in sources() if source.fold is None]


def _fair(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(~pl.col("trained_on").any().over(tables.POOL))


def set_aside() -> pl.DataFrame:
    """Score the families that were set aside, with the weights that ship."""
    return _fair(run_on("set-aside", _set_aside_sources(), _BOTH))


def other_sets() -> pl.DataFrame:
    """Score the sets of decoys that played no part in training."""
    kinds = ("4state_reduced", "rosetta_loophash", WITH_PLDDT)
    folders = [path for kind in kinds for path in sorted((unpacked("decoys") / kind).iterdir())]
    return _fair(run_on("others", [Source(f.parent.name, f, f.name, None) for f in folders], _BOTH))


def cross_validated(
    name: str, chosen: Sequence[Source], options: dict[str, list[str]], write: Writer = as_given
) -> pl.DataFrame:
    """Score each fold of `chosen` with the weights that were fitted without it."""
    folds = {fold: [source for source in chosen if source.fold == fold] for fold in range(FOLDS)}
    return pl.concat(
        run_on(f"{name}-{fold}", own, options, write=write, without_fold=fold)
        for fold, own in folds.items()
    )


def measure() -> Iterator[Row]:
    _, pools, ours, _, *peers, _ = tables.losses(set_aside()).row(0)
    yield Row(f"gauge's loss in {pools} pools set aside", ours, "", "APOLLO or Pcons", min(peers))


def main() -> None:
    casp = [source for source in sources() if source.kind == CASP]
    crossed = cross_validated("folds", sources(), _BOTH)
    own = crossed.filter(pl.col("method").str.starts_with("gauge"), set=CASP, run="blind")
    others = run_on("casp", casp, {"all": []}).filter(~pl.col("trained_on"))
    labels = {name: method_label(f"`{name}`", m.origin) for name, m in built_in_methods().items()}
    copies = {"none": crossed.filter(set=CASP)} | {
        f"{noise} Å": cross_validated(f"copies-{noise}", casp, _BLIND, with_copies(noise))
        for noise in (0.1, 0.5)
    }
    full_atom = [source for source in _set_aside_sources() if source.kind != tables.CA_ONLY]
    single = {"blind": ["--methods", "gauge-single"]}
    finished = _fair(run_on("finishes", full_atom, single, write=refinished(_FINISHES)))
    found = {
        "casp_methods": tables.casp_methods(pl.concat([own, others])).select(
            pl.col("method").replace(labels).alias("Method"), pl.exclude("method")
        ),
        "originals": tables.originals(others),
        "near_copies": tables.near_copies(copies),
        "finishes": tables.finishes(finished),
    }
    for part, rows in {"aside": set_aside(), "other": other_sets(), "crossed": crossed}.items():
        for table in (tables.losses, tables.plddt_losses, tables.lddt_errors, tables.intervals):
            found[f"{part}_{table.__name__}"] = table(rows)
    texts = {name: tables.markdown(table) for name, table in found.items()}
    page = Template(TEMPLATE.read_text(encoding="utf-8")).substitute(texts)
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
