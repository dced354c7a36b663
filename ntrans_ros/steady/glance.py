"""A frame at a small, fixed size. Motion and change are judged there, at a cost that no camera raises."""

from typing import NamedTuple

import cv2
import numpy as np

from ntrans_ros.arrays import Array

WIDTH, HEIGHT = 160, 120
ROWS, COLUMNS = np.indices((HEIGHT, WIDTH), np.float32)


class Glance(NamedTuple):
    """Maps are HEIGHT x WIDTH, whatever the frame's proportions."""

    rgb: Array
    grey: Array
    depth: Array
    sigma: Array


def glance_at(rgb: Array, depth: Array, sigma: Array) -> Glance:
    """Colour is averaged. Depth is sampled, which blends no surfaces."""
    rgb = cv2.GaussianBlur(averaged(rgb), (3, 3), 0)
    return Glance(rgb, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), sampled(depth), sampled(sigma))


def averaged(image: Array) -> Array:
    """The mean of each of a glance's cells."""
    while image.shape[1] > 2 * WIDTH:  # OpenCV averages quickly only when it halves
        image = cv2.resize(image, (max(image.shape[1] // 2, 2 * WIDTH), max(image.shape[0] // 2, 2 * HEIGHT)))
    return cv2.resize(image, (WIDTH, HEIGHT))


def sampled(image: Array) -> Array:
    """The middle pixel of each of a glance's cells."""
    return cv2.resize(image, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST_EXACT)


def enlarged(image: Array, shape: tuple[int, ...]) -> Array:
    """A glance's map, interpolated to a frame's height and width."""
    return cv2.resize(image, shape[::-1])
