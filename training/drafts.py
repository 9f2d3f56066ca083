"""A decoy under construction: pieces of real backbones, and the loops that join them."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from foldgauge.geometry.frames import lengths, residue_frames
from foldgauge_schemas.residues import AMINO_ACIDS, CA
from training.data import split_by_family
from training.templates import Template, as_template

LIBRARY_CHAINS = 400
FRAGMENTS_SCANNED, FRAGMENTS_PLACED, FRAGMENTS_FITTED = 1200, 250, 10
LONGEST_FRAGMENT = 24
SPAN_PER_RESIDUE = 2.7  # Å that a loop covers without strain
CLASH, TOUCH = 4.5, 10.0  # Å between CA atoms
GLYCINE = AMINO_ACIDS.index("G")


@dataclass(eq=False)
class Draft:
    """N, CA, C and O of L residues, NaN where a loop is still to be built.

    Residues with one number in `pieces` stand to each other as they do in some real structure.
    """

    types: np.ndarray
    backbone: np.ndarray
    pieces: np.ndarray

    @property
    def placed(self) -> np.ndarray:
        """Which residues have coordinates."""
        return np.asarray(~np.isnan(self.backbone[:, CA, 0]))

    def open(self, start: int, stop: int) -> None:
        """Leave a range to be built as a loop, unless too little would be left to hold it."""
        if self.placed.sum() - self.placed[max(start, 0) : stop].sum() >= 8:
            self.backbone[max(start, 0) : stop] = np.nan

    def put(self, rows: slice, backbone: np.ndarray) -> None:
        """Give a range new coordinates, as a piece of its own."""
        self.backbone[rows] = backbone
        self.pieces[rows] += self.pieces.max() + 1


def thread(query: Template, template: Template, rows: np.ndarray) -> Draft:
    """Copy the template's backbone along an alignment, and leave the indels open."""
    backbone = np.where(rows[:, None, None] < 0, np.float32(np.nan), template.backbone[rows])
    draft = Draft(query.types, backbone, np.zeros(len(rows), dtype=np.int64))
    seams = (np.diff(rows) != 1) | (np.diff(template.runs[rows]) != 0)
    for seam in np.flatnonzero(seams).tolist():
        draft.open(seam, seam + 2)
    return draft


def swing(draft: Draft, hinge: int, angle: float, rng: np.random.Generator) -> None:
    """Turn the chain beyond `hinge` by about `angle` radians, to where it packs best."""
    placed = np.flatnonzero(draft.placed)
    before, after = placed[placed < hinge], placed[placed >= hinge]
    if not (len(before) and len(after)):
        return
    pivot = draft.backbone[after[0], CA]
    turns = Rotation.from_rotvec(rng.normal(0, angle / 1.6, (12, 3))).as_matrix()
    fixed, moving = (draft.backbone[rows[::2], CA] - pivot for rows in (before, after))
    turn = turns[np.argmin(_crowding(moving @ turns, fixed))]
    draft.put(slice(hinge, None), (draft.backbone[hinge:] - pivot) @ turn + pivot)
    draft.open(hinge - 2, hinge + 2)


def displace(draft: Draft, start: int, stop: int, size: float, rng: np.random.Generator) -> None:
    """Shift a range as a rigid body by about `size` Å, and turn it in proportion."""
    if draft.placed[start:stop].any():
        centre = np.nanmean(draft.backbone[start:stop, CA], axis=0)
        turn = Rotation.from_rotvec(rng.normal(0, size / 14, 3)).as_matrix()
        moved = (draft.backbone[start:stop] - centre) @ turn + centre + rng.normal(0, size / 1.6, 3)
        draft.put(slice(start, stop), moved)
        draft.open(start - 2, start + 1)
        draft.open(stop - 1, stop + 2)


def build_loops(draft: Draft, rng: np.random.Generator) -> None:
    """Fill every open range with fragments of other proteins that fit their anchors."""
    _widen_gaps(draft)
    while not draft.placed.all():
        start, stop = _gaps(draft)[0]
        size = len(draft.types)
        if start == 0:
            start = max(0, stop - LONGEST_FRAGMENT)
            anchors = [stop]
        elif stop == size:
            stop = min(size, start + LONGEST_FRAGMENT)
            anchors = [start - 1]
        else:
            anchors = [start - 1, stop]
        draft.put(slice(start, stop), _fragment(draft, start, stop, np.array(anchors), rng))


def _gaps(draft: Draft) -> np.ndarray:
    return np.flatnonzero(np.diff(draft.placed, prepend=True, append=True)).reshape(-1, 2)


def _widen_gaps(draft: Draft) -> None:
    for _ in range(12):
        ca = draft.backbone[:, CA]
        short = [
            (start, stop)
            for start, stop in _gaps(draft)
            if start > 0
            and stop < len(ca)
            and lengths(ca[stop] - ca[start - 1]) > SPAN_PER_RESIDUE * (stop - start + 1)
        ]
        if not short:
            return
        for start, stop in short:
            draft.open(start - 1, stop + 1)


@functools.cache
def _library() -> tuple[Template, np.ndarray, np.ndarray]:
    """Return many chains as one, with each residue's frame and whether it is glycine."""
    chains = [as_template(chain) for chain in split_by_family()[0][:LIBRARY_CHAINS]]
    arrays = {key: np.concatenate([vars(c)[key] for c in chains]) for key in vars(chains[0])}
    arrays["runs"] = np.cumsum(np.concatenate([np.diff(c.runs, prepend=-1) for c in chains]))
    library = Template(**arrays)
    return library, residue_frames(library.backbone), library.types == GLYCINE


def _fragment(
    draft: Draft, start: int, stop: int, anchors: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    library, frames, glycine = _library()
    origin, ends, ca = anchors[0], draft.backbone[anchors], library.backbone[:, CA]
    frame = residue_frames(ends)[0]
    offsets = np.arange(start, stop) - origin
    margin = stop - start + 2
    origins = rng.integers(margin, len(library) - margin, FRAGMENTS_SCANNED)
    unbroken = library.runs[origins] == library.runs[origins + np.sign(offsets[0]) * (margin - 1)]
    spans = lengths(ca[origins + anchors[-1] - origin] - ca[origins])
    wrong_span = abs(spans - lengths(ends[-1, CA] - ends[0, CA])) + 100 * ~unbroken
    origins = origins[np.argsort(wrong_span, kind="stable")[:FRAGMENTS_PLACED]]

    def carried(origins: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        atoms = library.backbone[origins[:, None] + offsets].reshape(len(origins), -1, 3)
        turns = frames[origins].transpose(0, 2, 1) @ frame
        moved = (atoms - ca[origins, None]) @ turns + ends[0, CA]
        return np.asarray(moved.reshape(len(origins), -1, 4, 3))

    misses = ends[-1] - carried(origins, anchors[-1:] - origin)[:, 0]
    # Glycine's torsions are closed to other residues.
    foreign = (glycine[origins[:, None] + offsets] & (draft.types[start:stop] != GLYCINE)).sum(
        axis=1
    )
    misfit = lengths(misses).mean(axis=1) + 0.7 * foreign
    best = np.argsort(misfit, kind="stable")[:FRAGMENTS_FITTED]
    progress = abs(offsets)[:, None, None] / (stop - start + 1)
    candidates = (
        carried(origins[best], offsets) + progress * misses[best].mean(axis=1)[:, None, None]
    )
    others = draft.placed & (abs(np.arange(len(draft.types)) - (start + stop - 1) / 2) > margin / 2)
    crowding = _crowding(candidates[:, :, CA], draft.backbone[others, CA])
    return np.asarray(candidates[np.argmin(misfit[best] + 0.2 * crowding)])


def _crowding(candidates: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """Score (k, n, 3) placements against fixed CA atoms: clashes cost, contacts gain."""
    distances = cdist(candidates.reshape(-1, 3), fixed).reshape(len(candidates), -1)
    return np.asarray(
        3.0 * (distances < CLASH).sum(axis=1) - 0.08 * (distances < TOUCH).sum(axis=1)
    )
