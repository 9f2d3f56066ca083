"""A model as ModelCIF, with a method's scores in the tables of quality metrics."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import gemmi
import ihm
import modelcif
import modelcif.model
import modelcif.protocol
import numpy as np
from modelcif import qa_metric

from foldgauge.output.export.cif_writer import system_text
from foldgauge.structure_files import residue_names, slots_of, with_remarks
from foldgauge_schemas.records import Estimate, Structure

_VERSION = version("foldgauge")
_STANDARD = {
    component.id: component
    for alphabet in (ihm.LPeptideAlphabet(), ihm.DNAAlphabet(), ihm.RNAAlphabet())
    for _, component in alphabet.items
}
_MEANINGS = {
    "score": "The score of the whole model; higher is better",
    "score_low": "Lower end of the 90% interval of score",
    "score_high": "Upper end of the 90% interval of score",
    "lddt": "Predicted lDDT of the whole model",
    "interface_score": "The score of all the interfaces together; higher is better",
    "interface_score_low": "Lower end of the 90% interval of interface_score",
    "interface_score_high": "Upper end of the 90% interval of interface_score",
    "error": "Predicted distance of CA from its true place, in angstroms",
    "residue_lddt": "Predicted lDDT of a residue",
    "interface_chance": "The chance that a residue of an interface is in the true one",
    "chain_score": "The score of one chain by itself",
    "pair_score": "The score of the interface between two chains",
}


class _AnyScale(qa_metric.MetricType):  # type: ignore[misc]
    """A score on the method's own scale."""


class _Assessed(modelcif.model.Model):  # type: ignore[misc]
    """A model from another program, assessed by foldgauge."""


def model_cif_text(
    atoms: gemmi.Structure,
    structure: Structure,
    estimate: Estimate,
    *,
    name: str,
    label: str,
    first_residue: int,
    remarks: Iterable[str],
) -> str:
    """Return `atoms`, which hold `structure` and perhaps ligands, with its `estimate`."""
    name, label = (text.encode("ascii", "replace").decode() for text in (name, label))
    system = modelcif.System(title=f"{name}, assessed by {label}")
    software = modelcif.Software(
        "foldgauge", "model quality assessment", label, None, version=_VERSION
    )
    atoms = atoms.clone()
    units = _asym_units(atoms[0], structure, first_residue)
    model = _Assessed(modelcif.Assembly(list(units.values())), name=name)
    model.qa_metrics += _metrics(estimate, structure, units, software)
    system.model_groups.append(modelcif.model.ModelGroup([model]))
    system.protocols.append(protocol := modelcif.protocol.Protocol())
    protocol.steps.append(modelcif.protocol.ModelAssessmentStep(model, model, software=software))
    for slot in (slot for slot in slots_of(structure) if slot.name in units):
        edges = np.flatnonzero(np.diff(~structure.present[slot.rows], prepend=False, append=False))
        model.not_modeled_residue_ranges += [
            modelcif.model.NotModeledResidueRange(units[slot.name], start + 1, end)
            for start, end in edges.reshape(-1, 2).tolist()
        ]
    return with_remarks(system_text(system) + _atom_tables(atoms, units), remarks)


def _asym_units(model: gemmi.Model, structure: Structure, first_residue: int) -> dict[str, Any]:
    """Describe each chain and ligand, by its subchain."""
    slots = {slot.name: slot for slot in slots_of(structure, first_residue)}
    entities: dict[tuple[object, ...], Any] = {}
    units = {}
    for chain in model:
        for piece in chain.subchains():
            slot = slots.get(piece.subchain_id())
            is_polymer = piece[0].entity_type == gemmi.EntityType.Polymer
            names = residue_names(structure, slot) if slot else [""] * len(piece)
            numbers = {}
            for index, residue in enumerate(piece, 1):
                if is_polymer and not slot:
                    residue.label_seq = index
                names[(residue.label_seq or 1) - 1] = residue.name
                numbers[residue.label_seq or 1] = residue.seqid.num
            if (key := (is_polymer, *names)) not in entities:
                entities[key] = modelcif.Entity(_components(names, is_polymer=is_polymer))
            units[piece.subchain_id()] = modelcif.AsymUnit(
                entities[key],
                id=piece.subchain_id(),
                strand_id=chain.name,
                auth_seq_id_map=slot.first_residue - 1 if slot else numbers,
            )
    return units


def _components(names: Sequence[str], *, is_polymer: bool) -> list[Any]:
    if not is_polymer:
        return [ihm.NonPolymerChemComp(name) for name in names]
    kinds = {type(_STANDARD.get(name)) for name in names}
    kind = next((k for k in (ihm.DNAChemComp, ihm.RNAChemComp) if k in kinds), ihm.LPeptideChemComp)
    parents = (gemmi.find_tabulated_residue(name).one_letter_code.upper() for name in names)
    return [
        _STANDARD.get(name) or kind(name, name, parent.strip() or "X")
        for name, parent in zip(names, parents, strict=True)
    ]


def _metrics(
    estimate: Estimate, structure: Structure, units: Mapping[str, Any], software: Any
) -> Iterator[Any]:
    @functools.cache
    def metric(name: str, mode: type, kind: type) -> Any:
        about = {"name": name, "description": _MEANINGS[name], "software": software}
        return type(name, (mode, kind), about)

    def scale(values: Iterable[float]) -> Any:
        return qa_metric.NormalizedScore if all(0 <= v <= 1 for v in values) else _AnyScale

    figures = {"score": estimate.score, "interface_score": estimate.interface_score}
    for name, value in {**figures, **estimate.details}.items():
        if name in _MEANINGS and value is not None and np.isfinite(value):
            yield metric(name, qa_metric.Global, scale([value]))(value)
    slots = slots_of(structure)
    for name, kind, values in (
        ("error", qa_metric.Distance, estimate.errors),
        ("residue_lddt", qa_metric.NormalizedScore, estimate.lddts),
        ("interface_chance", qa_metric.NormalizedScore, estimate.interface_chances),
    ):
        for slot in slots if values is not None else ():
            own = np.where(structure.present, np.asarray(values), np.nan)[slot.rows]
            known = np.flatnonzero(np.isfinite(own))
            residues = (units[slot.name].residue(number) for number in (known + 1).tolist())
            yield from map(metric(name, qa_metric.Local, kind), residues, own[known].tolist())
    chains = {
        at: modelcif.EntityInstanceFeature([units[slot.name]], f"chain {slot.name}")
        for at, slot in enumerate(slots)
        if slot.name in units
    }
    kind = scale(estimate.parts.values())
    for (a, b), score in estimate.parts.items():
        if b is None and a in chains:
            yield metric("chain_score", qa_metric.Feature, kind)(chains[a], score)
        elif a in chains and b is not None and b in chains:
            yield metric("pair_score", qa_metric.FeaturePairwise, kind)(chains[a], chains[b], score)


def _atom_tables(atoms: gemmi.Structure, units: Mapping[str, Any]) -> str:
    """Have gemmi write the atoms, as it is many times faster. Writing gave the entities ids."""
    atoms.entities.clear()
    for subchain, unit in units.items():
        entity = gemmi.Entity(str(unit.entity._id))
        entity.subchains = [subchain]
        atoms.entities.append(entity)
    atoms.add_entity_ids(overwrite=True)
    groups = gemmi.MmcifOutputGroups(
        False, atoms=True, group_pdb=True, atom_type=True, auth_all=True
    )
    return atoms.make_mmcif_document(groups).as_string().partition("\n")[2]
