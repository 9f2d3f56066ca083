"""Where a chain is broken, out of order, or really several copies."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from foldgauge_schemas.records import Chain
from foldgauge_schemas.residues import CA, OXT

MAX_CA_STEP = 4.5  # Å; a longer step between neighbours is a chain break.
_APART = 8.0  # Å; further than a badly built bond.
_NUCLEIC_SCALE = 2  # The step from C3' to C3' is up to twice that from CA to CA.
_REPEAT = 20  # Residues.
_LONGEST_GAP = 100  # Residues.
_JOINT = 6  # Residues on each side of a break.


def _steps(chain: Chain) -> np.ndarray:
    steps: np.ndarray = np.linalg.norm(np.diff(chain.atoms[:, CA], axis=0), axis=1)
    return steps / _NUCLEIC_SCALE if chain.sequence.islower() else steps


def chain_breaks(chain: Chain) -> np.ndarray:
    """Mark each step between neighbours, shape (n - 1,), that is too long to be a bond."""
    return _steps(chain) > MAX_CA_STEP


def possible_gaps(chain: Chain) -> tuple[int, ...]:
    """Return the indices before which the chain may lack residues. Numbers play no part."""
    breaks = np.flatnonzero(chain_breaks(chain)) + 1
    # With a gap allowed almost anywhere, any protein could be found in any other.
    return tuple(breaks.tolist()) if 4 * len(breaks) < len(chain.sequence) - 1 else ()


def possible_ends(chain: Chain, marks: np.ndarray) -> tuple[int, ...]:
    """Return those `marks`, the indices after a TER, at which another molecule may start.

    Many programs also write TER at a gap. There the missing residues could span the break, and
    the numbers do not leap as they do from one chain to the next.
    """
    steps = _steps(chain)[marks - 1]
    jumps = chain.numbers[marks] - chain.numbers[marks - 1]
    reach = MAX_CA_STEP * np.where(jumps > _LONGEST_GAP, 1, jumps.clip(1))
    is_closed = np.isfinite(chain.atoms[marks - 1, OXT, 0]) & chain.sequence.isupper()
    return tuple(marks[steps > np.where(is_closed, MAX_CA_STEP, reach)].tolist())


def parted_at_ends(models: Sequence[Sequence[Chain]]) -> list[Sequence[Chain]]:
    """Cut each model's chains at their `ends`, for when no sequence says what belongs together.

    A short piece stays on, as does one that another model has joined to the piece before it.
    """
    whole = " ".join({chain.sequence for chains in models for chain in chains if not chain.ends})

    def parts(chain: Chain) -> list[Chain]:
        cuts = [0]
        for at in chain.ends:
            is_long = cuts[-1] + _REPEAT <= at <= len(chain.sequence) - _REPEAT
            if is_long and chain.sequence[at - _JOINT : at + _JOINT] not in whole:
                cuts.append(at)
        bounds = pairwise([*cuts, len(chain.sequence)])
        return [take_residues(chain, np.arange(*ends)) for ends in bounds] if cuts[1:] else [chain]

    return [[part for chain in chains for part in parts(chain)] for chains in models]


def take_residues(chain: Chain, rows: np.ndarray) -> Chain:
    """Return the given residues of a chain."""
    letters, codes = (
        "".join(text[i] for i in rows) for text in (chain.sequence, chain.insertion_codes)
    )
    ends = tuple((np.flatnonzero(np.isin(rows[1:], chain.ends)) + 1).tolist())
    numbers, atoms, b_factors = chain.numbers[rows], chain.atoms[rows], chain.b_factors[rows]
    return Chain(chain.name, letters, numbers, codes, atoms, b_factors, ends)


def chain_order(chain: Chain) -> np.ndarray | None:
    """Return the residues' order by number, if they are written otherwise and it mends breaks."""
    if (chain.numbers[1:] >= chain.numbers[:-1]).all():
        return None
    order = np.argsort(chain.numbers, kind="stable")
    mends = chain_breaks(take_residues(chain, order)).sum() <= chain_breaks(chain).sum()
    return order if mends else None


def split_copies(chain: Chain) -> list[Chain]:
    """Part the copies of a protein that are numbered on under one chain ID."""
    start = chain.sequence[:_REPEAT]
    # A tag or a plain repeat proves nothing.
    if chain.sequence.find(start, _REPEAT) < 0 or len(set(start)) < 5:
        return [chain]
    apart = np.flatnonzero(_steps(chain) > _APART) + 1
    cuts = [at for at in apart.tolist() if at >= _REPEAT and chain.sequence.startswith(start, at)]
    bounds = pairwise([0, *cuts, len(chain.sequence)])
    return [take_residues(chain, np.arange(*ends)) for ends in bounds]
