"""What comparing a model with a native gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from foldgauge_schemas.records import Part, ReadOnlyArrays


@dataclass(frozen=True, eq=False)
class Truth(ReadOnlyArrays):
    """One model's true scores. NaN marks a value that is not defined.

    For one chain, the arrays run over the target's residues. For a complex they run over the
    native's own, and the parts are in the native's slots.

    Attributes
    ----------
    measures : mapping
        `MONOMER_MEASURES`, or `COMPLEX_MEASURES`.
    distances, lddts : ndarray of float32
        The CA distance in Å after the best TM-score fit, and the lDDT.
    mapping : mapping
        Each slot of the native that was judged, with the model's slot that answers it, or None.
        A slot that is not here was cut from the native.
    parts : mapping
        `MONOMER_MEASURES` for each chain, and `INTERFACE_MEASURES` for each interface.
    contacts : mapping
        The number of pairs of residues that touch in each interface of the native.
    patch_qs, patch_dockq : ndarray of float32, or None
        Of the residues whose counterparts are in the model's interfaces.
    in_interface : ndarray of bool, or None
        Whether the residue is in an interface of the native: its CB within 8 Å of another chain's.
    """

    measures: Mapping[str, float]
    distances: np.ndarray
    lddts: np.ndarray
    mapping: Mapping[int, int | None] = field(default_factory=dict)
    parts: Mapping[Part, Mapping[str, float]] = field(default_factory=dict)
    contacts: Mapping[Part, int] = field(default_factory=dict)
    patch_qs: np.ndarray | None = None
    patch_dockq: np.ndarray | None = None
    in_interface: np.ndarray | None = None
