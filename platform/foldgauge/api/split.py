"""`foldgauge split`."""

import hashlib
import logging
import re

import polars as pl

from foldgauge.evaluation.choosing import check_choice, chosen_targets
from foldgauge.evaluation.filters import splits
from foldgauge.evaluation.reader import StoreReader, open_reader
from foldgauge.evaluation.study import resolve
from foldgauge.options import Choice, with_shared_options
from foldgauge.pipeline.runs import tracked_run
from foldgauge.store.splits import define_splits, remove_split
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.store import StorePath

log = logging.getLogger("foldgauge")


@with_shared_options
def split(
    name: str | None = None,
    *,
    choice: Choice,
    draw: float | None = None,
    seed: int = 0,
    rest: str | None = None,
    dataset: str | None = None,
    remove: bool = False,
    store: StorePath = None,
) -> pl.DataFrame:
    """Name a set of targets, show or remove one, or list those that the store has.

    `report` and `runs` take the name as `split`.

    Parameters
    ----------
    name : str, optional
        With no other option, the split to show.
    draw : float, optional
        Draw this share of the chosen proteins, between 0 and 1. The targets of one protein stay
        together, and one `seed` always gives the same draw.
    rest : str, optional
        Also make a split of this name from the other proteins.
    dataset : str, optional
        Default: all.

    Returns
    -------
    DataFrame
        A row for each target of the split. With no `name`, or with `remove`, a row a split.
    """
    defines = choice != Choice() or draw is not None
    if name is None and (defines or rest or remove):
        raise UsageError("Name the split, as in: foldgauge split test --draw 0.25 --rest train")
    if (remove and defines) or (rest and not defines):
        raise UsageError("Give either --remove, or the targets: --targets, --where or --draw.")
    with open_reader(store) as source:
        if name is None:
            return _overview(source)
        if not defines:
            name = resolve("split", name, set(splits(source)["split"]))
            if not remove:
                return _with_proteins(source, splits(source).filter(split=name))
        else:
            members = _members(source, name, choice, draw, seed, rest, dataset)
    parameters = {"name": name, **vars(choice), "draw": draw, "seed": seed, "rest": rest}
    with tracked_run(store, "split", parameters=parameters | {"remove": remove}) as run:
        if remove:
            remove_split(run, name)
        else:
            define_splits(run, members.drop("protein"))
    return split(store=store) if remove else members


def _with_proteins(source: StoreReader, rows: pl.DataFrame) -> pl.DataFrame:
    proteins = source.query("SELECT dataset, target, protein FROM target_proteins")
    return rows.join(proteins, on=["dataset", "target"], maintain_order="left")


def _overview(source: StoreReader) -> pl.DataFrame:
    groups = _with_proteins(source, splits(source)).group_by(
        "split", "dataset", maintain_order=True
    )
    return groups.agg(targets=pl.len(), proteins=pl.col("protein").n_unique())


def _members(
    source: StoreReader,
    name: str,
    choice: Choice,
    draw: float | None,
    seed: int,
    rest: str | None,
    dataset: str | None,
) -> pl.DataFrame:
    """Return the `split`, `dataset`, `target` and `protein` of the split and of its rest."""
    for given in (name, rest):
        if given is not None and not re.fullmatch(r"\w[\w.+-]*", given):
            raise UsageError(f"{given!r} cannot name a split. Use letters, digits and . + - _")
    if name == rest:
        raise UsageError("--rest needs a name of its own.")
    datasets = list(source.pools())
    datasets = datasets if dataset is None else [resolve("dataset", dataset, datasets)]
    choice = check_choice(source, datasets, choice)

    def targets_of(wanted: Choice) -> pl.DataFrame:
        rows = [(d, target) for d in datasets for target in chosen_targets(source, d, wanted)]
        schema = dict.fromkeys(("dataset", "target"), pl.String)
        return _with_proteins(source, pl.DataFrame(rows, schema, orient="row"))

    chosen = targets_of(choice)
    if chosen.is_empty():
        raise UsageError("No target meets that choice. Nothing was changed.")
    among = chosen if draw is not None else targets_of(Choice())
    if draw is not None:
        chosen = chosen.filter(pl.col("protein").is_in(_drawn(set(chosen["protein"]), draw, seed)))
    parts = {name: chosen}
    if rest is not None:
        parts[rest] = among.join(chosen, on="protein", how="anti", maintain_order="left")
        if parts[rest].is_empty():
            raise UsageError(f"No protein is left for {rest}. Nothing was changed.")
        if parted := among.height - chosen.height - parts[rest].height:
            log.warning("%d targets are in neither split: their proteins are in %s.", parted, name)
    return pl.concat(rows.select(pl.lit(n).alias("split"), pl.all()) for n, rows in parts.items())


def _drawn(proteins: set[str], share: float, seed: int) -> list[str]:
    """Draw by hashes of the names, which no library's version and no order of files can change."""
    if not 0 < share < 1:
        raise UsageError(f"--draw is a share between 0 and 1, such as 0.25, not {share:g}.")
    if len(proteins) < 2:
        raise UsageError("A draw needs two proteins or more.")
    order = sorted(proteins, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
    return order[: min(max(round(share * len(order)), 1), len(order) - 1)]
