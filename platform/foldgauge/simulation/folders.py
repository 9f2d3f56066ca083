"""Simulated targets as target folders, which `foldgauge run` and `foldgauge rank` read."""

from pathlib import Path

import numpy as np

from foldgauge.simulation.pools import SimulatedTarget, simulate_target
from foldgauge.structure_files import structure_text

_LABEL = "SIMULATED by foldgauge. This is not a real protein."


def write_target(simulated: SimulatedTarget, parent: Path) -> Path:
    """Write `models/`, `native.pdb` and `sequence.fasta`, and return the target's folder."""
    target = simulated.target
    folder = parent / target.name
    (folder / "models").mkdir(parents=True, exist_ok=True)
    chains = [target.sequence[slot.rows] for slot in target.chains] or [target.sequence]
    (folder / "sequence.fasta").write_text(
        "".join(f">{target.name} {_LABEL}\n{c}\n" for c in chains), "utf-8"
    )
    files = ["native.pdb", *(f"models/{name}.pdb" for name in simulated.names)]
    for file, structure in zip(files, [simulated.native, *simulated.structures], strict=True):
        (folder / file).write_text(structure_text(structure, remarks=[_LABEL]), "utf-8")
    return folder


def write_dataset(
    folder: Path,
    *,
    targets: int,
    models: int,
    lengths: tuple[int, int] = (80, 250),
    seed: int = 0,
) -> Path:
    """Write targets SIM001, SIM002, ... from easy to hard, with lengths drawn from a range."""
    drawn = np.random.default_rng(seed).integers(*lengths, size=targets, endpoint=True)
    for index, length in enumerate(drawn.tolist()):
        simulated = simulate_target(
            f"SIM{index + 1:03}",
            length=length,
            models=models,
            difficulty=(index + 0.5) / targets,
            seed=seed,
        )
        write_target(simulated, folder)
    return folder
