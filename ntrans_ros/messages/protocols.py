"""The fields that we use of each ROS message. The messages of rclpy and of `rosbags` both have them."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, cast

from ntrans_ros.arrays import Array

IMAGE = "sensor_msgs/msg/Image"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
LASER_SCAN = "sensor_msgs/msg/LaserScan"
OCCUPANCY_GRID = "nav_msgs/msg/OccupancyGrid"


class Time(Protocol):
    sec: int
    nanosec: int


class Header(Protocol):
    stamp: Time
    frame_id: str


class Message(Protocol):
    """Any message with a header."""

    header: Header


class Pixels(Protocol):
    """An Image without its header."""

    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: bytes


class Image(Message, Pixels, Protocol):
    pass


class CompressedImage(Message, Protocol):
    format: str
    data: bytes


AnyImage: TypeAlias = Image | CompressedImage


class PointField(Protocol):
    name: str
    offset: int
    datatype: int


class PointCloud(Message, Protocol):
    height: int
    width: int
    fields: Sequence[PointField]
    is_bigendian: bool
    point_step: int
    row_step: int
    data: bytes


AnyDepth: TypeAlias = AnyImage | PointCloud


class RegionOfInterest(Protocol):
    x_offset: int
    y_offset: int
    height: int
    width: int


class CameraInfo(Message, Protocol):
    height: int
    width: int
    distortion_model: str
    d: Sequence[float]
    k: Sequence[float]
    p: Sequence[float]
    binning_x: int
    binning_y: int
    roi: RegionOfInterest


class Vector(Protocol):
    x: float
    y: float
    z: float


class Quaternion(Vector, Protocol):
    w: float


class Transform(Protocol):
    translation: Vector
    rotation: Quaternion


class TransformStamped(Message, Protocol):
    child_frame_id: str
    transform: Transform


class Builder(Protocol):
    """Makes the messages of rclpy or of a bag."""

    def new(self, type_name: str, **fields: object) -> Any:
        """A message of a type such as "sensor_msgs/msg/Image". Its sequences of numbers are given as flat arrays."""

    def cloud(self, header: Header, points: Array) -> Message:
        """An organised PointCloud2 from HxW records of float32 fields."""


def as_cloud(depth: AnyDepth) -> PointCloud | None:
    """The message, if it is a cloud and not an image."""
    return cast(PointCloud, depth) if hasattr(depth, "point_step") else None


def frame_of(message: Message) -> str:
    """The header's frame, without the leading slash of ROS 1."""
    return message.header.frame_id.lstrip("/")


def stamp_of(message: Message) -> int:
    """The header's time in nanoseconds."""
    return max(0, int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec))
