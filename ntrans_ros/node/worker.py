"""A thread that works on the newest jobs."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

Job = TypeVar("Job")


class Worker(Generic[Job]):
    """When more than `backlog` jobs wait, the oldest is dropped, so latency does not grow under overload."""

    def __init__(self, work: Callable[[Job], None], *, max_rate: float = 0.0, backlog: int = 1) -> None:
        self._work = work
        self._period = 1 / max_rate if max_rate else 0.0
        self._changed = threading.Condition()
        self._waiting: deque[Job] = deque(maxlen=backlog)
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="ntrans-worker", daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> bool:
        """Hand a job over, without waiting. Returns whether an earlier one was dropped for it."""
        with self._changed:
            dropped = len(self._waiting) == self._waiting.maxlen
            self._waiting.append(job)
            self._changed.notify()
        return dropped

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
                self._changed.wait_for(lambda: self._stopping or bool(self._waiting))
                if self._stopping:
                    return
                job = self._waiting.popleft()
            next_start = time.monotonic() + self._period
            self._work(job)
