"""A completion as the records of a sensor_msgs/PointCloud2."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.pipeline.completion import Completion

POINT = np.dtype([(name, np.float32) for name in ("x", "y", "z", "rgb", "uncertainty")])


def coloured_points(rgb: Array, completion: Completion) -> Array:
    """HxW records. As PCL and RViz expect, `rgb` is a float32 whose bytes are blue, green, red and alpha."""
    packed = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA).view(np.float32)
    return cv2.merge([completion.points(), packed, completion.uncertainty]).view(POINT)[..., 0]
