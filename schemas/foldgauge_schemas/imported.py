"""How an imported method is told from a computed one: by the start of its name."""

IMPORTED = "imported/"

IS_IMPORTED = f"method LIKE '{IMPORTED}%'"
"""The same test in SQL, on a column `method`."""
