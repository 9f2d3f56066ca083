"""One model against a native, for `compare`.

As a rule the model's own chains are the target. This serves true scores alone, so here the native
may say which of them is meant, and where chains that were run together part.
"""

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foldgauge_ingest.structures.chains import FileChains
from foldgauge_ingest.structures.continuity import chain_breaks, take_residues
from foldgauge_ingest.targets.catalogue import Choices
from foldgauge_ingest.targets.composition import complex_of
from foldgauge_ingest.targets.entities import EntityMatcher, pairing_key
from foldgauge_ingest.targets.model_sequence import sequence_of_models
from foldgauge_ingest.targets.paired import Paired
from foldgauge_ingest.targets.placement import candidate_chains, place_chain
from foldgauge_ingest.targets.sequences import TargetSequence
from foldgauge_ingest.targets.slots import SlotFiller
from foldgauge_schemas.errors import InputError
from foldgauge_schemas.records import Chain

_Placing = tuple[Callable[[FileChains], Paired], Paired]


class NativePairing:
    """Pairs models with one native. Those of the same sequences get the very same native.

    A model that has only some chains of the complex `pool` is placed on that, and so pays for it.
    """

    def __init__(
        self, native: FileChains, choices: Choices, pool: TargetSequence | None = None
    ) -> None:
        self._native, self._choices, self._pool = native, choices, pool
        self._known: dict[object, _Placing] = {}

    def pair(self, model: FileChains) -> tuple[Paired, Paired]:
        """Return the model and the native, both on the model's sequence, or raise InputError."""
        key = tuple((chain.name, *pairing_key(chain)) for chain in model.chains)
        if key not in self._known:
            self._known[key] = (
                self._as_part(model) or self._as_complex(model) or self._as_chain(model)
            )
        place, native = self._known[key]
        return place(model), native

    @functools.cached_property
    def _proteins(self) -> list[TargetSequence]:
        """The native's distinct chains, the longest first."""
        chains = sorted(self._native.chains, key=lambda chain: -len(chain.sequence))
        return list(dict.fromkeys(sequence_of_models([chain]) for chain in chains))

    def _as_part(self, model: FileChains) -> _Placing | None:
        """Return None unless the model lacks a chain that both the pool and the native have."""
        if self._pool is None or not self._pool.chains:
            return None
        filler = SlotFiller(self._pool, self._choices.identity_limit)
        try:
            present, native = filler.model(model).as_model().present, filler.native(self._native)
        except InputError:
            return None
        slots = self._pool.chains
        wanted = Counter(slot.entity for slot in slots if not slot.is_spare)
        wanted &= Counter(slot.entity for slot in native.chains)
        lacking = wanted - Counter(slot.entity for slot in slots if present[slot.rows].any())
        return (filler.model, native) if lacking else None

    def _as_complex(self, model: FileChains) -> _Placing | None:
        """Return None if the model is one chain, or just one of its chains can be the native's."""
        limit = self._choices.identity_limit
        if self._choices.chain is not None:
            return None
        parted = [part for chain in model.chains for part in self._parted(chain)]
        if len(parted) == 1 or not (
            target := complex_of([parted], (), None, limit, is_sure=len(self._native.chains) > 1)
        ):
            return None
        filler = SlotFiller(target, limit)
        try:
            native = filler.native(self._native)
        except InputError as error:
            raise InputError(f"it shares no chain with the native, whose {error}") from None
        shared = [slot.entity for slot in native.chains if slot.entity >= 0]
        if len(shared) == 1 == sum(slot.entity in shared for slot in target.chains):
            return None
        return filler.model, native

    def _parted(self, chain: Chain) -> list[Chain]:
        if len(self._native.chains) == 1 or not chain_breaks(chain).any():
            return [chain]
        pieces = EntityMatcher(self._proteins, self._choices.identity_limit).pieces(chain)
        return [take_residues(chain, np.arange(p.rows.start, p.rows.stop)) for p in pieces]

    def _as_chain(self, model: FileChains) -> _Placing:
        first, *others = candidate_chains(model, self._choices.chain)
        sequence = sequence_of_models(
            [self._shared_chain(model) if others else model.chains[first]]
        )
        try:
            native = place_chain(
                self._native, replace(self._choices, chain=None), sequence, is_native=True
            )
        except InputError as error:
            self._shared_chain(model)  # If that fails too, it is the model that is to blame.
            raise InputError(f"the native does not fit it: {error}") from None
        return lambda file: place_chain(file, self._choices, sequence, is_native=False), native

    def _shared_chain(self, model: FileChains) -> Chain:
        """Return the model's chain that is a protein of the native."""
        errors = []
        for protein in self._proteins:
            try:
                return place_chain(model, self._choices, protein, is_native=False).chain
            except InputError as error:
                errors.append(error)
        raise errors[0]
