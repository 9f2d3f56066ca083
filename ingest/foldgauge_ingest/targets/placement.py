"""Placement: which chain of each file is the target's, and where its residues lie on the sequence.

Only sequences decide. The result never depends on the order of the files, and the models' part of
it never depends on a native.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.model_sequence import sequence_of_models
from foldgauge_ingest.targets.pairing import MIN_IDENTITY, Pairing, choose_chain, several_chains
from foldgauge_ingest.targets.sequences import TargetSequence
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import CUT_OFF, Chain, Native, Structure, lay_out
from foldgauge_schemas.residues import EXPECTED_ATOMS, residue_types


@dataclass(frozen=True, eq=False)
class Paired:
    """The chosen chain of a file, and its place on the target's sequence."""

    chain_index: int
    chain: Chain
    pairing: Pairing
    sequence: str
    note: str
    is_only_chain: bool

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

    sequence: TargetSequence | None
    models: Mapping[str, Paired | InputError]
    natives: Mapping[str, Paired | InputError]

    def modelled(self) -> np.ndarray:
        """Mark the residues of the target that some model has."""
        modelled = np.zeros(len(self.sequence.letters) if self.sequence else 0, dtype=bool)
        for model in self.models.values():
            if isinstance(model, Paired):
                modelled[model.pairing.positions[model.pairing.positions >= 0]] = True
        return modelled


def pair_files(
    models: Mapping[str, Item],
    natives: Mapping[str, Item],
    chains: Mapping[str, FileChains],
    fasta: str | None,
) -> PairedFiles:
    """Settle the sequence, and pair every file with it.

    Without a FASTA, the models that have one chain, or a chosen one, give the sequence. Of another
    model's several chains, the one of that protein is taken, with a note.
    """
    limit = min((model.choices.identity_limit for model in models.values()), default=MIN_IDENTITY)
    sequence = None if fasta is None else TargetSequence(fasta, 1, "fasta")
    if sequence is None and (lone := _lone_chains(models, chains)):
        sequence = sequence_of_models(lone, limit)

    def outcome(item: Item, choices: Choices, *, is_native: bool) -> Paired | InputError:
        if item.structure is None:
            return InputError(item.problem)
        file = chains[item.structure]
        try:
            if sequence is None:
                raise several_chains([file.chains[i] for i in _candidates(file, choices.chain)])
            return _place(file, choices, sequence, is_native=is_native)
        except InputError as error:
            return error.with_traceback(None)

    paired = {name: outcome(m, m.choices, is_native=False) for name, m in models.items()}
    of_natives = [c for n in natives.values() if n.structure for c in chains[n.structure].chains]
    if sequence is None and of_natives:  # No model is usable, so this sequence reaches no method.
        sequence = replace(sequence_of_models(of_natives), source="native")
    as_lenient = Choices(min_identity=min(limit, MIN_IDENTITY))
    units = {name: outcome(n, as_lenient, is_native=True) for name, n in natives.items()}
    fitting = [model for model in paired.values() if isinstance(model, Paired)]
    if 2 * sum(model.length < len(model.chain.sequence) for model in fitting) > len(fitting):
        units = {n: _cut(unit) if isinstance(unit, Paired) else unit for n, unit in units.items()}
    if fasta is not None and not any(isinstance(f, Paired) for f in [*fitting, *units.values()]):
        hint = "No file of this target fits its FASTA sequence: is that the right one?"
        paired |= {n: InputError(f"{paired[n]} {hint}") for n, m in models.items() if m.structure}
    if fasta is None and fitting:
        example = min(models[n].path for n, model in paired.items() if isinstance(model, Paired))
        hint = f"With no FASTA, the sequence is that of the models, such as {example}."
        misfits = [n for n in units if isinstance(units[n], InputError) and natives[n].structure]
        units |= {name: InputError(f"{units[name]} {hint}") for name in misfits}
    return PairedFiles(sequence, paired, units)


def pair_with_native(
    model: FileChains, choices: Choices, native: FileChains
) -> tuple[Paired, Paired]:
    """Pair one model and a native on the model's own sequence, or raise InputError.

    For true scores alone, so here the native may say which of the model's chains is meant.
    """

    def natives_protein() -> Chain:
        errors = []
        for chain in sorted(native.chains, key=lambda chain: -len(chain.sequence)):
            try:
                return _place(model, choices, sequence_of_models([chain]), is_native=False).chain
            except InputError as error:
                errors.append(error)
        raise errors[0]

    first, *others = _candidates(model, choices.chain)
    sequence = sequence_of_models([natives_protein() if others else model.chains[first]])
    try:
        reference = _place(native, replace(choices, chain=None), sequence, is_native=True)
    except InputError as error:
        natives_protein()  # If that fails too, it is the model that is to blame.
        raise InputError(f"the native does not fit it: {error}") from None
    return _place(model, choices, sequence, is_native=False), reference


def _candidates(file: FileChains, wanted: str | None) -> list[int]:
    """Return the indices of the chains that may be scored. A lone chain is, whatever its ID."""
    is_any = wanted is None or len(file.chains) == 1
    if found := [i for i, chain in enumerate(file.chains) if is_any or chain.name == wanted]:
        return found
    listed = ", ".join(chain.name or "blank" for chain in file.chains)
    raise InputError(f"it has no chain {wanted}, only {listed}.")


def _lone_chains(models: Mapping[str, Item], chains: Mapping[str, FileChains]) -> list[Chain]:
    """Return the chain of each model that leaves no doubt which one is meant."""
    lone = []
    for model in models.values():
        own = chains[model.structure].chains if model.structure else ()
        meant = [chain for chain in own if len(own) == 1 or chain.name == model.choices.chain]
        lone += meant if len(meant) == 1 else []
    return lone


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


def _place(
    file: FileChains, choices: Choices, sequence: TargetSequence, *, is_native: bool
) -> Paired:
    candidates, chains = _candidates(file, choices.chain), file.chains
    best, pairing = choose_chain(
        [chains[i] for i in candidates],
        sequence.letters,
        sequence.first_residue,
        sequence_gaps=sequence.gaps if is_native else (),
        min_identity=choices.identity_limit,
        first_of_equals=is_native,
    )
    chain, notes = chains[candidates[best]], [file.note]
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
    return Paired(candidates[best], chain, pairing, sequence.letters, note, len(chains) == 1)
