"""The standard ROS helpers where they are installed and work, and the package's own equivalents elsewhere."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from rclpy.clock import ClockType
from rclpy.time import Time
from sensor_msgs.msg import Image, PointField

from ntrans_ros.arrays import Array
from ntrans_ros.messages.clouds import cloud_fields, point_fields
from ntrans_ros.messages.images import View, plain_view
from ntrans_ros.messages.protocols import POINT_CLOUD, AnyImage, Header, Message, Pixels
from ntrans_ros.node.building import new_message
from ntrans_ros.stream.pairing import ImageCache, PlainCache

CreateCloud = Callable[[Header, list[Any], Array], Message]


def _plain_cloud(header: Header, fields: list[Any], points: Array) -> Message:
    cloud: Message = new_message(POINT_CLOUD, header=header, fields=fields, **cloud_fields(points))
    return cloud


class Helpers(NamedTuple):
    """How the node keeps images for pairing, views their pixels and makes messages."""

    cache: Callable[[int], ImageCache] = PlainCache
    view: View = plain_view
    create_cloud: CreateCloud = _plain_cloud
    notes: tuple[str, ...] = ()
    """For each ROS package: that it is in use, or why it is not."""

    def new(self, type_name: str, **fields: object) -> Any:
        """A message of a standard type."""
        return new_message(type_name, **fields)

    def cloud(self, header: Header, points: Array) -> Message:
        """An organised PointCloud2 from HxW records of float32 fields."""
        fields = [PointField(**field) for field in point_fields(points)]
        # sensor_msgs_py fails on an empty list.
        return (self.create_cloud if points.size else _plain_cloud)(header, fields, points)


class _FiltersCache:
    """message_filters' Cache, asked in nanoseconds."""

    def __init__(self, size: int) -> None:
        filters = import_module("message_filters")
        self._cache = filters.Cache(filters.SimpleFilter(), size)

    def add(self, image: AnyImage) -> None:
        if image.header.stamp.sec >= 0:  # rclpy's Time refuses any other
            self._cache.add(image)

    def around(self, stamp: int, tolerance: int) -> list[AnyImage]:
        ends = max(0, stamp - tolerance), stamp + tolerance
        return list(self._cache.getInterval(*(Time(nanoseconds=end, clock_type=ClockType.ROS_TIME) for end in ends)))


def _filters_cache() -> Callable[[int], ImageCache]:
    _FiltersCache(1)
    return _FiltersCache


def _bridge_view() -> View:
    bridge = import_module("cv_bridge").CvBridge()
    bridge.imgmsg_to_cv2(Image(height=1, width=1, step=1, encoding="mono8", data=b"\0"))  # fails here under NumPy 2

    def view(message: Pixels, dtype: Any, channels: int) -> Array:
        # cv_bridge shears some padded rows, swaps bytes in a way that NumPy 2 removed, and lacks some YUV names.
        if (
            not dtype.isnative
            or message.is_bigendian
            or channels == 2
            or message.step != message.width * channels * dtype.itemsize
        ):
            return plain_view(message, dtype, channels)
        pixels: Array = bridge.imgmsg_to_cv2(message, "passthrough")
        return pixels

    return view


def _standard_cloud() -> CreateCloud:
    create_cloud = import_module("sensor_msgs_py.point_cloud2").create_cloud

    def create(header: Header, fields: list[Any], points: Array) -> Any:
        # sensor_msgs_py swaps a grid's width and height, so it gets a list of points.
        cloud = create_cloud(header, fields, points.reshape(-1))
        cloud.height, cloud.width = points.shape
        cloud.row_step = cloud.width * cloud.point_step
        return cloud

    return create


def choose_helpers() -> Helpers:
    """Each standard helper that loads, and the plain one for each that does not."""
    loaders: dict[str, tuple[str, Callable[[], Any]]] = {
        "message_filters": ("cache", _filters_cache),
        "cv_bridge": ("view", _bridge_view),
        "sensor_msgs_py": ("create_cloud", _standard_cloud),
    }
    helpers = Helpers()
    for package, (role, load) in loaders.items():
        try:
            helpers = helpers._replace(**{role: load()})
            note = f"{package} is in use"
        except Exception as error:  # a binary built for another NumPy or OpenCV fails in many ways
            note = f"{package} did not load ({type(error).__name__}: {error}), so our own equivalent is in use"
        helpers = helpers._replace(notes=(*helpers.notes, note))
    return helpers
