"""What a file says of a model, apart from its atoms."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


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
        chains) and `plddts` (the same for each residue).
    chain_plddts : mapping
        The model's own table of pLDDT, by the name of the chain.
    is_result : bool
        foldgauge wrote the file.
    """

    predictor: str | None = None
    prediction: str | None = None
    job: str = ""
    ranked_name: str | None = None
    figures: Mapping[str, list[float]] = field(default_factory=dict)
    chain_plddts: Mapping[str, list[float]] = field(default_factory=dict)
    b_factors_are_plddt: bool = False
    is_result: bool = False


def statements_text(statements: Sequence[Statement]) -> str | None:
    """Return statements as JSON, for the store; None if there are none."""
    return json.dumps([vars(statement) for statement in statements]) if statements else None


def parse_statements(text: str | None) -> tuple[Statement, ...]:
    """Undo `statements_text`."""
    return tuple(Statement(**fields) for fields in json.loads(text)) if text else ()
