"""Bringing coarse depth to the colour image's size, with its edges where the colour's are."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array

_JUMP = 1.04  # readings that differ by a smaller factor lie on one surface
_REACH = 0.6  # of the readings' spacing
_COLOUR_NOISE = 20  # levels, summed over the channels
_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])[..., None]  # down and across


def enlarge_depth(coarse: Array, rgb: Array) -> Array:
    """Each pixel is interpolated from the four readings around it. At a jump, only those of its own surface count.

    Args:
        coarse: float32 metres, and 0 where there is no reading. Holes keep their outlines.
        rgb: A larger uint8 picture of the same view.
    """
    size, known = rgb.shape[1::-1], (coarse > 0).astype(np.float32)
    answered = cv2.resize(known, size, interpolation=cv2.INTER_NEAREST_EXACT)
    depth = cv2.resize(coarse, size) / np.maximum(cv2.resize(known, size), 1e-6) * answered

    # With a border, each pixel lies in a square of four readings, which is named by its top left corner.
    colours = cv2.resize(rgb, coarse.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    readings, colours = (cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for image in (coarse, colours))
    (top, down), (left, across) = (_places(*sides) for sides in zip(depth.shape, coarse.shape, strict=True))
    pixels = np.flatnonzero(_jumps(readings).take(top, axis=0).take(left, axis=1) & (answered > 0))
    if len(pixels):
        rows, columns = np.divmod(pixels, size[0])
        corners = (top[rows] + _CORNERS[:, 0]) * readings.shape[1] + left[columns] + _CORNERS[:, 1]  # 4xN
        distances = np.abs(_CORNERS.astype(np.float32) - np.stack([down[rows], across[columns]]))  # 4x2xN
        own = rgb.reshape(-1, 3).take(pixels, axis=0)
        differences = np.abs(colours.reshape(-1, 3).take(corners, axis=0) - own.astype(np.float32))
        depth.put(pixels, _from_own_surface(readings.take(corners), distances, differences @ np.ones(3, np.float32)))
    return np.asarray(depth)


def _places(pixels: int, readings: int) -> tuple[Array, Array]:
    """Along one axis: the bordered reading before each pixel, and the share of the way from there to the next."""
    share, before = np.modf((np.arange(pixels) + 0.5) * readings / pixels + 0.5)
    return before.astype(np.int32), share.astype(np.float32)


def _jumps(readings: Array) -> Array:
    """Which squares hold more than one surface."""
    square = np.ones((2, 2), np.uint8)
    nearest = cv2.erode(np.where(readings > 0, readings, np.float32("inf")), square, anchor=(0, 0))
    return np.asarray(cv2.dilate(readings, square, anchor=(0, 0)) / _JUMP > nearest)


def _from_own_surface(readings: Array, distances: Array, colour_differences: Array) -> Array:
    """Each of a pixel's four readings votes for its surface, and counts by its nearness in place and in colour."""
    down, across = distances[:, 0], distances[:, 1]
    votes = np.exp((down**2 + across**2) / (-2 * _REACH**2)) / (_COLOUR_NOISE + colour_differences) ** 2

    def agreeing(depth: Array) -> Array:
        return np.asarray((readings < depth * _JUMP) & (depth < readings * _JUMP))

    support = np.stack([(votes * agreeing(candidate)).sum(axis=0) for candidate in readings])
    winner = (readings * (support == support.max(axis=0))).max(axis=0)
    weights = ((1 - down) * (1 - across) + 1e-4) * agreeing(winner)
    return np.asarray((weights * readings).sum(axis=0) / weights.sum(axis=0))
