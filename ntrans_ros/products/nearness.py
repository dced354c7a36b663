"""What is nearest in each neighbourhood of a map."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array


def nearest_around(distances: Array, chosen: Array, window: tuple[int, int]) -> Array:
    """The least of the chosen distances in the rows x columns around each place; huge where none is chosen."""
    return cv2.erode(np.where(chosen, distances, np.float32(1e9)), np.ones(window, np.uint8))
