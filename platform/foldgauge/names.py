"""Names as users give them, and as they are shown."""

from collections.abc import Iterable


def listed(names: str | Iterable[str]) -> list[str]:
    """Return the names in a list, or in one string with commas between them."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names)


def method_label(name: str, origin: str | None, form: str = "{} (re-derived)") -> str:
    """Return a method's name as it is shown: one that is not the original program says so.

    >>> method_label("dope", "re-derived"), method_label("apollo", "exact")
    ('dope (re-derived)', 'apollo')
    """
    return form.format(name) if origin == "re-derived" else name
