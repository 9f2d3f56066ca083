"""Which files are passed over, because they are no model, native or sequence."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from foldgauge_ingest.confidence.predictors import WORKING_FOLDER
from foldgauge_ingest.targets.catalogue import Item

_BACKUP = re.compile(r"#.*#|.*(~|\.bak|\.orig)")
# A file with such an ending, or with none, as CASP's have, was meant to hold models.
MODEL_ENDING = re.compile(
    r"|\.(pdb\w*|ent|b?cif|mmcif|pqr|gro|ts|gz|bz2|xz|zst|tar|tgz|zip|7z|rar|.*[\d_].*)", re.I
)


def sift(items: Sequence[Item]) -> Iterator[tuple[Item, str | None]]:
    """Yield each item with the reason to pass it over, or None. Confidence files are used up."""
    usable = [item for item in items if item.structure]
    endings = {PurePosixPath(item.parts[-1]).suffix for item in usable}
    has_models = any(not item.statement.is_result for item in usable)
    job_folders = {item.parts[:-1] for item in usable if item.statement.prediction}

    def why_not(item: Item) -> str | None:
        name, ending = item.parts[-1], PurePosixPath(item.parts[-1]).suffix
        if item.role == "side":
            return "logs, tables and the like"
        if item.is_named_outright:
            return None
        if _BACKUP.fullmatch(name):
            return "backups"
        if item.statement.prediction:
            return "unfinished recycles" if item.statement.is_unfinished else None
        if item.statement.is_result and has_models:
            return "results of an earlier ranking"
        is_input = item.role != "structure" and not item.is_called_sequence
        if (is_input and item.parts[:-1] in job_folders) or (
            job_folders and any(map(WORKING_FOLDER.fullmatch, item.parts[1:-1]))
        ):
            return "the predictor's working files"
        is_meant = MODEL_ENDING.fullmatch(ending) or ending in endings or "native" in name.lower()
        is_unreadable = item.problem and item.role == "structure" and not item.spoils_archive
        return "not structures" if is_unreadable and not is_meant else None

    return ((item, why_not(item)) for item in items if item.role != "confidence")
