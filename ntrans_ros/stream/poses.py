"""Where frames of reference are over time, by one rule for the node's TF and for a bag's."""

import math
import threading
import time
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.pose import IDENTITY, Pose
from ntrans_ros.messages.protocols import TransformStamped, stamp_of
from ntrans_ros.stream.intake import Capture

TF_MESSAGE = "tf2_msgs/msg/TFMessage"
PATIENCE = 500_000_000
"""Nanoseconds after its images that a live transform may come."""
MEMORY = 10_000_000_000
"""Nanoseconds between the arrivals of a transform and of the images that it may serve."""
_START_UP = 10_000_000_000  # later, frames that nothing links are not waited for
_DISORDER = 500_000_000  # a stamp that goes back by more than this is a jump in time
_NUMBERS = 7  # x, y, z, qx, qy, qz, qw


class NoPoseError(NTransError):
    """TF cannot say where a frame was. The message says why."""


class PoseGapError(NoPoseError):
    """The frames are linked, but not at this time."""


def tf_topics(names: Iterable[str], near: Iterable[str]) -> dict[str, int]:
    """The `tf` and `tf_static` topics in the namespaces that hold any name in `near`, ranked by their depth."""
    near, ranks = list(near), {}
    for name in names:
        namespace, _, last = name.rpartition("/")
        if last in ("tf", "tf_static") and (not namespace or any(each.startswith(f"{namespace}/") for each in near)):
            ranks[name] = namespace.count("/")
    return ranks


@dataclass
class _Run:
    """A moving frame's transforms between two jumps in time, in the order of their stamps."""

    parent: str
    stamps: "array[int]" = field(default_factory=lambda: array("q"))
    received: "array[int]" = field(default_factory=lambda: array("q"))
    numbers: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, stamp: int, received: int, numbers: list[float]) -> None:
        place = bisect_left(self.stamps, stamp)
        if place == len(self.stamps) or self.stamps[place] != stamp:  # as in tf2, the first of a stamp stands
            self.stamps.insert(place, stamp)
            self.received.insert(place, received)
            self.numbers[place * _NUMBERS : place * _NUMBERS] = array("d", numbers)

    def forget(self, before: int) -> None:
        count = min(bisect_left(self.received, before), len(self.stamps) - 1)
        del self.stamps[:count], self.received[:count], self.numbers[: count * _NUMBERS]

    def place_for(self, capture: Capture) -> int | None:
        """The first transform that is not before the capture's stamp, if the run covers that stamp."""
        if not (stamp := capture.stamp):  # as in tf2, no stamp means the newest
            return max(0, bisect_left(self.received, capture.received + 1) - 1)
        return bisect_left(self.stamps, stamp) if self.stamps[0] <= stamp <= self.stamps[-1] else None

    def pose(self, place: int, stamp: int) -> Pose:
        after = np.array(self.numbers[place * _NUMBERS : (place + 1) * _NUMBERS])
        if stamp in (0, self.stamps[place]):
            return Pose.from_numbers(after)
        before = np.array(self.numbers[(place - 1) * _NUMBERS : place * _NUMBERS])
        share = (stamp - self.stamps[place - 1]) / (self.stamps[place] - self.stamps[place - 1])
        return Pose.between(before, after, share)


@dataclass
class _Link:
    """How a frame hangs on its parent."""

    rank: int
    parent: str
    fixed: Pose | None = None
    runs: list[_Run] = field(default_factory=list)

    def at(self, child: str, capture: Capture) -> Pose:
        """After a jump in time a stamp comes twice, so a transform must also have arrived with the images."""
        if not self.runs and self.fixed is not None:
            return self.fixed
        current, void_before = self._run_at(capture), capture.epoch_began - _DISORDER
        candidates = []
        for run in self.runs:
            ended_with_the_jump = run.received[0] < void_before <= current.received[0]
            if (
                run.parent == current.parent
                and not ended_with_the_jump
                and (place := run.place_for(capture)) is not None
            ):
                gap = abs(run.received[place] - capture.received)
                if gap <= MEMORY and run.received[place] >= void_before:
                    candidates.append((gap, place, run))
        stamp = capture.stamp
        if candidates:
            _, place, run = min(candidates, key=lambda candidate: candidate[0])
            return run.pose(place, stamp)
        stamps, link = current.stamps, f"the transform from {current.parent!r} to {child!r}"
        if stamp > stamps[-1]:
            raise PoseGapError(
                f"{link} is late: its newest stamp is {(stamp - stamps[-1]) / 1e9:.3f} s before the image's"
            )
        if stamp < stamps[0]:
            raise PoseGapError(f"{link} begins {(stamps[0] - stamp) / 1e9:.3f} s after the image's stamp")
        raise PoseGapError(f"{link} has the image's stamp only from long before, or from before time jumped back")

    def parent_at(self, capture: Capture | None) -> str:
        return self._run_at(capture).parent if capture and self.runs else self.parent

    def _run_at(self, capture: Capture) -> _Run:
        return next((run for run in reversed(self.runs) if run.received[0] <= capture.received), self.runs[0])


class Poses:
    """A tree of frames with its history. Any thread may add and ask."""

    def __init__(self, *, live: bool = False) -> None:
        """A live one runs on `time.monotonic_ns`: it waits for late transforms, and forgets old ones."""
        self._live, self._started = live, time.monotonic_ns()
        self._links: dict[str, _Link] = {}
        self._changed = threading.Condition()

    def add(self, transforms: Iterable[TransformStamped], received: int, *, static: bool, rank: int = 0) -> None:
        """Take a message's transforms. As in tf2, an invalid one is ignored.

        Args:
            transforms: Those of one TFMessage.
            received: When it arrived, on the clock of `Capture.received`.
            static: Whether it came on a `tf_static` topic.
            rank: From `tf_topics`. Of several topics that place one frame, the highest counts.
        """
        with self._changed:
            for each in transforms:
                at, turn = each.transform.translation, each.transform.rotation
                numbers = [at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w]
                parent, child = each.header.frame_id.lstrip("/"), each.child_frame_id.lstrip("/")
                if not (math.hypot(*numbers) < 1e12 and abs(math.hypot(*numbers[3:]) - 1) <= 0.02 and parent != child):
                    continue
                link = self._links.get(child)
                if link is None or link.rank < rank:
                    link = self._links[child] = _Link(rank, parent)
                if link.rank > rank:
                    continue
                link.parent = parent
                if static:
                    link.fixed = Pose.from_numbers(np.array(numbers))
                else:
                    self._extend(link, stamp_of(each), received, numbers)
            self._changed.notify_all()

    def find(self, parent: str, child: str, capture: Capture, *, wait: bool = True) -> Pose:
        """The child's pose in the parent at the capture's stamp.

        Args:
            parent: A frame's name.
            child: Another's.
            capture: The images whose time it is.
            wait: Whether to wait for a live transform, until PATIENCE after the images came.

        Raises:
            NoPoseError: If nothing links the frames; PoseGapError if nothing does at this time.
        """
        with self._changed:
            while True:
                try:
                    up, down = self._path(parent, child, capture)
                    return _joined(*([self._links[name].at(name, capture) for name in side] for side in (up, down)))
                except NoPoseError as error:
                    left = capture.received + PATIENCE - time.monotonic_ns()
                    may_come = isinstance(error, PoseGapError) or capture.received < self._started + _START_UP
                    if not (wait and self._live and may_come and left > 0):
                        raise
                    self._changed.wait(left / 1e9)

    def fixed(self, parent: str, child: str) -> Pose | None:
        """The child's pose in the parent, if static transforms alone link them."""
        with self._changed:
            try:
                sides = [[self._links[name] for name in side] for side in self._path(parent, child, None)]
            except NoPoseError:
                return None
            if any(link.runs for side in sides for link in side):
                return None
            return _joined(*([link.fixed or IDENTITY for link in side] for side in sides))

    def _extend(self, link: _Link, stamp: int, received: int, numbers: list[float]) -> None:
        runs = link.runs
        if not runs or runs[-1].parent != link.parent or stamp < runs[-1].stamps[-1] - _DISORDER:
            runs.append(_Run(link.parent))
        runs[-1].add(stamp, received, numbers)
        if self._live and runs[0].received[0] < received - 2 * MEMORY:
            link.runs = [run for run in runs[:-1] if run.received[-1] >= received - MEMORY] + runs[-1:]
            link.runs[0].forget(received - MEMORY)

    def _path(self, parent: str, child: str, capture: Capture | None) -> tuple[list[str], list[str]]:
        """The frames from each of the two up to their nearest shared ancestor, which is left out."""
        up, down = self._ancestry(parent, capture), self._ancestry(child, capture)
        shared = next((name for name in down if name in up), None)
        if shared is None:
            raise NoPoseError(f"TF does not link {parent!r} to {child!r}")
        return up[: up.index(shared)], down[: down.index(shared)]

    def _ancestry(self, frame: str, capture: Capture | None) -> list[str]:
        names = [frame.lstrip("/")]
        while (link := self._links.get(names[-1])) and (parent := link.parent_at(capture)) not in names:
            names.append(parent)
        return names


def _joined(up: list[Pose], down: list[Pose]) -> Pose:
    """From the steps that lead from each of two frames to one ancestor, the second's pose in the first."""
    first = second = IDENTITY
    for step in up:
        first = step.after(first)
    for step in down:
        second = step.after(second)
    return first.inverse().after(second)
