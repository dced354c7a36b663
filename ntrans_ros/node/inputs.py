"""Subscriptions that follow their publishers' reliability."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

_QUEUE_DEPTH = 5


class Input:
    """Reliable where the publishers are, since best effort loses most large images; else best effort."""

    def __init__(self, node: Node, message_type: type, topic: str, callback: Callable[[Any], None]) -> None:
        self._node, self._type, self._relative_topic, self._callback = node, message_type, topic, callback
        self._subscribe(ReliabilityPolicy.RELIABLE)
        self.topic: str = node.resolve_topic_name(topic)
        self.received = 0

    def follow_publishers(self) -> None:
        """Subscribe afresh if the publishers need another reliability. Call it now and then."""
        offered = {info.qos_profile.reliability for info in self._node.get_publishers_info_by_topic(self.topic)}
        needed = (
            ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offered else ReliabilityPolicy.RELIABLE
        )
        if offered and needed != self._reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(needed)

    def _subscribe(self, reliability: Any) -> None:
        self._reliability = reliability
        profile = QoSProfile(depth=_QUEUE_DEPTH, reliability=reliability)
        self._subscription = self._node.create_subscription(self._type, self._relative_topic, self._receive, profile)

    def _receive(self, message: Any) -> None:
        self.received += 1
        self._callback(message)
