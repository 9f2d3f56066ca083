"""Refusing a pool that is past the limit of models by its files' names, before they are read.

Only names that are surely a model's count. `TargetFiles.check_size` has the last word.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from foldgauge_ingest import limits
from foldgauge_ingest.confidence.predictors import job_folder, possible_predictors
from foldgauge_ingest.files.sources import Entry, entries_of, printable, refusal
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.sifting import MODEL_ENDING

Parts = tuple[str, ...]
_NO_MODEL_OF_ITS_OWN = re.compile(r"native|^ranked_\d+$", re.I)
# Listing an archive costs a second pass, so only one with more members than this is listed.
_MANY_MEMBERS = 200
_NO_ARCHIVE = (".pdb", ".cif", ".pdb.gz", ".cif.gz")


def too_many_models(count: int) -> str:
    """Return the cause for which a pool is refused."""
    return (
        f"{count:,} models are past the limit of {limits.MAX_POOL_MODELS:,} a target. Split them."
    )


def _crowded(files: Iterable[Parts], *, one_pool: bool) -> dict[Parts, int]:
    """Return each folder that has too many models of one job, with their number."""
    models, folders = defaultdict(set), defaultdict(set)
    for parts in files:
        item, folder = Item("", parts), job_folder(parts[:-1])
        stem, ending = item.stem, parts[-1][parts[-1].rfind(".") :] * ("." in parts[-1])
        is_best_again = stem.endswith("model") and folder == parts[:-1]
        is_model = item.role == "structure" and MODEL_ENDING.fullmatch(ending)
        if is_model and not (is_best_again or _NO_MODEL_OF_ITS_OWN.search(stem)):
            named = possible_predictors(stem)[0][1]
            pool = () if one_pool else folder, named.job
            models[pool].add((parts[:-1], named.prediction))
            folders[pool].add(parts[:-1])
    crowded = {pool: len(own) for pool, own in models.items() if len(own) > limits.MAX_POOL_MODELS}
    return {folder: count for pool, count in crowded.items() for folder in folders[pool]}


def with_entries(
    found: Iterable[tuple[Path, Path, Parts]], *, one_pool: bool = False
) -> Iterator[tuple[Path, Path, Parts, Iterator[Entry]]]:
    """Add its entries to each file of `files_to_read`. A crowded folder comes as one refusal."""
    files = list(found)
    jobs = Counter(() if one_pool else job_folder(parts[:-1]) for *_, parts in files)
    is_many = max(jobs.values(), default=0) > limits.MAX_POOL_MODELS
    crowded = _crowded((parts for *_, parts in files if is_many), one_pool=one_pool)
    refused = set()
    for path, file, parts in files:
        if (folder := parts[:-1]) not in crowded:
            yield path, file, parts, _entries(file, parts, one_pool=one_pool)
        elif folder not in refused:
            refused.add(folder)
            shown, cause = tuple(map(printable, folder or parts)), too_many_models(crowded[folder])
            entry = refusal(printable(file.parent.as_posix()), shown, cause)
            yield path, file.parent, shown, iter([entry])


def _entries(file: Path, parts: Parts, *, one_pool: bool) -> Iterator[Entry]:
    for count, entry in enumerate(entries_of(file, parts)):
        if count == _MANY_MEMBERS:
            names = (member.parts for member in entries_of(file, parts, _NO_ARCHIVE))
            if crowded := _crowded(names, one_pool=one_pool):
                place = printable(file.as_posix()), tuple(map(printable, parts))
                yield refusal(*place, too_many_models(max(crowded.values())), spoils_archive=True)
                return
        yield entry
