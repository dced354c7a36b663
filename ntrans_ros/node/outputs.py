"""The node's publishers."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.messages.camera_info import camera_from_message
from ntrans_ros.messages.clouds import coloured_points
from ntrans_ros.messages.images import fill_image
from ntrans_ros.node.helpers import Helpers
from ntrans_ros.pipeline.completion import Completion
from ntrans_ros.pipeline.depth import to_uint16
from ntrans_ros.pipeline.pictures import side_by_side
from ntrans_ros.pipeline.settings import Settings

_QUEUE_DEPTH = 5


class Outputs:
    """Each message is made only while someone listens. Publishers are reliable, which serves every subscriber."""

    def __init__(self, node: Node, settings: Settings, helpers: Helpers) -> None:
        self._settings, self._helpers = settings, helpers
        types = dict.fromkeys(("depth", "uncertainty", "indeterminacy", "preview"), Image)
        types |= {"camera_info": CameraInfo, "points": PointCloud2}
        self._publishers = {
            name: node.create_publisher(kind, f"~/{name}", _QUEUE_DEPTH) for name, kind in types.items()
        }

    def publish(self, header: Header, rgb: Array, completion: Completion, info: CameraInfo | None) -> None:
        """Publish one frame's products, all with this header."""

        def image(pixels: Array) -> Any:
            return fill_image(Image(header=header), pixels)

        in_millimetres = self._settings.output_encoding == "16UC1"
        self._offer("depth", lambda: image(to_uint16(completion.depth) if in_millimetres else completion.depth))
        if info is not None:
            self._offer("camera_info", lambda: _with_header(info, header))
        self._offer("uncertainty", lambda: image(completion.uncertainty))
        self._offer("indeterminacy", lambda: image(completion.indeterminacy))
        self._offer("preview", lambda: image(side_by_side(rgb, completion)))
        if completion.measured.any():
            self._offer("points", lambda: self._cloud(header, rgb, completion, info))

    def _offer(self, name: str, make: Callable[[], Any]) -> None:
        if self._publishers[name].get_subscription_count():
            self._publishers[name].publish(make())

    def _cloud(self, header: Header, rgb: Array, completion: Completion, info: CameraInfo | None) -> Any:
        if info is None:
            raise NTransError("~/points needs rgb/camera_info, and none has arrived: check that topic's name")
        camera = camera_from_message(info, completion.depth.shape, rectified=self._settings.rectified)
        return self._helpers.cloud(header, coloured_points(rgb, replace(completion, camera=camera)))


def _with_header(info: CameraInfo, header: Header) -> CameraInfo:
    stamped = copy.copy(info)
    stamped.header = header
    return stamped
