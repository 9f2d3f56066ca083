"""Scripts for PyMOL and ChimeraX that open the models beside them, coloured by predicted error.

They hold no text of the user's but names that `safe_name` made, in which no command can hide.
"""

import re
from collections.abc import Sequence

from foldgauge_ingest.confidence.b_factors import RESULT_MARK

PYMOL, CHIMERAX = "view.pml", "view.cxc"
MOST_OPENED = 10
_HEAD = f"""# {RESULT_MARK}
# Blue is a predicted error of 0, and red 8 angstroms or more. Grey has no estimate.
# The best model is shown, and the others are hidden.
"""


def viewer_scripts(files: Sequence[str], *, are_superposed: bool) -> dict[str, str]:
    """Return both scripts by name, for the first of `files`, which have safe names."""
    files = files[:MOST_OPENED]
    stems = (re.sub(r"^top\d_|\.\w+$", "", file) for file in files)
    names = [f"top{n}_{re.sub('[^A-Za-z0-9]', '_', stem)}" for n, stem in enumerate(stems, 1)]
    others = [] if are_superposed else names[1:]
    pymol = [
        "/import os, pymol; os.chdir(os.path.dirname(os.path.abspath(pymol.__script__)))",
        *(f"load {file}, {name}" for file, name in zip(files, names, strict=True)),
        *(f"align {name} and polymer, {names[0]} and polymer" for name in others),
        f"select opened, {' or '.join(names)}",
        "as cartoon, opened",
        "spectrum b, blue_white_red, opened, minimum=0, maximum=8",
        "color grey60, opened and b > 999",
        "show sticks, opened and organic",
        "show spheres, opened and inorganic",
        "color atomic, opened and not polymer and not elem C",
        "delete opened",
        *(f"disable {name}" for name in names[1:]),
        f"orient {names[0]}",
    ]
    # Fixed ids keep the commands off the models that a session has open already.
    ids, best = f"#101-{100 + len(files)}", "#101"
    chimerax = [
        *(
            f'open "{file}" id #{number} name {name}'
            for number, (file, name) in enumerate(zip(files, names, strict=True), 101)
        ),
        *(f"matchmaker #{number} to {best}" for number, _ in enumerate(others, 102)),
        f"color byattribute bfactor {ids} palette blue:white:red range 0,8",
        f"color {ids} & @@bfactor>999 gray",
        f"color {ids} & (ligand | ions) byhetero",
        f"hide {ids} models",
        f"show {best} models",
        f"view {best}",
    ]
    return {
        n: _HEAD + "\n".join(lines) + "\n" for n, lines in ((PYMOL, pymol), (CHIMERAX, chimerax))
    }
