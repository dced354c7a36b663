"""What a lens or a projector that stands beside the camera can see."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array


def disparity_from_right(disparity: Array) -> Array:
    """The disparity map of a view from the right, with 0 where it sees what the left view does not."""
    height, width = disparity.shape
    columns = np.rint(np.arange(1, width + 1, dtype=np.float32) - disparity).clip(0, width).astype(np.intp)
    moved = np.zeros((height, width + 1), np.float32)  # the first column takes what leaves the view
    # Of the pixels that land together, the last written is the nearest, so this is a z-buffer.
    moved.ravel()[(columns + np.arange(height)[:, None] * (width + 1)).ravel()] = disparity.ravel()
    # Stretched surfaces crack, and the background would show through.
    closed = cv2.morphologyEx(moved[:, 1:], cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    return np.where(closed > moved[:, 1:] + 1, closed, moved[:, 1:])


def shadow_holes(depth: Array, disparity_at_1m: float) -> Array:
    """Background that a projector beside the camera cannot see. The disparity's sign picks the side."""
    if disparity_at_1m < 0:
        return shadow_holes(depth[:, ::-1], -disparity_at_1m)[:, ::-1]
    disparity = np.float32(disparity_at_1m) / np.where(depth > 0, depth, np.float32(np.inf))
    seen_at = np.arange(depth.shape[1], dtype=np.float32) + disparity
    return np.asarray(seen_at < np.maximum.accumulate(seen_at, axis=1) - 0.5)


def facing(depth: Array, focal_length: float) -> Array:
    """About the cosine between each surface's normal and the line of sight. It is near 0 on depth edges."""
    log_depth = np.log(depth)
    across, down = (cv2.Sobel(log_depth, -1, dx, 1 - dx, scale=focal_length / 8) for dx in (1, 0))
    return np.asarray(1 / np.sqrt(1 + across * across + down * down))
