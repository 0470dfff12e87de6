"""Where an experiment's tasks run: on this machine's cores, or on a Dask cluster.

A task draws its random numbers from the seed and its own coordinates, and results are taken in
order, so neither the place nor the number of workers changes a digit.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from importlib.util import find_spec
from typing import Any

from ..errors import AssocError, check_count
from ..network import Progress
from ..threads import Mapper, Work, thread_pool


class Interrupted(KeyboardInterrupt):
    """An interrupt that carries the experiment's result, as far as its finished rows go."""

    def __init__(self, partial_result: Any) -> None:
        self.partial_result = partial_result


def workers(work: Work, jobs: int | None, scheduler: str | None) -> AbstractContextManager[Mapper]:
    """Open a function that maps `work` over tasks, lazily and in order."""
    check_count("jobs", jobs, 1, 1024)
    if scheduler is None:
        return thread_pool(work, jobs)
    if jobs is not None:
        raise AssocError(
            "`jobs=` counts local cores; with `scheduler=`, the cluster's workers run."
        )
    if find_spec("distributed") is None:
        raise AssocError(
            '`scheduler=` needs Dask. Install it with: pip install "dask[distributed]"'
        )
    from .cluster import cluster

    return cluster(work, scheduler)


def reporting(
    results: Iterable[Any], progress: Progress | None, total: int | None, done: int = 0
) -> Iterator[Any]:
    """Yield the `results`, and tell `progress` of each."""
    for count, result in enumerate(results, done + 1):
        if progress:
            progress(count, total)
        yield result
