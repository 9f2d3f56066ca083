"""A pool that a method has scored in the store, ranked as `rank` ranks one from files."""

from dataclasses import replace

from foldgauge.evaluation.reader import StoreReader
from foldgauge.names import method_label
from foldgauge.output.export.originals import Original
from foldgauge.output.ranking.ranked_pool import RankedPool, rank_pool
from foldgauge.store.confidences import load_confidences
from foldgauge.store.coordinates import load_structures, load_target
from foldgauge.store.estimates import load_decisions, load_estimates
from foldgauge.store.pairs import known_searches
from foldgauge_schemas.errors import UsageError


def stored_pool(
    source: StoreReader,
    dataset: str,
    target: str,
    pool: str,
    method: str,
    *,
    with_combinations: bool,
) -> RankedPool:
    """Rank the scored models that have coordinates. Raises `UsageError` if none has."""
    key = dataset, target, pool, method
    structures = source.read(load_structures, dataset, target)
    estimates = source.read(load_estimates, *key)
    models = [(name, structures[name], e) for name, e in estimates.items() if name in structures]
    if not models:
        raise UsageError(f"The store has no coordinates for the models that {method} scored.")
    known = source.read(load_target, dataset, target)
    ranked = rank_pool(
        known,
        method_label(method, source.origins().get(method)),
        models,
        source.read(load_decisions, *key),
        filter(None, [source.read(known_searches, dataset, known)]),
        with_combinations=with_combinations,
    )
    files = source.query(
        "SELECT model, path, note FROM models WHERE dataset = ? AND target = ?", dataset, target
    )
    return replace(
        ranked,
        confidences=source.read(load_confidences, dataset, target),
        originals={model: Original(path, note) for model, path, note in files.rows()},
    )
