"""A thin adapter over TF."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time

from ntrans_ros.geometry.pose import Pose
from ntrans_ros.stream.intake import Capture
from ntrans_ros.stream.poses import NoPoseError


class Transforms:
    """Starts listening at the first question, because a busy /tf is costly to follow in Python."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._tf2: Any = import_module("tf2_ros") if find_spec("tf2_ros") else None
        self._listener: Any = None

    def find(self, parent: str, child: str, capture: Capture, *, wait: bool = True) -> Pose:
        """The child's pose in the parent at that time. It may wait briefly, so call it outside the executor."""
        if self._tf2 is None:
            raise NoPoseError(f"TF does not link {parent!r} to {child!r}") from None
        if self._listener is None:
            self._listener = self._tf2.TransformListener(self._tf2.Buffer(), self._node)
        buffer = self._listener.buffer
        try:
            # Wait for this very moment only if the frames are linked at all.
            patience = Duration(seconds=0.05 if wait and buffer.can_transform(parent, child, Time()) else 0)
            found = buffer.lookup_transform(
                parent, child, Time.from_msg(capture.depth.header.stamp), patience
            ).transform
        except self._tf2.TransformException:
            raise NoPoseError(f"TF does not link {parent!r} to {child!r}") from None
        return Pose.from_transform(found)
