"""A model's own confidence. B-factors count only where the user or the files say what they are."""

import re
from collections import defaultdict

import gemmi
import numpy as np

from foldgauge_ingest.confidence.statements import Statement
from foldgauge_schemas.records import Chain, Confidence

RESULT_MARK = "Selected by foldgauge."
B_FACTOR_MEANINGS = ("plddt", "plddt-0-1", "error")
_ALPHAFOLD_TITLE = re.compile(rb"^TITLE +ALPHAFOLD MONOMER V\S+ PREDICTION", re.M)
_METRIC_SCALES = {"plddt": 1, "plddt all-atom": 1, "plddt in [0,1]": 100}


def own_statements(data: bytes) -> tuple[Statement, ...]:
    """Look in a model for foldgauge's mark, AlphaFold DB's title, or ModelCIF's pLDDT table."""
    if RESULT_MARK.encode() in data[:400]:
        return (Statement(is_result=True),)
    if b"_ma_qa_metric_local." not in data:
        return (Statement(b_factors_are_plddt=True),) if _ALPHAFOLD_TITLE.search(data[:400]) else ()
    try:
        return (Statement(chain_plddts=_plddt_table(gemmi.cif.read_string(data)[0])),)
    except (ValueError, RuntimeError, IndexError):
        return ()  # The reader of structures reports a damaged file.


def _plddt_table(block: gemmi.cif.Block) -> dict[str, list[float]]:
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
    return {name: values for name, values in by_chain.items() if np.isfinite(values).all()}


def own_confidence(
    stated: Statement,
    chain: Chain,
    positions: np.ndarray,
    length: int,
    b_factors: str | None,
    *,
    is_only_chain: bool,
) -> Confidence:
    """Gather what is known of a model, whose `chain` lies at `positions` of `length` residues.

    `b_factors` is the user's word on what that column is. A predictor's own files outrank it,
    since it is meant for the other models.
    """
    paired = positions >= 0

    def on_target(values: np.ndarray | None) -> tuple[float | None, np.ndarray | None]:
        if values is None:
            return None, None
        laid_out = np.full(length, np.nan, dtype=np.float32)
        laid_out[positions[paired]] = values[paired]
        return float(values[paired].mean(dtype=np.float64)), laid_out

    given = {name: values[0] for name, values in stated.figures.items()}
    tables = (
        stated.figures.get("plddts") if is_only_chain else None,
        stated.chain_plddts.get(chain.name),
    )
    sources, errors = [np.array(table) for table in tables if table is not None], None
    if not np.isnan(chain.b_factors).any():
        if stated.predictor or stated.b_factors_are_plddt or b_factors == "plddt":
            sources.append(chain.b_factors)
        elif b_factors == "plddt-0-1":
            sources.append(100 * chain.b_factors)
        elif b_factors == "error" and not stated.chain_plddts:
            errors = chain.b_factors

    fitting = [source for source in sources if len(source) == len(chain.sequence)]
    in_scale = (s for s in fitting if s.min() >= 0 and 1 < s.max() <= 100.001)
    plddt, plddts = on_target(next(in_scale, None))
    if plddt is None and is_only_chain:
        plddt = given.get("plddt")
    own_error, own_errors = on_target(errors)
    return Confidence(
        predictor=stated.predictor,
        plddt=plddt,
        ptm=given.get("ptm"),
        iptm=None if is_only_chain else given.get("iptm"),
        own_score=given.get("own_score"),
        own_error=own_error,
        plddts=plddts,
        own_errors=own_errors,
        note="its pLDDT is off the stated scale and left out" if fitting and plddt is None else "",
    )
