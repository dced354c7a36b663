"""Pairing each depth image with the colour image nearest in time. Stamps are in nanoseconds."""

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Generic, NamedTuple, Protocol, TypeVar

Item = TypeVar("Item")

QUEUE_SIZE = 15
_SURELY_SIMULTANEOUS = 5_000_000  # half a period at 100 Hz; serves until a period has been seen


class Stamped(NamedTuple):
    """Anything, with its time."""

    stamp: int
    item: object


class Synchroniser(Protocol):
    """Finds a depth image's nearest colour image among the recent ones."""

    def add_colour(self, colour: Stamped) -> None:
        """Keep a colour image for later depth images."""

    def match(self, depth: Stamped, tolerance: int) -> Stamped | None:
        """The nearest kept colour image, if it is within the tolerance."""


class PlainSynchroniser:
    """The synchroniser for machines without message_filters."""

    def __init__(self, queue_size: int = QUEUE_SIZE) -> None:
        self._colours: deque[Stamped] = deque(maxlen=queue_size)

    def add_colour(self, colour: Stamped) -> None:
        self._colours.append(colour)

    def match(self, depth: Stamped, tolerance: int) -> Stamped | None:
        while len(self._colours) > 1 and self._colours[1].stamp <= depth.stamp:
            self._colours.popleft()  # later depth images are nearer to the next one too
        near = [colour for colour in self._colours if abs(colour.stamp - depth.stamp) <= tolerance]
        return min(near, key=lambda colour: abs(colour.stamp - depth.stamp), default=None)


class Pairer(Generic[Item]):
    """Holds each depth image until no nearer colour image can come, then hands the pair over."""

    def __init__(
        self,
        on_pair: Callable[[Item, Item], None],
        *,
        slop: float = 0.0,
        synchroniser: Callable[[], Synchroniser] | None = None,
        queue_size: int = QUEUE_SIZE,
    ) -> None:
        """`slop` is the largest gap in seconds; 0 stands for half the faster stream's period.

        One stream may arrive `queue_size` images ahead of the other.
        """
        self._on_pair, self._slop, self._queue_size = on_pair, round(slop * 1e9), queue_size
        self._new_synchroniser = synchroniser or partial(PlainSynchroniser, queue_size)
        self._start_afresh()

    def add_colour(self, stamp: int, colour: Item) -> None:
        """Take a colour image."""
        if self._colour_stamps and stamp <= self._colour_stamps[-1]:
            self._start_afresh()
        self._colour_stamps.append(stamp)
        self._synchroniser.add_colour(Stamped(stamp, colour))
        self._settle()

    def add_depth(self, stamp: int, depth: Item) -> None:
        """Take a depth image."""
        if self._depth_stamps and stamp <= self._depth_stamps[-1]:
            self._start_afresh()
        self._depth_stamps.append(stamp)
        self._waiting.append(Stamped(stamp, depth))
        self._settle()

    def finish(self) -> None:
        """Pair the depth images that still wait, because no more colour will come."""
        self._settle(final=True)

    def offset(self) -> float | None:
        """Seconds from the newest colour image to the newest depth image."""
        if not (self._colour_stamps and self._depth_stamps):
            return None
        return (self._depth_stamps[-1] - self._colour_stamps[-1]) / 1e9

    def _start_afresh(self) -> None:
        self._synchroniser = self._new_synchroniser()
        self._colour_stamps: deque[int] = deque(maxlen=QUEUE_SIZE)
        self._depth_stamps: deque[int] = deque(maxlen=QUEUE_SIZE)
        self._waiting: deque[Stamped] = deque(maxlen=self._queue_size)

    def _settle(self, *, final: bool = False) -> None:
        periods = [_period(stamps) for stamps in (self._colour_stamps, self._depth_stamps) if len(stamps) > 1]
        half_period = min(periods) // 2 if periods else _SURELY_SIMULTANEOUS
        while self._waiting and self._colour_stamps:
            depth = self._waiting[0]
            if self._colour_stamps[-1] < depth.stamp - half_period and not final:
                return  # the next colour image may be nearer
            colour = self._synchroniser.match(depth, self._slop or half_period)
            if colour is None and not periods and not final:
                return  # the tolerance is not known yet
            self._waiting.popleft()
            if colour is not None:
                self._on_pair(colour.item, depth.item)  # type: ignore[arg-type]


def _period(stamps: deque[int]) -> int:
    """The lower quartile of the intervals, which lost frames do not lengthen."""
    intervals = sorted(later - earlier for earlier, later in pairwise(stamps))
    return intervals[len(intervals) // 4]
