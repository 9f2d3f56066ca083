"""A model's own confidence. B-factors count only where the user or the files say what they are."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import gemmi
import numpy as np

from foldgauge_ingest.confidence.predictors import Prediction
from foldgauge_ingest.targets.paired_files import Paired
from foldgauge_schemas.records import Confidence

RESULT_MARK = "Selected by foldgauge."
B_FACTOR_MEANINGS = ("plddt", "plddt-0-1", "error")
_ALPHAFOLD_TITLE = re.compile(rb"^TITLE +ALPHAFOLD MONOMER V\S+ PREDICTION", re.M)
_METRIC_SCALES = {"plddt": 1, "plddt all-atom": 1, "plddt in [0,1]": 100}


@dataclass(frozen=True)
class Declaration:
    """What a model's file says of itself. `plddts` is its own table, by chain."""

    is_result: bool = False
    b_factors_are_plddt: bool = False
    plddts: Mapping[str, np.ndarray] = field(default_factory=dict)


def read_declaration(data: bytes) -> Declaration | None:
    """Look for foldgauge's mark, AlphaFold DB's title, or the pLDDT table of ModelCIF."""
    if RESULT_MARK.encode() in data[:400]:
        return Declaration(is_result=True)
    if b"_ma_qa_metric_local." not in data:
        return (
            Declaration(b_factors_are_plddt=True) if _ALPHAFOLD_TITLE.search(data[:400]) else None
        )
    try:
        return Declaration(plddts=_plddt_table(gemmi.cif.read_string(data)[0]))
    except (ValueError, RuntimeError, IndexError):
        return None  # The reader of structures reports a damaged file.


def _plddt_table(block: gemmi.cif.Block) -> dict[str, np.ndarray]:
    metrics = block.find("_ma_qa_metric.", ["id", "type"])
    scales = {row[0]: _METRIC_SCALES.get(row.str(1).lower()) for row in metrics}
    labels = list(block.find_values("_atom_site.label_asym_id"))
    names = dict(zip(labels, block.find_values("_atom_site.auth_asym_id") or labels, strict=True))
    # The first releases of Boltz write 1 for every B-factor, and their table on 0-1.
    is_early_boltz = set(block.find_values("_atom_site.B_iso_or_equiv")) == {"1"}
    by_chain = defaultdict(list)
    columns = ["label_asym_id", "metric_id", "metric_value"]
    for label, metric, value in block.find("_ma_qa_metric_local.", columns):
        if scale := scales.get(metric):
            by_chain[names.get(label, label)].append(
                float(value) * (100 if is_early_boltz else scale)
            )
    return {name: np.array(values) for name, values in by_chain.items()}


def own_confidence(
    model: Paired,
    prediction: Prediction | None,
    declaration: Declaration | None,
    b_factors: str | None,
    *,
    only_chain: bool,
) -> Confidence:
    """Gather what is known of a model. `b_factors` is the user's word on what that column is."""
    chain, declared = model.chain, declaration or Declaration()
    figures = prediction.figures if prediction else {}
    given = {name: float(values[0]) for name, values in figures.items()}
    # A predictor's own files outrank the user's word, which is meant for the other models.
    sources = [figures.get("plddts") if only_chain else None, declared.plddts.get(chain.name)]
    own_error = None
    if not np.isnan(chain.b_factors).any():
        if prediction or declared.b_factors_are_plddt or b_factors == "plddt":
            sources.append(chain.b_factors)
        elif b_factors == "plddt-0-1":
            sources.append(100 * chain.b_factors)
        elif b_factors == "error" and not declared.plddts:
            own_error = float(chain.b_factors.mean())

    fitting = [s for s in sources if s is not None and len(s) == len(chain.sequence)]
    values = next((s for s in fitting if s.min() >= 0 and 1 < s.max() <= 100.001), None)
    plddt, plddts = given.get("plddt") if only_chain else None, None
    if values is not None:
        paired = model.pairing.positions >= 0
        plddts = np.full(len(model.sequence), np.nan, dtype=np.float32)
        plddts[model.pairing.positions[paired]] = values[paired]
        plddt = float(values[paired].mean(dtype=np.float64))
    return Confidence(
        predictor=prediction.predictor if prediction else None,
        plddt=plddt,
        ptm=given.get("ptm"),
        iptm=None if only_chain else given.get("iptm"),
        own_score=given.get("own_score"),
        own_error=own_error,
        plddts=plddts,
        note="its pLDDT is off the stated scale and left out" if fitting and plddt is None else "",
    )
