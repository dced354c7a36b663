"""The messages that can be made from one completed frame."""

import copy
import math
from dataclasses import dataclass
from functools import cached_property

from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from std_msgs.msg import Header

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.messages.camera_info import camera_from_message
from ntrans_ros.messages.clouds import coloured_points, plain_points
from ntrans_ros.messages.frames import FindPose
from ntrans_ros.messages.images import fill_image
from ntrans_ros.node.helpers import Helpers
from ntrans_ros.pipeline.camera import Camera
from ntrans_ros.pipeline.completion import Completion
from ntrans_ros.pipeline.depth import to_uint16
from ntrans_ros.pipeline.navigation import SCAN_BINS, Navigation, scan_ranges
from ntrans_ros.pipeline.pictures import side_by_side
from ntrans_ros.pipeline.pose import Pose
from ntrans_ros.pipeline.settings import Settings

NAVIGATION_TOPICS = {"obstacles": PointCloud2, "free_space": PointCloud2, "scan": LaserScan}
PIXEL_TOPICS = {
    "depth": Image,
    "camera_info": CameraInfo,
    "uncertainty": Image,
    "indeterminacy": Image,
    "preview": Image,
    "points": PointCloud2,  # last, because receiving it keeps a core busy
}
TOPICS = NAVIGATION_TOPICS | PIXEL_TOPICS


@dataclass
class Products:
    """One method for each topic. Work that several share is done once, and only if asked for."""

    header: Header
    rgb: Array
    completion: Completion
    info: CameraInfo | None
    settings: Settings
    helpers: Helpers
    find_pose: FindPose

    def available(self) -> list[str]:
        """A blind sensor gives nothing in 3D: an empty cloud would say that the way is free."""
        blind = not self.completion.measured.any()
        absent = (PointCloud2, LaserScan) * blind + (CameraInfo,) * (self.info is None)
        return [name for name, kind in TOPICS.items() if kind not in absent]

    def depth(self) -> Image:
        in_millimetres = self.settings.output_encoding == "16UC1"
        return self._image(to_uint16(self.completion.depth) if in_millimetres else self.completion.depth)

    def camera_info(self) -> CameraInfo:
        assert self.info is not None
        stamped = copy.copy(self.info)
        stamped.header = self.header
        return stamped

    def uncertainty(self) -> Image:
        return self._image(self.completion.uncertainty)

    def indeterminacy(self) -> Image:
        return self._image(self.completion.indeterminacy)

    def preview(self) -> Image:
        return self._image(side_by_side(self.rgb, self.completion, panel_width=240))

    def points(self) -> PointCloud2:
        return self.helpers.cloud(self.header, coloured_points(self.rgb, self.completion, self._camera))

    def obstacles(self) -> PointCloud2:
        return self.helpers.cloud(self.header, plain_points(self._obstacles))

    def free_space(self) -> PointCloud2:
        return self.helpers.cloud(self.header, plain_points(self._navigation.free_space()))

    def scan(self) -> LaserScan:
        settings, frame = self.settings, self.header.frame_id
        pose = Pose.parse(settings.camera_pose) if settings.camera_pose else self.find_pose(settings.base_frame, frame)
        if pose is None:
            raise NTransError(f"TF does not link {settings.base_frame!r} to {frame!r}: set base_frame or camera_pose")
        step = math.tau / SCAN_BINS
        scan = LaserScan(angle_min=-math.pi, angle_max=math.pi - step, angle_increment=step)
        scan.header = Header(stamp=self.header.stamp, frame_id=settings.base_frame)
        scan.range_max = 2 * settings.max_range + math.hypot(*pose.translation)  # max_range is along the optical axis
        scan.ranges.frombytes(scan_ranges(self._obstacles, pose, settings).tobytes())
        return scan

    def _image(self, pixels: Array) -> Image:
        return fill_image(Image(header=self.header), pixels)

    @cached_property
    def _camera(self) -> Camera:
        if self.info is None:
            raise NTransError("no rgb/camera_info has arrived: check that topic's name")
        return camera_from_message(self.info, self.completion.depth.shape, rectified=self.settings.rectified)

    @cached_property
    def _navigation(self) -> Navigation:
        return Navigation(self.completion, self._camera, self.settings)

    @cached_property
    def _obstacles(self) -> Array:
        return self._navigation.obstacles().points
