"""The true scores of models of a complex, against all the chains of a native."""

from collections.abc import Collection

import numpy as np

from foldgauge.geometry.chain_mapping import map_by_contacts, map_rigidly
from foldgauge.geometry.contacts import PreparedComplex
from foldgauge.geometry.dockq import DockqReference
from foldgauge.geometry.interface_scores import MappedPair, contact_scores, qs_scores
from foldgauge.geometry.lddt import share_passed
from foldgauge.geometry.patches import interface_residues, patch_scores
from foldgauge.geometry.superposition import COMPLEX_STARTS, superpose, threshold_gdt
from foldgauge.truth.local_distances import LddtJudge
from foldgauge.truth.result import Truth
from foldgauge_schemas.measures import (
    COMPLEX_MEASURES,
    INTERFACE_MEASURES,
    MONOMER_MEASURES,
    TRUE_MEASURES,
)
from foldgauge_schemas.records import Part

_MOST_TIES = 24


class ComplexJudge:
    """Scores models against the chains of `native` that have residues.

    With `lacking_counts`, an interface whose chain the model lacks counts as 0 in DockQ's means.
    Without, it is left out of them, as in OpenStructure.
    """

    def __init__(
        self, native: PreparedComplex, measures: Collection[str] | None, lacking_counts: bool
    ) -> None:
        self._native, self._lacking_counts = native, lacking_counts
        self._measures = [name for name in COMPLEX_MEASURES if name in (measures or [name])]
        self._slots = sorted(native.chains_in_order)
        self._lddt = LddtJudge(native.structure, native.positions)
        self._dockq = DockqReference(native)
        self._in_interface = interface_residues(native)
        self._nucleic = bool(native.nucleic[native.structure.present].all())

    def truth(self, model: PreparedComplex) -> Truth:
        native = self._native
        rigid = map_rigidly(native, model)
        pair = self._mapped(model, rigid)
        ca = model.ca_at(pair.rows)
        whole, distances = self._superposed(pair, ca, rigid)

        plain = self._lddt.count(model.structure, pair.rows)
        checked = self._lddt.count_checked(model.structure, pair.rows, plain)
        whole |= {"lddt": plain[0].lddt, "ilddt": plain[1].lddt}
        whole |= {"lddt_checked": checked[0].lddt, "ilddt_checked": checked[1].lddt}
        lddts = np.where(pair.rows >= 0, share_passed(plain[0].residues), np.nan)

        moments = self._dockq.backbone_moments(pair)
        by_interface = self._dockq.score(pair, moments)
        whole |= self._dockq_means(by_interface["dockq"], pair.mapping)
        at = tuple(self._dockq.interfaces.T)
        by_interface["ilddt"] = share_passed(plain[1].chains)[at]
        names = ("qs_global", "qs_best", "ics", "ips", "ics_trimmed", "ips_trimmed")
        scores = (*qs_scores(pair), *contact_scores(pair), *contact_scores(pair, trimmed=True))
        for name, score in zip(names, scores, strict=True):
            whole[name], by_interface[name] = score.whole, score.interfaces[at]
        if len(self._slots) == 1:
            whole |= {name: np.nan for name in whole if TRUE_MEASURES[name].level == "interface"}

        interfaces: list[Part] = [(a, b) for a, b in self._dockq.interfaces.tolist()]
        table = np.column_stack([by_interface[name] for name in INTERFACE_MEASURES]).tolist()
        parts = self._chains(ca, share_passed(plain[0].chains), share_passed(checked[0].chains))
        for part, row in zip(interfaces, table, strict=True):
            parts[part] = dict(zip(INTERFACE_MEASURES, row, strict=True))
        partners = pair.mapping.tolist()
        patches = [
            np.where(pair.rows >= 0, s[pair.rows], np.nan) for s in patch_scores(pair, moments)
        ]
        return Truth(
            measures={name: whole[name] for name in self._measures},
            distances=distances.astype(np.float32),
            lddts=lddts.astype(np.float32),
            mapping={slot: partners[slot] if partners[slot] >= 0 else None for slot in self._slots},
            parts=parts,
            contacts=dict(zip(interfaces, self._dockq.contacts.tolist(), strict=True)),
            patch_qs=patches[0],
            patch_dockq=patches[1],
            in_interface=self._in_interface,
        )

    def _mapped(self, model: PreparedComplex, rigid: np.ndarray) -> MappedPair:
        """Of a few mappings with equal QS-global, take the best by DockQ, as its program does."""
        found = map_by_contacts(self._native, model, rigid)
        if not 1 < len(found.equals) <= _MOST_TIES:
            return MappedPair(self._native, model, found.mapping)

        def docked(pair: MappedPair) -> float:
            scores = self._dockq.score(pair, self._dockq.backbone_moments(pair))
            return float(scores["dockq"] @ self._dockq.contacts)

        best_first = sorted(found.equals, key=lambda own: (own != found.mapping).any())
        pairs = [MappedPair(self._native, model, own) for own in best_first]
        scores = np.array([docked(pair) for pair in pairs])
        return pairs[np.argmax(scores >= scores.max() * (1 - 1e-6))]

    def _superposed(
        self, pair: MappedPair, ca: np.ndarray, rigid: np.ndarray
    ) -> tuple[dict[str, float], np.ndarray]:
        """Return TM-score, GDT and RMSD, and each residue's distance under the main mapping."""
        native, fixed = self._native, self._native.structure.ca
        fit = rigid_fit = superpose(ca, fixed, most_starts=COMPLEX_STARTS, nucleic=self._nucleic)
        if not np.array_equal(rigid, pair.mapping):
            ca = pair.model.ca_at(native.counterparts(pair.model, rigid))
            rigid_fit = superpose(ca, fixed, most_starts=COMPLEX_STARTS, nucleic=self._nucleic)
        values = {"tm_score": max(fit.tm_score, rigid_fit.tm_score), "rmsd": rigid_fit.rmsd}
        if {"gdt_ts", "gdt_ha"} & set(self._measures):
            values["gdt_ts"], values["gdt_ha"] = threshold_gdt(ca, fixed, COMPLEX_STARTS)
        return values, fit.distances

    def _dockq_means(self, dockq: np.ndarray, mapping: np.ndarray) -> dict[str, float]:
        counted = self._lacking_counts | (mapping[self._dockq.interfaces] >= 0).all(axis=1)
        weights = {"dockq_ave": counted, "dockq_wave": counted * self._dockq.contacts}
        return {name: float(dockq @ w / max(1, w.sum())) for name, w in weights.items()}

    def _chains(
        self, ca: np.ndarray, lddt: np.ndarray, checked: np.ndarray
    ) -> dict[Part, dict[str, float]]:
        """Score each chain by itself, as a model of one chain is scored."""
        native = self._native.structure
        parts: dict[Part, dict[str, float]] = {}
        for slot in self._slots:
            rows = native.chains[slot].rows
            fit = superpose(ca[rows], native.ca[rows], nucleic=native.sequence[rows].islower())
            values = vars(fit) | {"lddt": lddt[slot, slot], "lddt_checked": checked[slot, slot]}
            parts[slot, None] = {name: float(values[name]) for name in MONOMER_MEASURES}
        return parts
