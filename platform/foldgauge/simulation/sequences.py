"""A sequence that suits a fold: oily where it is buried, charged where it is exposed."""

import numpy as np

from foldgauge.geometry.neighbours import pairs_within
from foldgauge.simulation.architecture import HELIX, LOOP, STRAND
from foldgauge.simulation.folds import Fold

# Each letter is repeated roughly as often as it is found in such a place.
_BURIED = {
    HELIX: "AAAAAALLLLLLLIIIVVVFFMMYCSGT",
    STRAND: "VVVVVVVIIIIILLLLAAAFFYCMTGW",
    LOOP: "GGGGAAASSSPPLLVTTNDFIC",
}
_EXPOSED = {
    HELIX: "EEEEEEKKKKKAAAARRRQQQDDDSSNLTH",
    STRAND: "TTTTTKKKKEEEERRRVVSSYYQHNDI",
    LOOP: "GGGGGDDDDDSSSSNNNPPPKKKEEETTRQAH",
}
_NEIGHBOURHOOD = 11.0
_HALF_BURIED, _WIDTH = 9.0, 1.5


def design_sequence(fold: Fold, rng: np.random.Generator) -> str:
    """Draw each residue by its secondary structure and by how many lie on its side chain's side."""
    ca = fold.ca
    outward = np.pad(2 * ca[1:-1] - ca[:-2] - ca[2:], ((1, 1), (0, 0)))
    near = pairs_within(ca, _NEIGHBOURHOOD)
    own, other = np.append(near.first, near.second), np.append(near.second, near.first)
    faced = (outward[own] * (ca[other] - ca[own])).sum(axis=1) > 0
    neighbours = np.bincount(own[faced], minlength=len(ca))
    buried = rng.logistic(neighbours, _WIDTH) > _HALF_BURIED
    choices = [(_BURIED if b else _EXPOSED)[s] for b, s in zip(buried, fold.states, strict=True)]
    return "".join(letters[rng.integers(len(letters))] for letters in choices)
