"""Parting the models under a user's paths into one pool for each protein or complex.

Folders and jobs of the same molecules are joined. A folder with no sequence or native of its own
is parted by its models' sequences. A lone file of another protein stays in the pool that it lies
in, where it is then set aside.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile

from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.molecules import number_molecules
from foldgauge_ingest.targets.sequences import read_fasta
from foldgauge_ingest.targets.target_files import Origin, TargetFiles
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain

_MOST_NAMED = 3
# What follows a protein's name in the names of its models, as in kinase_model_1.
_MODEL_NUMBER = re.compile(r"([-_. ]+(model|rank(ed)?|pred|sample|seed|TS))*[-_. ]+\d*$", re.I)


@dataclass(eq=False)
class _Part:
    """Models of one origin that belong together, with the chains of the most usual of them."""

    origin: Origin
    name: str
    models: list[Item]
    chains: Sequence[Chain]
    records: Sequence[str] = ()
    texts: dict[str, Item] = field(default_factory=dict)
    is_stray: bool = False


def part_by_molecule(
    origins: Sequence[Origin], files: Mapping[str, FileChains], choices: Choices
) -> dict[str, TargetFiles]:
    """Return the pools by name. An origin none of whose files could be read is in none."""
    chains = {
        key: [chain for chain in file.chains if chain.name == choices.chain] or file.chains
        for key, file in files.items()
    }
    parts = [part for origin in origins for part in _parts(origin, chains, choices)]
    # Folders and jobs that differ by one mutation are meant to differ.
    molecules = number_molecules([c for part in parts for c in part.chains], choices.min_identity)
    alike = defaultdict(list)
    for part in parts:
        alike[tuple(sorted(molecules[chain.sequence] for chain in part.chains))].append(part)
    groups = _with_strays([group for same in alike.values() for group in _distinct_jobs(same)])

    pools = (
        TargetFiles(
            texts={role: item for part in group for role, item in part.texts.items()},
            unnamed=[("all", item) for part in group for item in part.models],
        )
        for group in groups
    )
    return dict(sorted(zip(_pool_names(groups), pools, strict=True), key=lambda pool: pool[0]))


def _pool_names(groups: Sequence[Sequence[_Part]]) -> Iterator[str]:
    """Name each pool after its parts. Namesakes get their folder in front, or else a number."""
    names = []
    for group in groups:
        whole = {part.origin: part.origin.name for part in group if part.is_stray}
        own = sorted({whole.get(p.origin) or p.name for p in group if not p.is_stray})
        names.append("+".join(own) if len(own) <= _MOST_NAMED else f"{own[0]}+{len(own) - 1}_more")
    counts, given = Counter(names), Counter[str]()
    for name, (part, *_) in zip(names, groups, strict=True):
        if counts[name] > 1 and part.origin.above:
            name = f"{part.origin.above}/{name}"
        given[name] += 1
        yield name if given[name] == 1 else f"{name} ({given[name]})"


def _parts(
    origin: Origin, chains: Mapping[str, Sequence[Chain]], choices: Choices
) -> Iterator[_Part]:
    """Yield an origin whole if it is plainly one target's, and else by its models' molecules."""
    models = [item for _, item in origin.files.unnamed]
    own = {item: chains[item.structure] for item in models if item.structure}
    if not own:
        return
    records = list[str]()
    with suppress(InputError, KeyError):
        records = read_fasta(origin.files.texts["fasta"].text or "", origin.name)
    kinds = [list(own)]
    if not (origin.files.natives or 0 < len(set(records)) <= max(map(len, own.values()))):
        kinds = _kinds(own, choices)
    kinds[0] += [item for item in models if item not in own]
    for kind in kinds:
        letters = {item: tuple(c.sequence for c in own[item]) for item in kind if item in own}
        counts = Counter(letters.values())
        usual = own[max(letters, key=lambda item: counts[letters[item]])]
        if len(kinds) == 1 and origin.name:
            yield _Part(origin, origin.name, kind, usual, records, origin.files.texts)
        else:
            yield _Part(origin, _name_of(list(letters)), kind, usual)


def _name_of(models: Sequence[Item]) -> str:
    """Name a protein after the start that its files' names share, or else after the first."""
    names = sorted({item.label or item.stem for item in models})
    shared = os.path.commonprefix(names)  # noqa: RUF071 - They are no paths.
    shared = _MODEL_NUMBER.sub("", shared)
    return shared if len(names) > 1 and len(shared) > 1 else names[0]


def _kinds(models: Mapping[Item, Sequence[Chain]], choices: Choices) -> list[list[Item]]:
    """Group models by the molecules in them, the largest group first.

    A few that have a mutation, lack a chain or have a partner more go with the many that do not.
    Two such groups and no other are one pool, whatever their sizes, as from two predictors.
    """
    chains = [chain for own in models.values() for chain in own]
    exact = number_molecules(chains, choices.min_identity)
    rough = number_molecules(chains, choices.identity_limit)
    kinds = defaultdict(list)
    for item, own in models.items():
        kinds[frozenset(exact[chain.sequence] for chain in own)].append(item)
    hosts: list[tuple[set[int], int, list[Item]]] = []
    for items in sorted(kinds.values(), key=len, reverse=True):
        molecules = {rough[chain.sequence] for chain in models[items[0]]}
        fewest = 2 * len(items) if len(kinds) > 2 else 0
        for theirs, _, members in takewhile(lambda host: host[1] >= fewest, hosts):  # noqa: B023
            if theirs <= molecules or molecules <= theirs:
                members += items
                break
        else:
            hosts.append((molecules, len(items), items))
    return [members for *_, members in hosts]


def _distinct_jobs(parts: Sequence[_Part]) -> list[list[_Part]]:
    """Keep apart what the user set up to differ: constructs of one protein, or its ligands."""
    constructs, ligands = defaultdict(set), defaultdict(set)
    letters = {p: tuple(sorted(p.records or [c.sequence.upper() for c in p.chains])) for p in parts}
    for part in parts:
        stated = part.models[0].statement
        constructs["FASTA" if part.records else stated.predictor].add(letters[part])
        ligands[stated.predictor].add(tuple(sorted(row[1] for row in stated.tokens.ligands)))
    if any(predictor and len(own) > 1 for predictor, own in ligands.items()):
        return [[part] for part in parts]
    are_apart = any(source and len(own) > 1 for source, own in constructs.items())
    groups = defaultdict(list)
    for part in parts:
        groups[letters[part] if are_apart else ()].append(part)
    return list(groups.values())


def _with_strays(groups: list[list[_Part]]) -> list[list[_Part]]:
    """Join lone files to the one pool that they lie in, if it has twice as many models."""
    sizes = [sum(len(part.models) for part in group) for group in groups]
    beside: dict[Origin, list[int]] = defaultdict(list)
    for index, group in enumerate(groups):
        for origin in {part.origin for part in group}:
            beside[origin].append(index)
    for origin, around in beside.items():
        lone = [index for index in around if sizes[index] == 1]
        # Files that the user named lie in no folder's pool, but beside all.
        hosts = [i for i in (around if origin.name else range(len(groups))) if sizes[i] > 1]
        if len(hosts) == 1 and sizes[hosts[0]] >= 2 * len(lone):
            for index in lone:
                groups[hosts[0]].append(replace(groups[index].pop(), is_stray=True))
    return [group for group in groups if group]
