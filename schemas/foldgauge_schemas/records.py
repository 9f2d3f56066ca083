"""Records that pass between the layers. Lengths are in Å; NaN marks what is missing."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from foldgauge_schemas.residues import CA


@dataclass(frozen=True, eq=False)
class ReadOnlyArrays:
    """A record whose arrays cannot be written to."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False


@dataclass(frozen=True, eq=False)
class Chain(ReadOnlyArrays):
    """The amino acids of one chain as a file has them. Each of the n residues has a CA.

    Attributes
    ----------
    numbers : ndarray of int32, shape (n,)
    insertion_codes : str
        One character a residue; a blank for none.
    atoms : ndarray of float32, shape (n, 15, 3)
        In the slots of `foldgauge_schemas.residues`.
    b_factors : ndarray of float32, shape (n,)
        Of the CA atoms; all NaN if the file has one value throughout.
    """

    name: str
    sequence: str
    numbers: np.ndarray
    insertion_codes: str
    atoms: np.ndarray
    b_factors: np.ndarray


@dataclass(frozen=True, eq=False)
class Structure(ReadOnlyArrays):
    """A chain laid out on a sequence of L residues: one row a residue, present or not.

    Attributes
    ----------
    atoms : ndarray of float32, shape (L, 15, 3)
        In the slots of `foldgauge_schemas.residues`.
    """

    sequence: str
    atoms: np.ndarray

    @property
    def ca(self) -> np.ndarray:
        """CA positions, shape (L, 3)."""
        return self.atoms[:, CA]

    @property
    def present(self) -> np.ndarray:
        """Which residues the structure has, shape (L,)."""
        present: np.ndarray = ~np.isnan(self.atoms[:, CA, 0])
        return present


@dataclass(frozen=True, eq=False)
class Target(ReadOnlyArrays):
    """All that a QA method may know about a target. There is no native here.

    Attributes
    ----------
    modelled : ndarray of bool, shape (L,)
        The residues that at least one model has: a domain, where all models are cut to one.
    profile : ndarray of float32, shape (L, 20), or None
        Amino-acid frequencies from the user's PSSM or alignment.
    first_residue : int
        The number that the first letter of `sequence` is shown with.
    """

    name: str
    sequence: str
    modelled: np.ndarray
    profile: np.ndarray | None = None
    first_residue: int = 1


@dataclass(frozen=True, eq=False)
class Estimate(ReadOnlyArrays):
    """What one method says about one model.

    Attributes
    ----------
    score : float
        On 0-1; higher is better.
    raw_score : float or None
        The method's own figure, such as an energy, where that is not `score`.
    errors : ndarray, shape (L,), or None
        Predicted CA distance from the native, for each residue of the target.
    error_bounds : ndarray, shape (2, L), or None
        The 90% interval of `errors`.
    details : mapping
        Further finite numbers, kept in the store and given to dependent methods. The view
        `model_scores` shows `score_low`, `score_high`, `lddt`, `lddt_low` and `lddt_high`.
    """

    score: float
    raw_score: float | None = None
    errors: np.ndarray | None = None
    error_bounds: np.ndarray | None = None
    details: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Decision:
    """One choice made while selecting from a pool, with its reason in words."""

    step: str
    model: str | None
    outcome: str
    reason: str
    position: int | None = None


@dataclass(frozen=True)
class Rejection:
    """A file that was set aside."""

    path: str
    cause: str


def shape_key(ca: np.ndarray) -> int:
    """Return a number that is equal for equal CA traces, shape (L, 3) with NaN for gaps."""
    trace = np.nan_to_num(np.asarray(ca, dtype="<f4"), nan=np.inf)
    return int.from_bytes(hashlib.sha256(trace.tobytes()).digest()[:8], "little", signed=True)
