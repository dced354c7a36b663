"""The one table of outputs, and how each is made from a result."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.depth import to_uint16
from ntrans_ros.inference.completion import Completion
from ntrans_ros.messages.clouds import coloured_points, in_body_axes, plain_points
from ntrans_ros.messages.images import image_fields
from ntrans_ros.messages.protocols import (
    CAMERA_INFO,
    IMAGE,
    LASER_SCAN,
    OCCUPANCY_GRID,
    POINT_CLOUD,
    Builder,
    Header,
    Message,
    as_cloud,
)
from ntrans_ros.products.costmap.grid import RESOLUTION
from ntrans_ros.products.costmap.survey import Survey
from ntrans_ros.products.navigation import SCAN_BINS, Navigation, scan_ranges
from ntrans_ros.products.pictures import side_by_side
from ntrans_ros.stream.frames import Frame
from ntrans_ros.stream.poses import NoPoseError
from ntrans_ros.stream.settings import Settings


@dataclass(frozen=True)
class Result:
    """All that a frame's outputs are made from. Later frames never change it, so any thread may use it."""

    frame: Frame
    completion: Completion
    navigation: Navigation | None = None
    """Set by `CameraStream.update_navigation`, with one of the next two."""
    survey: Survey | None = None
    unmapped: NoPoseError | None = None
    """Why there is no survey."""

    @property
    def filled_share(self) -> float:
        """The share of the pixels that had no reading, or 0 if nothing was completed."""
        measured = int(np.count_nonzero(self.completion.measured))
        return 1 - measured / self.completion.measured.size if measured else 0.0

    @cached_property
    def blindness(self) -> str | None:
        """Why the frame says nothing about what lies ahead, or None if it does. Open air (+Inf) says something."""
        completion, least = self.completion, self.frame.settings.min_valid_fraction
        if completion.blind and as_cloud(self.frame.capture.depth):
            return (
                "the sensor is blind, so the depth is NaN: too few of the lidar's points fall inside the picture. "
                "Check for a covered lidar, and that its pose is given in the camera's optical frame (z forward)"
            )
        if completion.blind:
            return (
                f"the sensor is blind, so the depth is NaN: under {least:.1%} of it is measured. "
                "Check for a covered lens; for a sparse sensor, set min_valid_fraction to 0"
            )
        if completion.measured.any() or (completion.raw == np.inf).any():
            return None
        return "the sensor is blind: all that it sees is too near (-Inf)"

    @property
    def odometry_warning(self) -> str | None:
        """Why the costmap has no memory, if it was meant to have one."""
        odom, base = self.frame.settings.odom_frame, self.frame.settings.base_frame
        if not odom or self.survey is None or self.survey.odometry:
            return None
        return (
            f"TF does not link {odom!r} to {base!r}, so the costmap holds only the newest frame, in {base!r}: "
            "publish odometry, or set odom_frame (to an empty string if there is none)"
        )

    def header(self, frame_id: str | None = None) -> Header:
        """The capture's stamp, by default in the colour image's frame."""
        header = copy.copy(self.frame.capture.timed.header)
        header.frame_id = self.frame.capture.colour.header.frame_id if frame_id is None else frame_id
        return header


class Group(Enum):
    """Outputs that are scheduled together."""

    IMAGES = auto()
    NAVIGATION = auto()
    """These come after `update_navigation`, and may wait for a late transform."""
    REMOVAL = auto()
    """A frame with a mask gives only these, since a removed person is still an obstacle."""


Maker = Callable[[Result, Builder], Message]


class Output(NamedTuple):
    """One topic."""

    type: str
    make: Maker
    pixel_bytes: int | None = 0
    """A message's size for each pixel of the frame; None for depth, where it follows `output_encoding`."""
    group: Group = Group.IMAGES

    def size(self, settings: Settings) -> int:
        """Bytes for each pixel of the frame."""
        if self.pixel_bytes is None:
            return 2 if settings.output_encoding == "16UC1" else 4
        return self.pixel_bytes

    def exists_for(self, result: Result) -> bool:
        """A blind sensor gives no cloud or scan, because an empty one would say that the way is free."""
        if (result.frame.mask is not None) != (self.group is Group.REMOVAL):
            return False
        if self.type == CAMERA_INFO:
            return result.frame.capture.colour_info is not None
        return self.type in (IMAGE, OCCUPANCY_GRID) or not result.blindness


def _image(pixels: Callable[[Result], Array]) -> Maker:
    return lambda result, builder: builder.new(IMAGE, header=result.header(), **image_fields(pixels(result)))


def _cloud(points: Callable[[Result], Array]) -> Maker:
    def make(result: Result, builder: Builder) -> Message:
        records = points(result)
        return builder.cloud(result.header(), in_body_axes(records) if result.frame.has_body_axes else records)

    return make


def _depth(result: Result) -> Array:
    return _encoded(result.completion.depth, result.frame.settings)


def _trusted_depth(result: Result) -> Array:
    completion = result.completion
    return _encoded(np.where(completion.trusted, completion.depth, np.float32("nan")), result.frame.settings)


def _encoded(metres: Array, settings: Settings) -> Array:
    return to_uint16(metres) if settings.output_encoding == "16UC1" else metres


def _preview(result: Result) -> Array:
    return side_by_side(result.frame.rgb, result.completion, panel_width=240)


def _points(result: Result) -> Array:
    return coloured_points(result.frame.rgb, result.completion, result.frame.camera)


def _obstacles(result: Result) -> Array:
    assert result.navigation
    return plain_points(result.navigation.marks)


def _free_space(result: Result) -> Array:
    assert result.navigation
    return plain_points(result.navigation.free_space())


def _camera_info(result: Result, _: Builder) -> Message:
    stamped = copy.copy(result.frame.capture.colour_info)
    assert stamped
    stamped.header = result.header()
    return stamped


def _scan(result: Result, builder: Builder) -> Message:
    assert result.navigation
    settings, pose, step = result.frame.settings, result.frame.mount(), math.tau / SCAN_BINS
    scan: Message = builder.new(
        LASER_SCAN,
        header=result.header(settings.base_frame),
        angle_min=-math.pi,
        angle_max=math.pi - step,
        angle_increment=step,
        range_max=2 * settings.max_range + math.hypot(*pose.translation),  # max_range is along the optical axis
        ranges=scan_ranges(result.navigation.marks, pose, settings.thresholds()),
    )
    return scan


def _costmap(result: Result, builder: Builder) -> Message:
    if result.unmapped:
        raise result.unmapped
    assert result.survey
    settings, costmap = result.frame.settings, result.survey.costmap
    header = result.header(settings.odom_frame if result.survey.odometry else settings.base_frame)
    grid = builder.new(OCCUPANCY_GRID, header=header, data=costmap.costs.ravel())
    info, origin = grid.info, grid.info.origin
    info.map_load_time, info.resolution, (info.height, info.width) = header.stamp, RESOLUTION, costmap.costs.shape
    (origin.position.x, origin.position.y), origin.orientation.w = costmap.origin, 1.0
    message: Message = grid
    return message


OUTPUTS = {
    "costmap": Output(OCCUPANCY_GRID, _costmap, group=Group.NAVIGATION),
    "obstacles": Output(POINT_CLOUD, _cloud(_obstacles), group=Group.NAVIGATION),
    "free_space": Output(POINT_CLOUD, _cloud(_free_space), group=Group.NAVIGATION),
    "scan": Output(LASER_SCAN, _scan, group=Group.NAVIGATION),
    "depth": Output(IMAGE, _image(_depth), None),
    "camera_info": Output(CAMERA_INFO, _camera_info),
    "uncertainty": Output(IMAGE, _image(lambda result: result.completion.uncertainty), 4),
    "indeterminacy": Output(IMAGE, _image(lambda result: result.completion.indeterminacy), 4),
    "trusted/depth": Output(IMAGE, _image(_trusted_depth), None),
    "trusted/camera_info": Output(CAMERA_INFO, _camera_info),
    "preview": Output(IMAGE, _image(_preview), 2),
    "points": Output(POINT_CLOUD, _cloud(_points), 20),  # late, because receiving it keeps a core busy
    "removed/depth": Output(IMAGE, _image(_depth), None, Group.REMOVAL),
    "removed/uncertainty": Output(IMAGE, _image(lambda result: result.completion.uncertainty), 4, Group.REMOVAL),
    "removed/image": Output(IMAGE, _image(lambda result: result.completion.image), 3, Group.REMOVAL),
}
"""By topic, in the order in which a frame's messages are made."""
REMOVED_TOPICS = [name for name, output in OUTPUTS.items() if output.group is Group.REMOVAL]
TOPICS = [name for name in OUTPUTS if name not in REMOVED_TOPICS]
