"""Which of very many chains are the same molecule."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from foldgauge_ingest.structures.continuity import possible_gaps
from foldgauge_ingest.targets.pairing import pair
from foldgauge_schemas.records import Chain

_WORD, _MOST_WITH_A_WORD, _MOST_ALIGNED = 5, 50, 3


def number_molecules(chains: Sequence[Chain], min_identity: float | None) -> dict[str, int]:
    """Number the distinct molecules, and return the number of each sequence.

    Without `min_identity`, chains of one molecule differ only by what they lack. A chain is
    aligned with just the few longer ones that share most words with it.
    """
    distinct = {chain.sequence: chain for chain in chains}
    counts = Counter(chain.sequence for chain in chains)
    longest: list[Chain] = []
    with_word: dict[str, list[int]] = defaultdict(list)
    numbers = {}
    for letters in sorted(distinct, key=lambda own: (-len(own), -counts[own], own)):
        words = {letters[at : at + _WORD] for at in range(len(letters) - _WORD + 1)}
        shared = Counter(number for word in words for number in with_word.get(word, ()))
        for number in sorted(shared, key=lambda n: (-shared[n], n))[:_MOST_ALIGNED]:
            is_near = 10 * shared[number] >= len(words)
            if is_near and _are_same(distinct[letters], longest[number], min_identity):
                break
        else:
            number = len(longest)
            longest.append(distinct[letters])
            for word in words:
                if len(with_word[word]) < _MOST_WITH_A_WORD:
                    with_word[word].append(number)
        numbers[letters] = number
    return numbers


def _are_same(chain: Chain, longer: Chain, min_identity: float | None) -> bool:
    pairing = pair(chain, longer.sequence, int(longer.numbers[0]), possible_gaps(longer))
    if min_identity is not None or not pairing.holds(1):
        return pairing.holds(1 if min_identity is None else min_identity)
    # Pairing takes an end that differs for a tag. So it would two antibodies' last loops.
    paired = np.flatnonzero(pairing.positions >= 0)
    first, last = pairing.positions[paired[[0, -1]]]
    both_start_earlier = paired[0] > 0 and first > 0
    both_go_on = paired[-1] < len(chain.sequence) - 1 and last < len(longer.sequence) - 1
    return not (both_start_earlier or both_go_on)
