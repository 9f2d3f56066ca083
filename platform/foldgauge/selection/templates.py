"""Which models, or which stretches of them, are close enough to a seed to be combined with it.

References
----------
Wang, Eickholt and Cheng (2010), Bioinformatics 26, 882-888.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from foldgauge.geometry.superposition import Superposition, superpose
from foldgauge_schemas.records import Structure

MOST_TEMPLATES = 19  # twenty with the seed
_GLOBAL_GDT_TS, _GLOBAL_RMSD, _GLOBAL_COVERAGE = 0.7, 4.0, 0.8
_LOCAL_DISTANCE = 3.0
_LOCAL_LADDER = [(80 - 5 * step, 0.6 - 0.02 * step) for step in range(16)]


@dataclass(frozen=True, eq=False)
class Template:
    """A model fitted on the seed. `used`, shape (L,), marks the residues that it contributes."""

    name: str
    structure: Structure
    fit: Superposition
    used: np.ndarray


def find_templates(
    seed: Structure, candidates: Iterable[tuple[str, Structure]]
) -> tuple[Literal["global", "local"], list[Template]]:
    """Return whole models that are like the seed or, if there are none, stretches that are."""
    whole: list[Template] = []
    others: list[Template] = []
    for name, structure in candidates:
        fit = superpose(structure.ca, seed.ca)
        template = Template(name, structure, fit, ~np.isnan(fit.distances))
        covers = template.used.sum() > _GLOBAL_COVERAGE * seed.present.sum()
        alike = fit.gdt_ts >= _GLOBAL_GDT_TS and fit.rmsd < _GLOBAL_RMSD
        (whole if covers and alike else others).append(template)
        if len(whole) == MOST_TEMPLATES:
            break
    if whole:
        return "global", whole

    runs = [_run_lengths(other.fit.distances < _LOCAL_DISTANCE) for other in others]
    for shortest, least_gdt_ts in _LOCAL_LADDER:
        stretches = [
            Template(other.name, other.structure, other.fit, run >= shortest)
            for other, run in zip(others, runs, strict=True)
            if other.fit.gdt_ts >= least_gdt_ts and run.max() >= shortest
        ]
        if stretches:
            return "local", stretches[:MOST_TEMPLATES]
    return "local", []


def _run_lengths(close: np.ndarray) -> np.ndarray:
    """Return the length of the unbroken run of True that each residue is in; 0 outside one."""
    run = (~close).cumsum()
    lengths: np.ndarray = np.bincount(run, weights=close)[run] * close
    return lengths
