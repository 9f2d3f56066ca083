"""A model in 3D, as a page that needs no network."""

import html
import os
from dataclasses import dataclass
from pathlib import Path

from foldgauge.output.report.pages import render


@dataclass(frozen=True, repr=False)
class ModelView:
    """A model in 3D, which a notebook shows.

    Attributes
    ----------
    caption : str
        Which model it is, and what its colours mean.
    html : str
        A whole page that needs no network.
    """

    caption: str
    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page."""
        Path(path).expanduser().write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return self.caption

    def _repr_html_(self) -> str:
        # In a frame of its own, its ids and scripts cannot clash with another view's.
        return (
            f'<p>{html.escape(self.caption)}</p><iframe sandbox="allow-scripts" '
            f'style="width: 100%; height: 480px; border: 0" srcdoc="{html.escape(self.html)}">'
            "</iframe>"
        )


def viewer_page(
    model: str,
    native: str | None,
    legend: str,
    residue: int | None = None,
    chain: str | None = None,
    *,
    by_chain: bool = False,
) -> str:
    """Return HTML that shows `model`, coloured by its B-factors as errors in Å, over `native`.

    Both are PDB or mmCIF text of any number of chains, in one frame. `residue`, of `chain` if one
    is named, is turned to the front, centred and marked. `by_chain` colours by chain at first.
    """
    marked = [] if residue is None else [{"resi": residue} | ({"chain": chain} if chain else {})]
    scene = {
        "model": model,
        "native": native,
        "legend": legend,
        "marked": marked,
        "byChain": by_chain,
    }
    return render(__package__, "model.html", scene=scene)
