"""The `mask` input and the `~/removed` outputs. They have their own thread, so the other topics never wait."""

from collections.abc import Callable, Mapping
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image

from ntrans_ros.messages.frames import Capture, stamp_of
from ntrans_ros.messages.products import REMOVED_TOPICS
from ntrans_ros.node.inputs import Input
from ntrans_ros.node.worker import Worker
from ntrans_ros.stream.masks import MaskMatcher


class Removal:
    """Keeps recent frames only while masks are offered and a result is wanted."""

    def __init__(
        self, node: Node, outputs: Mapping[str, Any], work: Callable[[Capture], None], *, max_rate: float
    ) -> None:
        self.worker: Worker[Capture] = Worker(work, max_rate=max_rate)
        self._publishers = [outputs[name] for name in REMOVED_TOPICS]
        self._matcher: MaskMatcher | None = None
        self._masks = Input(node, Image, "mask", self._take_mask)

    def follow_publishers(self) -> None:
        """Call it now and then."""
        self._masks.follow_publishers()
        if not (self._masks.is_offered() and any(output.get_subscription_count() for output in self._publishers)):
            self._matcher = None
        elif self._matcher is None:
            self._matcher = MaskMatcher(self._hand_over)

    def take_frame(self, capture: Capture) -> None:
        """Offer a frame to the masks that came before it, and to those still to come."""
        if self._matcher:
            self._matcher.add_frame(capture.stamps(), capture)

    def _take_mask(self, mask: Any) -> None:
        if self._matcher:
            self._matcher.add_mask(stamp_of(mask), mask)

    def _hand_over(self, capture: Capture, mask: Any) -> None:
        self.worker.submit(capture._replace(mask=mask))
