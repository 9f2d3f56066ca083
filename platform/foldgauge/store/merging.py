"""What a target is made of, when the files found under a path meet those in the store.

A file replaces the stored one of its name. A file that has vanished deletes nothing, unless it is
still here in another guise: renamed, or as another file of the same prediction.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from foldgauge_ingest.files.sources import file_on_disk
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.target_files import TargetFiles
from foldgauge_schemas.casp_names import ACCESSION

LoadChains = Callable[[Sequence[str]], Mapping[str, FileChains]]


def is_under(path: str, root: str) -> bool:
    return Path(path).is_relative_to(root)


def merge_files(
    stored: TargetFiles,
    found: TargetFiles,
    root: str,
    read_paths: Collection[str],
    load_chains: LoadChains,
) -> TargetFiles:
    """Return a target's files. `found` lie under `root`, where all of `read_paths` were read."""

    def still_held(old: Mapping[str, Item], new: Mapping[str, Item]) -> dict[str, Item]:
        """Forget a file that is gone and held nothing usable."""
        return {
            name: item
            for name, item in old.items()
            if name not in new and (item.structure or item.text or not is_under(item.path, root))
        }

    absent = still_held(stored.models, found.models)
    new_names = _renamed(absent, stored, found, root, load_chains)
    old_names = {new: old for old, new in new_names.items()}
    predictions = {item.statement.prediction for item in found.models.values()} - {None}
    models = {
        name: item
        for name, item in absent.items()
        if name not in new_names
        and item.path not in read_paths
        and item.statement.prediction not in predictions
    }
    for name, item in found.models.items():
        models[name] = _remembering(item, stored.models.get(old_names.get(name, name)))
    # A stage is defined by its one archive. A model that it no longer lists stays in the store.
    stages = {pool for pool, _ in found.pools} - {"all"}
    pools = {(pool, name) for pool, name in stored.pools if pool not in stages} | found.pools
    natives = {unit: replace(item, statements=()) for unit, item in found.natives.items()}
    arrived = _arrived(stored, found)
    earlier_natives = {
        unit: item
        for unit, item in still_held(stored.natives, natives).items()
        if item.structure not in arrived or not _is_gone(item, root)
    }
    return TargetFiles(
        models=dict(sorted(models.items())),
        pools={(pool, name) for pool, name in pools if name in models},
        natives=earlier_natives | natives,
        texts=still_held(stored.texts, found.texts) | found.texts,
    )


def _is_gone(item: Item, root: str) -> bool:
    """Whether a stored file that was not found under `root` is nowhere else either."""
    return is_under(item.path, root) or not file_on_disk(item.path)


def _arrived(stored: TargetFiles, found: TargetFiles) -> set[str]:
    """Return the structures of the models and natives that have a new name."""
    return {
        item.structure
        for old, new in ((stored.models, found.models), (stored.natives, found.natives))
        for name, item in new.items()
        if item.structure and name not in old
    }


def _remembering(item: Item, earlier: Item | None) -> Item:
    """Keep the user's earlier choices, and the confidence and CASP code from files not read now."""
    if earlier is None:
        return item
    old, new = earlier.statement, item.statement
    statements = item.statements
    if item.structure == earlier.structure and old.predictor:
        figures = {**old.figures, **new.figures}
        names, pae = new.pair_names or old.pair_names, new.pae or old.pae
        if old.predictor == new.predictor:
            statements = (replace(new, figures=figures, pair_names=names, pae=pae),)
        elif not new.figures:
            statements = earlier.statements
    also_as = set(item.also_as)
    if item.structure == earlier.structure:
        also_as.update(name for name in earlier.also_as if re.match(ACCESSION, name))
    choices = item.choices.over(earlier.choices)
    return replace(item, choices=choices, statements=statements, also_as=tuple(sorted(also_as)))


def _renamed(
    absent: Mapping[str, Item],
    stored: TargetFiles,
    found: TargetFiles,
    root: str,
    load_chains: LoadChains,
) -> dict[str, str | None]:
    """Return the new name of each absent model whose atoms have just arrived in another file.

    It is None for a model that is now a native.
    """
    gone = {
        name: item.structure
        for name, item in absent.items()
        if item.structure and _is_gone(item, root)
    }
    if not gone:
        return {}
    pools_of: dict[tuple[bool, str], set[str]] = defaultdict(set)
    for is_new, files in ((False, stored), (True, found)):
        for pool, name in files.pools:
            pools_of[is_new, name].add(pool)
    arrivals: dict[str | None, list[str | None]] = defaultdict(list)
    for old, new in ((stored.models, found.models), (stored.natives, found.natives)):
        for name, item in new.items():
            if name not in old or old[name].structure != item.structure:
                arrivals[item.atoms_key].append(name if new is found.models else None)
    chains = load_chains(list(gone.values())) if arrivals else {}
    renamed = {}
    for name, structure in gone.items() if arrivals else ():
        candidates = arrivals[chains[structure].atoms_key()]
        for new_name in candidates:
            # Stage 1 has the full pool's models under other names, which is no renaming.
            if new_name is None or pools_of[False, name] <= pools_of[True, new_name]:
                renamed[name] = new_name
                candidates.remove(new_name)
                break
    return renamed
