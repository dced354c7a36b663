"""One pass over a bag: pair its images, complete them on worker threads, and write everything in time order."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from ntrans_ros.bags.bag import Record
from ntrans_ros.bags.completing import Completing, Pair
from ntrans_ros.bags.job import Summary
from ntrans_ros.bags.types import decode
from ntrans_ros.errors import NTransError
from ntrans_ros.messages.protocols import AnyImage
from ntrans_ros.stream.intake import Capture, Intake

_MOST_WAITING_BYTES = 2**27
_MOST_WAITING_ITEMS = 20_000


class Pump:
    """A pair's new messages follow the message that settled the pair, so originals wait behind unfinished pairs.

    On a CPU, whole frames side by side keep the cores busier than one frame's operators can.
    """

    def __init__(
        self, completing: Completing, write: Callable[[Record], None], summary: Summary, *, slop: float, queue_size: int
    ) -> None:
        self._completing, self._write, self._summary = completing, write, summary
        self.intake = Intake(self._take_capture, lambda: self._now, slop=slop, queue_size=queue_size)
        self.intake.expect_masks(queue_size if summary.inputs.mask else 0)
        self._pool, self._in_order = ThreadPoolExecutor(completing.workers), ThreadPoolExecutor(1)
        self._waiting: deque[Record | Pair] = deque()
        self._waiting_bytes = self._waiting_pairs = self._now = 0
        self._batch: list[Pair] = []
        self._submitted: dict[Pair, Future[Future[None]]] = {}
        self._last_colour: AnyImage | None = None
        self._wordings: dict[str, str] = {}

    def run(self, records: Iterable[Record], *, keep_originals: bool) -> None:
        """Process the records, and fill in the summary."""
        most_pairs = 2 * self._completing.workers * self._completing.batch
        try:
            for record in records:
                self._now = record.time
                if keep_originals:
                    self._waiting.append(record)
                    self._waiting_bytes += len(record.data)
                self._inspect(record)
                while self._waiting and (
                    isinstance(self._waiting[0], Record)
                    or self._waiting_pairs > most_pairs
                    or self._waiting_bytes > _MOST_WAITING_BYTES
                    or len(self._waiting) > _MOST_WAITING_ITEMS
                ):
                    self._write_oldest()
            self.intake.pairer.finish()
            while self._waiting:
                self._write_oldest()
        finally:
            self._in_order.shutdown(cancel_futures=True)
            self._pool.shutdown(cancel_futures=True)

    def _inspect(self, record: Record) -> None:
        name, inputs = record.topic.name, self._summary.inputs
        if name not in inputs:
            return
        try:
            message = decode(record.data, record.topic.type)
        except NTransError as error:
            self._note(f"{name}: {error}")
            return
        if name == inputs.rgb:
            self._summary.colour_images += 1
            self.intake.pairer.add_colour(message)
        elif name == inputs.depth:
            self._summary.depth_images += 1
            self.intake.pairer.add_depth(message)
        elif name == inputs.mask:
            self._summary.masks += 1
            self.intake.add_mask(message)
        if name == inputs.rgb_info:
            self.intake.set_colour_info(message)
        if name == inputs.depth_info:  # both images may have the same one
            self.intake.set_depth_info(message)

    def _take_capture(self, capture: Capture) -> None:
        summary = self._summary
        pair = Pair(summary.pairs, self._now, capture)
        self._waiting.append(pair)
        self._waiting_pairs += 1
        if capture.mask is not None:
            summary.masks_used += 1
            self._submit([pair])
            return
        self._completing.exports.announce(pair.number, pair.time)
        summary.pairs += 1
        summary.colour_images_used += capture.colour is not self._last_colour
        self._last_colour = capture.colour
        self._batch.append(pair)
        if len(self._batch) == self._completing.batch:
            self._submit_batch()

    def _submit_batch(self) -> None:
        self._submit(self._batch)
        self._batch = []

    def _submit(self, pairs: list[Pair]) -> None:
        inferred = self._pool.submit(self._completing.infer, pairs)

        def update(pair: Pair) -> Future[None]:
            inferred.result()
            self._completing.update(pair)
            return self._pool.submit(self._completing.make_outputs, pair)

        self._submitted |= {pair: self._in_order.submit(update, pair) for pair in pairs}

    def _write_oldest(self) -> None:
        oldest = self._waiting.popleft()
        if isinstance(oldest, Record):
            self._waiting_bytes -= len(oldest.data)
            self._write(oldest)
            return
        if oldest not in self._submitted:
            self._submit_batch()
        self._submitted.pop(oldest).result().result()
        self._waiting_pairs -= 1
        for record in oldest.records:
            self._write(record)
        for note in oldest.notes:
            self._note(note)
        if oldest.result and oldest.capture.mask is None:
            self._summary.completed += 1
            self._summary.filled += oldest.result.filled_share

    def _note(self, note: str) -> None:
        """Notes that differ only in their numbers are counted under the first."""
        self._summary.notes[self._wordings.setdefault(re.sub(r"[\d.]+", "", note), note)] += 1
