"""HTML from templates, in which every value is escaped."""

from importlib.resources import files

import jinja2


def render(package: str, template: str, /, **values: object) -> str:
    """Fill in a file of the package's folder `templates`."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader(package), autoescape=True)
    return pages.get_template(template).render(values)


def viewer_library() -> str:
    """Return the source of 3Dmol.js, for a page that needs no network."""
    return (files("foldgauge") / "static" / "3Dmol-min.js").read_text(encoding="utf-8")
