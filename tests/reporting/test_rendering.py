"""The quick ways of writing figures and ModelCIF give what their libraries' own ways give."""

import io
from dataclasses import replace
from types import SimpleNamespace

import gemmi
import modelcif.dumper
import numpy as np
import polars as pl
import pytest
import vl_convert
from PIL import Image

from foldgauge.output.export import model_cif
from foldgauge.output.export.model_files import ModelFile
from foldgauge.output.report.converting import converting
from foldgauge.output.report.drawing import Chart, mark, number
from foldgauge.output.report.rendering import to_png
from foldgauge.simulation import simulate_complex
from foldgauge.structure_files import gemmi_text
from foldgauge_schemas.records import Estimate, Structure


def test_a_png_is_the_picture_of_its_svg():
    points = pl.DataFrame(np.random.default_rng(0).random((40, 2)), ["x", "y"])
    place = {"x": number("x", 'x opacity="0"/>'), "y": number("y", "y")}
    styles = ({"opacity": 0.3}, {"opacity": 0, "size": 2000}, {"stroke": "red", "opacity": 0.5})
    layers = [mark("circle", {"size": 300} | style, **place) for style in styles]
    svg = Chart(points, {"layer": layers, "height": 100}).svg()

    ours, theirs = (
        np.asarray(Image.open(io.BytesIO(png)), int)
        for png in (to_png(svg), vl_convert.svg_to_png(svg, ppi=200))
    )

    assert np.abs(ours - theirs).mean() < 0.2


def test_model_cif_is_what_the_library_writes(monkeypatch):
    whole = simulate_complex(length=40, models=1).native
    atoms = whole.atoms.copy()
    atoms[10:14] = np.nan
    errors = np.r_[0, np.nan, np.geomspace(1e-5, 300, 78)]
    estimate = Estimate(0.5, errors=errors, lddts=1 / (1 + errors))
    file = ModelFile("a 'model'", Structure(whole.sequence, atoms, whole.chains), estimate, "m", 1)
    ours = file.text("cif")

    def plainly(system):
        modelcif.dumper.write(text := io.StringIO(), [system], check=False)
        return text.getvalue()

    monkeypatch.setattr(model_cif, "system_text", plainly)
    assert "_ma_qa_metric_local" in ours
    assert ours == file.text("cif")


@pytest.mark.parametrize("name", ["binder", "receptor_one"])  # gemmi's flat table holds 7 letters.
def test_a_moved_model_keeps_a_long_chain_name_and_its_ligand(name):
    whole = simulate_complex(length=40, models=1).native
    first, *others = whole.chains
    structure = replace(whole, chains=(replace(first, name=name), *others))
    file = ModelFile("model", structure, Estimate(0.5), "m", 1)
    given, zinc = file.atoms.clone(), "HETATM    1 ZN    ZN A 900       1.000   2.000   3.000\n"
    given[0][0].add_residue(gemmi.read_pdb_string(zinc)[0][0][0])
    fit = SimpleNamespace(rotation=np.eye(3), translation=np.array([1.00004, 0, 0]))
    moved = replace(file, content=gemmi_text(given, "cif").encode(), fit=fit)
    written = gemmi.read_structure_string(moved.text("cif"), format=gemmi.CoorFormat.Mmcif)[0]
    assert [chain.name for chain in written] == [slot.name for slot in structure.chains]
    assert written[name]["900"][0][0].pos.tolist() == [2, 2, 3]


@pytest.mark.parametrize("many", [False, True])
def test_figures_are_all_there_on_leaving_and_a_failure_is_raised(tmp_path, many):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><text y="9">Å</text></svg>'
    (tmp_path / "taken").touch()

    with pytest.raises(OSError, match="taken"), converting(many=many) as convert:
        for name in ("a.png", "a.pdf", "taken/b.png"):
            convert(svg, tmp_path / name)

    assert (tmp_path / "a.png").read_bytes() == to_png(svg)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
