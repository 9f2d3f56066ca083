"""Every command, function, view and page, for chains and complexes, at two sizes.

Times are CPU seconds. Commands run in a warm process, and their start-up has a table of its own.
A page's time is the server's. `python -m benchmarks.scaling` also prints each view and page.
"""

import io
import os
import resource
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import psutil
from loky import ProcessPoolExecutor

import foldgauge
from benchmarks.dashboard import visits
from benchmarks.harness import print_table, run_foldgauge
from benchmarks.support import steps
from benchmarks.support.browser import chromium, served
from benchmarks.support.round import MODELS, RESIDUES, TARGETS, multiplied, write_pool
from foldgauge.cli.app import app
from foldgauge.evaluation.inventory import CHAINS, TARGET_TYPES
from foldgauge.user_cache import FOLDER_VARIABLE

Figures = dict[str, float]
_OF_A_POOL = f"One pool of {MODELS // 10} models"
_OF_A_STORE = f"A store of {TARGETS // 10} pools of {MODELS}"
_VIEWS, _PAGES = "Its views, read whole", "Its pages"
_LONG_CHAIN, _NAMED = 4900, 5
_VIEW_NAMES = "SELECT view_name FROM duckdb_views() WHERE database_name = 'store'"


def _seconds(step: list[object] | Callable[[], object]) -> float:
    if isinstance(step, list):
        step = partial(app, list(map(str, step)), standalone_mode=False)
    start = sum(os.times()[:4])  # With that of child processes.
    with redirect_stdout(io.StringIO()):
        step()
    return sum(os.times()[:4]) - start


def _commands(
    folder: Path, kind: str, models: int, residues: int = RESIDUES, timer: Callable = _seconds
) -> Figures:
    pool = write_pool(folder, kind, models, residues)
    with steps.download_area(pool) as area:
        return {name: timer(step) for name, step in steps.on_files(pool, folder, area).items()}


def _store_commands(store: Path, timer: Callable = _seconds) -> Figures:
    return {name: timer(s) for name, s in steps.on_store(store, store.with_suffix("")).items()}


def _views(store: Path) -> Figures:
    sql = partial(foldgauge.sql, store=store)
    return {
        f"`{view}`": _seconds(partial(sql, f"SELECT max(hash(COLUMNS(*))) FROM {view}"))
        for view in sql(_VIEW_NAMES)["view_name"]
    }


def _pages(store: Path) -> Figures:
    earlier = set(psutil.Process().children(recursive=True))
    with served(store) as address:
        server = set(psutil.Process().children(recursive=True)) - earlier

        def spent() -> float:
            return sum(sum(process.cpu_times()[:2]) for process in server)

        figures = {"`dashboard`, until it answers": (before := spent())}
        with chromium() as browser:
            for title, _ in visits(browser.new_page(), address):
                figures[title], before = spent() - before, spent()
    return figures


def _tiny(folder: Path, kind: str, timer: Callable = _seconds) -> Figures:
    """Time every step on so little that only its fixed cost is left."""
    figures = _commands(folder, kind, 6, 60, timer)
    return figures | _store_commands(multiplied(folder / "store.duckdb", 4), timer)


def _both_sizes(folder: Path, kind: str) -> list[dict[str, Figures]]:
    """Return each table's figures at the usual size, and at ten times it."""
    steps.check_complete(_tiny(folder / "warm", kind))
    sizes = [{_OF_A_POOL: _commands(folder / str(n), kind, n)} for n in (MODELS // 10, MODELS)]
    for tables, targets in zip(sizes, (TARGETS // 10, TARGETS), strict=True):
        store = multiplied(folder / str(MODELS) / "store.duckdb", targets)
        tables |= {_OF_A_STORE: _store_commands(store), _VIEWS: _views(store)}
        tables[_PAGES] = _pages(store)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        tables[_OF_A_STORE]["Peak memory of all this, in GiB"] = peak
    return sizes


def _whole(step: list[object] | Callable[[], object]) -> float:
    return run_foldgauge(*step).cpu if isinstance(step, list) else 0.0


def _whole_commands(folder: Path) -> Iterator[tuple[str, ...]]:
    """Yield a table of commands that are timed with their start-up."""
    yield "A whole command", "CPU", "Largest process"
    fixed = {name: cpu for name, cpu in _tiny(folder, CHAINS, _whole).items() if cpu}
    yield "On next to no data: the median", f"{statistics.median(fixed.values()):.1f}", ""
    for name in sorted(fixed, key=fixed.get, reverse=True)[:_NAMED]:
        yield f"On next to no data: {name}", f"{fixed[name]:.1f}", ""
    commands = {"`demo`": ["demo", "--store", folder / "demo.duckdb"]}
    for residues in (_LONG_CHAIN // 10, _LONG_CHAIN):
        models = write_pool(folder / str(residues), CHAINS, 5, residues) / "models"
        commands[f"`rank` by `gauge`, 5 models of {residues:,} residues"] = ["rank", models]
    for name, words in commands.items():
        usage = run_foldgauge(*words)
        yield name, f"{usage.cpu:.1f}", f"{usage.peak_gib:.1f} GiB"


def _table(title: str, columns: list[Figures], named: int) -> Iterator[tuple[str, ...]]:
    """Yield the figures side by side. Of views and pages, only the slowest are `named`."""
    yield title, "Chains", "Ten times", "Complexes", "Ten times"
    names = list(dict.fromkeys(name for column in columns for name in column))
    others = []
    if title in (_VIEWS, _PAGES):
        names.sort(key=lambda name: -max(column.get(name, 0) for column in columns))
        names, others = names[:named], names[named:]
    for name in names:
        yield name, *(f"{column[name]:.2f}" if name in column else "" for column in columns)
    if others:
        slowest = (max(column.get(name, 0) for name in others) for column in columns)
        yield f"The slowest of the other {len(others)}", *(f"{cpu:.2f}" for cpu in slowest)


def own_tables(named: int = _NAMED) -> Iterator[list[tuple[str, ...]]]:
    """Yield each table as its rows, with the heading first."""
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(2) as cores:
        # No sequence is known from an earlier run.
        os.environ[FOLDER_VARIABLE] = str(Path(scratch, "cache"))
        kinds = [cores.submit(_both_sizes, Path(scratch, kind), kind) for kind in TARGET_TYPES]
        yield list(_whole_commands(Path(scratch, "whole")))
        sizes = [size for kind in kinds for size in kind.result()]
        for title in sizes[0]:
            yield list(_table(title, [size[title] for size in sizes], named))


if __name__ == "__main__":
    for rows in own_tables(named=sys.maxsize):
        print_table(rows)
