"""The layout of the Prediction Center's download area."""

import re
from collections import defaultdict
from itertools import takewhile

from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.sequences import fasta_records, record_id
from foldgauge_ingest.targets.target_files import ARCHIVE_SUFFIX, Folder, Layout, folder_of
from foldgauge_schemas.casp_names import DOMAIN, OLIGOMER, ROUND, STATE, TARGET, main_phase

_UNIT = re.compile(rf"({TARGET}o?)({DOMAIN})?")
_POOL = re.compile(rf"({TARGET}o?)(?:\.(stage[12]))?(?:\..*)?")
_ROUND = re.compile(rf"{ROUND}(?=$|\.)", re.I)
_NATIVES = re.compile(rf"targets|{ROUND}\.(targ|domains).*", re.I)
_OTHER_FORMAT = re.compile(rf"{TARGET}o?(QA|RR|DR|FN)\d+.*")
_PREDICTIONS = {"server_predictions", "predictions"}
_SECTIONS = {*_PREDICTIONS, "targets", "sequences"}


def round_name(item: Item, above: Folder) -> str:
    """Name a round after its folder, so that all its files share a dataset."""
    folder = folder_of(item, above)
    if rounds := [name for name in folder if _ROUND.fullmatch(name)]:
        return rounds[-1].upper()
    sections = [k for k in range(max(0, len(above) - 1), len(folder)) if folder[k] in _SECTIONS]
    on_disk = takewhile(lambda part: not ARCHIVE_SUFFIX.search(part), item.parts[:-1])
    return ["default", *(folder[: sections[0]] if sections else (*above, *on_disk))][-1]


def is_round_fasta(item: Item, folder: Folder) -> bool:
    in_section = folder[-1:] == ("sequences",)
    return item.role == "fasta" and (in_section or bool(_ROUND.match(item.parts[-1])))


def place_casp_file(layout: Layout, item: Item, above: Folder, dataset: str) -> bool:
    """Place a file of a CASP round, and return whether it is one."""
    # The walked path may itself be a part of a round, such as CASP12/targets/.
    folder = folder_of(item, above)[max(0, len(above) - 1) :]
    if is_round_fasta(item, folder):
        if item.text is None:
            layout.set_aside(dataset, item)
        for target, records in _records_by_target(item.text or "").items():
            layout.add_records((dataset, target), item, records)
        return True
    if (unit := _UNIT.fullmatch(item.stem)) and any(map(_NATIVES.fullmatch, folder)):
        target = _marked(unit[1], folder)
        layout.add_native((dataset, target), target + (unit[2] or ""), item)
        return True
    for name in folder:
        if (pool := _POOL.fullmatch(name)) and (".3D.srv" in name or _PREDICTIONS & set(folder)):
            if item.role != "structure" or _OTHER_FORMAT.fullmatch(item.name):
                layout.passed_over["not models"].append(item)
            else:
                layout.targets[dataset, _marked(pool[1], folder)].unnamed.append(
                    (pool[2] or "all", item)
                )
            return True
    if item.problem and any(map(_ROUND.fullmatch, folder)):
        is_table = not _POOL.fullmatch(folder[-1]) or any("result" in name for name in folder)
        if is_table:
            layout.passed_over["not models"].append(item)
        return is_table
    return False


def _records_by_target(fasta: str) -> dict[str, list[tuple[str, str]]]:
    """A heteromer has a record for each subunit, which may be a target of its own too."""
    found = defaultdict(list)
    for header, body in fasta_records(fasta):
        if header:
            whole, own = re.split(r"[\s|,]", header)[0], record_id(header)
            if re.fullmatch(OLIGOMER, whole):
                found[whole].append((whole, body))
            found.setdefault(own, [(header, body)])
    return found


def _marked(target: str, folder: Folder) -> str:
    """In a folder or archive of oligomers, T1109 means T1109o."""
    is_among_oligomers = any(re.search(r"(?i)(^|[._-])oligo", name) for name in folder)
    return target + "o" if is_among_oligomers and not re.fullmatch(OLIGOMER, target) else target


def complete_oligomers(layout: Layout) -> None:
    """Give T1109o the sequence of T1109, and H1171 the natives H1171v1 and H1171v2."""
    for (dataset, target), files in list(layout.targets.items()):
        if not re.fullmatch(OLIGOMER, target):
            continue
        chain = target.removesuffix("o")
        for name in (chain, main_phase(chain)) if chain != target else ():
            if (other := layout.targets.get((dataset, name))) and "fasta" in other.texts:
                files.texts.setdefault("fasta", other.texts["fasta"])
        state = re.search(STATE, target)
        whole = re.sub(STATE, "", target)
        owner = layout.targets.get((dataset, whole))
        if state and owner and owner.unnamed and not files.unnamed and target in files.natives:
            layout.add_native((dataset, whole), whole + state[0], files.natives.pop(target))
