"""A completion as the records of a sensor_msgs/PointCloud2."""

import sys
from typing import Any

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.inference.completion import Completion

_NO_ALPHA = np.uint32(0x00FFFFFF)  # with full alpha, reddish colours read as NaN, and readers drop those points
_FLOAT32 = 7  # PointField's number for the type
PLAIN_POINT = np.dtype([(name, np.float32) for name in "xyz"])
POINT = np.dtype([(name, np.float32) for name in ("x", "y", "z", "rgb", "uncertainty")])


def coloured_points(rgb: Array, completion: Completion, camera: Camera) -> Array:
    """HxW records. As PCL and RViz expect, `rgb` is a float32 whose bytes are blue, green, red and 0."""
    packed = (cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA).view(np.uint32) & _NO_ALPHA).view(np.float32)
    return cv2.merge([*camera.coordinates(completion.depth), packed, completion.uncertainty]).view(POINT)[..., 0]


def plain_points(points: Array) -> Array:
    """3xN points as 1xN records."""
    return np.ascontiguousarray(points.T, np.float32).reshape(1, -1).view(PLAIN_POINT)


def in_body_axes(points: Array) -> Array:
    """Records in an optical frame, with x forward, y left and z up instead."""
    turned = points.copy()
    turned["x"], turned["y"], turned["z"] = points["z"], -points["x"], -points["y"]
    return turned


def point_fields(points: Array) -> list[dict[str, Any]]:
    """The fields of each PointField that describes the records."""
    names = points.dtype.names or ()
    return [{"name": name, "offset": 4 * place, "datatype": _FLOAT32, "count": 1} for place, name in enumerate(names)]


def cloud_fields(points: Array) -> dict[str, Any]:
    """A PointCloud2's fields but its header and `fields`, for HxW records."""
    return {
        "height": points.shape[0],
        "width": points.shape[1],
        "is_bigendian": sys.byteorder == "big",
        "point_step": points.itemsize,
        "row_step": points.shape[1] * points.itemsize,
        "data": points.reshape(-1).view(np.uint8),
    }
