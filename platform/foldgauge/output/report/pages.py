"""HTML from templates, in which every value is escaped."""

import functools
import re
from importlib.resources import files

import jinja2
from markupsafe import Markup, escape


def render(package: str, template: str, /, **values: object) -> str:
    """Fill in a file of the package's folder `templates`, which may include the report's own."""
    return _templates(package).get_template(template).render(values)


def prose(text: str) -> Markup:
    """Return text as HTML, with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@functools.cache
def _templates(package: str) -> jinja2.Environment:
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (package, __package__)])
    templates = jinja2.Environment(loader=loader, autoescape=True)
    templates.globals["viewer_library"] = _viewer_library
    templates.filters["prose"] = prose
    return templates


def _viewer_library() -> str:
    """Return the source of 3Dmol.js, for a page that needs no network."""
    return (files("foldgauge") / "static" / "3Dmol-min.js").read_text(encoding="utf-8")
