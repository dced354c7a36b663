"""Middlebury 2014's Motorcycle (Scharstein et al.), from scikit-image's copy: a real stereo pair with its truth."""

import cv2
import numpy as np
from skimage.data import stereo_motorcycle

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import to_metres, to_uint16

# The calibration that scikit-image documents for its copy.
_FOCAL_LENGTH, _BASELINE, _DISPARITY_OFFSET = 994.978, 0.193001, 31.086
_TOP, _LEFT = 10, 50
CAMERA = Camera(_FOCAL_LENGTH, _FOCAL_LENGTH, 311.193 - _LEFT, 254.877 - _TOP)


def motorcycle() -> tuple[Array, Array, Array]:
    """Colour, OpenCV's semi-global matcher's depth in uint16 millimetres, and the true metres, at 640x480."""
    left, right, true_disparity = stereo_motorcycle()
    matcher = cv2.StereoSGBM.create(0, 64, 5, P1=600, P2=2400, disp12MaxDiff=1, uniquenessRatio=10)
    disparity = matcher.compute(left, right) / 16
    rgb, raw, truth = (
        np.ascontiguousarray(image[_TOP : _TOP + 480, _LEFT : _LEFT + 640])
        for image in (left, to_uint16(_metres(disparity) * (disparity > 0)), _metres(true_disparity))
    )
    return rgb, raw, truth


def _metres(disparity: Array) -> Array:
    return to_metres(_FOCAL_LENGTH * _BASELINE / (disparity + _DISPARITY_OFFSET))
