"""The controls that choose the data: a split, targets by name, and a condition in SQL."""

from collections.abc import Sequence

from foldgauge.evaluation.filters import splits
from foldgauge.evaluation.reader import StoreReader
from foldgauge.options import Choice
from foldgauge_dashboards import address


def choose_data(source: StoreReader, datasets: Sequence[str], *, by_domain: bool = False) -> Choice:
    """Draw the controls for some datasets, and return the choice that the URL holds."""
    inventories = [source.inventory(dataset) for dataset in datasets]
    names = {target for found in inventories for target in found.targets["target"]}
    names |= {domain for found in inventories for domain in found.domains if by_domain}
    known, split = splits(source)["split"].unique().sort().to_list(), ""
    if known or address.is_set("split"):
        split = address.choose("Split", "split", ["", *known], show=lambda name: name or "None")
    return Choice(
        split=split or None,
        targets=address.choose_some("Only these targets", "targets", sorted(names)),
        exclude=address.choose_some(
            "Without these targets", "exclude", sorted(names), unset="None"
        ),
        where=address.write_text("Only where (SQL)", "where", rows=2).strip() or None,
    )
