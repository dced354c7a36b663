"""From a camera's separate messages to captures: a colour image, a depth image, and what belongs to them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ntrans_ros.messages.protocols import AnyDepth, AnyImage, CameraInfo, Message, as_cloud, stamp_of
from ntrans_ros.stream.pairing import QUEUE_SIZE, ImageCache, Pairer, PlainCache

_MASK_TOLERANCE = 5_000_000  # nanoseconds; a mask copies its image's stamp, perhaps rounded


class Capture(NamedTuple):
    """A colour image, and a depth image or a cloud of the same moment, with the newest CameraInfo of each."""

    colour: AnyImage
    depth: AnyDepth
    colour_info: CameraInfo | None = None
    depth_info: CameraInfo | None = None
    mask: AnyImage | None = None
    """An object to remove."""
    received: int = 0
    """When the images were paired, in nanoseconds on the scheduler's clock."""
    epoch: int = 0
    """How often time had jumped back by then. Whatever is remembered from another epoch is void."""
    epoch_began: int = 0
    """When the last images before that jump were received."""

    other_stamp: int | None = None
    """Set by `at`."""

    @property
    def timed(self) -> Message:
        """The message whose stamp the results have: the depth image, or the picture that a cloud is moved to."""
        return self.colour if as_cloud(self.depth) else self.depth

    @property
    def stamp(self) -> int:
        """The time at which poses are looked up, in nanoseconds."""
        return stamp_of(self.timed) if self.other_stamp is None else self.other_stamp

    def at(self, stamp: int) -> "Capture":
        """This capture, for looking up poses at another time."""
        return self._replace(other_stamp=max(1, stamp))  # 0 would mean the newest

    def gap_to(self, mask: AnyImage) -> int:
        """Nanoseconds from a mask's stamp to the nearer of the images'."""
        return min(abs(stamp_of(mask) - stamp_of(image)) for image in (self.colour, self.depth))


class Intake:
    """Hands over a capture for each pair, and another for each mask that has a pair's stamp, whichever came first.

    Images go to `pairer`. A pair never waits for its mask.
    """

    def __init__(
        self,
        on_capture: Callable[[Capture], None],
        clock: Callable[[], int],
        *,
        slop: float = 0.0,
        cache: Callable[[int], ImageCache] = PlainCache,
        queue_size: int = QUEUE_SIZE,
    ) -> None:
        self._on_capture, self._clock = on_capture, clock
        self.pairer = Pairer(self._take_pair, slop=slop, cache=cache, queue_size=queue_size)
        self._colour_info: CameraInfo | None = None
        self._depth_info: CameraInfo | None = None
        self._epoch = self._epoch_began = self._last_received = 0
        self._recent: deque[Capture] = deque(maxlen=0)
        self._early_masks: deque[AnyImage] = deque(maxlen=0)

    def set_colour_info(self, info: CameraInfo | None) -> None:
        """Take the calibration of the colour images from now on."""
        self._colour_info = info

    def set_depth_info(self, info: CameraInfo | None) -> None:
        """Take the calibration of the depth images from now on."""
        self._depth_info = info

    def expect_masks(self, patience: int) -> None:
        """Keep this many captures for masks that come late. With 0, masks are ignored."""
        self._recent, self._early_masks = deque(self._recent, patience), deque(self._early_masks, patience)

    def add_mask(self, mask: AnyImage) -> None:
        """Take a mask."""
        nearest = min(self._recent, key=lambda capture: capture.gap_to(mask), default=None)
        if nearest and nearest.gap_to(mask) <= _MASK_TOLERANCE:
            self._on_capture(nearest._replace(mask=mask))
        else:
            self._early_masks.append(mask)

    def _take_pair(self, colour: AnyImage, depth: AnyDepth) -> None:
        if self._epoch != self.pairer.epoch:
            self._epoch, self._epoch_began = self.pairer.epoch, self._last_received
            self._recent.clear()
            self._early_masks.clear()
        self._last_received = self._clock()
        infos = self._colour_info, self._depth_info
        capture = Capture(colour, depth, *infos, None, self._last_received, self._epoch, self._epoch_began)
        self._on_capture(capture)
        self._recent.append(capture)
        for _ in range(len(self._early_masks)):
            mask = self._early_masks.popleft()
            if capture.gap_to(mask) <= _MASK_TOLERANCE:
                self._on_capture(capture._replace(mask=mask))
            elif stamp_of(mask) > max(stamp_of(colour), stamp_of(depth)):
                self._early_masks.append(mask)
