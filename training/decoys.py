"""Decoys of a training chain, made with the mistakes that structure predictors make."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from foldgauge.geometry.backbone import chain_from_torsions
from foldgauge.geometry.dssp import COIL
from foldgauge.geometry.frames import residue_frames
from foldgauge.geometry.side_chains import repack
from foldgauge_schemas.records import Structure
from foldgauge_schemas.residues import CA, O
from training.data import TrainingChain, relatives, split_by_family
from training.drafts import Draft, build_loops, displace, swing, thread
from training.relaxation import radius_of_gyration, relax_backbone, relieve_clashes
from training.templates import Template, as_template, best_alignment

Random = np.random.Generator
FOLDS_TRIED = 8
TRUNCATED_SHARE, UNREFINED_SHARE, LOOSE_SHARE = 0.08, 0.3, 0.25


@dataclass(frozen=True, eq=False)
class Decoy:
    """A full-atom model on its chain's sequence. `kind` is a key of `KINDS`."""

    kind: str
    structure: Structure


def make_decoy(chain: TrainingChain, rng: Random, kind: str | None = None) -> Decoy:
    """Return a decoy of the given kind, or of one drawn at random.

    On top of its kind's mistake, each has wrong loops and ends, a smooth distortion and repacked
    side chains; a few lack an end. The same state of `rng` gives the same decoy.
    """
    if kind is None:
        shares = np.array([share for _, share in KINDS.values()])
        shares[list(KINDS).index("relative")] *= bool(relatives(chain))
        kind = str(rng.choice(list(KINDS), p=shares / shares.sum()))
    native = as_template(chain)
    severity = rng.uniform(0, 1) ** (2 if kind == "loops" else 1)
    draft = KINDS[kind][0](chain, severity, rng)
    _open_loops_and_ends(draft, native, severity, rng)
    build_loops(draft, rng)

    shifts = _distortion(draft, native, rng.uniform(0.3, 1) * (0.4 + 2.6 * severity), rng)
    radius = radius_of_gyration(native.backbone[:, CA]) * rng.uniform(0.97, 1.08)
    if kind == "unfolded" or rng.random() < LOOSE_SHARE:
        radius = np.inf
    structure = repack(relax_backbone(draft, chain.structure.sequence, shifts, radius))
    if rng.random() > UNREFINED_SHARE:
        structure = relieve_clashes(structure, int(rng.integers(2, 24)))
    return Decoy(kind, _truncated(structure, rng) if rng.random() < TRUNCATED_SHARE else structure)


def _own_fold(chain: TrainingChain, severity: float, rng: Random) -> Draft:
    native = as_template(chain)
    return thread(native, native, np.arange(len(native)))


def _register_shifts(chain: TrainingChain, severity: float, rng: Random) -> Draft:
    native = as_template(chain)
    rows = np.arange(len(native))
    for _ in range(1 + rng.poisson(severity * len(native) / 50)):
        start = rng.choice(native.loops)
        later = native.loops[native.loops > start + rng.integers(6, 12 + int(30 * severity))]
        stop = later[0] if len(later) else len(native)
        rows[start:stop] += rng.choice([-1, 1]) * rng.choice([1, 1, 2, 2, 3, 4, 4, 7])
    return thread(native, native, np.where((rows >= 0) & (rows < len(native)), rows, -1))


def _moved_elements(chain: TrainingChain, severity: float, rng: Random) -> Draft:
    native, draft = as_template(chain), _own_fold(chain, severity, rng)
    edges = np.flatnonzero(np.diff(native.states != COIL, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2):
        if stop - start > 3 and rng.random() < 0.2 + 0.6 * severity:
            displace(draft, start - min(start, 1), stop + 1, rng.uniform(1, 2 + 5 * severity), rng)
    return draft


def _moved_domain(chain: TrainingChain, severity: float, rng: Random) -> Draft:
    native, draft = as_template(chain), _own_fold(chain, severity, rng)
    swing(draft, _hinge(native, rng), 0.3 + 2 * severity, rng)
    return draft


def _refolded(chain: TrainingChain, severity: float, rng: Random) -> Draft:
    """The right helices and hairpins, put together wrongly, as in fragment assembly."""
    native, draft = as_template(chain), _own_fold(chain, severity, rng)
    for hinge in rng.choice(native.loops, 3 + int(severity * min(len(native) / 12, 10))):
        swing(draft, hinge, 2.0, rng)
    return draft


def _relative(chain: TrainingChain, severity: float, rng: Random) -> Draft:
    family = relatives(chain) or [chain]
    template = as_template(family[rng.integers(len(family))])
    return thread(as_template(chain), *best_alignment(as_template(chain), [template], rng))


def _wrong_fold(chain: TrainingChain, severity: float, rng: Random) -> Draft:
    return _on_another_fold(as_template(chain), chain.family, rng)


def _half_wrong_fold(chain: TrainingChain, severity: float, rng: Random) -> Draft:
    """A template for one part of the chain, and a wrong one for the rest."""
    native, draft = as_template(chain), _register_shifts(chain, severity / 2, rng)
    hinge = _hinge(native, rng)
    part = (
        slice(hinge, None) if (hinge > len(native) / 2) == (rng.random() < 0.75) else slice(hinge)
    )
    other = _on_another_fold(native[part], chain.family, rng)
    if other.placed.sum() > 3 and draft.placed.sum() > draft.placed[part].sum() + 8:
        joint = other.backbone[other.placed, CA][0 if part.start else -1]
        draft.put(part, other.backbone - joint + native.backbone[hinge, CA])
        swing(draft, hinge, 3.0, rng)
    return draft


def _part_unfolded(chain: TrainingChain, severity: float, rng: Random) -> Draft:
    """A template that covers only part of the chain. The rest trails off as an open coil."""
    draft = (_register_shifts if rng.random() < 0.5 else _wrong_fold)(chain, severity, rng)
    size, placed = len(draft.types), np.flatnonzero(draft.placed)
    joint = placed[int((0.9 - 0.7 * severity) * (len(placed) - 1))]
    step = rng.choice([-1, 1])
    joint = joint if step > 0 else placed[-1 - np.searchsorted(placed, joint)]
    torsions = np.radians(rng.normal([-85, 145, 180], [20, 20, 0], (size, 3)))
    torsions[rng.random(size) < rng.uniform(0, 0.2), 1] = np.radians(-35)
    coil = chain_from_torsions(torsions)[:, : O + 1]
    tail = slice(joint + 1, None) if step > 0 else slice(joint)
    turn = residue_frames(coil[[joint]])[0].T @ residue_frames(draft.backbone[[joint]])[0]
    draft.put(tail, (coil[tail] - coil[joint, CA]) @ turn + draft.backbone[joint, CA])
    swing(draft, joint + (step > 0), 1.5, rng)
    return draft


KINDS: dict[str, tuple[Callable[[TrainingChain, float, Random], Draft], float]] = {
    "loops": (_own_fold, 0.17),
    "register": (_register_shifts, 0.17),
    "elements": (_moved_elements, 0.12),
    "domain": (_moved_domain, 0.08),
    "relative": (_relative, 0.25),
    "half-wrong": (_half_wrong_fold, 0.12),
    "refolded": (_refolded, 0.14),
    "wrong-fold": (_wrong_fold, 0.18),
    "unfolded": (_part_unfolded, 0.08),
}
"""How each kind's draft is made, and how often it is drawn."""


@functools.cache
def _folds() -> tuple[list[TrainingChain], np.ndarray]:
    chains = sorted(split_by_family()[0], key=lambda chain: len(chain.structure.sequence))
    return chains, np.array([len(chain.structure.sequence) for chain in chains])


def _on_another_fold(query: Template, family: int, rng: Random) -> Draft:
    chains, sizes = _folds()
    middle = np.clip(np.searchsorted(sizes, 1.05 * len(query)), 80, len(chains) - 80)
    drawn = (chains[k] for k in middle + rng.choice(160, 2 * FOLDS_TRIED, replace=False) - 80)
    templates = [as_template(chain) for chain in drawn if chain.family != family][:FOLDS_TRIED]
    return thread(query, *best_alignment(query, templates, rng))


def _hinge(native: Template, rng: Random) -> int:
    """Return a loop residue, preferring one with few contacts between its two sides."""
    ca = native.backbone[::2, CA]
    touching = ((ca[:, None] - ca) ** 2).sum(axis=2) < 10**2
    cuts = rng.choice(native.loops, 3)
    crossing = [touching[: c // 2, c // 2 :].sum() / min(c, len(native) - c) for c in cuts]
    return int(cuts[np.argmin(crossing)])


def _open_loops_and_ends(draft: Draft, native: Template, severity: float, rng: Random) -> None:
    weights = np.exp(-native.burial[native.loops])
    count = rng.poisson((0.15 + severity) * len(native) / 45)
    for middle in rng.choice(native.loops, count, p=weights / weights.sum()):
        half = 1 + rng.geometric(0.45)
        draft.open(middle - half, middle + half)
    head, tail = rng.exponential(1 + 5 * severity, 2).astype(int)
    draft.open(0, head)
    draft.open(max(len(native) - tail, 0), len(native))


def _distortion(draft: Draft, native: Template, size: float, rng: Random) -> np.ndarray:
    """Return shifts of about `size` Å that are smooth in space and along the chain.

    As between homologues, they are largest at the surface.
    """
    waves = np.sin(draft.backbone[:, CA] @ rng.normal(0, 0.09, (3, 8)) + rng.uniform(0, 7, 8))
    through_space = waves @ rng.normal(0, 0.2, (8, 3))
    along_chain = 1.5 * gaussian_filter1d(rng.normal(size=(len(native), 3)), 2.5, axis=0)
    exposure = np.exp(-0.6 * gaussian_filter1d(native.burial, 1.5))[:, None]
    return np.asarray(size * (through_space + exposure * along_chain))


def _truncated(structure: Structure, rng: Random) -> Structure:
    atoms = structure.atoms.copy()
    atoms[:: rng.choice([-1, 1])][: int(rng.uniform(0.04, 0.5) * len(atoms))] = np.nan
    return Structure(structure.sequence, atoms)
