"""The tables of `compare`: a row for each model, chain, interface or residue."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from foldgauge.geometry.dockq import capri_class
from foldgauge.truth.result import Truth
from foldgauge_ingest.targets.paired import Paired
from foldgauge_schemas.errors import UsageError
from foldgauge_schemas.measures import COMPLEX_MEASURES, INTERFACE_MEASURES, MONOMER_MEASURES

Row = dict[str, object]
_ONLY_IF_ASKED = ("gdt_ha", "ilddt_checked")
_TYPES = {
    **dict.fromkeys(["model", "native", "mapping", "capri", "insertion_code"], pl.String),
    **dict.fromkeys(["chain", "chain_a", "chain_b"], pl.String),
    **dict.fromkeys(["model_chain", "model_chain_a", "model_chain_b"], pl.String),
    **dict.fromkeys(["residue", "contacts"], pl.Int64),
}


@dataclass(frozen=True)
class Comparison:
    """A model's true scores, and the two files that they come from."""

    truth: Truth
    model: Paired
    native: Paired

    def chain_names(self, slot: int) -> tuple[str, str | None]:
        """Return the name of a chain of the native, and that of its partner in the model."""
        partner = self.truth.mapping[slot]
        theirs = None if partner is None else self.model.chains[partner].name
        return self.native.chains[slot].name, theirs


def _model_rows(compared: Comparison) -> Iterator[Row]:
    names = map(compared.chain_names, compared.truth.mapping)
    mapping = " ".join(f"{own}:{theirs}" for own, theirs in names if theirs is not None)
    yield {**compared.truth.measures, **({"mapping": mapping} if compared.native.chains else {})}


def _chain_rows(compared: Comparison) -> Iterator[Row]:
    truth = compared.truth
    if not compared.native.chains:
        own, theirs = compared.native.chain.name, compared.model.chain.name
        yield {"chain": own, "model_chain": theirs, **truth.measures}
    for slot in truth.mapping:
        own, partner = compared.chain_names(slot)
        yield {"chain": own, "model_chain": partner, **truth.parts[slot, None]}


def _interface_rows(compared: Comparison) -> Iterator[Row]:
    for (a, b), values in compared.truth.parts.items():
        if b is not None:
            (own_a, theirs_a), (own_b, theirs_b) = map(compared.chain_names, (a, b))
            yield {
                "chain_a": own_a,
                "chain_b": own_b,
                "model_chain_a": theirs_a,
                "model_chain_b": theirs_b,
                "capri": capri_class(values["fnat"], values["irmsd"], values["lrmsd"]),
                "contacts": compared.truth.contacts[a, b],
                **values,
            }


def _residue_rows(compared: Comparison) -> Iterator[Row]:
    truth, native = compared.truth, compared.native
    columns = {"distance": truth.distances, "lddt": truth.lddts}
    if truth.patch_qs is not None and truth.patch_dockq is not None:
        columns |= {"patch_qs": truth.patch_qs, "patch_dockq": truth.patch_dockq}
    else:  # A single chain's values are by the target's residues.
        at = native.pairing.positions
        columns = {name: np.where(at >= 0, own[at], np.nan) for name, own in columns.items()}
    values = {name: column.tolist() for name, column in columns.items()}
    numbers, codes = native.chain.numbers.tolist(), native.chain.insertion_codes
    chains: list[Row] = [{}] * len(numbers)
    for slot in truth.mapping:
        (own, theirs), place = compared.chain_names(slot), native.chains[slot]
        chains[place.rows] = [{"chain": own, "model_chain": theirs}] * place.length
    for row in np.flatnonzero(np.isfinite(columns["distance"])).tolist():
        residue = {"residue": numbers[row], "insertion_code": codes[row].strip()}
        yield chains[row] | residue | {name: column[row] for name, column in values.items()}


@dataclass(frozen=True)
class Table:
    """One kind of table. It always has its `keys`, and users choose among its `measures`."""

    rows: Callable[[Comparison], Iterator[Row]]
    keys: Sequence[str]
    measures: Sequence[str]

    def check(self, chosen: Sequence[str]) -> None:
        """Refuse a measure that this table never has."""
        if unknown := set(chosen) - set(self.measures):
            raise UsageError(
                f"There is no measure {min(unknown)} here. Choose from {', '.join(self.measures)}."
            )

    def frame(self, rows: Sequence[Row], chosen: Sequence[str]) -> pl.DataFrame:
        """Return `rows` with the chosen measures, or else with those that are usually wanted."""
        present = set[str]().union(*rows)
        of_complexes = "mapping" in present
        if absent := set(chosen) - present:
            kind = "complexes" if of_complexes else "single chains"
            raise UsageError(f"There is no measure {min(absent)} for {kind}.")
        usual = _OF_COMPLEXES if of_complexes else self.measures
        if of_complexes and not all("mapping" in row for row in rows):
            usual = list(dict.fromkeys([*usual, *MONOMER_MEASURES]))
        wanted = ("model", "native", *self.keys, *(chosen or usual))
        columns = [name for name in wanted if name in present]
        schema = {name: _TYPES.get(name, pl.Float64) for name in columns}
        return pl.DataFrame(rows, schema).fill_nan(None)


_OF_COMPLEXES = (
    *(name for name in COMPLEX_MEASURES if name not in (*_ONLY_IF_ASKED, "lddt_checked")),
    "mapping",
    "lddt_checked",
)
TABLES = {
    "model": Table(
        _model_rows, (), list(dict.fromkeys([*MONOMER_MEASURES, *COMPLEX_MEASURES, "mapping"]))
    ),
    "chain": Table(_chain_rows, ("chain", "model_chain"), MONOMER_MEASURES),
    "interface": Table(
        _interface_rows,
        ("chain_a", "chain_b", "model_chain_a", "model_chain_b"),
        (*INTERFACE_MEASURES, "capri", "contacts"),
    ),
    "residue": Table(
        _residue_rows,
        ("chain", "model_chain", "residue", "insertion_code"),
        ("distance", "lddt", "patch_qs", "patch_dockq"),
    ),
}
