"""Making rclpy's messages from arrays."""

from importlib import import_module
from typing import Any

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.messages.images import image_fields
from ntrans_ros.messages.protocols import IMAGE


def message_type(type_name: str) -> Any:
    """The class of a type such as "sensor_msgs/msg/Image"."""
    package, _, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def new_message(type_name: str, **fields: object) -> Any:
    """A message of a standard type. Its sequences of numbers are given as flat arrays."""
    message = message_type(type_name)()
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            getattr(message, name).frombytes(value.view("u1").data)  # assigning checks each number in Python on Humble
        else:
            setattr(message, name, value)
    return message


def image_message(pixels: Array) -> Any:
    """An Image of float32, uint16, grey or RGB pixels."""
    return new_message(IMAGE, **image_fields(pixels))
