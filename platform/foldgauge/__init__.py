"""Which protein model to trust, and which quality-assessment method is really best.

Each command has a function here that returns polars frames. They load on first use, so that
importing foldgauge costs nothing.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foldgauge.api.compare import compare as compare
    from foldgauge.api.consensus import consensus as consensus
    from foldgauge.api.dashboard import dashboard as dashboard
    from foldgauge.api.demo import demo as demo
    from foldgauge.api.export import export as export
    from foldgauge.api.fetch import fetch as fetch
    from foldgauge.api.import_scores import import_scores as import_scores
    from foldgauge.api.methods import list_methods as list_methods
    from foldgauge.api.rank import rank as rank
    from foldgauge.api.remove import remove as remove
    from foldgauge.api.report import report as report
    from foldgauge.api.run import ingest as ingest
    from foldgauge.api.run import run as run
    from foldgauge.api.run import score as score
    from foldgauge.api.runs import runs as runs
    from foldgauge.api.select import select as select
    from foldgauge.api.split import split as split
    from foldgauge.api.sql import sql as sql
    from foldgauge.api.view import view as view
    from foldgauge.api.watch import watch as watch

_MODULE_OF = {
    "demo": "api.demo",
    "select": "api.select",
    "rank": "api.rank",
    "view": "api.view",
    "consensus": "api.consensus",
    "import_scores": "api.import_scores",
    "dashboard": "api.dashboard",
    "report": "api.report",
    "runs": "api.runs",
    "fetch": "api.fetch",
    "export": "api.export",
    "watch": "api.watch",
    "split": "api.split",
    "sql": "api.sql",
    "run": "api.run",
    "ingest": "api.run",
    "score": "api.run",
    "compare": "api.compare",
    "list_methods": "api.methods",
    "remove": "api.remove",
}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'foldgauge' has no attribute {name!r}")
    return getattr(importlib.import_module(f"foldgauge.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
