"""Which file is what. A target's own folder is called its home."""

import re
from collections.abc import Iterator, Sequence

from foldgauge_ingest.targets.casp_layout import is_round_fasta, place_casp_file, round_name
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.grouping import ARCHIVE_SUFFIX, Folder, Layout, TargetKey, folder_of
from foldgauge_ingest.targets.sequences import fasta_records, record_id

NATIVE_FILE = re.compile(r"native(?:[-_](D\d+))?(\..*)?", re.I)
_NATIVES_FOLDER = re.compile(r"natives?|references?", re.I)
_RANKING_FILE = re.compile(r"ranking\.html|(top|combined)\d_.*")

Located = list[tuple[Item, Folder]]


def arrange(items: Sequence[Item], above: Folder, dataset: str | None = None) -> Layout:
    """Give each item its place. `above` names the folders that lead to the walked path.

    Without `dataset`, a target belongs to its CASP round or to the folder that holds its home.
    """
    layout = Layout()
    in_order = sorted(items, key=lambda item: (item.problem is not None, item.path))
    located = [(item, folder_of(item, above)) for item in in_order]
    rankings = {folder for item, folder in located if item.parts[-1] == "ranking.html"}
    wanted = []
    for item, folder in located:
        if item.role == "side" or (folder in rankings and _RANKING_FILE.fullmatch(item.parts[-1])):
            layout.ignored.append(item)
        else:
            wanted.append((item, folder))

    homes = _Homes(layout, above, dataset, wanted)
    for item, folder in homes.unplaced:
        if item.spoils_archive and ARCHIVE_SUFFIX.search(item.parts[-1]):
            layout.set_aside(dataset or round_name(item, above), item)
        elif len(homes.around(folder) or ()) >= max(1, len(above)) or not place_casp_file(
            layout, item, above, dataset or round_name(item, above)
        ):
            homes.place(item, folder)
    for files in layout.targets.values():
        files.settle_names()
    return layout


class _Homes:
    """The folders that are plainly a target's: with `models/`, a native or a sequence."""

    def __init__(self, layout: Layout, above: Folder, dataset: str | None, files: Located) -> None:
        self._layout, self._dataset = layout, dataset
        self._homes: set[Folder] = set()
        self._claimed: dict[TargetKey, Folder] = {}
        self._with_natives_folder: set[Folder] = set()
        holders = sorted({folder for item, folder in files if item.role == "structure" and folder})
        self._by_name = {f[-1]: f for f in holders if not _NATIVES_FOLDER.fullmatch(f[-1])}
        self._by_name |= {f[-2]: f[:-1] for f in holders if f[1:] and f[-1].lower() == "models"}

        self.unplaced = list(self._place_records(list(self._place_natives(files))))
        # In models/T1/ beside natives/T1.pdb, the home is T1.
        self._with_models_folder = {
            folder[:depth]
            for folder in {folder for _, folder in self.unplaced}
            for depth in range(len(above), len(folder))
            if folder[depth].lower() == "models"
        } - self._with_natives_folder
        self._homes |= self._with_models_folder
        for item, folder in self.unplaced:
            name = item.parts[-1].lower()
            if NATIVE_FILE.fullmatch(name) or name.startswith("sequence."):
                self._homes.add(folder)

    def around(self, folder: Folder) -> Folder | None:
        """Return the nearest home that holds `folder`."""
        outward = (folder[:depth] for depth in range(len(folder), -1, -1))
        return next((home for home in outward if home in self._homes), None)

    def _named(self, name: str, root: Folder) -> Folder | None:
        home = self._by_name.get(name, ())
        return home if len(home) > len(root) and home[: len(root)] == root else None

    def _key(self, home: Folder) -> TargetKey:
        holder = next((r for r in self._with_natives_folder if home[: len(r)] == r), home[:-1])
        return self._dataset or ("default", *holder)[-1], ("target", *home)[-1]

    def _place_natives(self, files: Located) -> Iterator[tuple[Item, Folder]]:
        """Place natives that lie together under their targets' names; yield the other files."""
        together = {f for _, f in files if f and _NATIVES_FOLDER.fullmatch(f[-1])}
        homes = {
            item: self._named(item.stem, folder[:-1])
            or self._named(re.sub(r"-D\d+$", "", item.stem), folder[:-1])
            for item, folder in files
            if folder in together and item.role == "structure"
        }
        self._with_natives_folder = {folder[:-1] for item, folder in files if homes.get(item)}
        for item, folder in files:
            if home := homes.get(item):
                self._homes.add(home)
                self._layout.add_native(self._key(home), item.stem, item)
            elif folder in together and folder[:-1] in self._with_natives_folder:
                self._layout.ignored.append(item)
            else:
                yield item, folder

    def _place_records(self, files: Located) -> Iterator[tuple[Item, Folder]]:
        """Place FASTA records that name a folder below their file; yield the other files."""
        for item, folder in files:
            is_ours = item.role == "fasta" and not is_round_fasta(item, folder)
            placed = False
            for header, body in fasta_records(item.text or "") if is_ours else ():
                if home := self._named(record_id(header), folder):
                    self._homes.add(home)
                    self._layout.add_record(self._key(home), item, header, body)
                    placed = True
            if not placed:
                yield item, folder

    def place(self, item: Item, folder: Folder) -> None:
        """Place a file in the home around it, or make its own folder one."""
        layout, home = self._layout, self.around(folder)
        home = folder if home is None else home
        dataset, target = key = self._key(home)
        inside, has_models_folder = folder[len(home) :], home in self._with_models_folder
        words = re.findall(r"[^-_. ]+", item.stem.lower().replace(target.lower(), ""))
        named_so = words == ["native"] or (not words and has_models_folder)
        native = None if inside else NATIVE_FILE.fullmatch("native" if named_so else item.parts[-1])
        is_model = not has_models_folder or (bool(inside) and inside[0].lower() == "models")

        if not (native or is_model if item.role == "structure" else not inside):
            layout.ignored.append(item)
        elif self._claimed.setdefault(key, home) != home:
            other = "/".join(self._claimed[key][-2:])
            layout.set_aside(dataset, item, f"{other} is also target {target}. Rename one folder.")
        elif item.role != "structure":
            texts = layout.targets[key].texts
            if item.role not in texts or item.parts[-1].lower().startswith("sequence."):
                texts[item.role] = item
        elif native:
            layout.add_native(key, f"{target}-{native[1].upper()}" if native[1] else target, item)
        else:
            layout.targets[key].unnamed.append(("all", item))
            if "native" in words or not words:
                layout.warnings.append(
                    f"{item.path} is scored as a model. If it is the native, call it native.* in "
                    "the target's folder."
                )
