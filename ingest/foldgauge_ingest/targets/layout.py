"""Which file is what: the target that it belongs to, and whether it is a model, native or text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from foldgauge_ingest.confidence.predictors import job_folder
from foldgauge_ingest.targets.casp_layout import is_round_fasta, place_casp_file, round_name
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.sequences import fasta_records, record_id
from foldgauge_ingest.targets.sifting import sift
from foldgauge_ingest.targets.target_files import (
    ARCHIVE_SUFFIX,
    Folder,
    Layout,
    TargetKey,
    folder_of,
)
from foldgauge_schemas.casp_names import STATE, without_domain

_NATIVES_FOLDER = re.compile(r"natives?|references?", re.I)
_NATIVE_FOLDER = re.compile(r"natives?", re.I)
# A target's or a PDB entry's ID. near_native.pdb and native_0001.pdb are decoys.
_ID = r"(?:[a-z]{1,2}\d[a-z\d]*|\d(?!\d{3})[a-z\d]{3}(?:_?[a-z])?)"
_NATIVE_NAME = re.compile(rf"(?:{_ID}_)?native(?:_{_ID})?")
_PART_WORD = re.compile(rf"d\d+|{STATE}")
_WORD = re.compile(r"[^-_. ]+")

Located = list[tuple[Item, Folder]]


def arrange(layout: Layout, items: Sequence[Item], above: Folder, dataset: str | None) -> None:
    """Give each item of one walked path its place. `above` names the folders that lead to it.

    Without `dataset`, a target belongs to its CASP round, or to the folder above its own.
    """
    layout.warnings += [
        f"{item.path}: its confidence cannot be read, and is left out: {item.problem}"
        for item in items
        if item.role == "confidence" and item.problem
    ]
    wanted = []
    for item, reason in sift(items):
        if reason:
            layout.passed_over[reason].append(item)
        else:
            wanted.append(item)
    wanted.sort(key=lambda item: (item.problem is not None, len(item.parts), item.path))

    folders = _TargetFolders(layout, above, dataset, _located(wanted, above))
    for item, folder in folders.unplaced:
        if item.spoils_archive and ARCHIVE_SUFFIX.search(item.parts[-1]):
            layout.set_aside(dataset or round_name(item, above), item)
        elif len(folders.around(folder) or ()) >= max(1, len(above)) or not place_casp_file(
            layout, item, above, dataset or round_name(item, above)
        ):
            folders.place(item, folder)


def _located(items: Sequence[Item], above: Folder) -> Located:
    """Find each item's folder, as if every job of a predictor had exactly one."""
    located = [(item, job_folder(folder_of(item, above))) for item in items]
    jobs = defaultdict(set)
    for item, folder in located:
        if item.statement.job:
            jobs[folder].add(item.statement.job)
    return [
        (item, (*folder, job) if (job := item.statement.job) and len(jobs[folder]) > 1 else folder)
        for item, folder in located
    ]


def _is_models(folder: Folder) -> bool:
    return bool(folder) and folder[-1].lower() == "models"


def _words(item: Item, target: str) -> list[str]:
    """Return the words of a file's name, less its target's name."""
    stem, target = item.stem.lower(), target.lower()
    if target in stem:  # A pattern for each target is slow to compile.
        stem = re.sub(rf"(?<![a-z\d]){re.escape(target)}(?=native|$|[^a-z\d])", "", stem)
    return _WORD.findall(stem)


def _native_unit(item: Item, target: str) -> str | None:
    """Return the target, its domain or its state, if the file is named as the native of that."""
    if item.role != "structure" or "native" not in item.parts[-1].lower():
        return None
    words = _words(item, target)
    if match := re.fullmatch(rf"native(?:[-_]({_PART_WORD.pattern}))?\..*", item.parts[-1].lower()):
        words = ["native", *filter(None, [match[1]])]  # Whatever its extension.
    rest = "_".join(word for word in words if not _PART_WORD.fullmatch(word))
    return _unit_of(target, words) if _NATIVE_NAME.fullmatch(rest) else None


def _unit_of(target: str, words: Sequence[str]) -> str:
    """Return the domain or state that one of a file's `words` names, or else the target."""
    part = next(filter(_PART_WORD.fullmatch, words), "")
    ending = f"-{part.upper()}" if part.startswith("d") else part
    return target if target.endswith(ending) else target + ending


class _TargetFolders:
    """The folders that are plainly a target's: with `models/`, a native or a sequence."""

    def __init__(self, layout: Layout, above: Folder, dataset: str | None, files: Located) -> None:
        self._layout, self._dataset = layout, dataset
        self._folders: set[Folder] = set()
        self._claimed: dict[TargetKey, Folder] = {}
        self._with_natives_folder: set[Folder] = set()
        holders = sorted({folder for item, folder in files if item.role == "structure" and folder})
        self._by_name = {f[-1]: f for f in holders if not _NATIVES_FOLDER.fullmatch(f[-1])}
        self._by_name |= {f[-2]: f[:-1] for f in holders if f[1:] and _is_models(f)}

        self.unplaced = list(self._place_records(list(self._place_natives(files))))
        # In models/T1/ beside natives/T1.pdb, the target's folder is T1.
        self._with_models_folder = {
            folder[:depth]
            for folder in {folder for _, folder in self.unplaced}
            for depth in range(len(above), len(folder))
            if _is_models(folder[: depth + 1])
        } - self._with_natives_folder
        self._folders |= self._with_models_folder
        for item, folder in self.unplaced:
            is_mark = item.is_called_sequence or _native_unit(item, self._key(folder)[1])
            if is_mark and not self._is_part_of_target(folder):
                self._folders.add(folder)

    def _is_part_of_target(self, folder: Folder) -> bool:
        """Whether a folder is T/models, T/native or T/models/native."""
        if folder and _NATIVE_FOLDER.fullmatch(folder[-1]):
            return folder[:-1] in self._with_models_folder or self._is_part_of_target(folder[:-1])
        return _is_models(folder) and folder[:-1] in self._with_models_folder

    def around(self, folder: Folder) -> Folder | None:
        """Return the nearest target's folder that holds `folder`."""
        outward = (folder[:depth] for depth in range(len(folder), -1, -1))
        return next((outer for outer in outward if outer in self._folders), None)

    def _named(self, name: str, root: Folder) -> Folder | None:
        folder = self._by_name.get(name, ())
        return folder if len(folder) > len(root) and folder[: len(root)] == root else None

    def _key(self, folder: Folder) -> TargetKey:
        holder = next((r for r in self._with_natives_folder if folder[: len(r)] == r), folder[:-1])
        return self._dataset or ("default", *holder)[-1], ("target", *folder)[-1]

    def _place_natives(self, files: Located) -> Iterator[tuple[Item, Folder]]:
        """Place natives that lie together under their targets' names; yield the other files."""
        together = {f for _, f in files if f and _NATIVES_FOLDER.fullmatch(f[-1])}
        owners = {}
        for item, folder in files:
            unit = re.sub(r"(?i)[-_.]native$", "", item.stem)
            if item.role == "structure" and (folder in together or unit != item.stem):
                root = folder[:-1] if folder in together else folder
                whole = re.sub(f"{STATE}$", "", without_domain(unit))
                names = (unit, without_domain(unit), whole)
                if owner := next(filter(None, (self._named(name, root) for name in names)), None):
                    owners[item] = owner, unit
                    self._with_natives_folder.add(root)
        for item, folder in files:
            if item in owners:
                owner, unit = owners[item]
                self._folders.add(owner)
                self._layout.add_native(self._key(owner), unit, item)
            elif folder in together and folder[:-1] in self._with_natives_folder:
                self._layout.passed_over["natives with no models"].append(item)
            else:
                yield item, folder

    def _place_records(self, files: Located) -> Iterator[tuple[Item, Folder]]:
        """Place FASTA records that name a folder below their file; yield the other files."""
        for item, folder in files:
            is_ours = item.role == "fasta" and not is_round_fasta(item, folder)
            owned = defaultdict(list)
            for header, body in fasta_records(item.text or "") if is_ours else ():
                if owner := self._named(record_id(header), folder):
                    owned[owner].append((header, body))
            for owner, records in owned.items():
                self._folders.add(owner)
                self._layout.add_records(self._key(owner), item, records)
            if not owned:
                yield item, folder

    def place(self, item: Item, folder: Folder) -> None:
        """Give a file to the target whose folder is around it, or make its own folder a target."""
        layout, owner = self._layout, self.around(folder)
        owner = folder if owner is None else owner
        dataset, target = key = self._key(owner)
        inside, has_models_folder = folder[len(owner) :], owner in self._with_models_folder
        is_near = not inside or (len(inside) == 1 and _is_models(inside))
        words, unit = _words(item, target), _native_unit(item, target)
        if has_models_folder and item.role == "structure" and not unit:
            in_own_folder = inside and _NATIVE_FOLDER.fullmatch(inside[-1])
            if in_own_folder or (not inside and all(map(_PART_WORD.fullmatch, words))):
                unit = _unit_of(target, words)

        if item.role != "structure" and inside and not (is_near and item.is_called_sequence):
            layout.passed_over["sequences outside a target's own folder"].append(item)
        elif (
            item.role == "structure" and has_models_folder and not (unit or _is_models(inside[:1]))
        ):
            layout.passed_over["outside the folder models/"].append(item)
        elif self._claimed.setdefault(key, owner) != owner and not layout.is_one_pool:
            other = "/".join(self._claimed[key][-2:])
            layout.set_aside(dataset, item, f"{other} is also target {target}. Rename one folder.")
        elif item.role != "structure":
            texts = layout.targets[key].texts
            if item.role not in texts or item.is_called_sequence:
                texts[item.role] = item
        elif unit:
            layout.add_native(key, unit, item)
        else:
            layout.targets[key].unnamed.append(("all", item))
            if "native" in words or not words:
                layout.warnings.append(
                    f"{item.path} is scored as a model. If it is the native, call it native.* in "
                    "the target's folder."
                )
