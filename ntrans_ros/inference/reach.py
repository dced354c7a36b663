"""What the network cannot know about a scan: its noise in metres, its alignment, and where its beams end."""

import math

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.beams import beam_spacing, cell_size
from ntrans_ros.model.architecture import SPARSE

_WIDEST_GAP = 3  # spacings that a gap may span and still be between beams
_LEAST_GAP = 15  # cells
_RIM = 0.15  # spacings beyond the outermost beam
_SCATTERED = 0.4  # of the pixels; a many-ringed lidar measures up to this share of a small image


def is_scanned(raw: Array, count: int) -> bool:
    """Whether the `count` readings are sparse or scattered."""
    return count < SPARSE * raw.size or is_scattered(raw, count)


def is_scattered(raw: Array, count: int) -> bool:
    """Whether the `count` readings are single points and lines, as a lidar's are, rather than surfaces."""
    if count > _SCATTERED * raw.size:
        return False
    return 2 * cv2.countNonZero(cv2.erode((raw != 0).view(np.uint8), np.ones((3, 3), np.uint8))) < count


def widen_for_scan(sigma: Array, depth: Array, range_noise: float) -> None:
    """Add, in place, the beams' noise in metres, and what the depth changes by if the scan lies one cell off."""
    side = 2 * cell_size(depth.shape) + 1
    change = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
    np.sqrt(sigma * sigma + (change * change / 4 + range_noise**2), out=sigma)


def doubt_unreached(sigma: Array, depth: Array, raw: Array) -> None:
    """Raise sigma to the depth itself outside the part that a sparse sensor scanned.

    Args:
        sigma: HxW metres, which are changed in place.
        depth: The completed depth.
        raw: The sensor's depth, with 0 where it has none.
    """
    np.maximum(sigma, depth, out=sigma, where=~reached(raw))


def reached(raw: Array) -> Array:
    """HxW bool: at a reading, between readings, or just beside one."""
    cell, hit = cell_size(raw.shape), (raw != 0).view(np.uint8)
    hit = np.ascontiguousarray(cv2.dilate(hit, np.ones((cell, cell), np.uint8), anchor=(0, 0))[::cell, ::cell])
    spacing = max(beam_spacing(hit))
    gap = max(_WIDEST_GAP * spacing, _LEAST_GAP) | 1
    inner = gap - 2 * math.ceil(_RIM * spacing)
    between = cv2.erode(cv2.dilate(hit, np.ones((gap, gap), np.uint8)), np.ones((inner, inner), np.uint8))
    enlarged = cv2.resize(between, None, fx=cell, fy=cell, interpolation=cv2.INTER_NEAREST)
    return enlarged[: raw.shape[0], : raw.shape[1]].view(bool)
