"""Listening to TF."""

import time
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from ntrans_ros.node.building import message_type
from ntrans_ros.stream.poses import TF_MESSAGE, Poses, tf_topics

_QUEUE_DEPTH = 100  # as tf2's listener has
_REMAPPED = 1000  # a topic that the user named outranks any that was found


class Transforms:
    """Fills `poses` from /tf and /tf_static, and from their like in the node's and the camera's namespaces."""

    def __init__(self, node: Node) -> None:
        self.poses = Poses(live=True)
        self.note = "TF is in use"
        self._node, self._type = node, None
        self._topics: set[str] = set()
        try:
            self._type = message_type(TF_MESSAGE)
        except ImportError as error:
            self.note = f"there is no TF ({error}), so only camera_pose and depth_pose give poses"
            return
        for name in ("/tf", "/tf_static"):
            self._listen(name, 0 if node.resolve_topic_name(name) == name else _REMAPPED)

    def follow_namespaces(self, camera_topic: str) -> None:
        """Listen to the topics that have appeared. Call it now and then."""
        if self._type is None:
            return
        names = [name for name, types in self._node.get_topic_names_and_types() if TF_MESSAGE in types]
        for name, rank in tf_topics(names, [camera_topic, self._node.get_fully_qualified_name()]).items():
            if self._node.resolve_topic_name(name) not in self._topics:
                self._listen(name, rank)

    def _listen(self, name: str, rank: int) -> None:
        static = name.endswith("_static")

        def take(message: Any) -> None:
            self.poses.add(message.transforms, time.monotonic_ns(), static=static, rank=rank)

        durability = DurabilityPolicy.TRANSIENT_LOCAL if static else DurabilityPolicy.VOLATILE
        self._node.create_subscription(self._type, name, take, QoSProfile(depth=_QUEUE_DEPTH, durability=durability))
        self._topics.add(self._node.resolve_topic_name(name))
