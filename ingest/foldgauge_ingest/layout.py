"""Which file is what: target folders, and the layout of the Prediction Center's download area."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from foldgauge_ingest.catalogue import Item, name_models
from foldgauge_ingest.sequences import fasta_records, record_id

_CASP_ID = r"[A-Z]{1,2}\d{3,4}(?:s\d+)?(?:v\d+)?"
_CASP_UNIT = re.compile(rf"({_CASP_ID})(-D\d+)?")
_CASP_POOL = re.compile(rf"({_CASP_ID})(?:\.(stage[12]))?(?:\..*)?")
_CASP_ROUND = re.compile(r"casp\d+(?=$|\.)", re.I)
_CASP_NATIVES = re.compile(r"targets|casp\d+\.(targ|domains).*", re.I)
_CASP_OTHER_FORMAT = re.compile(rf"{_CASP_ID}(QA|RR|DR|FN)\d+.*")
NATIVE_FILE = re.compile(r"native(?:[-_](D\d+))?(\..*)?", re.I)
_ARCHIVE_SUFFIX = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz|tbz2|txz|zip)$", re.I)

Folder = tuple[str, ...]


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
        for item in items:
            folder = (*above, *_folder(item))
            for depth in range(len(above), len(folder)):
                if folder[depth].lower() == "models":
                    self.with_models_folder.add(folder[:depth])
            if NATIVE_FILE.fullmatch(item.parts[-1]) or item.parts[-1].lower().startswith(
                "sequence."
            ):
                self.marked.add(folder)
        self.marked |= self.with_models_folder

        for item in sorted(items, key=lambda item: (item.problem is not None, item.path)):
            folder = (*above, *_folder(item))
            if item.role == "side":
                self.layout.ignored.append(item)
            elif item.spoils_archive and _ARCHIVE_SUFFIX.search(item.parts[-1]):
                self._set_aside(self._round(folder, item), item)
            elif not self._place_casp_file(item, folder):
                self._place_in_target_folder(item, folder)
        for key, placed in self.models.items():
            names = name_models([item for item, _ in placed])
            for name, (item, pool) in zip(names, placed, strict=True):
                self.layout.targets[key].models.setdefault(name, item)
                self.layout.targets[key].pools.add((pool, name))

    def _round(self, folder: Folder, item: Item) -> str:
        rounds = (m[0].upper() for p in (*folder, *item.parts) if (m := _CASP_ROUND.match(p)))
        top = item.parts[0] if len(item.parts) > 1 and _folder(item)[0] == item.parts[0] else None
        return self.dataset or next(rounds, None) or top or (self.above or ("default",))[-1]

    def _set_aside(self, dataset: str, item: Item, cause: str | None = None) -> None:
        self.layout.unusable.append((dataset, replace(item, problem=cause or item.problem)))

    def _place_casp_file(self, item: Item, folder: Folder) -> bool:
        # The walked path may itself be a part of a round, such as CASP12/targets/.
        near = folder[max(0, len(self.above) - 1) :]
        if any(home == folder[: len(home)] for home in self.marked if len(home) >= len(self.above)):
            return False
        dataset = self._round(folder, item)
        if item.role == "fasta" and ("sequences" in near or _CASP_ROUND.match(item.parts[-1])):
            if item.text is None:
                self._set_aside(dataset, item)
            for header, body in fasta_records(item.text or ""):
                if header:
                    own = replace(item, text=f">{header}\n{body.strip()}\n")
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
        dataset = self.dataset or (home[-2] if len(home) > 1 else "default")
        key = dataset, home[-1] if home else "target"
        native = None if inside else NATIVE_FILE.fullmatch(item.parts[-1])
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

    def _place_native(self, key: tuple[str, str], unit: str, item: Item) -> None:
        if (item.frame or 1) > 1:
            return  # Of an ensemble, the first counts.
        first = self.layout.targets[key].natives.setdefault(unit, item)
        if first.structure != item.structure:
            cause = item.problem or f"{first.path} is the native of {unit}. Keep one of the two."
            self._set_aside(key[0], item, cause)


def _holds_models(folder: Folder) -> bool:
    return bool(_CASP_POOL.fullmatch(folder[-1])) and not any("result" in name for name in folder)
