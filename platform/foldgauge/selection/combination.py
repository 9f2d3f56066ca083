"""Model combination: a seed is averaged with the good models that resemble it.

The original hands the templates to Modeller. This averages their CA atoms, carries the seed's
residues there, and restores the geometry that averaging shrinks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.neighbours import is_piled_up
from foldgauge.geometry.side_chains import complete
from foldgauge.geometry.superposition import s_score
from foldgauge.selection.rebuilding import rebuild_on
from foldgauge.selection.similarity import mutual_gdt_ts
from foldgauge.selection.soundness import count_faults
from foldgauge.selection.templates import Template, find_templates
from foldgauge_schemas.records import Structure

SEED_KEPT = "seed kept"
LEAST_GDT_TS_TO_SEED = 0.88
_HALF_WEIGHT_DISTANCE = 4.0


@dataclass(frozen=True, eq=False)
class Combination:
    """A full-atom model in the seed's frame. `outcome` is global, local or `SEED_KEPT`."""

    structure: Structure
    outcome: str
    reason: str
    templates: Sequence[Template] = ()


def combine(
    seed: Structure, candidates: Sequence[tuple[str, Structure]], required: np.ndarray
) -> Combination:
    """Combine `seed` with `candidates`, best first, or keep it if that would do harm.

    `required`, shape (L,), marks the residues that a seed must have.
    """
    if seed.chains:
        return Combination(seed, SEED_KEPT, "complexes are not combined")
    if is_piled_up(seed.ca):
        return Combination(seed, SEED_KEPT, "its residues lie on top of each other")
    whole = complete(seed)
    if lacking := int((required & ~seed.present).sum()):
        return Combination(whole, SEED_KEPT, f"it lacks {lacking} residues that most models have")
    mode, templates = find_templates(seed, candidates)
    if not templates:
        reason = "no model in the better half of the ranking resembles it, even in part"
        return Combination(whole, SEED_KEPT, reason)

    combined = rebuild_on(whole, _average(seed, templates))
    similarity = mutual_gdt_ts(combined, seed)
    faults, seed_faults = count_faults(combined), count_faults(whole)
    if similarity < LEAST_GDT_TS_TO_SEED:
        reason = f"the result drifted to GDT-TS {similarity:.3f}, under {LEAST_GDT_TS_TO_SEED}"
        return Combination(whole, SEED_KEPT, reason, templates)
    if faults.exceeds(seed_faults):
        reason = f"the result had {faults}; the seed has {seed_faults}"
        return Combination(whole, SEED_KEPT, reason, templates)
    reason = f"templates: {len(templates)}; GDT-TS {similarity:.3f} to the seed; {faults}"
    return Combination(combined, mode, reason, templates)


def _average(seed: Structure, templates: Sequence[Template]) -> np.ndarray:
    """Average CA atoms. A far one counts for less: halfway between two loops is neither."""
    shifts, weights = np.zeros(seed.ca.shape), np.ones(len(seed.ca))
    for template in templates:
        used = template.used
        weight = s_score(template.fit.distances[used], _HALF_WEIGHT_DISTANCE)
        shifts[used] += weight[:, None] * (template.fit.move(template.structure.ca) - seed.ca)[used]
        weights[used] += weight
    average: np.ndarray = seed.ca + shifts / weights[:, None]
    return average
