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
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.composition import complex_of
from foldgauge_ingest.targets.entities import EntityMatcher
from foldgauge_ingest.targets.model_sequence import sequence_of_models
from foldgauge_ingest.targets.paired import Paired, PairedFiles, pairing_notes
from foldgauge_ingest.targets.pairing import MIN_IDENTITY, choose_chain, several_chains
from foldgauge_ingest.targets.sequences import TargetSequence, as_protein
from foldgauge_ingest.targets.slots import SlotFiller
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import CUT_OFF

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
        sequence, problem = _target_sequence(read, records, stoichiometry, limit)
    except InputError as error:
        refusal = error.with_traceback(None)
        return PairedFiles(None, dict.fromkeys(models, refusal), dict.fromkeys(natives, refusal))

    def outcomes(
        items: Mapping[str, Item], place: Callable[[FileChains, Choices], Paired]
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

    as_lenient = Choices(min_identity=min(limit, MIN_IDENTITY))
    if sequence and sequence.chains:
        paired = outcomes(models, partial(_in_slots, SlotFiller(sequence, limit).model))
        units = outcomes(
            natives, partial(_in_slots, SlotFiller(sequence, as_lenient.identity_limit).native)
        )
    else:
        paired = outcomes(models, partial(place_chain, sequence=sequence, is_native=False))
        of_natives = [
            c for n in natives.values() if n.structure for c in chains[n.structure].chains
        ]
        if sequence is None and of_natives:  # No model is usable, so no method will see this.
            sequence = replace(sequence_of_models(of_natives), source="native")
        units = outcomes(
            natives, lambda file, _: place_chain(file, as_lenient, sequence, is_native=True)
        )
    fitting = [model for model in paired.values() if isinstance(model, Paired)]
    if not (sequence and sequence.chains) and 2 * sum(
        m.length < len(m.chain.sequence) for m in fitting
    ) > len(fitting):
        units = {n: _cut(unit) if isinstance(unit, Paired) else unit for n, unit in units.items()}
    from_fasta = bool(records) and not problem
    if from_fasta and not any(isinstance(f, Paired) for f in [*fitting, *units.values()]):
        hint = "No file of this target fits its FASTA sequence: is that the right one?"
        paired |= {n: InputError(f"{paired[n]} {hint}") for n, m in models.items() if m.structure}
    if not from_fasta and fitting:
        example = min(models[n].path for n, model in paired.items() if isinstance(model, Paired))
        hint = f"With no FASTA, the sequence is that of the models, such as {example}."
        misfits = [n for n in units if isinstance(units[n], InputError) and natives[n].structure]
        units |= {name: InputError(f"{units[name]} {hint}") for name in misfits}
    return PairedFiles(sequence, paired, units, problem)


def _in_slots(place: Callable[[FileChains], Paired], file: FileChains, _: Choices) -> Paired:
    return place(file)


def _target_sequence(
    models: Sequence[tuple[FileChains, Choices]],
    records: Sequence[str],
    stoichiometry: str | None,
    limit: float,
) -> tuple[TargetSequence | None, str | None]:
    """Return the complex or the chain that was modelled, and why the FASTA was of no use.

    Without a FASTA, a chain's sequence is that of the models which have just one, or a chosen one.
    """
    if all(choices.chain is None for _, choices in models) and (
        whole := complex_of([file.chains for file, _ in models], records, stoichiometry, limit)
    ):
        return whole, None
    lone = []
    for file, choices in models:
        meant = [c for c in file.chains if len(file.chains) == 1 or c.name == choices.chain]
        lone += meant if len(meant) == 1 and not meant[0].sequence.islower() else []
    stated = [TargetSequence(as_protein(letters), 1, "fasta") for letters in dict.fromkeys(records)]
    if len(stated) > 1:
        matcher = EntityMatcher(stated, limit)
        pieces = (piece for chain in lone for piece in matcher.pieces(chain))
        fitting = Counter(piece.entity for piece in pieces if piece.fits)
        stated = [stated[entity] for entity, _ in fitting.most_common(1)]
    if stated:
        return stated[0], None
    problem = "none of its sequences is that of the models." if records else None
    return sequence_of_models(lone, limit) if lone else None, problem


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
