"""What a model's B-factors are. Only its files or the user can say, never their range."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

import gemmi
import numpy as np

from foldgauge_ingest.confidence.statements import NOTHING_STATED, Statement
from foldgauge_ingest.structures.chains import FileChains
from foldgauge_schemas.casp_names import ACCESSION
from foldgauge_schemas.errors import UsageError

RESULT_MARK = "Selected by foldgauge."
_MEANINGS = ("plddt", "plddt-0-1", "error", "none")
# How the files of AlphaFold DB, AlphaFold 3 and its server, and Protenix begin.
_PREDICTORS_HEADER = re.compile(
    rb"^TITLE +ALPHAFOLD MONOMER V\S+ PREDICTION|^#.*(alphafoldserver\.com|/alphafold3/)"
    rb"|^data_\S*predicted_by_protenix",
    re.M,
)
_METRIC_SCALES = {"plddt": 1, "plddt all-atom": 1, "plddt in [0,1]": 100}
# CASP has asked for pLDDT since its round 15, which began with T1104.
_FIRST_ROUND, _FIRST_TARGET = 15, 1104
_TARGET_RECORD = re.compile(rb"^PFRMAT +TS\s+(?:^.*\n)*?^TARGET +[A-Z](\d{4})", re.M)
_ROUND = re.compile(r"(?:^|/)casp(\d+)(?=/)", re.I)


def checked_meanings(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return the user's words, each MEANING or PATTERN=MEANING, or raise UsageError."""
    words = tuple(
        word.strip().lower() for word in ([given] if isinstance(given, str) else given or ())
    )
    for word in words:
        if word.rpartition("=")[2].strip() not in _MEANINGS or word.startswith("="):
            raise UsageError(
                f"--b-factors is one of {', '.join(_MEANINGS)}, or a pattern of file names with "
                f"one of them, as in 'robetta*=error'. It is not {word!r}."
            )
    return words


def word_on(words: Sequence[str], path: str, stem: str) -> str | None:
    """Return the last word whose pattern fits a file, or else the last that has no pattern."""
    spellings = PurePosixPath(path.lower()), PurePosixPath(path.lower()).with_name(stem.lower())
    for word in reversed(words):
        pattern = word.rpartition("=")[0].strip()
        if PurePosixPath(pattern).parts and any(name.match(pattern) for name in spellings):
            return word
    return next((word for word in reversed(words) if "=" not in word), None)


def meaning_of(stated: Statement, path: str, word: str | None) -> str | None:
    """Return what a model's B-factors are, given the user's `word` on its file.

    A word with a pattern outranks the files. One without is meant for the other models.
    """
    pattern, _, meaning = (word or "").rpartition("=")
    if not pattern and (stated.predictor or stated.b_factors_are_plddt or _is_recent_casp(path)):
        return "plddt"
    is_contradicted = not pattern and stated.chain_plddts and meaning == "error"
    return None if is_contradicted else meaning.strip() or None


def _is_recent_casp(path: str) -> bool:
    """Whether a file is named as a submission to a round that asks for pLDDT."""
    name = path.rpartition("/")[2]
    if not (re.match(ACCESSION, name) and (number := re.match(r"[A-Z](\d{4})", name))):
        return False
    # CASP16 has targets such as T0206, which only their folder tells from an early round's.
    is_recent = any(int(found) >= _FIRST_ROUND for found in _ROUND.findall(path)[-1:])
    return int(number[1]) >= _FIRST_TARGET or (is_recent and 200 < int(number[1]) < 400)


def own_statements(data: bytes, models: Sequence[FileChains]) -> list[tuple[Statement, ...]]:
    """Return what a file says of each of its models, in its header or its tables."""
    head, stated = data[:400], NOTHING_STATED
    target = _TARGET_RECORD.search(head)
    if RESULT_MARK.encode() in head:
        stated = Statement(is_result=True)
    elif _PREDICTORS_HEADER.search(head) or (target and int(target[1]) >= _FIRST_TARGET):
        stated = Statement(b_factors_are_plddt=True)
    if b"_" in data and b"_ma_qa_metric_local." in data:
        with suppress(ValueError, RuntimeError, IndexError):
            stated = replace(stated, chain_plddts=_plddt_table(gemmi.cif.read_string(data)[0]))
    each = (replace(stated, tokens=m.tokens, cb_b_factors=_cb_b_factors(m)) for m in models)
    return [() if own == NOTHING_STATED else (own,) for own in each]


def _cb_b_factors(model: FileChains) -> list[float]:
    if len(model.chains) == 1 or model.cb_b_factors is None:
        return []
    of_ca = np.concatenate([chain.b_factors for chain in model.chains])
    differs = np.isfinite([of_ca, model.cb_b_factors]).all() and (of_ca != model.cb_b_factors).any()
    return list(model.cb_b_factors.astype(float).round(2).tolist()) if differs else []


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
