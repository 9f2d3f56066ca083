"""A model in 3D, as a page that needs no network."""

from foldgauge.output.report.pages import render, viewer_library


def viewer_page(model: str, native: str | None, legend: str, residue: int | None = None) -> str:
    """Return HTML that shows `model`, coloured by its B-factors as errors in Å, over `native`.

    Both are PDB text from `structure_text`, in one frame. `residue` is drawn as sticks and named.
    """
    shown = {"model": model, "native": native, "legend": legend, "residue": residue}
    return render(__package__, "viewer.html", library=viewer_library(), **shown)
