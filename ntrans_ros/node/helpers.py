"""The standard ROS helpers where they are installed and work, and the package's own equivalents elsewhere."""

from collections import deque
from collections.abc import Callable
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.time import Time
from sensor_msgs.msg import Image, PointField

from ntrans_ros.arrays import Array
from ntrans_ros.messages.clouds import cloud_fields, point_fields
from ntrans_ros.messages.images import View, plain_view
from ntrans_ros.node.building import new_message
from ntrans_ros.stream.pairing import QUEUE_SIZE, PlainSynchroniser, Stamped, Synchroniser


class Helpers(NamedTuple):
    """How the node pairs images, views their pixels and makes clouds."""

    synchroniser: Callable[[], Synchroniser]
    view: View
    create_cloud: Callable[[Any, list[Any], Array], Any]
    standard: tuple[str, ...] = ()
    """The ROS packages in use."""

    def new(self, kind: str, **fields: Any) -> Any:
        """A message of a type in sensor_msgs."""
        return new_message(kind, **fields)

    def cloud(self, header: Any, points: Array) -> Any:
        """An organised PointCloud2 from HxW records of float32 fields."""
        fields = [PointField(**field) for field in point_fields(points)]
        # sensor_msgs_py fails on an empty list.
        return (self.create_cloud if points.size else _plain_cloud)(header, fields, points)


def _plain_cloud(header: Any, fields: list[Any], points: Array) -> Any:
    return new_message("PointCloud2", header=header, fields=fields, **cloud_fields(points))


PLAIN = Helpers(PlainSynchroniser, plain_view, _plain_cloud)


class _FiltersSynchroniser:
    """message_filters' ApproximateTimeSynchronizer, made to keep a colour image for each depth image near it."""

    def __init__(self) -> None:
        filters = import_module("message_filters")
        self._colour, self._depth = filters.SimpleFilter(), filters.SimpleFilter()
        self._pairs: deque[tuple[Any, Any]] = deque()
        self._filter = filters.ApproximateTimeSynchronizer([self._colour, self._depth], QUEUE_SIZE, 0.0)
        self._filter.registerCallback(lambda *pair: self._pairs.append(pair))

    def add_colour(self, colour: Stamped) -> None:
        self._filter.slop = Duration()  # matches nothing: a depth image is matched only when its turn comes
        self._colour.signalMessage(_with_header(colour))

    def match(self, depth: Stamped, tolerance: int) -> Stamped | None:
        self._filter.slop = Duration(nanoseconds=tolerance + 1)  # its bound is exclusive
        self._depth.signalMessage(_with_header(depth))
        if not self._pairs:
            return None
        colour: Stamped = self._pairs.pop()[0].stamped
        self.add_colour(colour)
        return colour


def _with_header(stamped: Stamped) -> SimpleNamespace:
    return SimpleNamespace(header=SimpleNamespace(stamp=Time(nanoseconds=stamped.stamp).to_msg()), stamped=stamped)


def _filters_synchroniser() -> Callable[[], Synchroniser]:
    _FiltersSynchroniser()
    return _FiltersSynchroniser


def _bridge_view() -> View:
    bridge = import_module("cv_bridge").CvBridge()
    bridge.imgmsg_to_cv2(Image(height=1, width=1, step=1, encoding="mono8", data=b"\0"))  # fails here under NumPy 2

    def view(message: Any, dtype: Any, channels: int) -> Array:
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


def _standard_cloud() -> Callable[[Any, list[Any], Array], Any]:
    create_cloud = import_module("sensor_msgs_py.point_cloud2").create_cloud

    def create(header: Any, fields: list[Any], points: Array) -> Any:
        # sensor_msgs_py swaps a grid's width and height, so it gets a list of points.
        cloud = create_cloud(header, fields, points.reshape(-1))
        cloud.height, cloud.width = points.shape
        cloud.row_step = cloud.width * cloud.point_step
        return cloud

    return create


def choose_helpers() -> Helpers:
    """Each standard helper that loads, and the plain one for each that does not."""
    loaders: dict[str, tuple[str, Callable[[], Any]]] = {
        "message_filters": ("synchroniser", _filters_synchroniser),
        "cv_bridge": ("view", _bridge_view),
        "sensor_msgs_py": ("create_cloud", _standard_cloud),
    }
    helpers = PLAIN
    for package, (role, load) in loaders.items():
        try:
            helpers = helpers._replace(**{role: load()}, standard=(*helpers.standard, package))
        except Exception:  # a binary built for another NumPy or OpenCV fails in many ways
            continue
    return helpers
