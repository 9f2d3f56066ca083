"""DockQ of each interface of a native, as OpenStructure computes it.

References
----------
Basu and Wallner (2016), PLoS ONE 11, e0161879.
"""

import numpy as np

from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.interface_scores import MappedPair, faces, ratio
from foldgauge.geometry.moments import MOMENTS, pair_moments, rmsds
from foldgauge.geometry.superposition import s_score
from foldgauge_schemas.residues import NUCLEOTIDE_BACKBONE, O

INTERFACE_REACH = 10.0  # Å between heavy atoms
# The least fnat, and the greatest LRMSD or iRMSD in Å, of each class.
_CAPRI_CLASSES = {"high": (0.5, 1, 1), "medium": (0.3, 5, 2), "acceptable": (0.1, 10, 4)}


def dockq(fnat: np.ndarray, irmsd: np.ndarray, lrmsd: np.ndarray) -> np.ndarray:
    """Return DockQ, on 0-1. An RMSD that is NaN, for lack of atoms, earns nothing."""
    fits = np.nan_to_num([s_score(irmsd, 1.5), s_score(lrmsd, 8.5)])
    return np.asarray((fnat + fits[0] + fits[1]) / 3)


def capri_class(fnat: float, irmsd: float, lrmsd: float) -> str:
    """Return CAPRI's class of an interface: high, medium, acceptable or incorrect."""
    for name, (least, ligand, interface) in _CAPRI_CLASSES.items():
        if fnat >= least and (lrmsd <= ligand or irmsd <= interface):
            return name
    return "incorrect"


class DockqReference:
    """A native's I interfaces, prepared once for scoring many models.

    Attributes
    ----------
    interfaces : ndarray, shape (I, 2)
        The chains that have heavy atoms within 5 Å, the lower slot first.
    contacts : ndarray, shape (I,)
        How many pairs of residues have.
    """

    def __init__(self, native: PreparedComplex) -> None:
        counts = np.triu(native.by_interface(native.atom_contacts))
        self.interfaces = np.argwhere(counts)
        first, second = self.interfaces.T
        self.contacts = counts[first, second]

        number = np.full(counts.shape, -1)
        number[first, second] = number[second, first] = np.arange(len(first))
        rows, chains = np.nonzero(faces(native, native.residues_within(INTERFACE_REACH)))
        owners = number[native.chain_of[rows], chains]
        order = np.argsort(owners, kind="stable")[np.count_nonzero(owners < 0) :]
        self._near_rows = rows[order]
        self._near_starts = np.searchsorted(owners[order], np.arange(len(first)))

        # The receptor is the longer chain; of two equally long, the first by name.
        names, sizes = [chain.name for chain in native.structure.chains], native.sizes
        by_rank = [sorted(pair, key=lambda c: (-sizes[c], names[c])) for pair in self.interfaces]
        self._receptors, self._ligands = np.array(by_rank, dtype=np.int64).reshape(-1, 2).T

        width = len(NUCLEOTIDE_BACKBONE) if native.nucleic.any() else O + 1
        self._backbone = native.atoms[:, :width].copy()
        self._backbone[~native.nucleic, O + 1 :] = np.nan

    def backbone_moments(self, pair: MappedPair) -> np.ndarray:
        """Return the moments of each residue's backbone and its counterpart's, shape (L, 17)."""
        moving = pair.model.atoms[:, : self._backbone.shape[1]]
        return pair_moments(moving, self._backbone, pair.rows, np.arange(len(pair.rows)))

    def score(self, pair: MappedPair, moments: np.ndarray) -> dict[str, np.ndarray]:
        """Return dockq, fnat, irmsd, lrmsd and fnonnat of each interface, from `backbone_moments`.

        One whose chain the model lacks has a DockQ of 0, and RMSDs of NaN.
        """
        at = tuple(self.interfaces.T)
        shared = pair.own_sums(pair.reference.atom_contacts, pair.reproduced)[at]
        modelled = pair.model_sums(pair.model.atom_contacts)[at]
        near = np.zeros((0, MOMENTS))
        if len(self.interfaces):
            near = np.add.reduceat(moments[self._near_rows], self._near_starts)
        chains = pair.reference.by_chain(moments)
        lrmsd = rmsds(chains[self._ligands], fitted_on=chains[self._receptors])
        irmsd = np.where(np.isnan(lrmsd), np.nan, rmsds(near))
        fnat = shared / self.contacts
        return {
            "dockq": dockq(fnat, irmsd, lrmsd),
            "fnat": fnat,
            "irmsd": irmsd,
            "lrmsd": lrmsd,
            "fnonnat": ratio(modelled - shared, modelled),
        }
