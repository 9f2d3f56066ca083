"""Putting the chains of a file into the slots of a complex. Only sequences decide.

Copies fill their entity's slots in the order of the file. Which copy answers which is a matter of
geometry, and is settled anew in each comparison.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.targets.composition import check_size
from foldgauge_ingest.targets.entities import EntityMatcher, Piece
from foldgauge_ingest.targets.paired import Paired, pairing_notes
from foldgauge_ingest.targets.pairing import joined_pairing, misfit
from foldgauge_ingest.targets.sequences import TargetSequence, chain_names
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain, ChainSlot, join_chains


@dataclass(frozen=True)
class _Found:
    """A piece of a chain, its name, and where it starts among all the residues of its file."""

    piece: Piece
    name: str
    start: int

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + len(self.piece.pairing.positions))


class SlotFiller:
    """Places the models and natives of one complex."""

    def __init__(self, target: TargetSequence, min_identity: float) -> None:
        self._target, self._min_identity = target, min_identity
        self._matcher = EntityMatcher(target.entities, min_identity)
        self._copies = Counter(slot.entity for slot in target.chains if not slot.is_spare)

    def model(self, file: FileChains) -> Paired:
        """Place a model. A foreign chain is dropped; in place of one of the target's, refused."""
        found, joined = self._find(file), join_chains(file.chains)
        foreign = [each for each in found if not each.piece.fits]
        fitting = Counter(each.piece.entity for each in found if each.piece.fits)
        if foreign and self._copies.keys() - fitting.keys():
            raise self._refusal(foreign)
        positions = np.full(len(joined.sequence), -1, dtype=np.int32)
        free, names = dict(enumerate(self._target.chains)), {}
        for each in found:
            room = (at for at, slot in free.items() if slot.entity == each.piece.entity)
            if each.piece.fits and (at := next(room, None)) is not None:
                own, names[at] = each.piece.pairing.positions, each.name
                positions[each.rows] = np.where(own >= 0, own + free.pop(at).start, -1)
        unused = (name for name in chain_names() if name not in names.values())
        slots = tuple(
            replace(slot, name=names.get(at) or next(unused))
            for at, slot in enumerate(self._target.chains)
        )
        notes = {
            "it lacks chains of the target, and pays for that": self._copies - fitting,
            "it has more copies of a chain than the target": fitting - self._copies,
            "chains that are not in the target dropped": foreign,
        }
        return self._paired(file, found, joined, positions, slots, notes, is_native=False)

    def native(self, file: FileChains) -> Paired:
        """Give each chain of a native a slot of its own, with the target's entity or -1."""
        found, joined = self._find(file), join_chains(file.chains)
        fitting = Counter(each.piece.entity for each in found if each.piece.fits)
        if not fitting:
            raise self._refusal(found)
        positions = np.full(len(joined.sequence), -1, dtype=np.int32)
        slots = []
        for each in found:
            piece, first = each.piece, int(joined.numbers[each.start])
            entity, length = piece.entity if piece.fits else -1, len(piece.pairing.positions)
            slots.append(ChainSlot(each.name, entity, each.start, length, first))
            positions[each.rows] = piece.pairing.positions if piece.fits else -1
        notes = {
            "it has more chains than the target, and the mapping says which were kept": (
                len(found) > (fitting & self._copies).total()
            ),
            "it has one chain of the complex, so the others and the interfaces are not scored": (
                fitting.total() == 1
            ),
            "it lacks chains of the target, which are not scored": (
                fitting.total() > 1 and self._copies - fitting
            ),
        }
        return self._paired(file, found, joined, positions, tuple(slots), notes, is_native=True)

    def _find(self, file: FileChains) -> list[_Found]:
        """Return the file's pieces. Those without a name of their own get a free letter."""
        check_size(len(file.chains), sum(len(chain.sequence) for chain in file.chains))
        own_names = {chain.name for chain in file.chains}
        unused = (name for name in chain_names() if name not in own_names)
        found, taken, start = [], {""}, 0
        for chain in file.chains:
            for piece in self._matcher.pieces(chain):
                name = next(unused) if chain.name in taken else chain.name
                found.append(_Found(piece, name, start + piece.rows.start))
                taken.add(name)
            start += len(chain.sequence)
        return found

    def _refusal(self, foreign: Sequence[_Found]) -> InputError:
        longest = max(foreign, key=lambda each: len(each.piece.pairing.positions))
        cause = misfit(longest.piece.pairing, self._min_identity)
        return InputError(f"chain {longest.name} is not in the target: {cause}")

    def _paired(
        self,
        file: FileChains,
        found: Sequence[_Found],
        joined: Chain,
        positions: np.ndarray,
        slots: tuple[ChainSlot, ...],
        notes: Mapping[str, object],
        *,
        is_native: bool,
    ) -> Paired:
        pairing = joined_pairing([f.piece.pairing for f in found if f.piece.fits], positions)
        said = [note for note, applies in notes.items() if applies]
        if len(found) > len(file.chains):
            said.append("chains that were run together parted")
        said += pairing_notes(joined, pairing, is_native=is_native)
        note = "; ".join(filter(None, [file.note, *said]))
        return Paired(file.chains, None, joined, pairing, self._target.letters, note, slots)
