"""Structures and text in place of files, and a model's view in a notebook."""

import html
import io
import subprocess
import sys

import gemmi
import polars as pl
import pytest
from biotite.structure import stack
from biotite.structure.io.pdb import PDBFile
from polars.testing import assert_frame_equal

import foldgauge
from foldgauge_schemas.errors import UsageError

pytestmark = pytest.mark.filterwarnings("ignore:.*elements were guessed")
FORMS = {
    "path": str,
    "text": lambda file: file.read_text(),
    "gemmi": lambda file: gemmi.read_structure(str(file)),
    "gemmi chain": lambda file: gemmi.read_structure(str(file))[0][0].clone(),
    "biotite": lambda file: PDBFile.read(file).get_structure(model=1, extra_fields=["b_factor"]),
}


@pytest.fixture(scope="module")
def files(pools):
    return sorted((pools / "T0759" / "models").iterdir())[:6]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_scores_of_its_files(files, form):
    native = files[0].parents[1] / "native.pdb"
    models = {f"{file.stem}/x.json": FORMS[form](file) for file in files}

    def renamed(table):
        return table.with_columns(pl.col("model").str.strip_suffix("/x.json"))

    ranked, expected = (foldgauge.rank(given, method="apollo") for given in (models, files))
    assert_frame_equal(renamed(ranked)["model", "score"], expected["model", "score"])
    compared = foldgauge.compare(models, FORMS[form](native))
    assert_frame_equal(renamed(compared), foldgauge.compare(files, native), check_row_order=False)


def test_a_complex_in_memory_is_compared_as_its_file(complexes):
    model, native = next(complexes.glob("1AK4/models/*")), complexes / "1AK4" / "native.pdb"
    expected = foldgauge.compare(model, native).drop("model")

    for form in ("gemmi", "biotite"):
        compared = foldgauge.compare(FORMS[form](model), FORMS[form](native))
        assert_frame_equal(compared.drop("model"), expected)


def test_models_without_names_are_numbered(files):
    atoms = FORMS["biotite"](files[0])

    table = foldgauge.compare([files[1].read_text(), stack([atoms, atoms])], atoms)

    assert table["model"].to_list() == ["model_1", "model_2_1", "model_2_2"]
    assert table["gdt_ts"][1] == 1


@pytest.mark.parametrize(
    "given", [7, None, [[]], {"a": {}}, io.StringIO("ATOM"), pl.DataFrame({"x": [1.0]})]
)
def test_anything_else_is_refused_by_its_type(given, files):
    with pytest.raises(UsageError, match="is no structure that foldgauge reads"):
        foldgauge.rank(given)
    with pytest.raises(UsageError, match="--native" if given is None else "is no structure"):
        foldgauge.compare(files, given)


def test_an_empty_structure_is_set_aside_by_its_name(files, caplog):
    assert foldgauge.compare({"void": gemmi.Structure(), "m": files[0]}, files[1]).height == 1
    assert "void (in memory): it has no atoms" in caplog.text


def test_biotite_is_not_imported_for_those_who_bring_none(files):
    code = f"import foldgauge, sys; foldgauge.compare(*[open({str(files[0])!r}).read()] * 2)"
    subprocess.run(
        [sys.executable, "-c", code + "; sys.exit('biotite' in sys.modules)"], check=True
    )


def test_a_view_is_a_whole_page_in_a_frame_and_its_name_stays_text(files):
    models = {f"<i>{k}": file for k, file in enumerate(files)}

    best = foldgauge.view(models, method="apollo")
    over = foldgauge.view(models, "<i>2", native=files[0].parents[1] / "native.pdb")

    assert best.caption.startswith(foldgauge.rank(models, method="apollo")["model"][0])
    assert html.escape(best.html) in best._repr_html_()
    assert "<i>" not in over._repr_html_()
    assert '"native": "data_' in over.html
