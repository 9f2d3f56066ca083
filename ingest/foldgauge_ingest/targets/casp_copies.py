"""What a CASP round's archives hold more than once.

A server's model is in the servers' archive under the server's name, in the all-groups archive
under its group's number, and perhaps in the stage 2 archive. These files are one model.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from foldgauge_ingest.files.html_pages import Page
from foldgauge_ingest.targets.catalogue import Item
from foldgauge_ingest.targets.target_files import Layout, TargetFiles
from foldgauge_schemas.casp_names import ACCESSION, ROUND, main_phase, submission_of

_FROM_SERVERS = re.compile(r"server_predictions|\.3D\.srv")
_SUBMITTED = re.compile(rf"{_FROM_SERVERS.pattern}|/predictions/")
_Submitted = dict[str, dict[str, Item]]
"""Usable files by their rank, such as TS1, and then by their server or group number."""


def join_archives(layout: Layout) -> None:
    """Mark the files that are one model, and give each phase of a target its sequence."""
    rounds = defaultdict(list)
    for (dataset, target), files in layout.targets.items():
        _join_stages(files)
        rounds[dataset, _round_of(files.unnamed[0][1]) if files.unnamed else None].append(files)
        main = layout.targets.get((dataset, main_phase(target)))
        if main and (fasta := main.texts.get("fasta")):
            items = [*(item for _, item in files.unnamed[:1]), *files.natives.values()]
            # T0206 is also a target of an early round.
            if items and _round_of(items[0]) == _round_of(fasta):
                files.texts.setdefault("fasta", fasta)
    pages = [item for items in layout.passed_over.values() for item in items if _is_groups(item)]
    for (_, casp_round), targets in rounds.items():
        _join_groups(targets, [page for page in pages if _round_of(page) == casp_round])


def _round_of(item: Item) -> str | None:
    found = re.findall(ROUND, item.path.lower())
    return found[-1] if found else None


def is_submission(item: Item) -> bool:
    """Whether a file lies where CASP keeps the models that were handed in."""
    return bool(item.structure and submission_of(item.name) and _SUBMITTED.search(item.path))


def _is_groups(item: Item) -> bool:
    return item.parts[-2:] == ("tables", "groups.html")


def _join_stages(files: TargetFiles) -> None:
    """A stage's file is its namesake in the full archive, unless their atoms differ."""
    if all(pool == "all" for pool, _ in files.unnamed):
        return
    first: dict[str, tuple[str, Item]] = {}
    for pool, item in sorted(files.unnamed, key=lambda found: found[0]):
        its_pool, namesake = first.setdefault(item.name, (pool, item))
        if its_pool != pool and namesake.atoms_key == item.atoms_key:
            files.same_models[item] = namesake
        elif its_pool != pool:
            files.given_names[item] = f"{pool}/{item.name}"


def _join_groups(targets: Sequence[TargetFiles], pages: Sequence[Item]) -> None:
    submitted = [(files, *_submitted(files)) for files in targets]
    if not any(by_code and by_name for _, by_code, by_name in submitted):
        return
    names = {name for _, _, by_name in submitted for files in by_name.values() for name in files}
    listed = dict(_listed_servers(pages, names))
    servers = _matching_servers([found[1:] for found in submitted], listed)
    for files, by_code, by_name in submitted:
        for rank, items in by_code.items():
            for code, item in items.items():
                if same := by_name[rank].get(servers.get(code, "")):
                    files.same_models[item] = same


def _submitted(files: TargetFiles) -> tuple[_Submitted, _Submitted]:
    by_code: _Submitted = defaultdict(dict)
    by_name: _Submitted = defaultdict(dict)
    for pool, item in files.unnamed:
        if pool != "all" or not item.structure or not (who := submission_of(item.name)):
            continue
        if code := re.fullmatch(ACCESSION, item.name):
            by_code[f"{code[1]}{who.rank}"][who.predictor] = item
        elif item.name[:-4] == who.predictor and _FROM_SERVERS.search(item.path):
            by_name[item.name[-3:]][who.predictor] = item
    return by_code, by_name


def _listed_servers(pages: Sequence[Item], names: set[str]) -> Iterator[tuple[str, str]]:
    """Yield the number and name of each of these servers that the page of groups lists."""
    spelt = {name.casefold(): name for name in names}
    for page in pages:
        with suppress(OSError):
            text = Path(page.path).read_text(encoding="utf-8", errors="replace")
            for row in (row for table in Page(text).tables for row in table):
                if row[1:] and row[0].casefold() in spelt and row[1].isdecimal():
                    yield row[1].zfill(3), spelt[row[0].casefold()]


def _matching_servers(
    targets: Sequence[tuple[_Submitted, _Submitted]], known: dict[str, str]
) -> dict[str, str]:
    """Pair the other numbers and servers whose models mostly have the same atoms, one to one.

    So a human group that handed in a server's model keeps a model of its own.
    """
    alike: Counter[tuple[str, str]] = Counter()
    models: Counter[str] = Counter()
    for by_code, by_name in targets:
        for rank, items in by_code.items():
            servers = defaultdict(list)
            for name, item in by_name[rank].items():
                servers[item.atoms_key].append(name)
            models.update(list(items) if servers else [])
            alike.update(
                (code, name) for code, item in items.items() for name in servers[item.atoms_key]
            )
    paired = dict(known)
    for (code, name), count in sorted(alike.items(), key=lambda pair: (-pair[1], pair[0])):
        if 2 * count > models[code] and code not in paired and name not in paired.values():
            paired[code] = name
    return paired
