"""A CASP round that comes in parts gives the same models as one that comes whole."""

from dataclasses import replace

from foldgauge.store.coordinates import load_chains
from foldgauge.store.merging import is_under
from foldgauge.store.target_rows import read_sources
from foldgauge_ingest.targets.casp_copies import is_submission, join_archives
from foldgauge_ingest.targets.catalogue import Choices, Item
from foldgauge_ingest.targets.target_files import Layout, TargetFiles
from foldgauge_schemas.writing import StoreWriter


def join_stored_archives(writer: StoreWriter, layout: Layout, root: str, choices: Choices) -> None:
    """Add the stored models of a round's archives outside `root`, and join the copies."""
    query = "SELECT DISTINCT dataset, target FROM models WHERE NOT starts_with(path, ? || '/')"
    have_more = set(writer.connection.execute(query, [root]).fetchall())
    of_rounds = [
        key
        for key, files in layout.targets.items()
        if key in have_more and any(is_submission(item) for _, item in files.unnamed)
    ]
    added = {
        key: others
        for key, stored in read_sources(writer, of_rounds).items()
        if (others := _other_archives(writer, stored, layout.targets[key], root))
    }
    for key, others in added.items():
        files = layout.targets[key]
        layout.targets[key] = TargetFiles(
            natives=files.natives, texts=files.texts, unnamed=[*files.unnamed, *others]
        )
    if added:
        join_archives(layout)
    for key in added:
        layout.targets[key].settle_models(choices)


def _other_archives(
    writer: StoreWriter, stored: TargetFiles, found: TargetFiles, root: str
) -> list[tuple[str, Item]]:
    """Return each such model with its pool, unless `found` has a new file in its place."""
    stages = {pool for pool, _ in found.pools} - {"all"}
    others = [
        (pool, item)
        for pool, name in sorted(stored.pools - found.pools)
        if pool not in stages
        and not is_under((item := stored.models[name]).path, root)
        and is_submission(item)
        and name in (item.name, f"{pool}/{item.name}")
    ]
    chains = load_chains(writer.connection, [str(item.structure) for _, item in others])
    return [
        (pool, replace(item, atoms_key=chains[str(item.structure)].atoms_key()))
        for pool, item in others
    ]
