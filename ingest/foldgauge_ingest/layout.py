"""Which file is what: target folders, and the layout of the Prediction Center's download area."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from foldgauge_ingest.catalogue import Item, name_models
from foldgauge_ingest.sequences import fasta_records, record_id

_CASP_ID = r"[A-Z]{1,2}\d{3,4}(?:s\d+)?(?:v\d+)?"
_CASP_UNIT = re.compile(rf"({_CASP_ID})(-D\d+)?")
_CASP_POOL = re.compile(rf"({_CASP_ID})(?:\.(stage[12]))?(?:\..*)?")
_CASP_ROUND = re.compile(r"casp\d+(?=$|\.)", re.I)
_CASP_NATIVES = re.compile(r"targets|casp\d+\.(targ|domains).*", re.I)
_CASP_OTHER_FORMAT = re.compile(rf"{_CASP_ID}(QA|RR|DR|FN)\d+.*")
NATIVE_FILE = re.compile(r"native(?:[-_](D\d+))?(\..*)?", re.I)
_CASP_SECTIONS = ("server_predictions", "predictions", "targets", "sequences")
_NATIVES_FOLDER = re.compile(r"natives?|references?", re.I)
_ARCHIVE_SUFFIX = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz|tbz2|txz|zip)$", re.I)

Folder = tuple[str, ...]
Located = list[tuple[Item, Folder]]


@dataclass
class TargetFiles:
    """What a path holds of one target. Natives are by unit, and texts by role."""

    models: dict[str, Item] = field(default_factory=dict)
    pools: set[tuple[str, str]] = field(default_factory=set)
    natives: dict[str, Item] = field(default_factory=dict)
    texts: dict[str, Item] = field(default_factory=dict)


@dataclass
class Layout:
    """The targets under a path by (dataset, target), and the files that belong to none."""

    targets: dict[tuple[str, str], TargetFiles] = field(
        default_factory=lambda: defaultdict(TargetFiles)
    )
    unusable: list[tuple[str, Item]] = field(default_factory=list)
    ignored: list[Item] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def arrange(items: Sequence[Item], above: Folder, dataset: str | None = None) -> Layout:
    """Give each item its place. `above` names the folders that lead to the walked path.

    Without `dataset`, a target belongs to its CASP round or to the folder that holds its own.
    """
    return _Arranger(items, above, dataset).layout


def _folder(item: Item) -> Folder:
    names = [_ARCHIVE_SUFFIX.sub("", part) for part in item.parts[:-1]]
    packed = [name != part for name, part in zip(names, item.parts, strict=False)]
    # x.tar.gz/x/ is one folder.
    return tuple(n for i, n in enumerate(names) if not (packed[i] and names[i + 1 : i + 2] == [n]))


class _Arranger:
    def __init__(self, items: Sequence[Item], above: Folder, dataset: str | None) -> None:
        self.layout = Layout()
        self.above, self.dataset = above, dataset
        self.models: dict[tuple[str, str], list[tuple[Item, str]]] = defaultdict(list)
        self.homes: dict[tuple[str, str], Folder] = {}
        self.with_models_folder: set[Folder] = set()
        self.marked: set[Folder] = set()
        self.datasets: dict[Folder, str] = {}
        located = sorted(
            ((item, (*above, *_folder(item))) for item in items),
            key=lambda pair: (pair[0].problem is not None, pair[0].path),
        )
        rankings = {f for item, f in located if item.parts[-1] == "ranking.html"}
        located = self._without(
            located, lambda i, f: i.role == "side" or (f in rankings and len(i.parts) > 2)
        )
        for item, folder in self._place_by_name(located):
            if item.spoils_archive and _ARCHIVE_SUFFIX.search(item.parts[-1]):
                self._set_aside(self._round(folder, item), item)
            elif not self._place_casp_file(item, folder):
                self._place_in_target_folder(item, folder)
        for key, placed in self.models.items():
            names = name_models([item for item, _ in placed])
            for name, (item, pool) in zip(names, placed, strict=True):
                self.layout.targets[key].models.setdefault(name, item)
                self.layout.targets[key].pools.add((pool, name))

    def _without(self, located: Located, passed_over: Callable[[Item, Folder], bool]) -> Located:
        self.layout.ignored += [item for item, folder in located if passed_over(item, folder)]
        return [(item, folder) for item, folder in located if not passed_over(item, folder)]

    def _place_by_name(self, located: Located) -> Located:
        """Find the target folders, place natives and sequences that name one, return the rest."""
        holders = {f for item, f in located if item.role == "structure" and f}
        by_name = {f[-1]: f for f in sorted(holders) if not _NATIVES_FOLDER.fullmatch(f[-1])}
        by_name |= {f[-2]: f[:-1] for f in holders if len(f) > 1 and f[-1].lower() == "models"}

        def home_of(name: str, root: Folder) -> Folder | None:
            home = by_name.get(name)
            return home if home and len(home) > len(root) and home[: len(root)] == root else None

        rest, sequences, benchmarks = [], [], set()
        for item, folder in located:
            unit = replace(item, frame=None).name
            in_natives = (
                item.role == "structure" and folder and _NATIVES_FOLDER.fullmatch(folder[-1])
            )
            records = fasta_records(item.text) if item.text and item.role == "fasta" else []
            if in_natives and (
                home := home_of(re.sub(r"-D\d+$", "", unit), folder[:-1])
                or home_of(unit, folder[:-1])
            ):
                self.marked.add(home)
                self.datasets[home] = folder[-2] if len(folder) > 1 else "default"
                benchmarks.add(folder[:-1])
                self._place_native(self._key(home), unit, item)
            elif not _is_casp_fasta(item, folder) and (
                named := [(h, r) for r in records if (h := home_of(record_id(r[0]), folder))]
            ):
                sequences += [(home, _record(item, *record)) for home, record in named]
            else:
                rest.append((item, folder))
        for home, record in sequences:
            self.marked.add(home)
            self.layout.targets[self._key(home)].texts["fasta"] = record
        rest = self._without(
            rest, lambda _, f: f[:-1] in benchmarks and bool(_NATIVES_FOLDER.fullmatch(f[-1]))
        )
        for item, folder in rest:
            for depth in range(len(self.above), len(folder)):
                # In models/T1/ with natives/T1.pdb, the target is T1.
                if folder[depth].lower() == "models" and folder[:depth] not in benchmarks:
                    self.with_models_folder.add(folder[:depth])
            if NATIVE_FILE.fullmatch(item.parts[-1]) or item.parts[-1].lower().startswith(
                "sequence."
            ):
                self.marked.add(folder)
        self.marked |= self.with_models_folder
        return rest

    def _key(self, home: Folder) -> tuple[str, str]:
        dataset = self.datasets.get(home) or (home[-2] if len(home) > 1 else "default")
        return self.dataset or dataset, home[-1] if home else "target"

    def _round(self, folder: Folder, item: Item) -> str:
        """Name a CASP round after its folder, so that all its files share a dataset."""
        on_disk = [
            *self.above,
            *takewhile(lambda p: not _ARCHIVE_SUFFIX.search(p), item.parts[:-1]),
        ]
        rounds = [name.upper() for name in folder if _CASP_ROUND.fullmatch(name)]
        sections = [
            k
            for k, name in enumerate(folder)
            if name in _CASP_SECTIONS and k >= len(self.above) - 1
        ]
        holders = folder[: sections[0]] if sections else on_disk
        return self.dataset or ["default", *holders, *rounds][-1]

    def _set_aside(self, dataset: str, item: Item, cause: str | None = None) -> None:
        self.layout.unusable.append((dataset, replace(item, problem=cause or item.problem)))

    def _place_casp_file(self, item: Item, folder: Folder) -> bool:
        # The walked path may itself be a part of a round, such as CASP12/targets/.
        near = folder[max(0, len(self.above) - 1) :]
        if any(home == folder[: len(home)] for home in self.marked if len(home) >= len(self.above)):
            return False
        dataset = self._round(folder, item)
        if _is_casp_fasta(item, near):
            if item.text is None:
                self._set_aside(dataset, item)
            for header, body in fasta_records(item.text or ""):
                if header:
                    own = _record(item, header, body)
                    self.layout.targets[dataset, record_id(header)].texts.setdefault("fasta", own)
            return True
        unit = _CASP_UNIT.fullmatch(replace(item, frame=None).name)
        if unit and any(map(_CASP_NATIVES.fullmatch, near)):
            self._place_native((dataset, unit[1]), unit[0], item)
            return True
        predictions = bool({"server_predictions", "predictions"} & set(near))
        for part in near:
            if (pool := _CASP_POOL.fullmatch(part)) and (predictions or ".3D.srv" in part):
                if item.role != "structure" or _CASP_OTHER_FORMAT.fullmatch(item.name):
                    self.layout.ignored.append(item)
                else:
                    self.models[dataset, pool[1]].append((item, pool[2] or "all"))
                return True
        if any(map(_CASP_ROUND.fullmatch, near)) and item.problem and not _holds_models(near):
            self.layout.ignored.append(item)  # Result tables and the like.
            return True
        return False

    def _place_in_target_folder(self, item: Item, folder: Folder) -> None:
        homes = (folder[:depth] for depth in range(len(folder), -1, -1))
        home = next((home for home in homes if home in self.marked), folder)
        inside = [name.lower() for name in folder[len(home) :]]
        dataset, target = key = self._key(home)
        words = re.split(r"[-_. ]", item.name.lower().replace(target.lower(), ""))
        named_so = [word for word in words if word] == ["native"] or (
            not any(words) and home in self.with_models_folder
        )
        native = None if inside else NATIVE_FILE.fullmatch("native" if named_so else item.parts[-1])
        is_extra = home in self.with_models_folder and inside[:1] != ["models"]
        if (item.role != "structure" and inside) or (
            item.role == "structure" and is_extra and not native
        ):
            self.layout.ignored.append(item)
        elif self.homes.setdefault(key, home) != home:
            other = "/".join(self.homes[key][len(self.above) :])
            self._set_aside(dataset, item, f"{other} is also target {key[1]}. Rename one folder.")
        elif item.role != "structure":
            texts = self.layout.targets[key].texts
            if item.role not in texts or item.parts[-1].lower().startswith("sequence."):
                texts[item.role] = item
        elif native:
            self._place_native(key, f"{key[1]}-{native[1].upper()}" if native[1] else key[1], item)
        else:
            self.models[key].append((item, "all"))
            if "native" in words or not any(words):
                warning = f"{item.path} is scored as a model. If it is the native, call it native.*"
                self.layout.warnings.append(f"{warning} in the target's folder.")

    def _place_native(self, key: tuple[str, str], unit: str, item: Item) -> None:
        if (item.frame or 1) > 1:
            return  # Of an ensemble, the first counts.
        first = self.layout.targets[key].natives.setdefault(unit, item)
        if first.structure != item.structure:
            cause = item.problem or f"{first.path} is the native of {unit}. Keep one of the two."
            self._set_aside(key[0], item, cause)


def _holds_models(folder: Folder) -> bool:
    return bool(_CASP_POOL.fullmatch(folder[-1])) and not any("result" in name for name in folder)


def _is_casp_fasta(item: Item, folder: Folder) -> bool:
    in_section = folder[-1:] == ("sequences",)
    return item.role == "fasta" and (in_section or bool(_CASP_ROUND.match(item.parts[-1])))


def _record(item: Item, header: str, body: str) -> Item:
    return replace(item, text=f">{header}\n{body.strip()}\n")
