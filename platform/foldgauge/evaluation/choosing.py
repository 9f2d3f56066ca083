"""A user's choice of data, checked against the store and turned into targets."""

from collections.abc import Sequence
from dataclasses import replace

from foldgauge.evaluation.filters import candidates, matches, models_where, named_targets, splits
from foldgauge.evaluation.reader import StoreReader
from foldgauge.evaluation.study import resolve
from foldgauge.options import Choice
from foldgauge_schemas.errors import UsageError


def check_choice(
    source: StoreReader, datasets: Sequence[str], choice: Choice, *, by_domain: bool = False
) -> Choice:
    """Return a choice with its split spelt as stored. Refuse a name that matches no target."""
    inventories = [source.inventory(dataset) for dataset in datasets] if choice != Choice() else []
    targets = {target for found in inventories for target in found.targets["target"]}
    domains = {domain for found in inventories for domain in found.domains}
    for pattern in (*(choice.targets or ()), *(choice.exclude or ())):
        if any(matches(target, [pattern]) for target in targets):
            continue
        if not any(matches(domain, [pattern]) for domain in domains):
            resolve("target", pattern, targets)
        if not by_domain:
            raise UsageError(f"{pattern} is a domain, which only `report --by-domain` can choose.")
    if choice.split is None:
        return choice
    return replace(choice, split=resolve("split", choice.split, set(splits(source)["split"])))


def chosen_targets(source: StoreReader, dataset: str, choice: Choice) -> list[str]:
    """Return the targets that a choice keeps, for what cannot choose among a target's models."""
    targets = named_targets(source, dataset, choice)
    if choice.where is None:
        return targets
    meeting: set[str] = set()
    for pool in source.pools().get(dataset, ()):
        kept = models_where(source, dataset, pool, choice.where)
        dropped = candidates(source, dataset, pool, False).join(kept, on=kept.columns, how="anti")
        if parted := set(kept["target"]) & set(dropped["target"]) & set(targets):
            raise UsageError(
                f"--where must choose whole targets here, but it keeps only some models of "
                f'{min(parted)}. Ask about the target, as in "best_gdt_ts > 0.4".'
            )
        meeting.update(kept["target"])
    return [target for target in targets if target in meeting]
