"""How CASP names targets, domains and models.

The patterns suit Python, polars and DuckDB alike. SQL files take them by name; see `scripts.py`.
"""

import re
from typing import NamedTuple

ROUND = r"casp\d+"
_PARTS = r"(?:s\d+)?(?:v\d+)?"
TARGET = rf"(?:TR\d{{3}}|[THRMLD]\d{{4}}){_PARTS}"
"""Such as T0865, the subunit T0953s1, the heteromer H1202 or the refinement target TR922."""

COMPLEX = rf"^(?:[HM]\d{{4}}{_PARTS}|{TARGET}o)$"
"""The name of a heteromer, such as H1202, or of an oligomer, such as T1201o."""
OLIGOMER = rf"(?=[HM]\d){TARGET}|{TARGET}o"
"""A complex: a heteromer, a hybrid with nucleic acids, or copies of one chain, such as T1109o."""

STATE = r"v\d+"
"""Ends the name of each native of a target that has several, such as H1171v2."""

DOMAIN = r"-D\d+"
"""Ends the name of a target or model that is cut to one domain."""

PHASE = r"^([THRMLD])[012]([23]\d\d)"
"""From CASP16 on, T0206, T1206 and T2206 are one protein. Its groups are the parts they share."""

ANONYMOUS = r"server\d+_TS\d"
"""The name of a model in a stage 1 archive."""

_FORMAT = "TS|AL"
_ANY_TARGET = r"[A-Z]+\d+\w*?"

ACCESSION = rf"{_ANY_TARGET}({_FORMAT})(\d{{3}})_(\d)"
"""T0865TS005_1. Its groups are the format, the number of the CASP group, and its own rank."""

TARGET_OF_ACCESSION = rf"^({TARGET})(?:{_FORMAT})\d{{3}}_\d[\d_u]*(o?)({DOMAIN})?$"
"""Its groups are the target, the mark of an oligomer, and the domain."""

SHORT_CODE = r"T\d+\w*_s(\d{3})m(\d)$"
"""T0865_s005m1. Its groups are the number of the CASP group, and its own rank."""

SERVER_MODEL = rf"([^/]+)_(?:{_FORMAT})(\d)(?:[-.].*)?$"
"""Zhang-Server_TS1. Its groups are the server, and its own rank."""

_SUBMISSIONS = [re.compile(pattern, re.ASCII) for pattern in (ACCESSION, SHORT_CODE, SERVER_MODEL)]


class Submission(NamedTuple):
    """A server's name or a group's number, and the rank that it gave the model."""

    predictor: str
    rank: int


def submission_of(model: str) -> Submission | None:
    """Return who submitted a model, if its name says so.

    >>> submission_of("Zhang-Server_TS1"), submission_of("T0865TS005_2-D1").predictor
    (Submission(predictor='Zhang-Server', rank=1), '005')
    """
    for pattern in _SUBMISSIONS:
        if match := pattern.match(model.rpartition("/")[2]):
            predictor, rank = match.groups()[-2:]
            return Submission(predictor, int(rank))
    return None


def main_phase(target: str) -> str:
    """Return T1206 for T0206 and T2206. It is for the caller to know that the round had phases."""
    return re.sub(PHASE, r"\g<1>1\2", target)


def had_stages(target: str) -> bool:
    """Whether a target is of CASP10 to 14, whose QA had two stages."""
    number = re.match(r"[TH](\d{4})(?!\d)", target)
    return bool(number and 644 <= int(number[1]) <= 1101)


def without_domain(name: str) -> str:
    """Return T0865 for T0865-D1."""
    return re.sub(f"{DOMAIN}$", "", name)


def protein_of(target: str) -> str:
    """Return T0953 for its subunits, variants and domains, such as T0953s2-D1."""
    return re.sub(rf"(?<=\d){_PARTS}(?:{DOMAIN})?$", "", target)
