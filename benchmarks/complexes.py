"""True scores of complexes: agreement with the reference programs, and speed.

The peer is the PyPI package dockq-rs, which must be importable.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import foldgauge
from benchmarks.harness import Row, cpu_seconds, run_foldgauge
from benchmarks.support import references
from foldgauge.geometry.chain_mapping import map_rigidly
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.superposition import COMPLEX_STARTS, superpose
from foldgauge.simulation.complexes import assembled, shaken, symmetric_copies
from foldgauge.structure_files import structure_text
from foldgauge_schemas.measures import COMPLEX_MEASURES
from foldgauge_schemas.records import Structure
from training.families import unpacked
from training.targets import read_targets

# The most models of each pool to time. The peer takes seconds for one of the last.
_TIMED = {"T1187o": 100, "T1109o": 100, "H1233": 10, "T1132o": 5, "H1171": 10}


def agreement(complexes: Path) -> Iterator[Row]:
    table = references.beside_openstructure(complexes)
    for measure in COMPLEX_MEASURES:
        gaps = references.gaps(table, measure)
        peer = "US-align" if measure == "tm_score" else "OpenStructure"
        limit = 0.02 if measure.endswith("checked") else 0.002
        what = f"{measure} against {peer}, of {len(gaps)}"
        if measure in ("tm_score", "gdt_ts", "gdt_ha", "rmsd"):
            yield Row(f"{what}: median gap", gaps.median(), "")
        else:
            yield Row(f"{what}: within {limit}", (gaps <= limit).sum(), "")
    gaps = references.gaps(references.beside_dockq(complexes), "dockq")
    yield Row(f"dockq against DockQ, of {len(gaps)}: within 0.01", (gaps <= 0.01).sum(), "")


def lost_to_fewer_seeds(complexes: Path) -> Iterator[Row]:
    losses = []
    for target in _TIMED:
        (pool,) = read_targets(complexes / target)
        native = PreparedComplex(pool.whole_native.structure, pool.whole_native.positions)
        for model in map(PreparedComplex, pool.structures[:40]):
            ca = model.ca_at(native.counterparts(model, map_rigidly(native, model)))
            fits = [
                superpose(ca, native.structure.ca, most_starts=n) for n in (None, COMPLEX_STARTS)
            ]
            losses.append(fits[0].tm_score - fits[1].tm_score)
    yield Row(f"TM-score lost to fewer seeds, of {len(losses)}: mean", np.mean(losses), "")
    yield Row("The same: largest", max(losses), "")


def speed(complexes: Path) -> Iterator[Row]:
    os.environ["RAYON_NUM_THREADS"] = "1"
    try:
        import dockq_rs
    except ImportError:
        sys.exit("dockq_rs is missing: pip install dockq-rs")
    rows = []
    for target, most in _TIMED.items():
        native = str(references.native_of(complexes, target))
        files = sorted(map(str, (complexes / target / "models").iterdir()))[:most]
        start = time.process_time()
        scored = sum(outcome["ok"] for outcome in dockq_rs.score_one_vs_many(native, files))
        theirs = 1e3 * (time.process_time() - start) / len(files)
        ours = cpu_seconds(lambda: foldgauge.compare(files, native, measures=COMPLEX_MEASURES), 2)  # noqa: B023
        what = f"{target}, a model from its file (the peer scored {scored} of {len(files)})"
        rows.append(Row(what, 1e3 * ours / len(files), "ms", "dockq-rs", theirs))
        yield rows[-1]
    ours, theirs = (geometric_mean(getattr(r, side) for r in rows) for side in ("ours", "theirs"))
    yield Row("Geometric mean", ours, "ms", "dockq-rs", theirs)


def shell(complexes: Path) -> Iterator[Row]:
    (pool,) = read_targets(complexes / "T1109o")
    whole, rng = pool.whole_native.structure, np.random.default_rng(0)
    chain = Structure(whole.sequence[:200], whole.atoms[:200])
    copies = symmetric_copies(chain, "I")
    with tempfile.TemporaryDirectory() as scratch:

        def written(name: str, atoms: np.ndarray) -> Path:
            path = Path(scratch, f"{name}.cif")
            path.write_text(structure_text(assembled(chain.sequence, atoms), file_format="cif"))
            return path

        native = written("native", copies)
        for error in (1, 10, 40):
            model = written("model", rng.permutation(shaken(copies, error, rng)))
            run_foldgauge("compare", model, "--native", native)  # It may compile.
            usage = run_foldgauge("compare", model, "--native", native)
            what = f"`compare` on 60 chains of 200 residues, each {error} Å off"
            yield Row(what, usage.cpu)
        yield Row("The same, memory", usage.peak_gib, "GiB")


def measure() -> Iterator[Row]:
    for part in (agreement, lost_to_fewer_seeds, speed, shell):
        yield from part(unpacked("complexes"))
