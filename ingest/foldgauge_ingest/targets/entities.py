"""Which of a complex's distinct sequences, its entities, each chain of a file is."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from foldgauge_ingest.structures.continuity import possible_gaps, take_residues
from foldgauge_ingest.targets.pairing import Pairing, pair
from foldgauge_ingest.targets.sequences import TargetSequence
from foldgauge_schemas.records import Chain

_MOST_ALIGNED = 3  # Entities that a chain is aligned with: those that share most words with it.
_FEWEST_PAIRS = 4
_SHORTEST_FUSED = 20  # Residues.


@dataclass(frozen=True)
class Piece:
    """The rows of a file's chain that are one chain of the complex: usually all of them.

    `pairing` is with the `entity` that fits best, and `fits` says whether that is good enough.
    """

    rows: slice
    entity: int
    pairing: Pairing
    fits: bool


def pairing_key(chain: Chain) -> tuple[object, ...]:
    """Return all that a chain's pairing depends on."""
    return chain.sequence, chain.numbers.tobytes(), possible_gaps(chain), chain.ends


class EntityMatcher:
    """Pairs chains with entities. The models of a pool mostly have the same, so it remembers."""

    def __init__(self, entities: Sequence[TargetSequence], min_identity: float) -> None:
        self._entities, self._min_identity = entities, min_identity
        self._known: dict[object, list[Piece]] = {}

    def pieces(self, chain: Chain) -> list[Piece]:
        """Return a chain as one piece, or as several if it is chains run together."""
        key = pairing_key(chain)
        if key not in self._known:
            whole = self._best(chain, slice(0, len(chain.sequence)))
            is_explained = whole.pairing.matches >= len(chain.sequence) - _FEWEST_PAIRS
            parted = None if is_explained else self._better_parted(chain, whole)
            self._known[key] = parted or [whole]
        return self._known[key]

    def _better_parted(self, chain: Chain, whole: Piece) -> list[Piece] | None:
        """Try the chain's breaks, and then the joints of chains that are fused, as by a linker."""
        for places in (lambda: possible_gaps(chain), lambda: self._joints(chain, whole)):
            parted = self._parted(chain, cuts) if (cuts := places()) else []
            fitting = [piece.pairing.matches for piece in parted if piece.fits]
            if len(fitting) > 1 and sum(fitting) > whole.pairing.matches * whole.fits:
                return parted
        return None

    def _joints(self, chain: Chain, piece: Piece) -> list[int]:
        """Return where the entity of a piece starts and stops, and so on in what lies beyond."""
        if not piece.fits:
            return []
        paired = piece.rows.start + np.flatnonzero(piece.pairing.positions >= 0)
        first, stop, joints = int(paired[0]), int(paired[-1]) + 1, []
        for joint, rest in ((first, (piece.rows.start, first)), (stop, (stop, piece.rows.stop))):
            if rest[1] - rest[0] >= _SHORTEST_FUSED:
                joints += [joint, *self._joints(chain, self._best(chain, slice(*rest)))]
        return sorted(joints)

    def _parted(self, chain: Chain, places: Sequence[int]) -> list[Piece]:
        """Cut a chain at each place after which another entity starts, or the same one again."""
        ends = [0, *places, len(chain.sequence)]
        cuts, last = [], None
        for start, stop in pairwise(ends):
            piece = self._best(chain, slice(start, stop))
            if piece.fits:
                positions = piece.pairing.positions[piece.pairing.positions >= 0]
                if last and (piece.entity != last[0] or positions[0] <= last[1]):
                    cuts.append(start)
                last = piece.entity, positions[-1]
        return [self._best(chain, slice(*rows)) for rows in pairwise([0, *cuts, ends[-1]])]

    def _best(self, chain: Chain, rows: slice) -> Piece:
        part = take_residues(chain, np.arange(rows.start, rows.stop))
        words, found = _words(part.sequence), []

        def likeness(entity: int) -> tuple[int, int]:
            letters = self._entities[entity].letters
            return -len(words & _words(letters)), abs(len(letters) - len(part.sequence))

        for index in sorted(range(len(self._entities)), key=likeness)[:_MOST_ALIGNED]:
            entity = self._entities[index]
            pairing = pair(part, entity.letters, entity.first_residue, entity.gaps)
            found.append(Piece(rows, index, pairing, self._fits(pairing)))
            if pairing.matches == len(part.sequence):
                break
        return max(found, key=lambda p: (p.fits, p.pairing.matches - p.pairing.mismatches))

    def _fits(self, pairing: Pairing) -> bool:
        """A bound peptide is short and often half resolved, so less has to do for it."""
        enough = min(pairing.needed, max(_FEWEST_PAIRS, round(0.8 * len(pairing.positions))))
        one_off = pairing.mismatches == 1 and pairing.matches >= 2 * _FEWEST_PAIRS
        return replace(pairing, needed=enough).holds(0 if one_off else self._min_identity)


@functools.lru_cache(maxsize=1024)
def _words(letters: str) -> frozenset[str]:
    size = 6 if letters.islower() else 3
    return frozenset(letters[at : at + size] for at in range(len(letters) - size + 1))
