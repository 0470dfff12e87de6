"""Running an experiment's tasks on a Dask cluster, and giving up soon if the cluster fails."""

import asyncio
import logging
import pickle
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker

from ..errors import AssocError
from ..threads import Mapper, Work, in_order, on_one_core

CONNECT_SECONDS = 5
ANSWER_SECONDS = 20  # for the scheduler to answer a question
FIRST_WORKER_SECONDS = 60
NEXT_WORKER_SECONDS = 10  # enough for Dask to restart a worker that has died
CHECK_SECONDS = 1
TASKS_AHEAD = 2048  # enough to keep a large cluster busy; each result is a few counts

SAME_VERSIONS = "Install the same versions of Python, Dask and assoc on the whole cluster."


@contextmanager
def cluster(work: Work, address: str) -> Iterator[Mapper]:
    """Yield a function that maps `work` over tasks on the cluster. A lost task is done again."""
    with quiet_loggers(), warnings.catch_warnings(), shipping_local_code():
        warnings.filterwarnings("ignore", "Mismatched versions|Sending large graph")
        connection = Connection(address)
        try:
            with connection.reporting_failure():
                connection.wait_for_workers()
                # As a task's result, the networks travel once, and outlive any one worker.
                shared = connection.client.submit(unpack, pack(work), pure=False)
            yield partial(connection.map, shared)
        finally:
            with suppress(OSError):
                connection.client.close(timeout=CONNECT_SECONDS)


@contextmanager
def quiet_loggers() -> Iterator[None]:
    """Silence Dask for a while, as it logs a traceback for each failure that we report."""
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield


class Connection:
    """A Dask client that watches the scheduler and the workers while it waits."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._checked_workers: set[str] = set()
        self.client: Any
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise AssocError(
                f"Cannot reach a Dask scheduler at {address}. Check that `dask scheduler` is "
                "running there, and that the address is like tcp://127.0.0.1:8786."
            ) from error
        except Exception as error:  # Distant versions of Dask fail before they can be compared.
            raise AssocError(
                f"The scheduler at {address} does not understand this run's Dask "
                f"{metadata.version('distributed')} ({error}). {SAME_VERSIONS}"
            ) from error
        # Each wait that timed out would print a traceback when the client's own loop closes.
        self.client.loop.add_callback(
            lambda: asyncio.get_running_loop().set_exception_handler(lambda *_: None)
        )

    def map(self, shared: Any, tasks: Iterable[Any]) -> Iterator[Any]:
        """Yield, in order, what the work that the future `shared` holds makes of each task."""

        def submit(task: Any) -> Any:
            return self.client.submit(run_packed, shared, pack(task), pure=False)

        with self.reporting_failure():
            yield from in_order(submit, tasks, TASKS_AHEAD, self._result)

    def wait_for_workers(self) -> None:
        """Return once the cluster has a worker, and check the versions of any that are new."""
        had_workers = bool(self._checked_workers)
        deadline = time.monotonic() + (NEXT_WORKER_SECONDS if had_workers else FIRST_WORKER_SECONDS)
        while not (workers := set(self._ask(self.client.nthreads))):
            if time.monotonic() > deadline:
                problem = "has lost its last worker" if had_workers else "has no workers"
                raise AssocError(
                    f"The cluster at {self.address} {problem}. "
                    f"Start one with `dask worker {self.address}`, and run again."
                )
            time.sleep(CHECK_SECONDS / 4)
        if not workers <= self._checked_workers:
            # This sends no code, which could crash a worker on another Python.
            check_versions(self._ask(partial(self.client.get_versions, packages=["assoc_cli"])))
            self._checked_workers |= workers

    @contextmanager
    def reporting_failure(self) -> Iterator[None]:
        """Turn Dask's many ways of failing into one error each. A task's own error passes."""
        try:
            yield
        except KilledWorker as error:
            self.wait_for_workers()  # One that has just joined may have other versions.
            raise AssocError(
                f"Workers of the cluster at {self.address} died on the same task, again and again. "
                "Give them more memory, or use smaller networks."
            ) from error
        except Exception as error:
            if isinstance(error, CancelledError) or self.client.status != "running":
                raise self._scheduler_lost() from error
            raise

    def _result(self, future: Any) -> Any:
        # Dask itself would wait for ever on a silent scheduler, or for a worker to come.
        while True:
            try:
                return future.result(timeout=CHECK_SECONDS)
            except OSError:  # a timeout or a broken connection, unless the task itself raised it
                if future.status == "error":
                    raise
            self.wait_for_workers()

    def _ask(self, question: Callable[[], Any]) -> Any:
        try:
            return self.client.sync(question, callback_timeout=ANSWER_SECONDS)
        except OSError as error:
            raise self._scheduler_lost() from error

    def _scheduler_lost(self) -> AssocError:
        return AssocError(
            f"The Dask scheduler at {self.address} stopped answering before the work was done. "
            "Start it again, and run again."
        )


def check_versions(versions: dict[str, Any]) -> None:
    """Refuse a scheduler or worker whose Python, Dask or assoc is not this process's.

    Args:
        versions: what `Client.get_versions` returns.
    """
    ours = _versions(versions["client"])
    members = {"The scheduler": versions["scheduler"]}
    members |= {f"The worker at {address}": each for address, each in versions["workers"].items()}
    for member, reported in members.items():
        for name, version in _versions(reported).items():
            if version != ours[name]:
                found, own = (f"{name} {v}" if v else f"no {name}" for v in (version, ours[name]))
                raise AssocError(f"{member} has {found}, and this run has {own}. {SAME_VERSIONS}")


def _versions(reported: dict[str, Any]) -> dict[str, str | None]:
    packages = reported["packages"]
    return {
        "Python": ".".join(reported["host"]["python"].split(".")[:2]),
        "Dask": packages.get("distributed"),
        "assoc": packages.get("assoc_cli"),
    }


# Sending the user's own code along with the tasks


@contextmanager
def shipping_local_code() -> Iterator[None]:
    """Make `pack` include the functions of modules that are not installed, as workers lack them.

    cloudpickle does so unasked only for lambdas, and for the functions of a script or notebook.
    """
    already = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name not in already and _is_local(name, module):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def pack(value: Any) -> bytes:
    """Turn a value into bytes, which the scheduler passes on without looking inside."""
    try:
        return cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError) as error:
        raise AssocError(
            f"The function in `rule=` cannot be sent to the cluster: {error}. "
            "Keep open files, locks and connections out of it."
        ) from error


def unpack(data: bytes) -> Any:
    """Undo `pack`, on a worker."""
    try:
        return pickle.loads(data)
    except ImportError as error:
        raise AssocError(f"A worker cannot import {error.name}. Install it there.") from error


def run_packed(work: Work, task: bytes) -> Any:
    """Do one packed task, on a worker."""
    return on_one_core(work, unpack(task))


def _is_local(name: str, module: Any) -> bool:
    """Tell whether a module is a Python file of the user's own, and not part of a library."""
    if type(module) is not ModuleType or module.__name__ != name:
        return False
    path, package = Path(vars(module).get("__file__") or ""), name.partition(".")[0]
    return (
        path.suffix == ".py"
        and package not in (*sys.stdlib_module_names, "assoc_cli")
        and not {"site-packages", "dist-packages"} & set(path.parts)
    )
