"""HTML from templates, in which every value is escaped."""

import functools
from importlib.resources import files

import jinja2


def render(package: str, template: str, /, **values: object) -> str:
    """Fill in a file of the package's folder `templates`, which may include the report's own."""
    return _templates(package).get_template(template).render(values)


@functools.cache
def _templates(package: str) -> jinja2.Environment:
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (package, __package__)])
    templates = jinja2.Environment(loader=loader, autoescape=True)
    templates.globals["viewer_library"] = _viewer_library
    return templates


def _viewer_library() -> str:
    """Return the source of 3Dmol.js, for a page that needs no network."""
    return (files("foldgauge") / "static" / "3Dmol-min.js").read_text(encoding="utf-8")
