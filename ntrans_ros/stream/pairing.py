"""Pairing each depth image with the colour image nearest in time. Stamps are in nanoseconds."""

from collections import deque
from collections.abc import Callable
from itertools import pairwise
from typing import Protocol

from ntrans_ros.messages.protocols import AnyDepth, AnyImage, as_cloud, stamp_of

QUEUE_SIZE = 15
_SURELY_SIMULTANEOUS = 5_000_000  # half a period at 100 Hz; serves until a period has been seen


class ImageCache(Protocol):
    """The recent colour images."""

    def add(self, image: AnyImage) -> None:
        """Keep an image for later depth images."""

    def around(self, stamp: int, tolerance: int) -> list[AnyImage]:
        """The kept images within the tolerance of a stamp. Stamps are asked for in order."""


class PlainCache:
    """The cache for bags, and for machines without message_filters."""

    def __init__(self, size: int) -> None:
        self._images: deque[AnyImage] = deque(maxlen=size)

    def add(self, image: AnyImage) -> None:
        self._images.append(image)

    def around(self, stamp: int, tolerance: int) -> list[AnyImage]:
        while len(self._images) > 1 and stamp_of(self._images[1]) <= stamp:
            self._images.popleft()  # later depth images are nearer to the next one too
        return [image for image in self._images if abs(stamp_of(image) - stamp) <= tolerance]


class Pairer:
    """Holds each depth image until no nearer colour image can come, then hands the pair over."""

    def __init__(
        self,
        on_pair: Callable[[AnyImage, AnyDepth], None],
        *,
        slop: float = 0.0,
        cache: Callable[[int], ImageCache] = PlainCache,
        queue_size: int = QUEUE_SIZE,
    ) -> None:
        """`slop` is the largest gap in seconds; 0 stands for half the faster stream's period, or half a lidar's.

        One stream may arrive `queue_size` images ahead of the other.
        """
        self._on_pair, self._slop, self._new_cache, self._queue_size = on_pair, round(slop * 1e9), cache, queue_size
        self.epoch = 0
        """How often time has jumped back."""
        self._colours = cache(queue_size)
        self._colour_stamps: deque[int] = deque(maxlen=QUEUE_SIZE)
        self._depth_stamps: deque[int] = deque(maxlen=QUEUE_SIZE)
        self._waiting: deque[AnyDepth] = deque(maxlen=queue_size)
        self._last_used: AnyImage | None = None

    def add_colour(self, colour: AnyImage) -> None:
        """Take a colour image."""
        self._note_stamp(self._colour_stamps, stamp_of(colour))
        self._colours.add(colour)
        self._settle()

    def add_depth(self, depth: AnyDepth) -> None:
        """Take a depth image or a cloud."""
        self._note_stamp(self._depth_stamps, stamp_of(depth))
        self._waiting.append(depth)
        self._settle()

    def finish(self) -> None:
        """Pair the depth images that still wait, because no more colour will come."""
        self._settle(final=True)

    def offset(self) -> float | None:
        """Seconds from the newest colour image to the newest depth image."""
        if not (self._colour_stamps and self._depth_stamps):
            return None
        return (self._depth_stamps[-1] - self._colour_stamps[-1]) / 1e9

    def _note_stamp(self, stamps: deque[int], stamp: int) -> None:
        """A repeated stamp is no jump in time, and no period either."""
        if stamps and stamp < stamps[-1]:
            self.finish()
            self.epoch += 1
            self._colours = self._new_cache(self._queue_size)
            for queue in (self._colour_stamps, self._depth_stamps, self._waiting):
                queue.clear()
        if not stamps or stamp > stamps[-1]:
            stamps.append(stamp)

    def _settle(self, *, final: bool = False) -> None:
        periods = [_period(stamps) for stamps in (self._colour_stamps, self._depth_stamps) if len(stamps) > 1]
        half_period = min(periods) // 2 if periods else _SURELY_SIMULTANEOUS
        while self._waiting and self._colour_stamps:
            stamp = stamp_of(self._waiting[0])
            if self._colour_stamps[-1] < stamp - half_period and not final:
                return  # the next colour image may be nearer
            tolerance = half_period
            if as_cloud(self._waiting[0]) and len(self._depth_stamps) > 1:  # a scan lasts its whole period
                tolerance = _period(self._depth_stamps) // 2
            near = self._colours.around(stamp, self._slop or tolerance)
            # Of colour images with one stamp, the newest is taken.
            colour = min(near[::-1], key=lambda each: (abs(stamp_of(each) - stamp), stamp_of(each)), default=None)
            if not periods and not final and (colour is None or colour is self._last_used):
                return  # the tolerance is not known yet; or stamps stand still, and this one's colour is to come
            depth = self._waiting.popleft()
            if colour is not None:
                self._last_used = colour
                self._on_pair(colour, depth)


def _period(stamps: deque[int]) -> int:
    """The lower quartile of the intervals, which lost frames do not lengthen."""
    intervals = sorted(later - earlier for earlier, later in pairwise(stamps))
    return intervals[len(intervals) // 4]
