"""The residues to judge, as a user gives them."""

import re

import numpy as np

from foldgauge_schemas.errors import UsageError

AUTO, ALL = "auto", "all"
_STRETCH = re.compile(r"(-?\d{1,9})[-–](-?\d{1,9})")
_FEWEST_RESIDUES = 8


def checked_range(given: object) -> str | None:
    """Return stretches such as "5-80,120-200", `AUTO` or `ALL`, or raise UsageError."""
    if given is None:
        return None
    text = "".join(given.split()).lower() if isinstance(given, str) else ""
    stretches = [_STRETCH.fullmatch(part) for part in text.split(",")]
    if text not in (AUTO, ALL) and not all(s and int(s[1]) <= int(s[2]) for s in stretches):
        raise UsageError(
            f"--range takes residue numbers, as in '5-80' or '5-80,120-200', or else {ALL} or "
            f"{AUTO}. It is not {given!r}."
        )
    return text


def residues_in(text: str, numbers: np.ndarray, covered: np.ndarray, target: str) -> np.ndarray:
    """Mark the residues of a range. Raise UsageError if it is not of this target.

    `numbers` and `covered` give each residue's number, and whether any model has it.
    """
    marked = np.full(len(numbers), text == ALL)
    stretches = [(int(first), int(last)) for first, last in _STRETCH.findall(text)]
    for first, last in stretches:
        marked |= (numbers >= first) & (numbers <= last)
    if any(first < numbers[0] or last > numbers[-1] for first, last in stretches):
        raise UsageError(
            f"--range {text} reaches beyond {target}, which has {numbers[0]}-{numbers[-1]}."
        )
    if stretches and (marked & covered).sum() < _FEWEST_RESIDUES:
        raise UsageError(
            f"The models of {target} have under {_FEWEST_RESIDUES} residues of --range {text}."
        )
    return marked
