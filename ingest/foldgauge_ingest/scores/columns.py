"""What a column's name says that it holds."""

import functools
import re
from dataclasses import dataclass
from typing import Literal

from foldgauge_ingest.scores.records import ReadOptions
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.imported import IMPORTED
from foldgauge_schemas.measures import TRUE_MEASURES

_KEYS = {
    "target": "target targets targetid targetname protein proteinid proteinname",
    "model": "model models modelname modelid modelfile decoy decoys decoyname decoyid",
    "method": "method methods methodname qamethod emamethod measure metric variable",
    "pool": "pool stage",
    "unit": "unit domain",
    "dataset": "dataset",
    "residue": "residue resnum resid residuenumber residueindex",
}
KEY_OF = {spelling: key for key, spellings in _KEYS.items() for spelling in spellings.split()}
OTHER_MODEL_COLUMNS = ("name", "filename", "file", "structure", "description", "tag", "id", "")

_TRUE_WORDS = {"true", "truth", "real", "actual", "native", "observed", "label", "labels", "ground"}
_PREDICTED_WORDS = {"pred", "preds", "predicted", "prediction", "predictions", "estimated", "est"}
_FILLER = {"score", "scores", "value", "values", "a", "å", "percent", "pct", "0", "1", "100"}
_BOOKKEEPING = re.compile(
    r"(unnamed|column)?\d*|(row|group|gr|server|predictor|submission|run|job)?(id|no|number|num)?|"
    r"index|idx|n|rank|ranking|len|(seq|sequence|target|model)?length|n?res(idues)?|"
    r"(num|n)residues|year|date|time|seconds|fold|split|seed|epoch|count|notes?|comments?"
)


@functools.lru_cache(maxsize=4096)
def squeezed(name: str) -> str:
    """Return a name in lower case with only its letters and digits."""
    return re.sub(r"[\W_]+", "", name.casefold())


def words(name: str) -> list[str]:
    """Return the words of a name in lower case."""
    return re.findall(r"[^\W_]+", name.casefold())


def _spelling(name_words: list[str]) -> str:
    return "".join(word for word in name_words if word not in _FILLER).replace("score", "")


_MEASURE_OF = {
    _spelling(words(spelling)): name
    for name, measure in TRUE_MEASURES.items()
    for spelling in (name, *measure.spellings.split())
}


@dataclass(frozen=True)
class Meaning:
    """A column of predictions by the method `name`, or of the true measure `name`."""

    role: Literal["predicted", "true"]
    name: str


def is_bookkeeping(label: str) -> bool:
    """Whether numbers under this name are no scores: a row number, a rank, a length."""
    return bool(_BOOKKEEPING.fullmatch(squeezed(label)))


def is_generic(label: str) -> bool:
    """Whether a name, such as `score`, says nothing of who gave the score."""
    return set(words(label)) <= {"score", "scores", "value", "values", "global", *_PREDICTED_WORDS}


def known_measure(label: str) -> str | None:
    """Return the true measure that a name spells, such as gdt_ts for 'True GDT-TS (%)'."""
    spelling = _spelling([word for word in words(label) if word not in _TRUE_WORDS])
    return _MEASURE_OF.get(re.sub(r"^(true|real)", "", spelling))


def settled(label: str, options: ReadOptions) -> str | None:
    """Return what the user said that a column is."""
    return next((v for k, v in options.columns.items() if squeezed(k) == squeezed(label)), None)


def meaning(label: str, options: ReadOptions) -> Meaning | None:
    """Return what the numbers under a name are, or None if they are to be left out."""
    predicted = Meaning("predicted", label.removeprefix(IMPORTED))
    if choice := settled(label, options):
        if choice in ("ignore", "predicted"):
            return predicted if choice == "predicted" else None
        own_name = "_".join(words(label)) if choice == "true" else choice
        return Meaning("true", known_measure(own_name) or own_name)
    if measure := known_measure(label):
        return Meaning("true", measure)
    found = words(label)
    if found and not _PREDICTED_WORDS & set(found):
        if _TRUE_WORDS & set(found):
            raise InputError(
                f"'{label}' looks like a true score, but of which measure? Say so with, for "
                f"example, --column '{label}=gdt_ts', or give --column '{label}=predicted'."
            )
        if found[0] in _MEASURE_OF or found[0] == "tmscore":
            raise InputError(
                f"'{label}' could be a true score or a prediction. Give --column "
                f"'{label}=predicted', or its measure, as in --column '{label}=gdt_ts'."
            )
    return predicted
