"""One pass over a bag: pair its images, complete them on worker threads, and write everything in time order."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ntrans_ros.bags.bag import Record
from ntrans_ros.bags.completing import Completing, Outcome, Pair
from ntrans_ros.bags.job import Summary
from ntrans_ros.bags.types import decode
from ntrans_ros.errors import NTransError
from ntrans_ros.messages.frames import Capture, stamp_of
from ntrans_ros.stream.masks import MaskMatcher
from ntrans_ros.stream.pairing import Pairer

_MOST_WAITING_BYTES = 2**27
_MOST_WAITING_ITEMS = 20_000


class _Batch:
    def __init__(self) -> None:
        self.pairs: list[Pair] = []
        self.outcomes: Future[list[Outcome]] | None = None


class Pump:
    """A pair's new messages follow the message that settled the pair, so originals wait behind unfinished pairs."""

    def __init__(
        self,
        completing: Completing,
        write: Callable[[Record], None],
        summary: Summary,
        *,
        infos: dict[str | None, Any],
        slop: float,
        queue_size: int,
    ) -> None:
        """`infos` holds the CameraInfo, or None, that each camera_info topic starts with."""
        self._completing, self._write, self._summary, self._infos = completing, write, summary, infos
        self.pairer: Pairer[Any] = Pairer(self._take_pair, slop=slop, queue_size=queue_size)
        self._masks = MaskMatcher(self._take_mask, queue_size)
        self._pool = ThreadPoolExecutor(completing.workers)
        self._waiting: deque[Record | tuple[_Batch, int]] = deque()
        self._waiting_bytes = self._waiting_pairs = self._now = 0
        self._batch, self._last_colour = _Batch(), None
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
            self.pairer.finish()
            while self._waiting:
                self._write_oldest()
        finally:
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
            self.pairer.add_colour(stamp_of(message), message)
        elif name == inputs.depth:
            self._summary.depth_images += 1
            self.pairer.add_depth(stamp_of(message), message)
        elif name == inputs.mask:
            self._summary.masks += 1
            self._masks.add_mask(stamp_of(message), message)
        else:
            self._infos[name] = message

    def _take_pair(self, colour: Any, depth: Any) -> None:
        summary, batch = self._summary, self._batch
        infos = self._infos[summary.inputs.rgb_info], self._infos[summary.inputs.depth_info]
        self._completing.exports.announce(summary.pairs, self._now)
        self._waiting.append((batch, len(batch.pairs)))
        capture = Capture(colour, depth, *infos)
        batch.pairs.append(Pair(summary.pairs, self._now, capture))
        self._waiting_pairs += 1
        summary.pairs += 1
        summary.colour_images_used += colour is not self._last_colour
        self._last_colour = colour
        if len(batch.pairs) == self._completing.batch:
            self._submit()
        if summary.inputs.mask:
            self._masks.add_frame(capture.stamps(), capture)

    def _take_mask(self, capture: Capture, mask: Any) -> None:
        batch = _Batch()
        batch.outcomes = self._pool.submit(self._completing.remove, Pair(0, self._now, capture._replace(mask=mask)))
        self._waiting.append((batch, 0))
        self._waiting_pairs += 1
        self._summary.masks_used += 1

    def _submit(self) -> Future[list[Outcome]]:
        batch, self._batch = self._batch, _Batch()
        batch.outcomes = self._pool.submit(self._completing.complete, batch.pairs)
        return batch.outcomes

    def _write_oldest(self) -> None:
        oldest = self._waiting.popleft()
        if isinstance(oldest, Record):
            self._waiting_bytes -= len(oldest.data)
            self._write(oldest)
            return
        batch, place = oldest
        outcome = (batch.outcomes or self._submit()).result()[place]
        self._waiting_pairs -= 1
        for record in outcome.records:
            self._write(record)
        for note in outcome.notes:
            self._note(note)
        self._summary.completed += outcome.filled is not None
        self._summary.filled += outcome.filled or 0.0

    def _note(self, note: str) -> None:
        """Notes that differ only in their numbers are counted under the first."""
        self._summary.notes[self._wordings.setdefault(re.sub(r"[\d.]+", "", note), note)] += 1
