"""From a bag's pairs to the new messages. It runs on worker threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.bags.bag import Record, Topic
from ntrans_ros.bags.exports import Exports
from ntrans_ros.bags.types import BagMessages, encode
from ntrans_ros.errors import NTransError, UnusableStreamError
from ntrans_ros.inference.completer import Completer
from ntrans_ros.inference.completion import Completion
from ntrans_ros.messages.frames import Capture, FindPose, read_frame
from ntrans_ros.messages.products import Products
from ntrans_ros.messages.transports import decode_mask
from ntrans_ros.stream.settings import Settings

BATCH = {"cpu": 1, "cuda": 8}


class Pair(NamedTuple):
    """`time` is when its later image was recorded."""

    number: int
    time: int
    capture: Capture


@dataclass
class Outcome:
    """What one pair gave. `filled` is None if it could not be completed."""

    records: list[Record] = field(default_factory=list)
    filled: float | None = None
    notes: list[str] = field(default_factory=list)


class Completing:
    """On a CPU, whole frames side by side keep the cores busier than one frame's operators can."""

    def __init__(self, settings: Settings, outputs: Mapping[str, Topic], find_pose: FindPose, exports: Exports) -> None:
        self._completer = Completer(
            settings.device, weights=settings.weights, threads=1, **vars(settings.completer_options())
        )
        self._settings, self._outputs, self._find_pose, self.exports = settings, outputs, find_pose, exports
        self.device = self._completer.device
        self.workers, self.batch = settings.threads, BATCH[self.device.partition(":")[0]]

    def complete(self, pairs: Sequence[Pair]) -> list[Outcome]:
        """One outcome for each pair. A fault of one frame is noted there."""
        outcomes = {pair.number: Outcome() for pair in pairs}
        frames = [(pair, frame) for pair in pairs if (frame := self._read(pair, outcomes[pair.number]))]
        for _, of_one_size in groupby(frames, key=lambda item: item[1][0].shape):
            batch = list(of_one_size)
            arrays = [frame for _, frame in batch]
            # A GPU keeps one graph for each shape, so a short batch is filled up.
            completions = self._completer.complete_batch(arrays + arrays[-1:] * (self.batch - len(arrays)))
            for (pair, (rgb, _)), completion in zip(batch, completions, strict=False):
                self._make(pair, self._products(pair, rgb, completion), outcomes[pair.number])
        return list(outcomes.values())

    def remove(self, pair: Pair) -> list[Outcome]:
        """The outcome of a pair with its mask."""
        outcome = Outcome()
        try:
            rgb, metres = read_frame(pair.capture, self._settings, self._find_pose)
            completion = self._completer.complete(rgb, metres, remove=decode_mask(pair.capture.mask))
        except UnusableStreamError:
            raise
        except NTransError as error:
            outcome.notes.append(f"mask not used: {error}")
        else:
            outcome.records = self._records(pair, self._products(pair, rgb, completion))
        return [outcome]

    def _products(self, pair: Pair, rgb: Array, completion: Completion) -> Products:
        return Products(pair.capture, rgb, completion, self._settings, BagMessages(), self._find_pose)

    def _read(self, pair: Pair, outcome: Outcome) -> tuple[Array, Array] | None:
        try:
            frame = read_frame(pair.capture, self._settings, self._find_pose)
        except UnusableStreamError:
            raise
        except NTransError as error:
            outcome.notes.append(f"not completed: {error}")
            return None
        if doubt := pair.capture.registration_doubt():
            outcome.notes.append(f"taken as aligned by the driver, though {doubt}")
        return frame

    def _make(self, pair: Pair, products: Products, outcome: Outcome) -> None:
        measured = products.completion.measured
        outcome.filled = 1 - np.count_nonzero(measured) / measured.size if measured.any() else 0.0
        if not measured.any():
            outcome.notes.append("the sensor is blind, so the depth is NaN (see the parameter min_valid_fraction)")
        outcome.records = self._records(pair, products)
        self.exports.add(pair.number, pair.time, products)

    def _records(self, pair: Pair, products: Products) -> list[Record]:
        records = []
        for name in filter(self._outputs.__contains__, products.available()):
            try:
                records.append(Record(self._outputs[name], pair.time, encode(products.make(name))))
            except NTransError as error:
                raise UnusableStreamError(f"cannot make {name}: {error}") from error
        return records
