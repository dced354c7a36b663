"""How far apart a lidar's beams fall in an image, and which of its points the camera cannot see.

Both come from the points alone, so they need neither the lidar's model nor its place.
"""

import math

import cv2
import numpy as np

from ntrans_ros.arrays import Array

_CANVAS = 640  # a larger image is looked at in cells, so that it costs no more
_WIDEST_SPACING = 48  # cells
_WORTH_GROWING = 1.12  # the rim of the scanned part alone adds less
_LEVELS = 40  # to a unit of log depth
_RANGE_NOISE = 0.5  # metres added before the logarithm, so that noise on a near surface is no step
_STEP = 4  # levels: a tenth of the depth


def cell_size(shape: tuple[int, ...]) -> int:
    """The side in pixels of the cells in which an image of this height and width is looked at."""
    return math.ceil(max(shape) / _CANVAS)


def beam_spacing(hit: Array) -> tuple[int, int]:
    """The height and width of a window that holds a beam nearly anywhere in the scanned part of a uint8 mask.

    It is tall and narrow for level rings, and square for a scatter. Each hit grows until that covers little more.
    """
    window, covered, area = [1, 1], hit, cv2.countNonZero(hit)
    while True:
        choices = []
        for axis in (0, 1):
            step = math.ceil(0.4 * window[axis])
            grown = _smeared(covered, axis, step)
            grown_area = cv2.countNonZero(grown)
            if grown_area > _WORTH_GROWING * area and window[axis] + step <= _WIDEST_SPACING:
                choices.append(((grown_area - area) / step, axis, step, grown, grown_area))
        if not choices:
            return window[0], window[1]
        _, axis, step, covered, area = max(choices, key=lambda choice: choice[0])
        window[axis] += step


def hidden_points(pixels: Array, z: Array, shape: tuple[int, ...]) -> Array:
    """Which points lie behind a nearer surface: those that fit in no window free of clearly nearer points.

    A point beside a thin pole, or on a slope, has such a window on its far side.

    Args:
        pixels: 2xN whole columns and rows inside the image.
        z: N positive depths.
        shape: The image's height and width.
    """
    cell = cell_size(shape)
    columns, rows = pixels // cell
    canvas = np.zeros([math.ceil(side / cell) for side in shape], np.uint8)
    cells = rows * canvas.shape[1] + columns
    nearness = (255 - _LEVELS * np.log1p(z / _RANGE_NOISE)).clip(1, 255).astype(np.uint8)
    order = np.argsort(nearness, kind="stable")
    canvas.reshape(-1)[cells[order]] = nearness[order]
    top, left = beam_spacing(canvas)
    if (top, left, cell) == (1, 1, 1):  # with a point on every pixel, the nearest one hides the others
        return np.zeros(len(z), bool)
    # A window of two spacings holds a beam nearly always, also in a random scatter.
    height, width = 2 * top + 1, 2 * left + 1
    padded = cv2.copyMakeBorder(canvas, top, top, left, left, cv2.BORDER_CONSTANT)
    surface = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((height, width), np.uint8))
    return np.asarray(surface.take((rows + top) * surface.shape[1] + columns + left) - nearness > _STEP)


def _smeared(mask: Array, axis: int, step: int) -> Array:
    smeared = mask.copy()
    if axis == 0:
        smeared[step:] |= mask[:-step]
    else:
        smeared[:, step:] |= mask[:, :-step]
    return smeared
