"""A thread that always works on the newest job."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

Job = TypeVar("Job")


class Worker(Generic[Job]):
    """A job that is still waiting when the next one comes is dropped, so latency does not grow under overload."""

    def __init__(self, work: Callable[[Job], None], *, max_rate: float = 0.0) -> None:
        self._work = work
        self._period = 1 / max_rate if max_rate else 0.0
        self._changed = threading.Condition()
        self._waiting: Job | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="ntrans-inference", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> bool:
        """Hand a job over, without waiting. Returns whether an earlier one was dropped for it."""
        with self._changed:
            dropped, self._waiting = self._waiting, job
            self._changed.notify()
        return dropped is not None

    def stop(self) -> None:
        """Finish the job at hand, and end the thread."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        next_start = 0.0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopping, timeout=max(0.0, next_start - time.monotonic()))
                self._changed.wait_for(lambda: self._stopping or self._waiting is not None)
                job, self._waiting = self._waiting, None
            if self._stopping or job is None:
                return
            next_start = time.monotonic() + self._period
            self._work(job)
