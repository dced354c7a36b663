"""Judging from the pictures alone whether a depth image is aligned to a colour image."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.depth import is_measured

_WIDTH = 160  # pixels that the pictures are reduced to
_REACH = 10  # the largest shift that is tried
_SLACK = 2  # the shift that real aligned cameras show, by their fat edges and their timing
_ZOOMS = (1, 0.75, 0.9, 1.1, 1.25, 1.45)
_UNCLEAR = (0.6, 0.8)  # of the best fit; chosen on the training frames of real cameras
_LEAST_CONTRAST = 0.05
_STEP = 0.08  # in log depth; a smaller one is no edge
_LEAST_EDGE = 40  # pixels
_PROMINENCE = 2.5  # standard deviations over the shifts


def edge_agreement(rgb: Array, metres: Array) -> Array | None:
    """The mean colour contrast across depth's edges, for each shift of the depth. The middle is no shift.

    It is None if the depth has too few edges to judge by.
    """
    size = (_WIDTH, max(3, round(_WIDTH * rgb.shape[0] / rgb.shape[1])))
    depth = cv2.resize(metres, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if (measured := is_measured(depth)).mean() < 0.1:
        return None
    # A hole beside an edge is the near surface's shadow, so it takes the farther neighbour's depth.
    depth = np.where(measured, depth, np.float32(0))
    for _ in range(4):
        depth = np.where(depth > 0, depth, cv2.dilate(depth, np.ones((3, 3), np.uint8)))
    log_depth = np.log(np.where(depth > 0, depth, np.float32("nan")))
    colour = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    total, count = np.zeros((2 * _REACH + 1,) * 2, np.float32), 0
    for axis in (0, 1):
        edges = np.abs(np.diff(log_depth, axis=axis)) > _STEP
        contrast = np.sqrt(np.abs(np.diff(colour, axis=axis)).max(axis=2))
        contrast -= cv2.blur(contrast, (9, 9))  # else any busy region would attract the edges
        padded = np.pad(cv2.GaussianBlur(contrast, (3, 3), 0), _REACH)
        total += cv2.matchTemplate(padded, edges.astype(np.float32), cv2.TM_CCORR)
        count += int(edges.sum())
    return total / count if count >= _LEAST_EDGE else None


def looks_aligned(rgb: Array, metres: Array) -> bool | None:
    """Whether depth's edges fit the colour's best as they are, and not shifted or zoomed. None if nothing shows."""
    maps = [edge_agreement(rgb, _zoomed(metres, zoom)) for zoom in _ZOOMS]
    if maps[0] is None:
        return None
    best = max(float(each.max()) for each in maps if each is not None)
    if best <= max(_PROMINENCE * maps[0].std(), _LEAST_CONTRAST):
        return None
    middle = slice(_REACH - _SLACK, _REACH + _SLACK + 1)
    share = float(maps[0][middle, middle].max()) / best
    return None if _UNCLEAR[0] <= share < _UNCLEAR[1] else share >= _UNCLEAR[1]


def _zoomed(metres: Array, zoom: float) -> Array:
    height, width = metres.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 0, zoom)
    return cv2.warpAffine(metres, matrix, (width, height), flags=cv2.INTER_NEAREST)


def fits_better(rgb: Array, first: Array, second: Array) -> bool | None:
    """Whether the first depth image's edges fit the colour's better than the second's. None if neither clearly does."""
    maps = edge_agreement(rgb, first), edge_agreement(rgb, second)
    if maps[0] is None or maps[1] is None:
        return None
    one, other = float(maps[0][_REACH, _REACH]), float(maps[1][_REACH, _REACH])
    if max(one, other) < _LEAST_CONTRAST or min(one, other) > 0.85 * max(one, other):
        return None
    return one > other
