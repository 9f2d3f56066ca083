"""A model in 3D, as a page that needs no network."""

from foldgauge.output.report.pages import render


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
