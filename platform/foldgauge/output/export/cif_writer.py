"""The text of a ModelCIF system. The library's own writer is slow for a row a residue."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import ihm.format
import modelcif.dumper

# Their rows are short, so none needs wrapping.
_LONG_TABLES = {"_entity_poly_seq", "_pdbx_poly_seq_scheme", "_ma_qa_metric_local"}


def system_text(system: Any) -> str:
    """Return the tables of `system`, unchecked, since its atoms are added after."""
    modelcif.dumper.write(text := io.StringIO(), [system], variant=_Variant, check=False)
    return text.getvalue()


class _Variant(modelcif.dumper.ModelCIFVariant):  # type: ignore[misc]
    def get_system_writer(self, system: Any, writer_class: type, writer: Any) -> Any:
        return _Writer(writer.fh)


class _Writer(ihm.format.CifWriter):  # type: ignore[misc]
    def loop(self, category: str, keys: list[str]) -> Any:
        write = self._long_loop if category in _LONG_TABLES else super().loop
        return write(category, keys)

    @contextmanager
    def _long_loop(self, category: str, keys: list[str]) -> Iterator[Any]:
        rows: list[dict[str, object]] = []
        yield SimpleNamespace(write=lambda **row: rows.append(row))
        if rows:
            columns = (self._cells([row.get(key) for row in rows]) for key in keys)
            lines = map(" ".join, zip(*columns, strict=True))
            names = (f"{category}.{key}" for key in keys)
            self.fh.write("\n".join(["#", "loop_", *names, *lines, "#\n"]))

    def _cells(self, column: list[object]) -> Iterator[str]:
        texts = {v: str(v) if type(v) is int else self._repr(v) for v in set(column)}
        return map((texts | {None: self.omitted}).__getitem__, column)
