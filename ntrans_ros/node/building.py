"""Making rclpy's messages from arrays."""

from typing import Any

import numpy as np
from sensor_msgs import msg as sensor_messages

from ntrans_ros.arrays import Array
from ntrans_ros.messages.images import image_fields


def message_type(kind: str) -> Any:
    """The class of that name in sensor_msgs."""
    return getattr(sensor_messages, kind)


def new_message(kind: str, **fields: Any) -> Any:
    """A message of a type in sensor_msgs. Its sequences of numbers are given as flat arrays."""
    message = message_type(kind)()
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            getattr(message, name).frombytes(value.view("u1").data)  # assigning checks each number in Python on Humble
        else:
            setattr(message, name, value)
    return message


def image_message(pixels: Array) -> Any:
    """An Image of float32, uint16, grey or RGB pixels."""
    return new_message("Image", **image_fields(pixels))
