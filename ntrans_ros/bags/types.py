"""The standard message types, as `rosbags` reads and writes them."""

from typing import Any

from rosbags.convert.converter import default_message
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError
from ntrans_ros.messages.clouds import cloud_fields, point_fields
from ntrans_ros.messages.protocols import POINT_CLOUD, Header, Message

STANDARD = get_typestore(Stores.ROS2_JAZZY)
"""The types that we read and make have one layout in every distribution."""


def sensor_type(kind: str) -> str:
    """The full name of a type in sensor_msgs."""
    return f"sensor_msgs/msg/{kind}"


def decode(data: bytes | memoryview, type_name: str) -> Any:
    """A message from CDR. Its arrays are views of the data."""
    try:
        return STANDARD.deserialize_cdr(data, type_name)
    except SerdeError as error:
        raise NTransError(f"a {type_name} message is damaged") from error


def encode(message: Any) -> memoryview:
    """A message as CDR."""
    return STANDARD.serialize_cdr(message, message.__msgtype__)


class BagMessages:
    """Makes the outputs' messages."""

    def new(self, type_name: str, **fields: object) -> Any:
        """A message of a standard type."""
        message = default_message(STANDARD, type_name)
        vars(message).update(fields)
        return message

    def cloud(self, header: Header, points: Array) -> Message:
        """An organised PointCloud2 from HxW records of float32 fields."""
        fields = [self.new(sensor_type("PointField"), **field) for field in point_fields(points)]
        cloud: Message = self.new(POINT_CLOUD, header=header, fields=fields, **cloud_fields(points))
        return cloud
