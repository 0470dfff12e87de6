"""Spreading work over the cores, with BLAS held to one thread so that the two never compete."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

Work = Callable[[Any], Any]
Mapper = Callable[[Iterable[Any]], Iterator[Any]]
"""A function that maps some `Work` over items, lazily and in order."""

WAIT_SECONDS = 0.2

_worker = threading.local()


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas(scipy_is_loaded: bool) -> Any:
    """Find the loaded BLAS libraries. The argument is a cache key, as SciPy loads its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_core() -> Iterator[None]:
    """Keep BLAS to one thread, which also makes its rounding the same on any number of cores."""
    with _blas("scipy.linalg" in sys.modules).limit(limits=1):
        yield


def on_one_core(work: Work, item: Any, abandoned: bytearray | None = None) -> Any:
    """Call `work(item)` as a pool's worker, which starts no threads of its own."""
    _worker.abandoned = abandoned or bytearray(1)
    try:
        with one_core():
            return work(item)
    finally:
        del _worker.abandoned


def abandoned_flag() -> bytearray:
    """Return a byte that becomes 1 once nobody waits for this thread's work, as after Ctrl-C.

    Signals cannot interrupt compiled code, so a long loop must run in a pool and watch this byte.
    """
    return getattr(_worker, "abandoned", bytearray(1))


def awaited(future: Any) -> Any:
    """Return a future's result. It polls, as on Windows Ctrl-C cannot interrupt a long wait."""
    from concurrent.futures import wait

    while not future.done():
        wait([future], WAIT_SECONDS)
    return future.result()


def in_order(
    submit: Work, items: Iterable[Any], ahead: int, result: Work = awaited
) -> Iterator[Any]:
    """Yield the `result` of each future that `submit` makes, with at most `ahead` pending."""
    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield result(pending.popleft())
    while pending:
        yield result(pending.popleft())


@contextmanager
def thread_pool(work: Work, jobs: int | None = None) -> Iterator[Mapper]:
    """Yield a mapper on `jobs` threads. Inside another pool's worker, it stays on that thread."""
    if hasattr(_worker, "abandoned"):
        yield partial(map, work)
        return
    from concurrent.futures import ThreadPoolExecutor

    jobs = jobs or cores()
    pool, abandoned = ThreadPoolExecutor(jobs), bytearray(1)

    def submit(item: Any) -> Any:
        return pool.submit(on_one_core, work, item, abandoned)

    # OpenBLAS has one limit for the process, which the thread that set it must restore. So it is
    # set here, around the workers, as well as in each of them for a BLAS with a limit per thread.
    with one_core():
        try:
            yield partial(in_order, submit, ahead=4 * jobs)
        finally:
            abandoned[0] = 1
            pool.shutdown(wait=False, cancel_futures=True)
