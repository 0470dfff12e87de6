"""The thread that trains and recalls, so that the screen never waits for either."""

from collections.abc import Callable
from threading import Thread

from ..errors import AssocError
from ..network import Network
from ..threads import on_one_core
from .session import Job, Playback


class Worker(Thread):
    """Does one job, and then calls `on_done` from its own thread.

    Textual's workers will not do, as the app waits for them before it exits.

    Attributes:
        share: how much of the job is done, if it says.
        result: the job's result, or whatever it raised.
    """

    def __init__(self, job: Job, on_done: Callable[[], object]) -> None:
        super().__init__(daemon=True)
        self.job, self._on_done = job, on_done
        self.share: float | None = None
        self.result: Network | Playback | BaseException | None = None
        self._abandoned = bytearray(1)

    @property
    def is_abandoned(self) -> bool:
        """Whether it was told to stop, which leaves its result unfinished."""
        return bool(self._abandoned[0])

    def abandon(self) -> None:
        self._abandoned[0] = 1

    def run(self) -> None:
        try:
            self.result = on_one_core(self.job.work, self._report, self._abandoned)
        except MemoryError:
            self.result = AssocError("Out of memory. Use fewer patterns, or another rule.")
        except BaseException as error:  # for the app's own thread to show or raise
            self.result = error
        self._on_done()

    def _report(self, done: int, total: int | None) -> None:
        if self.is_abandoned:
            raise KeyboardInterrupt  # as a run does that is abandoned
        self.share = done / total if total else None
