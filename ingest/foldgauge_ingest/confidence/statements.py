"""What a file says of a model, apart from its atoms."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from foldgauge_ingest.structures.tokens import Tokens


@dataclass(frozen=True)
class PaeFile:
    """Where a matrix of predicted aligned errors is. It is too large to be kept.

    Attributes
    ----------
    digest, key : str
        A hash of the file, and the matrix's name in it.
    size : int
        The number of tokens.
    labels : str
        Each token's chain and residue, as in "A:1 A:2", if the file gives them.
    """

    path: str
    digest: str
    key: str
    size: int = 0
    labels: str = ""


@dataclass(frozen=True)
class Statement:
    """What a model's file, or a predictor's file beside it, says of one model.

    Attributes
    ----------
    prediction : str or None
        Equal for the files of one prediction, such as its relaxed and unrelaxed models.
    job : str
        The name of the predictor's job, where the file's name gives it.
    ranked_name : str or None
        The name under which the predictor saved the prediction again, such as `ranked_0`.
    figures : mapping
        Any of `ptm`, `iptm`, `own_score` (by which the predictor ranks), `plddt` (0-100, over all
        chains), `plddts` (the same for each token) and `pair_iptm` (a square table, flat).
    pair_names : sequence of str
        The chains of `pair_iptm`, unless they are in the model's order.
    chain_plddts : mapping
        The model's own table of pLDDT, by the name of the chain.
    cb_b_factors : sequence of float
        For each residue of a complex, if they are not those of CA.
    is_unfinished : bool
        The file is an early stage of a prediction, such as a recycle.
    is_result : bool
        foldgauge wrote the file.
    """

    predictor: str | None = None
    prediction: str | None = None
    job: str = ""
    ranked_name: str | None = None
    figures: Mapping[str, list[float]] = field(default_factory=dict)
    pair_names: Sequence[str] = field(default_factory=list)
    pae: PaeFile | None = None
    chain_plddts: Mapping[str, list[float]] = field(default_factory=dict)
    cb_b_factors: Sequence[float] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    b_factors_are_plddt: bool = False
    is_unfinished: bool = False
    is_result: bool = False


NOTHING_STATED = Statement()


def statements_text(statements: Sequence[Statement]) -> str | None:
    """Return statements as JSON, for the store; None if there are none."""
    names = [own.name for own in fields(Statement)]
    said = [
        {
            name: getattr(s, name)
            for name in names
            if getattr(s, name) != getattr(NOTHING_STATED, name)
        }
        for s in statements
    ]
    return json.dumps(said, default=vars) if said else None


def parse_statements(text: str | None) -> tuple[Statement, ...]:
    """Undo `statements_text`."""

    def statement(said: dict[str, Any]) -> Statement:
        if "pae" in said:
            said["pae"] = PaeFile(**said["pae"])
        said["tokens"] = Tokens(**said.get("tokens", {}))
        return Statement(**said)

    return tuple(map(statement, json.loads(text))) if text else ()
