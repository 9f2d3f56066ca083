"""Where a graph runs: on threads, on local processes, or on a dask cluster."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any, Generic, TypeVar

import dask.threaded
import numpy as np
from dask.callbacks import Callback
from dask.system import CPU_COUNT
from dask.task_spec import Task
from threadpoolctl import threadpool_limits

from foldgauge.orphans import exit_with
from foldgauge.pipeline.plugins.isolation import stop_children
from foldgauge_schemas.errors import FoldgaugeError

Compute = Callable[[Mapping[str, Task], Callable[[str], None]], dict[str, Any]]
"""Runs a graph, calls back with each finished task's key, and returns all results by key."""

# The pair kernel frees the GIL, but the Python around single-model methods holds it. Processes
# repay their start, of a few seconds each, past about this much of such work.
_PYTHON_SECONDS_FOR_PROCESSES = 10
_CLUSTER_CORES = 64
_Work = TypeVar("_Work")


@dataclass(frozen=True)
class Window(Generic[_Work]):
    """The tasks of a few targets, each one's share of the progress bar, and what they are for."""

    work: _Work
    tasks: Mapping[str, Task]
    shares: Mapping[str, float]


@contextmanager
def start_workers(
    count: int | None, scheduler: str | None, python_seconds: float
) -> Iterator[Compute]:
    """Start what suits a job with about `python_seconds` of single-model work."""
    count = core_count(count, scheduler)
    with ExitStack() as stack:
        stack.callback(stop_children)
        stack.enter_context(threadpool_limits(1))
        _keep_freed_memory()
        if scheduler:
            yield partial(_on_cluster, stack.enter_context(_connect(scheduler)))
        elif count > 1 and python_seconds > _PYTHON_SECONDS_FOR_PROCESSES:
            from dask.multiprocessing import get
            from loky import ProcessPoolExecutor

            # Unlike a local cluster, these listen on no port that other users could send code to.
            pool = ProcessPoolExecutor(count, initializer=_start_process, initargs=(os.getpid(),))
            stack.callback(pool.shutdown, kill_workers=True)
            yield partial(_locally, partial(get, pool=pool, chunksize=1, optimize_graph=False))
        else:
            threads = ThreadPoolExecutor(count)
            stack.callback(threads.shutdown, wait=False, cancel_futures=True)
            yield partial(_locally, partial(dask.threaded.get, pool=threads))


def overlapping(
    compute: Compute, windows: Iterable[Window[_Work]], cores: int, advance: Callable[[float], None]
) -> Iterator[tuple[_Work, Future[dict[str, Any]]]]:
    """Compute windows in the background, and yield each one's coming results, in order.

    The next window is made before one is yielded, and starts when that one is down to its last
    tasks. So the workers wait neither for a long last task nor while the caller loads and saves.
    """
    earlier, turn = None, threading.Event()
    turn.set()
    for window in windows:
        results, next_turn = Future[dict[str, Any]](), threading.Event()
        arguments = compute, window, cores, advance, turn, next_turn, results
        # A daemon, so that an interrupted command does not wait for its workers.
        threading.Thread(target=_compute_in_turn, args=arguments, daemon=True).start()
        if earlier:
            yield earlier
        earlier, turn = (window.work, results), next_turn
    if earlier:
        yield earlier


def _compute_in_turn(
    compute: Compute,
    window: Window[Any],
    cores: int,
    advance: Callable[[float], None],
    turn: threading.Event,
    next_turn: threading.Event,
    results: Future[dict[str, Any]],
) -> None:
    left = set(window.tasks)

    def finished(key: str) -> None:
        advance(window.shares[key])
        left.discard(key)
        if len(left) <= cores:
            next_turn.set()

    turn.wait()
    try:
        results.set_result(compute(window.tasks, finished))
    except BaseException as error:
        results.set_exception(error)
    next_turn.set()


def _locally(
    get: Callable[..., Any], graph: Mapping[str, Task], finished: Callable[[str], None]
) -> dict[str, Any]:
    progress = Callback(posttask=lambda key, *_: finished(key))
    try:
        results = get(graph, list(graph), callbacks=[progress._callback])
    except (MemoryError, BrokenExecutor) as error:
        raise FoldgaugeError(f"A worker died ({error!r}). Try fewer --workers.") from None
    return dict(zip(graph, results, strict=True))


def _start_process(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _limit_threads()
    _keep_freed_memory()
    exit_with(parent)


def _keep_freed_memory() -> None:
    """glibc returns each model's arrays to the system, until it has once freed a larger block."""
    np.empty(30 << 20, np.uint8)


def _limit_threads() -> None:
    """With more threads BLAS adds in another order, and the last digits of scores would differ."""
    threadpool_limits(1)


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    from distributed import Client

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FoldgaugeError(f"No dask scheduler answers at {address}: {error}") from None
    with client:
        ours = version("foldgauge")
        for worker, theirs in client.run(version, "foldgauge", on_error="return").items():
            if theirs != ours:
                raise FoldgaugeError(f"Install foldgauge {ours} on worker {worker} ({theirs}).")
        client.run(_limit_threads)
        yield client


def _on_cluster(
    client: Any, graph: Mapping[str, Task], finished: Callable[[str], None]
) -> dict[str, Any]:
    from distributed import KilledWorker, as_completed

    results = {}
    try:
        with warnings.catch_warnings():
            # The graph is large on purpose: it carries the models, so workers need no shared disk.
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = client.get(dict(graph), list(graph), sync=False)
        for future in as_completed(futures, loop=client.loop):
            results[future.key] = future.result()
            finished(future.key)
    except (KilledWorker, CancelledError, OSError) as error:
        raise FoldgaugeError(f"The cluster failed: {error}. Run again to resume.") from None
    return results


def core_count(count: int | None, scheduler: str | None) -> int:
    """Return how many cores to keep busy. A cluster may grow, so it is given plenty."""
    return count or (_CLUSTER_CORES if scheduler else int(CPU_COUNT))
