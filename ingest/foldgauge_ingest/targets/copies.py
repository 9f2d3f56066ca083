"""Which files are one model, and which models have no vote of their own.

1. A predictor's several files of one prediction are one model: relaxed and unrelaxed, PDB and
   mmCIF, and the copy that it saves of its best.
2. Any other file is a model with its own name. If it has exactly the atoms of another, it is a
   copy: it gets the original's scores, and takes no part in a consensus.
3. Different CASP submissions are never copies, even with the same atoms. The published consensus
   methods count each.
"""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from pathlib import PurePosixPath

from foldgauge_ingest.targets.catalogue import Item
from foldgauge_schemas.casp_names import submission_of
from foldgauge_schemas.records import Confidence, Structure


def other_files_of_predictions(items: Sequence[Item]) -> dict[Item, list[Item]]:
    """Return the file that stands for each prediction, with that prediction's other files."""
    predicted = sorted((i for i in items if i.structure and i.statement.prediction), key=_standing)
    parents = list(range(len(predicted)))

    def root(index: int) -> int:
        while parents[index] != index:
            index = parents[index]
        return index

    first: dict[Hashable, int] = {}
    for index, item in enumerate(predicted):
        stated = item.statement
        for key in (stated.prediction, (stated.predictor, stated.job, item.atoms_key)):
            better, worse = sorted((root(first.setdefault(key, index)), root(index)))
            parents[worse] = better
    others = defaultdict(list)
    for index, item in enumerate(predicted):
        if root(index) != index:
            others[predicted[root(index)]].append(item)
    return others


def _standing(item: Item) -> tuple[bool, bool, bool, int, str]:
    """A relaxed model stands for its stages, and a sample for the copy of the best one."""
    path = PurePosixPath(item.path)
    is_raw = "unrelaxed" in path.name or path.name.startswith("model_")
    is_copy = path.name.startswith("ranked_")
    return item.statement.is_unfinished, is_raw, is_copy, -len(path.parts), item.path


def find_copies(
    structures: Mapping[str, Structure], confidences: Mapping[str, Confidence]
) -> dict[str, str]:
    """Return the name of each copy in a pool, with that of its original."""
    submissions = {name: submission_of(name) for name in structures}

    def standing(name: str) -> tuple[bool, bool, str]:
        return not submissions[name], not confidences.get(name, Confidence()).predictor, name

    first: dict[Hashable, str] = {}
    copies = {}
    for name in sorted(structures, key=standing):
        atoms = hashlib.sha256(structures[name].atoms.tobytes()).digest()
        original = first.setdefault((atoms, submissions[name]), name)
        first.setdefault((atoms, None), name)
        if original != name:
            copies[name] = original
    return copies
