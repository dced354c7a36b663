import queue
import threading

from ntrans_ros.node.worker import Worker


def test_a_busy_worker_takes_the_newest_job_next():
    started, gate = queue.Queue(), threading.Event()
    worker = Worker(lambda job: (started.put(job), gate.wait(10)))
    worker.submit(1)
    assert started.get(timeout=10) == 1
    for job in (2, 3, 4):
        worker.submit(job)
    gate.set()
    assert started.get(timeout=10) == 4
    worker.stop()
    assert started.empty()
