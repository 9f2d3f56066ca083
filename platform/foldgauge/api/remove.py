"""`foldgauge remove`."""

from collections.abc import Sequence

import polars as pl

from foldgauge.names import listed
from foldgauge.pipeline.runs import tracked_run
from foldgauge.store.removal import remove_data
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath, existing_store


def remove(
    dataset: str,
    *,
    target: str | None = None,
    models: Sequence[str] = (),
    natives: Sequence[str] = (),
    methods: Sequence[str] = (),
    store: StorePath = None,
) -> pl.DataFrame:
    """Delete from the store, and return the number of rows that went from each table.

    With only `dataset` the whole dataset goes, and with `target` that whole target. `models`
    and `natives` (by unit) narrow it to those of the target, and `methods` to their scores. The
    leaderboards of earlier runs stay. Call `score` next: the remaining pool has changed.
    """
    models, natives = ([names] if isinstance(names, str) else names for names in (models, natives))
    methods = listed(methods)
    if (models or natives) and (target is None or methods):
        raise UsageError("Models and natives are removed with --target, and without --method.")
    parameters = {"dataset": dataset, "target": target, "models": models, "natives": natives}
    with tracked_run(
        existing_store(store), "remove", parameters=parameters | {"methods": methods}
    ) as run:
        removed = remove_data(run, dataset, target, models, natives, methods)
    return pl.DataFrame(sorted(removed.items()), ["table", "rows"], orient="row")
