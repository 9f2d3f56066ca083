"""`foldgauge remove`."""

from collections.abc import Sequence

import polars as pl

from foldgauge.names import listed, with_variants
from foldgauge.pipeline.runs import tracked_run
from foldgauge.store.removal import (
    forget_unused_versions,
    remove_data,
    remove_earlier,
    remove_methods,
)
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath, existing_store
from foldgauge_schemas.versions import versions_among


def remove(
    dataset: str | None = None,
    *,
    target: str | None = None,
    models: Sequence[str] = (),
    natives: Sequence[str] = (),
    methods: Sequence[str] = (),
    earlier: bool = False,
    store: StorePath = None,
) -> pl.DataFrame:
    """Delete from the store, and return the number of rows that went from each table.

    With only `dataset` the whole dataset goes, and with `target` that whole target. `models`
    and `natives` (by unit) narrow it to those of the target, and `methods` to their scores. The
    leaderboards of earlier runs stay. Call `score` next: the remaining pool has changed.

    Parameters
    ----------
    methods
        With no `dataset` they go from each. A name takes all its versions with it, `compact@2` is
        one earlier version, and `compact[*]` is every variant.
    earlier
        Delete only the versions that are not current: of `methods`, or of all.
    """
    models, natives = ([names] if isinstance(names, str) else names for names in (models, natives))
    methods = listed(methods)
    if (models or natives) and (target is None or methods):
        raise UsageError("Models and natives are removed with --target, and without --method.")
    if dataset is None and (target is not None or not (methods or earlier)):
        raise UsageError(
            "Say what to remove: --dataset, with --target if any; --method; --earlier."
        )
    parameters = {"dataset": dataset, "target": target, "models": models, "natives": natives}
    with tracked_run(
        existing_store(store),
        "remove",
        parameters=parameters | {"methods": methods, "earlier": earlier},
    ) as run:
        methods = with_variants(methods, run.query("FROM method_records")["method"])
        for name in set(methods) & set(run.query("FROM user_consensus")["method"]):
            raise UsageError(
                f"{name} would be made again from its members. Remove it with "
                f"`foldgauge consensus {name} --remove`."
            )
        versions = run.read(versions_among, methods)
        if versions and versions != methods and not earlier:
            raise UsageError("Remove versions and whole methods in two commands.")
        if earlier or versions:
            if target is not None:
                raise UsageError("Earlier versions are removed whole, without --target.")
            removed = remove_earlier(run, dataset, methods)
        elif dataset is None:
            removed = remove_methods(run, methods)
        else:
            removed = remove_data(run, dataset, target, models, natives, methods)
        if removed:
            run.computed["rows removed"] = removed.total()
            forget_unused_versions(run)
    return pl.DataFrame(sorted(removed.items()), ["table", "rows"], orient="row")
