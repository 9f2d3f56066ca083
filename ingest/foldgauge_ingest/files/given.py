"""What a Python caller gives as models: paths, text, and the structures of gemmi and Biotite."""

import io
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gemmi

from foldgauge_ingest import limits
from foldgauge_ingest.files.sources import Entry, printable, refusal
from foldgauge_schemas.errors import InputError, UsageError


@dataclass(frozen=True)
class Named:
    """One structure file, on disk or as its content, under the name that its model gets."""

    name: str
    content: Path | bytes

    def __str__(self) -> str:
        return f"{self.name} (in memory)"

    def entry(self) -> Entry:
        """Return content that is in memory, as if it were a file."""
        content, parts = self.content, (self.name.replace("/", "_") + ".cif",)
        assert isinstance(content, bytes)
        if len(content) > limits.MAX_FILE_BYTES:
            cause = f"it is past the limit of {limits.MAX_FILE_BYTES >> 20} MiB."
            return refusal(str(self), parts, cause)
        return Entry(str(self), parts, lambda: content)


Source = Path | Named


def sources_of(given: object) -> list[Source]:
    """Return one model, several, or a mapping of names to models, as the reader takes them."""
    if isinstance(given, Mapping):
        names = [_checked_name(name) for name in given]
        if len(set(names)) < len(names):
            raise UsageError(f"Two models are named {Counter(names).most_common(1)[0][0]}.")
        return [_named(name, each) for name, each in zip(names, given.values(), strict=True)]
    contents = map(_content, given if isinstance(given, Iterable) and _is_many(given) else [given])
    return [
        content if isinstance(content, Path) else Named(f"model_{number}", content)
        for number, content in enumerate(contents, 1)
    ]


def source_of(given: object, name: str) -> Source:
    """Return one structure, such as a native."""
    content = _content(given)
    return content if isinstance(content, Path) else Named(name, content)


def _checked_name(name: object) -> str:
    if not isinstance(name, str | int) or not str(name).strip() or "\0" in str(name):
        raise UsageError(f"A model's name is some text or a number, not {name!r}.")
    return printable(str(name))


def _named(name: str, given: object) -> Named:
    content = _content(given)
    if isinstance(content, Path) and content.is_dir():
        raise InputError(f"{name} is the folder {content}. A name goes with one structure file.")
    return Named(name, content)


def _is_many(given: Iterable[object]) -> bool:
    """Structures can be iterated over too. A column of paths has a shape, but no coordinates."""
    one = str | bytes | io.IOBase | gemmi.Structure | gemmi.Model | gemmi.Chain
    is_table = len(getattr(given, "shape", ())) > 1
    return not (isinstance(given, one) or hasattr(given, "coord") or is_table)


def _content(given: object) -> Path | bytes:
    if isinstance(given, str) and ("\n" in given or not given):
        return given.encode(errors="replace")
    if isinstance(given, str | os.PathLike):
        return Path(given).expanduser()
    if isinstance(given, bytes):
        return given
    if isinstance(given, gemmi.Structure | gemmi.Model | gemmi.Chain):
        return _gemmi_text(given).encode()
    # Biotite is loaded already if the user has one of its structures.
    biotite = sys.modules.get("biotite.structure")
    if biotite and isinstance(given, biotite.AtomArray | biotite.AtomArrayStack):
        return _biotite_text(given).encode()
    kind = type(given)
    raise UsageError(
        f"A {kind.__module__.partition('.')[0]}.{kind.__name__} is no structure that foldgauge "
        "reads. Give a path, PDB or mmCIF text, a gemmi Structure or a Biotite AtomArray; for "
        "several models, a list of these or a mapping of names to them."
    )


def _gemmi_text(given: gemmi.Structure | gemmi.Model | gemmi.Chain) -> str:
    if isinstance(given, gemmi.Chain):
        chain, given = given, gemmi.Model(1)
        given.add_chain(chain)
    if isinstance(given, gemmi.Model):
        model, given = given, gemmi.Structure()
        given.add_model(model)
    document = given.make_mmcif_document(gemmi.MmcifOutputGroups(False, atoms=True, group_pdb=True))
    document[0].name = "model"
    return document.as_string()


def _biotite_text(atoms: Any) -> str:
    from biotite.structure.io import pdbx

    if not atoms.coord.size:
        return ""
    atoms, file = atoms.copy(), pdbx.CIFFile()
    atoms.bonds = atoms.box = None
    pdbx.set_structure(file, atoms)
    return str(file.serialize())
