"""From a target's files to its sequence and its paired models and natives.

The result depends only on which files there are, never on the order in which they came.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.model_sequence import sequence_of_models
from foldgauge_ingest.targets.pairing import (
    MIN_IDENTITY,
    Pairing,
    choose_chain,
    lay_out,
    several_chains,
)
from foldgauge_ingest.targets.sequences import TargetSequence
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain, Structure
from foldgauge_schemas.residues import EXPECTED_ATOMS, residue_types

CUT_OFF = -2
"""The position of a native's residue that no model is judged on. At -1, models lack it."""


@dataclass(frozen=True)
class Submission:
    """A model or native as read, with the user's choices for it."""

    frame: FileChains
    wanted_chain: str | None = None
    min_identity: float = MIN_IDENTITY

    def candidates(self) -> list[int]:
        """Return the indices of the chains that may be scored."""
        chains = self.frame.chains
        if len(chains) == 1 or self.wanted_chain is None:
            return list(range(len(chains)))
        return [i for i, chain in enumerate(chains) if chain.name == self.wanted_chain]


@dataclass(frozen=True, eq=False)
class Native:
    """An experimental structure over its own M residues, and their indices in the target or -1."""

    structure: Structure
    positions: np.ndarray

    @classmethod
    def of(cls, chain: Chain, positions: np.ndarray) -> "Native":
        atoms = np.where((positions == CUT_OFF)[:, None, None], np.nan, chain.atoms)
        return cls(Structure(chain.sequence, atoms), positions)

    def rows_of(self, model: Structure) -> Structure:
        """Lay a model of the target out on the native's residues."""
        rows = np.full(len(model.sequence), -1)
        paired = np.flatnonzero(self.positions >= 0)
        rows[self.positions[paired]] = paired
        return lay_out(model, rows, self.structure.sequence)

    def on_target(self, sequence: str) -> Structure:
        """Lay the native out on the target's sequence."""
        return lay_out(self.structure, self.positions, sequence)


@dataclass(frozen=True, eq=False)
class Paired:
    """The chosen chain of a file, and its place on the target's sequence."""

    chain_index: int
    chain: Chain
    pairing: Pairing
    sequence: str
    note: str

    @property
    def length(self) -> int:
        """The number of residues that are in the target."""
        return int((self.pairing.positions >= 0).sum())

    def as_model(self) -> Structure:
        return lay_out(self.chain, self.pairing.positions, self.sequence)

    def as_native(self) -> Native:
        return Native.of(self.chain, self.pairing.positions)

    def content_key(self) -> str:
        """Return a hash of all that a score of this file can depend on."""
        letters = f"{self.chain.sequence} {self.sequence}".encode()
        arrays = self.chain.atoms.tobytes() + self.pairing.positions.tobytes()
        return hashlib.sha256(letters + arrays).hexdigest()[:32]


@dataclass(frozen=True)
class PairedFiles:
    """A target's sequence, and each of its files either paired or refused."""

    sequence: TargetSequence | None = None
    models: Mapping[str, Paired | InputError] = field(default_factory=dict)
    natives: Mapping[str, Paired | InputError] = field(default_factory=dict)

    def modelled(self) -> np.ndarray:
        """Mark the residues of the target that some model has."""
        modelled = np.zeros(len(self.sequence.letters) if self.sequence else 0, dtype=bool)
        for model in self.models.values():
            if isinstance(model, Paired):
                modelled[model.pairing.positions[model.pairing.positions >= 0]] = True
        return modelled


def pair_files(
    models: Mapping[str, Submission],
    natives: Mapping[str, Submission],
    fasta: str | None = None,
    *,
    single_chains: bool = False,
) -> PairedFiles:
    """Settle the sequence, and pair every file with it.

    Of a model's several chains the one of the target's protein is taken, with a note. With
    `single_chains` such a model is refused instead, unless its chain was named.
    """
    refused: dict[str, Paired | InputError] = {}
    for name, model in models.items():
        if not model.candidates():
            listed = ", ".join(chain.name or "blank" for chain in model.frame.chains)
            refused[name] = InputError(f"it has no chain {model.wanted_chain}, only {listed}.")
        elif single_chains and len(model.candidates()) > 1:
            refused[name] = several_chains([model.frame.chains[i] for i in model.candidates()])
    usable = {name: model for name, model in models.items() if name not in refused}
    if fasta is not None:
        sequence = TargetSequence(fasta, 1, "fasta")
    elif usable or natives:
        sequence = sequence_of_models(
            [model.frame.chains[i] for model in usable.values() for i in model.candidates()],
            [chain for native in natives.values() for chain in native.frame.chains],
            min(file.min_identity for file in [*usable.values(), *natives.values()]),
        )
    else:
        return PairedFiles(models=refused)
    paired = {n: refused.get(n) or _paired(m, sequence, is_native=False) for n, m in models.items()}
    units = {n: _paired(native, sequence, is_native=True) for n, native in natives.items()}
    fitting = [model for model in paired.values() if isinstance(model, Paired)]
    if 2 * sum(model.length < len(model.chain.sequence) for model in fitting) > len(fitting):
        units = {n: _cut(unit) if isinstance(unit, Paired) else unit for n, unit in units.items()}
    if fasta is not None and not any(isinstance(f, Paired) for f in [*fitting, *units.values()]):
        hint = "No file of this target fits its FASTA sequence: is that the right one?"
        paired |= {name: InputError(f"{paired[name]} {hint}") for name in usable}
    return PairedFiles(sequence, paired, units)


def _cut(native: Paired) -> Paired:
    """Cut a native to the target, since the models lose those residues too."""
    positions = native.pairing.positions
    if positions.min() >= 0:
        return native
    return replace(
        native,
        pairing=replace(native.pairing, positions=np.where(positions < 0, CUT_OFF, positions)),
        note="; ".join(filter(None, [native.note, "cut to the target's sequence"])),
    )


def _paired(file: Submission, sequence: TargetSequence, is_native: bool) -> Paired | InputError:
    candidates, chains = file.candidates(), file.frame.chains
    try:
        best, pairing = choose_chain(
            [chains[i] for i in candidates],
            sequence.letters,
            sequence.first_residue,
            min_identity=file.min_identity,
            first_of_equals=is_native,
        )
    except InputError as error:
        return error
    chain, notes = chains[candidates[best]], [file.frame.note]
    if len(chains) > 1:
        notes.append(f"chain {chain.name or 'without an ID'} chosen of {len(chains)}")
    expected = EXPECTED_ATOMS[residue_types(chain.sequence)]
    if np.isnan(chain.atoms[:, :, 0][expected]).mean() > 0.25:
        notes.append("side-chain or backbone atoms are missing, which all-atom lDDT counts")
    if pairing.way != "number":
        notes.append("paired by sequence alignment")
    if pairing.mismatches:
        notes.append(f"{pairing.mismatches} paired residue(s) of another amino acid")
    if not is_native and (pairing.positions < 0).any():
        notes.append(f"{(pairing.positions < 0).sum()} residue(s) outside the target dropped")
    note = "; ".join(filter(None, notes))
    return Paired(candidates[best], chain, pairing, sequence.letters, note)
