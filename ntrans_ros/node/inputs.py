"""Subscriptions that follow their publishers' reliability."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CompressedImage, Image

from ntrans_ros.errors import NTransError
from ntrans_ros.messages.topics import is_compressed

_QUEUE_DEPTH = 5
_RELIABILITIES = {"auto": None, "reliable": ReliabilityPolicy.RELIABLE, "best_effort": ReliabilityPolicy.BEST_EFFORT}


class Input:
    """Reliable where the publishers are, since best effort loses most large images; else best effort."""

    def __init__(self, node: Node, message_type: type, topic: str, on_message: Callable[[Any], None]) -> None:
        self.topic: str = node.resolve_topic_name(topic)
        self._type = CompressedImage if message_type is Image and is_compressed(self.topic) else message_type
        self._node, self._relative_topic, self._on_message = node, topic, on_message
        # rclpy's own override would pin the reliability at the first subscription's.
        name = f"qos_overrides.{self.topic}.subscription.reliability"
        choices = ", ".join(_RELIABILITIES)
        if not node.has_parameter(name):  # two inputs may share a topic
            node.declare_parameter(name, "auto", ParameterDescriptor(description=choices, read_only=True))
        wish = node.get_parameter(name).value
        if wish not in _RELIABILITIES:
            raise NTransError(f"{name} must be one of {choices}, not {wish!r}")
        self._follows = wish == "auto"
        self._subscription: Any = None
        self._subscribe(ReliabilityPolicy.RELIABLE if self._follows else _RELIABILITIES[wish])

    def is_offered(self) -> bool:
        """Whether anyone publishes the topic."""
        return bool(self._node.count_publishers(self.topic))

    def set_paused(self, paused: bool) -> None:
        """A paused input has no subscription, so that its publishers can rest."""
        if paused and self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
        elif not paused and not self._subscription:
            self._subscribe(self._reliability)

    def follow_publishers(self) -> None:
        """Subscribe afresh if the publishers need another reliability. Call it now and then."""
        offered = {info.qos_profile.reliability for info in self._node.get_publishers_info_by_topic(self.topic)}
        needed = (
            ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offered else ReliabilityPolicy.RELIABLE
        )
        if self._subscription and self._follows and offered and needed != self._reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(needed)

    def _subscribe(self, reliability: Any) -> None:
        self._reliability = reliability
        self._subscription = self._node.create_subscription(
            self._type,
            self._relative_topic,
            self._on_message,
            QoSProfile(depth=_QUEUE_DEPTH, reliability=reliability),
            qos_overriding_options=QoSOverridingOptions([QoSPolicyKind.DEPTH, QoSPolicyKind.DURABILITY]),
        )
