"""Filters that users have today. Each takes float32 metres with 0 for missing. They never stand in for the model."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array


def nearest_pixel(metres: Array) -> Array:
    """Every hole takes the nearest measurement."""
    holes = (metres == 0).view(np.uint8)
    if holes.all():
        return metres
    _, labels = cv2.distanceTransformWithLabels(holes, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return np.asarray(metres[holes == 0][labels - 1])


def inpaint(metres: Array) -> Array:
    """OpenCV's Navier-Stokes inpainting, with radius 3."""
    return cv2.inpaint(metres, (metres == 0).view(np.uint8), 3, cv2.INPAINT_NS)
