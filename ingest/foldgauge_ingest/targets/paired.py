"""A file's place on its target's sequence."""

import hashlib
from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np

from foldgauge_ingest.targets.pairing import Pairing
from foldgauge_ingest.targets.sequences import TargetSequence
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain, ChainSlot, Native, Structure, lay_out
from foldgauge_schemas.residues import EXPECTED_ATOMS, residue_types


@dataclass(frozen=True, eq=False)
class Paired:
    """The residues of a file that are scored, and their places on the target's sequence.

    Attributes
    ----------
    chain_index : int or None
        Which of `file_chains` is scored. None if `chain` is all of them joined, as in a complex.
    pairing : Pairing
        Each residue's row in `sequence`. For the native of a complex, its row in its entity.
    chains : tuple of ChainSlot
        Of a complex, named as in the file: for a model the target's slots, for a native its own.
    """

    file_chains: tuple[Chain, ...]
    chain_index: int | None
    chain: Chain
    pairing: Pairing
    sequence: str
    note: str
    chains: tuple[ChainSlot, ...] = ()

    @property
    def is_whole_file(self) -> bool:
        return self.chain_index is None or len(self.file_chains) == 1

    @property
    def length(self) -> int:
        """The number of residues that are in the target."""
        return int((self.pairing.positions >= 0).sum())

    @property
    def coverage(self) -> float:
        """The file's residues that are in the target, over the target's; at most 1."""
        spare = sum(slot.length for slot in self.chains if slot.is_spare)
        return min(1, self.length / (len(self.sequence) - spare))

    def as_model(self) -> Structure:
        return lay_out(self.chain, self.pairing.positions, self.sequence, self.chains)

    def as_native(self) -> Native:
        return Native.of(self.chain, self.pairing.positions, self.chains)

    def content_key(self) -> str:
        """Return a hash of all that a score of this file can depend on."""
        slots = "".join(str(astuple(slot)[1:]) for slot in self.chains)
        letters = f"{self.chain.sequence} {self.sequence}{slots}".encode()
        arrays = self.chain.atoms.tobytes() + self.pairing.positions.tobytes()
        return hashlib.sha256(letters + arrays).hexdigest()[:32]


@dataclass(frozen=True)
class PairedFiles:
    """A target's sequence, and each of its files either paired or refused."""

    sequence: TargetSequence | None
    models: Mapping[str, Paired | InputError]
    natives: Mapping[str, Paired | InputError]
    fasta_problem: str | None = None

    def modelled(self) -> np.ndarray:
        """Mark the range to judge: the residues that most models have, chain by chain."""
        if self.sequence is None:
            return np.zeros(0, dtype=bool)
        counts = np.zeros(len(self.sequence.letters), dtype=int)
        for model in self.models.values():
            if isinstance(model, Paired):
                counts[model.pairing.positions[model.pairing.positions >= 0]] += 1
        modelled: np.ndarray = 2 * counts >= max(1, counts.max())
        for slot in self.sequence.chains:
            own = counts[slot.rows]
            modelled[slot.rows] = not slot.is_spare and 2 * own >= max(1, own.max())
        return modelled


def pairing_notes(chain: Chain, pairing: Pairing, *, is_native: bool) -> list[str]:
    """Say what is missing from a file's residues, and how they were paired."""
    notes = []
    is_protein = np.char.isupper(list(chain.sequence))
    expected = EXPECTED_ATOMS[residue_types(chain.sequence)] & is_protein[:, None]
    if 4 * np.isnan(chain.atoms[:, : expected.shape[1], 0][expected]).sum() > expected.sum():
        notes.append("side-chain or backbone atoms are missing, which all-atom lDDT counts")
    if pairing.way != "number":
        notes.append("paired by sequence alignment")
    if pairing.mismatches:
        notes.append(f"{pairing.mismatches} paired residue(s) of another amino acid")
    if not is_native and (pairing.positions < 0).any():
        notes.append(f"{(pairing.positions < 0).sum()} residue(s) outside the target dropped")
    return notes
