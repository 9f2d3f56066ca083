"""Targets that an older reader made, when their files are read again."""

import logging
from collections.abc import Collection, Sequence

from foldgauge.store.removal import forget_target
from foldgauge_ingest.targets.target_files import Layout, TargetKey
from foldgauge_schemas.writing import StoreWriter

_WITH_STRUCTURES = """
SELECT dataset, target FROM (FROM models UNION ALL BY NAME FROM units)
WHERE structure IN (SELECT unnest(?))
"""
_OF_FORMAT_1 = """
SELECT dataset, target, list(path), count(structure) > 0, (dataset, target) IN (
    SELECT (dataset, target) FROM predicted_scores
    JOIN method_records USING (method) WHERE origin IN ('user', 'imported')
    UNION SELECT (dataset, target) FROM true_scores WHERE imported
    UNION SELECT (dataset, target) FROM units
)
FROM models ANTI JOIN target_keys USING (dataset, target) GROUP BY dataset, target ORDER BY ALL
"""
log = logging.getLogger("foldgauge")


def targets_with(writer: StoreWriter, structures: Sequence[str]) -> set[TargetKey]:
    """Return the targets that have any of these structures as a model or a native."""
    if not structures:
        return set()
    return set(writer.connection.execute(_WITH_STRUCTURES, [structures]).fetchall())


def drop_regrouped_targets(writer: StoreWriter, layout: Layout, seen: Collection[str]) -> set[str]:
    """Delete the targets of format 1 whose files, all `seen` now, make up other targets.

    It made one of each sample's folder of a predictor, for example. A target with a native, or
    with scores that foldgauge could not compute again, is kept. Return the datasets that changed.
    """
    owners = {
        item.path: target
        for (_, target), files in layout.targets.items()
        for _, item in files.unnamed
    }
    dropped = []
    stored = writer.connection.execute(_OF_FORMAT_1).fetchall()
    for dataset, target, paths, has_models, has_own in stored:
        now_of = {owners[path] for path in paths if path in owners}
        # Under the same name in another dataset, it is a copy that the user asked for.
        stays = (dataset, target) in layout.targets or target in now_of
        if stays or (has_models and not now_of) or not all(path in seen for path in paths):
            continue
        if has_own:
            layout.warnings.append(
                f"The files of {target} in dataset {dataset} now belong to another target. It has "
                "a native or scores of your own, so it stays until `foldgauge remove` takes it out."
            )
        else:
            forget_target(writer, dataset, target)
            dropped.append((dataset, target))
    if dropped:
        log.info(
            "Note: %d target(s) such as %s were dropped, as their files now belong to others.",
            len(dropped),
            dropped[0][1],
        )
    return {dataset for dataset, _ in dropped}
