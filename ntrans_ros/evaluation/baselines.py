"""Filters that users have today. Each takes float32 metres with 0 for missing. They never stand in for the model."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array

_SPECKLE_PIXELS = 400
_SPECKLE_STEP = 0.02  # in log depth
_LEVELS = 1000  # to a unit of log depth


def nearest_pixel(metres: Array) -> Array:
    """Every hole takes the nearest measurement."""
    holes = (metres == 0).view(np.uint8)
    if holes.all():
        return metres
    _, labels = cv2.distanceTransformWithLabels(holes, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return np.asarray(metres[holes == 0][labels.astype(np.intp) - 1])


def speckle_and_median(metres: Array) -> Array:
    """Drop small patches that a step in depth parts from all around, take the nearest pixel, then a 5x5 median."""
    empty = np.iinfo(np.int16).min
    levels = np.where(metres > 0, _LEVELS * np.log(metres.clip(1e-6, 1e6)), empty).astype(np.int16)
    cv2.filterSpeckles(levels, empty, _SPECKLE_PIXELS, _LEVELS * _SPECKLE_STEP)
    return cv2.medianBlur(nearest_pixel(metres * (levels != empty)), 5)


def inpaint(metres: Array) -> Array:
    """OpenCV's Navier-Stokes inpainting, with radius 3."""
    return cv2.inpaint(metres, (metres == 0).view(np.uint8), 3, cv2.INPAINT_NS)
