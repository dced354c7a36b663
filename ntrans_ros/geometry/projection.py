"""From 3D points to a depth image."""

import numpy as np

from ntrans_ros.arrays import Array


def z_buffer(pixels: Array, z: Array, shape: tuple[int, ...]) -> Array:
    """The nearest depth that lands on each pixel, as float32; 0 where none does.

    Args:
        pixels: 2xN columns and rows, from `Camera.pixels`. They may be NaN or outside the image.
        z: N depths.
        shape: The image's height and width.
    """
    height, width = shape
    column, row = np.rint(pixels)
    seen = (column >= 0) & (column < width) & (row >= 0) & (row < height)
    cells = row[seen].astype(np.intp) * width + column[seen].astype(np.intp)
    z = z[seen].astype(np.float32, copy=False)
    nearest = np.zeros(height * width, np.float32)
    # NumPy's minimum.at is slow before 1.25. So write every point, and then again those that a farther one covered.
    nearest[cells] = z
    covered = np.flatnonzero(z < nearest[cells])
    covered = covered[np.argsort(-z[covered])]
    nearest[cells[covered]] = z[covered]
    return nearest.reshape(height, width)
