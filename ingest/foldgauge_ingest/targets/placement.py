"""Placement: whether a target is a chain or a complex, and where each file's residues lie on it.

Only sequences decide. The result never depends on the order of the files, and the models' part of
it never depends on a native.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.structures.continuity import parted_at_ends
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.composition import complex_of
from foldgauge_ingest.targets.entities import EntityMatcher
from foldgauge_ingest.targets.model_sequence import sequence_of_models
from foldgauge_ingest.targets.paired import Paired, PairedFiles, pairing_notes
from foldgauge_ingest.targets.pairing import MIN_IDENTITY, choose_chain, pair_parts, several_chains
from foldgauge_ingest.targets.sequences import TargetSequence, as_protein
from foldgauge_ingest.targets.slots import SlotFiller
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import CUT_OFF, join_chains

_Outcomes = dict[str, Paired | InputError]


def pair_files(
    models: Mapping[str, Item],
    natives: Mapping[str, Item],
    chains: Mapping[str, FileChains],
    records: Sequence[str] = (),
    stoichiometry: str | None = None,
) -> PairedFiles:
    """Settle the sequence, and pair every file with it. `records` are the FASTA's chains."""
    limit = min((model.choices.identity_limit for model in models.values()), default=MIN_IDENTITY)
    read = [(chains[m.structure], m.choices) for _, m in sorted(models.items()) if m.structure]
    try:
        sequence = _target_sequence(read, records, stoichiometry, limit)
    except InputError as error:
        refusal = error.with_traceback(None)
        return PairedFiles(None, dict.fromkeys(models, refusal), dict.fromkeys(natives, refusal))

    if sequence and sequence.chains:
        placed = _as_complex(models, natives, chains, sequence, limit)
    else:
        placed = _as_chain(models, natives, chains, sequence, limit)
    if records and not (sequence and sequence.source == "fasta"):
        cause = "none of its sequences is that of the models."
        if sequence and sequence.chains:
            cause = "its one sequence is several chains in the models, so theirs are used."
        placed = replace(placed, fasta_problem=cause)
    return _with_hints(placed, models, natives)


def _target_sequence(
    models: Sequence[tuple[FileChains, Choices]],
    records: Sequence[str],
    stoichiometry: str | None,
    limit: float,
) -> TargetSequence | None:
    """Return the complex or the chain that was modelled.

    Without a FASTA, a chain's sequence is that of the models which have just one, or a chosen one.
    """
    files = [file.chains for file, _ in models]
    molecules = files if records else parted_at_ends(files)
    is_chain_chosen = any(choices.chain is not None for _, choices in models)
    if not is_chain_chosen and (whole := complex_of(molecules, records, stoichiometry, limit)):
        return whole
    lone = []
    for (file, choices), own in zip(models, molecules, strict=True):
        meant = [c for c in file.chains if len(file.chains) == 1 or c.name == choices.chain]
        if len(meant) == 1 and not meant[0].sequence.islower():
            lone += [chain for chain in own if chain.name == meant[0].name]
    stated = [TargetSequence(as_protein(letters), 1, "fasta") for letters in dict.fromkeys(records)]
    if len(stated) > 1:
        matcher = EntityMatcher(stated, limit)
        pieces = (piece for chain in lone for piece in matcher.pieces(chain))
        fitting = Counter(piece.entity for piece in pieces if piece.fits)
        stated = [stated[entity] for entity, _ in fitting.most_common(1)]
    if stated:
        return stated[0]
    return sequence_of_models(lone, limit) if lone else None


def _as_complex(
    models: Mapping[str, Item],
    natives: Mapping[str, Item],
    chains: Mapping[str, FileChains],
    sequence: TargetSequence,
    limit: float,
) -> PairedFiles:
    of_models, of_natives = (SlotFiller(sequence, own) for own in (limit, min(limit, MIN_IDENTITY)))
    return PairedFiles(
        sequence,
        _outcomes(models, chains, lambda file, _: of_models.model(file)),
        _outcomes(natives, chains, lambda file, _: of_natives.native(file)),
    )


def _as_chain(
    models: Mapping[str, Item],
    natives: Mapping[str, Item],
    chains: Mapping[str, FileChains],
    sequence: TargetSequence | None,
    limit: float,
) -> PairedFiles:
    paired = _outcomes(models, chains, partial(place_chain, sequence=sequence, is_native=False))
    of_natives = [c for n in natives.values() if n.structure for c in chains[n.structure].chains]
    if sequence is None and of_natives:  # No model is usable, so no method will see this.
        sequence = replace(sequence_of_models(of_natives), source="native")
    lenient = Choices(min_identity=min(limit, MIN_IDENTITY))
    units = _outcomes(
        natives, chains, lambda file, _: place_chain(file, lenient, sequence, is_native=True)
    )
    are_cut = [m.length < len(m.chain.sequence) for m in paired.values() if isinstance(m, Paired)]
    if 2 * sum(are_cut) > len(are_cut):
        units = {n: _cut(unit) if isinstance(unit, Paired) else unit for n, unit in units.items()}
    return PairedFiles(sequence, paired, units)


def _outcomes(
    items: Mapping[str, Item],
    chains: Mapping[str, FileChains],
    place: Callable[[FileChains, Choices], Paired],
) -> _Outcomes:
    found: _Outcomes = {}
    for name, item in items.items():
        try:
            if item.structure is None:
                raise InputError(item.problem)
            found[name] = place(chains[item.structure], item.choices)
        except InputError as error:
            found[name] = error.with_traceback(None)
    return found


def _with_hints(
    placed: PairedFiles, models: Mapping[str, Item], natives: Mapping[str, Item]
) -> PairedFiles:
    """Where it may be the sequence that is wrong and not the file, say where that came from."""

    def hinted(
        outcomes: Mapping[str, Paired | InputError], items: Mapping[str, Item], hint: str
    ) -> _Outcomes:
        return {
            name: InputError(f"{own} {hint}")
            if isinstance(own, InputError) and items[name].structure
            else own
            for name, own in outcomes.items()
        }

    fitting = [models[name].path for name, own in placed.models.items() if isinstance(own, Paired)]
    if placed.sequence and placed.sequence.source == "fasta":
        if fitting or any(isinstance(own, Paired) for own in placed.natives.values()):
            return placed
        hint = "No file of this target fits its FASTA sequence: is that the right one?"
        return replace(placed, models=hinted(placed.models, models, hint))
    if not fitting:
        return placed
    hint = f"With no FASTA, the sequence is that of the models, such as {min(fitting)}."
    return replace(placed, natives=hinted(placed.natives, natives, hint))


def candidate_chains(file: FileChains, wanted: str | None) -> list[int]:
    """Return the indices of the proteins that may be scored. A lone chain is, whatever its ID."""
    is_any = wanted is None or len(file.chains) == 1
    named = [i for i, chain in enumerate(file.chains) if is_any or chain.name == wanted]
    if not named:
        listed = ", ".join(chain.name or "blank" for chain in file.chains)
        raise InputError(f"it has no chain {wanted}, only {listed}.")
    if proteins := [i for i in named if not file.chains[i].sequence.islower()]:
        return proteins
    raise InputError("it is DNA or RNA, which is scored only as a part of a complex.")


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


def place_chain(
    file: FileChains, choices: Choices, sequence: TargetSequence | None, *, is_native: bool
) -> Paired:
    """Pair the chain of a file that is the protein of `sequence`, or raise InputError."""
    candidates, chains = candidate_chains(file, choices.chain), file.chains
    if sequence is None:
        raise several_chains([chains[i] for i in candidates])
    if len(candidates) == len(chains) > 1:
        parts = pair_parts(chains, sequence.letters, sequence.first_residue, choices.identity_limit)
        if parts is not None:
            whole = join_chains(chains)
            notes = [file.note, "chains that are parts of one protein joined"]
            note = "; ".join(filter(None, notes + pairing_notes(whole, parts, is_native=is_native)))
            return Paired(chains, None, whole, parts, sequence.letters, note)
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
    if len(chains) > 1 and not is_native:
        notes.append("its other chains and its interfaces are not scored")
    note = "; ".join(filter(None, notes + pairing_notes(chain, pairing, is_native=is_native)))
    return Paired(chains, candidates[best], chain, pairing, sequence.letters, note)
