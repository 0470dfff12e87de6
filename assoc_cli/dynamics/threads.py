"""Spreading work over the cores, with BLAS held to one thread so that the two never compete."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()
_lock = threading.Lock()
_limits = ExitStack()
_holders = 0


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas(scipy_is_loaded: bool) -> Any:
    """SciPy brings a BLAS of its own, so the search is made again once it is there."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_core() -> Iterator[None]:
    """Keep the calling thread's work on one core, which also makes BLAS's rounding repeatable.

    BLAS's setting belongs to the process, so it is restored only when the last holder leaves.
    """
    global _holders
    with _lock:
        blas = _blas("scipy.linalg" in sys.modules)
        if any(library.num_threads != 1 for library in blas.lib_controllers):
            _limits.enter_context(blas.limit(limits=1))
        _holders += 1
    was_busy, _worker.busy = getattr(_worker, "busy", False), True
    try:
        yield
    finally:
        _worker.busy = was_busy
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()


def on_one_core(work: Callable[[Item], Result], item: Item) -> Result:
    with one_core():
        return work(item)


def in_order(submit: Callable[[Item], Any], items: Iterable[Item], ahead: int) -> Iterator[Any]:
    """The results of the futures that `submit` makes, with at most `ahead` of them pending."""
    pending: deque[Any] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None
) -> Iterator[Result]:
    """Like `map`, on `jobs` threads. Inside another `thread_map` it adds no threads."""
    if getattr(_worker, "busy", False):
        yield from map(work, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    jobs = jobs or cores()
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from in_order(lambda item: pool.submit(on_one_core, work, item), items, 4 * jobs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
