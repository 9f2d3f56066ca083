"""DSSP against mkdssp, the five potentials against a TMscore pair, and packing against FASPR."""

import importlib.resources
import importlib.util
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.harness import Row, cpu_seconds, program, run_command, tmscore_seconds
from foldgauge.geometry.side_chains import missing_atoms, repack
from foldgauge.methods import features
from foldgauge.methods.base import Model
from foldgauge.methods.features.energies import POTENTIALS, energy_estimate
from foldgauge.structure_files import structure_text
from training.families import unpacked
from training.targets import read_targets

POOLS, MODELS = ("T0644", "T0912-D1"), 10
# mkdssp takes a file for PDB format only if it starts with these records.
PDB_HEADER = "HEADER\nCRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1\n"


def measure() -> Iterator[Row]:
    for name in POOLS:
        yield from _measure_pool(unpacked("pools") / name)


def _measure_pool(folder: Path) -> Iterator[Row]:
    (pool,) = read_targets(folder)
    whole = [s for s in pool.structures if s.present[pool.target.modelled].all()]
    structures = [s for s in whole if not missing_atoms(s).any()][:MODELS]
    size = f"{pool.target.modelled.sum()} residues"

    def ours(work: Callable[[Model], object]) -> float:
        def each() -> None:
            for structure in structures:
                work(Model(target=pool.target, name="model", structure=structure))

        return 1000 * cpu_seconds(each) / len(structures)

    def theirs(command: Callable[[str], Sequence[object]]) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            total = 0.0
            for structure in structures:
                Path(scratch, "model.pdb").write_text(PDB_HEADER + structure_text(structure))
                total += run_command(command("model.pdb"), Path(scratch)).cpu
        return 1000 * total / len(structures)

    mkdssp = program("mkdssp", "dssp")
    yield Row(
        f"DSSP states and accessibility, {size}",
        ours(lambda model: (features.secondary_structure(model), features.areas(model))),
        "ms",
        "mkdssp",
        theirs(lambda file: [mkdssp, "--output-format", "dssp", file, "model.dssp"]),
    )
    yield Row(
        f"The five potentials together, {size}",
        ours(lambda model: [energy_estimate(model, name) for name in POTENTIALS]),
        "ms",
        "one TMscore pair",
        1000 * tmscore_seconds(folder / "models"),
    )
    packing = f"Side-chain packing, {size}", ours(lambda model: repack(model.structure)), "ms"
    if importlib.util.find_spec("pyfaspr") is None:
        yield Row(*packing, "FASPR is missing: pip install pyfaspr")
    else:
        faspr = importlib.resources.files("pyfaspr") / "bin" / "FASPR"
        yield Row(*packing, "FASPR", theirs(lambda file: [faspr, "-i", file, "-o", "packed.pdb"]))
