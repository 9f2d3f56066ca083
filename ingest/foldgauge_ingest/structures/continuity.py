"""Where a chain is broken, out of order, or really several copies."""

from itertools import pairwise

import numpy as np

from foldgauge_schemas.records import Chain
from foldgauge_schemas.residues import CA

MAX_CA_STEP = 4.5  # Å; a longer step between neighbours is a chain break.
_APART = 8.0  # Å; further than a badly built bond.
_NUCLEIC_SCALE = 2  # The step from C3' to C3' is up to twice that from CA to CA.
_REPEAT = 20  # Residues.


def _steps(chain: Chain) -> np.ndarray:
    steps: np.ndarray = np.linalg.norm(np.diff(chain.atoms[:, CA], axis=0), axis=1)
    return steps / _NUCLEIC_SCALE if chain.sequence.islower() else steps


def chain_breaks(chain: Chain) -> np.ndarray:
    """Mark each step between neighbours, shape (n - 1,), that is too long to be a bond."""
    return _steps(chain) > MAX_CA_STEP


def possible_gaps(chain: Chain) -> tuple[int, ...]:
    """Return the indices before which the chain may lack residues."""
    breaks = chain_breaks(chain)
    # With a gap allowed almost anywhere, any protein could be found in any other.
    believable = breaks & (4 * breaks.sum() < len(breaks))
    return tuple((np.flatnonzero(believable | (np.diff(chain.numbers) > 1)) + 1).tolist())


def take_residues(chain: Chain, rows: np.ndarray) -> Chain:
    """Return the residues of a chain at `rows`."""
    letters, codes = (
        "".join(text[i] for i in rows) for text in (chain.sequence, chain.insertion_codes)
    )
    return Chain(
        chain.name, letters, chain.numbers[rows], codes, chain.atoms[rows], chain.b_factors[rows]
    )


def in_chain_order(chain: Chain) -> Chain:
    """Sort the residues by number, if they were written otherwise and that mends breaks."""
    if (np.diff(chain.numbers) >= 0).all():
        return chain
    by_number = take_residues(chain, np.argsort(chain.numbers, kind="stable"))
    return by_number if chain_breaks(by_number).sum() <= chain_breaks(chain).sum() else chain


def split_copies(chain: Chain) -> list[Chain]:
    """Part the copies of a protein that are numbered on under one chain ID."""
    start = chain.sequence[:_REPEAT]
    apart = np.flatnonzero(_steps(chain) > _APART) + 1
    cuts = [at for at in apart.tolist() if at >= _REPEAT and chain.sequence.startswith(start, at)]
    if not cuts or len(set(start)) < 5:  # A tag or a plain repeat proves nothing.
        return [chain]
    return [
        take_residues(chain, np.arange(*ends)) for ends in pairwise([0, *cuts, len(chain.sequence)])
    ]
