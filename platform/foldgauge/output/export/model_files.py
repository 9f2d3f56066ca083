"""One scored model as a file, with its predicted errors as B-factors."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import gemmi
import numpy as np

from foldgauge.geometry.superposition import Superposition
from foldgauge.output.export.originals import restore
from foldgauge.structure_files import FileFormat, as_gemmi, fits_pdb, gemmi_text
from foldgauge_schemas.records import Estimate, Structure


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A model with its estimate. `content` is its own file's, if that has ligands or the like."""

    name: str
    structure: Structure
    estimate: Estimate
    label: str
    first_residue: int
    content: bytes | None = None
    fit: Superposition | None = None

    @property
    def errors(self) -> np.ndarray:
        """The predicted errors in Å, shape (L,); NaN where there are none."""
        errors = self.estimate.errors
        return np.full(len(self.structure.sequence), np.nan) if errors is None else errors

    @cached_property
    def atoms(self) -> gemmi.Structure:
        """All its atoms, moved by `fit`."""
        atoms = as_gemmi(self.structure, b_factors=self.errors, first_residue=self.first_residue)
        if self.content is not None:
            restore(atoms, self.structure, self.content, self.name)
        if self.fit:
            rotation, shift = self.fit.rotation.tolist(), self.fit.translation.tolist()
            atoms[0].transform_pos_and_adp(
                gemmi.Transform(gemmi.Mat33(rotation), gemmi.Vec3(*shift))
            )
            # Not through gemmi's flat table, which refuses long names of chains and ligands.
            positions = [place.atom.pos for place in atoms[0].all()]
            rounded = np.round([position.tolist() for position in positions], 3).tolist()
            for position, own in zip(positions, rounded, strict=True):
                position.fromlist(own)
        return atoms

    @property
    def plainest_format(self) -> FileFormat:
        """PDB if its columns can hold the model, and else mmCIF."""
        return "pdb" if fits_pdb(self.atoms) else "cif"

    def text(self, file_format: FileFormat, remarks: Iterable[str] = ()) -> str:
        """Return the model as PDB, or as ModelCIF with its scores."""
        if file_format == "pdb":
            return gemmi_text(self.atoms, "pdb", remarks)
        from foldgauge.output.export.model_cif import model_cif_text

        return model_cif_text(
            self.atoms,
            self.structure,
            self.estimate,
            name=self.name,
            label=self.label,
            first_residue=self.first_residue,
            remarks=remarks,
        )

    def plain_text(self, remarks: Iterable[str] = ()) -> str:
        """Return the atoms without the scores, in the plainest format."""
        return gemmi_text(self.atoms.clone(), self.plainest_format, remarks)
