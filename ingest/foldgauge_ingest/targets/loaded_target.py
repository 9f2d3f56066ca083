"""From one target's files to its records: sequence, models, natives and confidence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldgauge_ingest.confidence.b_factors import meaning_of
from foldgauge_ingest.confidence.laying_out import Placed, own_confidence
from foldgauge_ingest.confidence.statements import NOTHING_STATED
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.copies import find_copies
from foldgauge_ingest.targets.paired import Paired, PairedFiles
from foldgauge_ingest.targets.placement import pair_files
from foldgauge_ingest.targets.profiles import read_profile
from foldgauge_ingest.targets.ranges import AUTO, residues_in
from foldgauge_ingest.targets.sequences import TargetSequence, read_fasta
from foldgauge_ingest.targets.target_files import TargetFiles
from foldgauge_schemas.casp_names import submission_of
from foldgauge_schemas.errors import InputError, UsageError
from foldgauge_schemas.records import Confidence, Native, Rejection, Structure, Target


@dataclass(frozen=True, eq=False)
class LoadedTarget:
    """A target as every command sees it.

    `names`, `structures`, `confidences`, `paired` and `items` have one entry for each usable
    model, in order of name.

    Attributes
    ----------
    placed : PairedFiles
        The sequence, and each model and native either placed on it or refused.
    text_problems : mapping
        Why the `fasta` or the `profile` is set aside.
    unusable : sequence of Rejection
        What could not be looked into, such as a damaged archive.
    """

    name: str
    files: TargetFiles
    placed: PairedFiles
    profile: np.ndarray | None
    text_problems: Mapping[str, str]
    unusable: Sequence[Rejection] = ()

    @cached_property
    def target(self) -> Target:
        """What QA methods may know of the target."""
        if (sequence := self.placed.sequence) is None:
            raise InputError(f"No file of {self.name} can be used.")
        return Target(
            self.name,
            sequence.letters,
            self._judged(sequence),
            self.profile,
            sequence.first_residue,
            sequence.chains,
        )

    def _judged(self, sequence: TargetSequence) -> np.ndarray:
        """Mark the user's range, or else what most models have."""
        asked = Counter(item.choices.range for item in self.items if item.choices.range)
        if (text := max(asked, key=asked.__getitem__, default=AUTO)) == AUTO:
            return self.placed.modelled()
        if sequence.chains:
            raise UsageError(
                f"--range is for single chains, and {self.name} is a complex. Add --chain."
            )
        covered = np.any([structure.present for structure in self.structures], axis=0)
        numbers = np.arange(len(covered)) + (self.models_first_number or sequence.first_residue)
        return residues_in(text, numbers, covered, self.name)

    @cached_property
    def first_numbers(self) -> list[set[int]]:
        """For each model of one chain, what its residues' numbers make the sequence start from."""
        return [
            set((model.chain.numbers - at)[at >= 0].tolist())
            for model in self.paired
            for at in [model.pairing.positions]
        ]

    @property
    def models_first_number(self) -> int | None:
        """That number, if all the models agree on it."""
        shared = set[int]().union(*self.first_numbers)
        return min(shared) if len(shared) == 1 and min(shared) > 0 else None

    @cached_property
    def _usable(self) -> dict[str, Paired]:
        return {n: m for n, m in sorted(self.placed.models.items()) if isinstance(m, Paired)}

    @cached_property
    def names(self) -> list[str]:
        return list(self._usable)

    @cached_property
    def paired(self) -> list[Paired]:
        """Each model's chain as read, its place on the sequence, and its note."""
        return list(self._usable.values())

    @cached_property
    def items(self) -> list[Item]:
        """Each model's file."""
        return [self.files.models[name] for name in self.names]

    @cached_property
    def structures(self) -> list[Structure]:
        return [model.as_model() for model in self.paired]

    @cached_property
    def confidences(self) -> list[Confidence]:
        return list(map(_confidence, self.items, self.paired))

    @cached_property
    def notes(self) -> list[str | None]:
        """What was chosen, dropped or repaired in each model, and its other files."""
        return [
            "; ".join(filter(None, [model.note, own.note, *map(_also_as, item.also_as)])) or None
            for item, model, own in zip(self.items, self.paired, self.confidences, strict=True)
        ]

    @cached_property
    def copies(self) -> dict[str, str]:
        """The models that repeat another, each with its original."""
        return find_copies(
            dict(zip(self.names, self.structures, strict=True)),
            dict(zip(self.names, self.confidences, strict=True)),
        )

    @cached_property
    def whole_native(self) -> Native | None:
        """The whole target's native with all its residues, as the true scores need it."""
        native = self.placed.natives.get(self.name)
        return native.as_native() if isinstance(native, Paired) else None

    @property
    def native(self) -> Structure | None:
        """The same, laid out on the target's sequence."""
        return self.whole_native.on_target(self.target.sequence) if self.whole_native else None

    @property
    def rejected(self) -> list[Rejection]:
        """The files that are set aside."""
        files, placed = self.files, self.placed
        structures = [
            Rejection(item.path, str(outcomes[name]))
            for items, outcomes in ((files.models, placed.models), (files.natives, placed.natives))
            for name, item in items.items()
            if not isinstance(outcomes[name], Paired)
        ]
        texts = [Rejection(files.texts[role].path, why) for role, why in self.text_problems.items()]
        return [*structures, *texts, *self.unusable]


def load_files(name: str, files: TargetFiles, chains: Mapping[str, FileChains]) -> LoadedTarget:
    """Make a target's records. `chains` holds its structures, by `Item.structure`."""
    texts = {role: item.text for role, item in files.texts.items() if item.text is not None}
    problems = {role: str(item.problem) for role, item in files.texts.items() if role not in texts}
    records, profile = list[str](), None
    try:
        if "fasta" in texts:
            records = read_fasta(texts["fasta"], name)
    except InputError as error:
        problems["fasta"] = str(error)
    placed = pair_files(files.models, files.natives, chains, records, texts.get("stoichiometry"))
    if placed.fasta_problem:
        problems["fasta"] = placed.fasta_problem
    try:
        if placed.sequence and not placed.sequence.chains and "profile" in texts:
            profile = read_profile(texts["profile"], placed.sequence.letters)
    except InputError as error:
        problems["profile"] = str(error)
    return LoadedTarget(name, files, placed, profile, problems)


def _confidence(item: Item, model: Paired) -> Confidence:
    meaning = meaning_of(item.statement, item.path, item.choices.b_factor_word)
    if meaning is None and item.statement == NOTHING_STATED:
        return Confidence()
    positions = model.pairing.positions
    if model.chain_index is not None:
        lengths = [len(chain.sequence) for chain in model.file_chains]
        others = sum(lengths[: model.chain_index]), sum(lengths[model.chain_index + 1 :])
        positions = np.pad(positions, others, constant_values=-1)
    placed = Placed(model.file_chains, positions, len(model.sequence), model.chains)
    return own_confidence(item.statement, placed, meaning)


def _also_as(other_file: str) -> str:
    """A round has thousands of the first kind, so they share one note."""
    return (
        "also in the all-groups archive" if submission_of(other_file) else f"also as {other_file}"
    )
