"""The messages that can be made from one completed frame."""

import copy
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import to_uint16
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.inference.completion import Completion
from ntrans_ros.messages.camera_info import camera_from_message
from ntrans_ros.messages.clouds import coloured_points, plain_points
from ntrans_ros.messages.frames import Capture, FindPose
from ntrans_ros.messages.images import image_fields
from ntrans_ros.products.navigation import SCAN_BINS, Navigation, scan_ranges
from ntrans_ros.products.pictures import side_by_side
from ntrans_ros.stream.settings import Settings

# Each topic's type, by its name in sensor_msgs.
NAVIGATION_TOPICS = {"obstacles": "PointCloud2", "free_space": "PointCloud2", "scan": "LaserScan"}
PIXEL_TOPICS = {
    "depth": "Image",
    "camera_info": "CameraInfo",
    "uncertainty": "Image",
    "indeterminacy": "Image",
    "preview": "Image",
    "points": "PointCloud2",  # last, because receiving it keeps a core busy
}
TOPICS = NAVIGATION_TOPICS | PIXEL_TOPICS
REMOVED_TOPICS = {f"removed/{name}": "Image" for name in ("depth", "uncertainty", "image")}
ALL_TOPICS = TOPICS | REMOVED_TOPICS


class Messages(Protocol):
    """Makes the messages of rclpy or of a bag."""

    def new(self, kind: str, **fields: Any) -> Any:
        """A message of a type in sensor_msgs. Its sequences of numbers are given as flat arrays."""

    def cloud(self, header: Any, points: Array) -> Any:
        """An organised PointCloud2 from HxW records of float32 fields."""


@dataclass
class Products:
    """One method for each topic. Work that several share is done once, and only if asked for."""

    capture: Capture
    rgb: Array
    completion: Completion
    settings: Settings
    messages: Messages
    find_pose: FindPose

    def available(self) -> list[str]:
        """A blind sensor gives nothing in 3D: an empty cloud would say that the way is free."""
        if self.capture.mask is not None:  # a removed person is still an obstacle
            return list(REMOVED_TOPICS)
        blind = not self.completion.measured.any()
        absent = ("PointCloud2", "LaserScan") * blind + ("CameraInfo",) * (self.capture.colour_info is None)
        return [name for name, kind in TOPICS.items() if kind not in absent]

    def make(self, topic: str) -> Any:
        """A topic's message."""
        return getattr(self, topic.rpartition("/")[2])()

    def depth(self) -> Any:
        in_millimetres = self.settings.output_encoding == "16UC1"
        return self._image(to_uint16(self.completion.depth) if in_millimetres else self.completion.depth)

    def camera_info(self) -> Any:
        stamped = copy.copy(self.capture.colour_info)
        stamped.header = self._header()
        return stamped

    def uncertainty(self) -> Any:
        return self._image(self.completion.uncertainty)

    def indeterminacy(self) -> Any:
        return self._image(self.completion.indeterminacy)

    def image(self) -> Any:
        return self._image(self.completion.image)

    def preview(self) -> Any:
        return self._image(side_by_side(self.rgb, self.completion, panel_width=240))

    def points(self) -> Any:
        return self.messages.cloud(self._header(), coloured_points(self.rgb, self.completion, self.camera))

    def obstacles(self) -> Any:
        return self.messages.cloud(self._header(), plain_points(self._obstacles))

    def free_space(self) -> Any:
        return self.messages.cloud(self._header(), plain_points(self._navigation.free_space()))

    def scan(self) -> Any:
        settings, frame = self.settings, self.capture.colour.header.frame_id
        pose = Pose.parse(settings.camera_pose) if settings.camera_pose else self.find_pose(settings.base_frame, frame)
        if pose is None:
            raise NTransError(f"TF does not link {settings.base_frame!r} to {frame!r}: set base_frame or camera_pose")
        step = math.tau / SCAN_BINS
        return self.messages.new(
            "LaserScan",
            header=self._header(settings.base_frame),
            angle_min=-math.pi,
            angle_max=math.pi - step,
            angle_increment=step,
            range_max=2 * settings.max_range + math.hypot(*pose.translation),  # max_range is along the optical axis
            ranges=scan_ranges(self._obstacles, pose, settings),
        )

    def _header(self, frame: str | None = None) -> Any:
        """The depth image's stamp, by default in the colour image's frame."""
        header = copy.copy(self.capture.depth.header)
        header.frame_id = self.capture.colour.header.frame_id if frame is None else frame
        return header

    def _image(self, pixels: Array) -> Any:
        return self.messages.new("Image", header=self._header(), **image_fields(pixels))

    @cached_property
    def camera(self) -> Camera:
        """The colour image's intrinsics."""
        if (info := self.capture.colour_info) is None:
            raise NTransError("there is no camera_info for the colour image: check that topic's name")
        return camera_from_message(info, self.completion.depth.shape, rectified=self.settings.rectified)

    @cached_property
    def _navigation(self) -> Navigation:
        return Navigation(self.completion, self.camera, self.settings)

    @cached_property
    def _obstacles(self) -> Array:
        return self._navigation.obstacles().points
