"""A model in 3D, as a page that needs no network."""

from importlib.resources import files

import jinja2


def viewer_page(model: str, native: str | None, legend: str, residue: int | None = None) -> str:
    """Return HTML that shows `model`, coloured by its B-factors as errors in Å, over `native`.

    Both are PDB text from `structure_text`, in one frame. `residue` is drawn as sticks and named.
    """
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
    library = (files("foldgauge") / "static" / "3Dmol-min.js").read_text(encoding="utf-8")
    return pages.get_template("viewer.html").render(
        library=library, model=model, native=native, legend=legend, residue=residue
    )
