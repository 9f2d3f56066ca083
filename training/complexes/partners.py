"""True pairs of binding partners, from the training chains."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.neighbours import pairs_within
from foldgauge.methods.features.interfaces import close_contacts
from foldgauge_schemas.records import ChainSlot, Structure
from training.data import TrainingChain

_FEWEST_CONTACTS = 20
_SHORTEST_DOMAIN, _LINKER = 45, 3
_MOST_CUT_CONTACTS = 1.3  # Contacts across a cut, over the smaller part's length to the power 0.85.
_PEPTIDE_LENGTHS = range(9, 26, 4)
_LONGEST_PAIR = 600


@dataclass(frozen=True)
class Partners:
    """Two chains as they truly lie, the longer first. `kind` is chains, domains or peptide."""

    name: str
    family: int
    kind: str
    native: Structure


def as_complex(first: Structure, second: Structure) -> Structure:
    """Return two chains as a complex of two entities."""
    split, length = len(first.sequence), len(second.sequence)
    slots = ChainSlot("A", 0, 0, split), ChainSlot("B", 1, split, length)
    return Structure(
        first.sequence + second.sequence, np.vstack([first.atoms, second.atoms]), slots
    )


def crystal_partners(chains: Sequence[TrainingChain]) -> Iterator[Partners]:
    """Yield the chains of one entry that touch over a wide area and do not overlap."""
    ordered = sorted(chains, key=lambda chain: chain.name)
    for _, entry in itertools.groupby(ordered, lambda chain: chain.name.split("_")[0]):
        for one, other in itertools.combinations(entry, 2):
            native = _joined(one.structure, other.structure)
            contacts = close_contacts(PreparedComplex(native)).distances
            if len(contacts) >= _FEWEST_CONTACTS and contacts.min() > 3 and _is_small(native):
                yield Partners(f"{one.name}+{other.name}", one.family, "chains", native)


def domain_partners(chain: TrainingChain) -> Partners | None:
    """Cut a chain where it parts most easily into two domains, if it does so anywhere."""
    length = len(chain.structure.sequence)
    cuts = np.arange(_SHORTEST_DOMAIN, length - _SHORTEST_DOMAIN)
    if not len(cuts):
        return None
    across = _contacts_across(chain.structure)[cuts]
    ease = across / np.minimum(cuts, length - cuts) ** 0.85
    ease[across < 2 * _FEWEST_CONTACTS] = np.inf
    if ease.min() > _MOST_CUT_CONTACTS:
        return None
    return _cut(chain, int(cuts[ease.argmin()]), "domains")


def peptide_partners(chain: TrainingChain) -> Partners | None:
    """Cut off an end that lies on the surface of the rest, as a bound peptide does."""
    length, across = len(chain.structure.sequence), _contacts_across(chain.structure)
    for size in _PEPTIDE_LENGTHS:
        for cut in (size + _LINKER, length - size - _LINKER):
            if length > 5 * size and 2.5 * size < across[cut] - 8 < 4 * size:
                return _cut(chain, cut, "peptide")
    return None


def _contacts_across(structure: Structure) -> np.ndarray:
    """Count the contacts between the residues before each place and those from it on."""
    near, size = pairs_within(structure.ca, 8.5), len(structure.sequence) + 1
    return np.cumsum(
        np.bincount(near.first + 1, None, size) - np.bincount(near.second + 1, None, size)
    )


def _cut(chain: TrainingChain, cut: int, kind: str) -> Partners | None:
    """Residues about the cut are dropped, so that no ends point at each other."""
    whole, halves = chain.structure, (slice(cut - _LINKER), slice(cut + _LINKER, None))
    native = _joined(*(Structure(whole.sequence[rows], whole.atoms[rows]) for rows in halves))
    if len(close_contacts(PreparedComplex(native)).first) < _FEWEST_CONTACTS or not _is_small(
        native
    ):
        return None
    return Partners(f"{chain.name}:{cut}", chain.family, kind, native)


def _joined(*partners: Structure) -> Structure:
    return as_complex(*sorted(partners, key=lambda partner: -len(partner.sequence)))


def _is_small(native: Structure) -> bool:
    return len(native.sequence) <= _LONGEST_PAIR
