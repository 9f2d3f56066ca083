"""Lists of names, as users give them."""

from collections.abc import Iterable


def listed(names: str | Iterable[str]) -> list[str]:
    """Return the names in a list, or in one string with commas between them."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names)
