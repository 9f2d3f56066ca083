"""Names as users give them, and as they are shown."""

import re
from collections.abc import Iterable

_BETWEEN_COMMAS = re.compile(r"(?:\[[^\[\]]*\]|[^,])+")


def listed(names: str | Iterable[str]) -> list[str]:
    """Return the names in a list, or in one string with commas between them.

    >>> listed("apollo, compact[cutoff=8,power=2]")
    ['apollo', 'compact[cutoff=8,power=2]']
    """
    if isinstance(names, str):
        return [name.strip() for name in _BETWEEN_COMMAS.findall(names) if name.strip()]
    return list(names)


def with_variants(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """Write each `NAME[*]` out as the known methods `NAME[...]`, if there are any."""
    known = sorted(known)
    return [
        each
        for name in names
        for each in [k for k in known if name.endswith("[*]") and k.startswith(name[:-2])] or [name]
    ]


def method_label(name: str, origin: str | None, form: str = "{} (re-derived)") -> str:
    """Return a method's name as it is shown: one that is not the original program says so.

    >>> method_label("dope", "re-derived"), method_label("apollo", "exact")
    ('dope (re-derived)', 'apollo')
    """
    return form.format(name) if origin == "re-derived" else name
