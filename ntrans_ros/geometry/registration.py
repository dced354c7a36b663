"""Projecting depth into the colour camera."""

from functools import lru_cache

import cv2
import numpy as np
import torch

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import is_measured
from ntrans_ros.geometry.pose import Pose

_WIDEST_RAY = 3.0  # tan(72°): beyond it, a pinhole canvas would be mostly margin


def register(metres: Array, depth_camera: Camera, colour_camera: Camera, pose: Pose, shape: tuple[int, ...]) -> Array:
    """Depth as the colour camera sees it; 0 where nothing lands. `pose` is the depth camera's in the colour frame."""
    # The canvas is a little coarser than the depth image, so a near surface has no cracks to show what is behind.
    focal_length = min(0.9 * depth_camera.fx, 0.9 * depth_camera.fy, colour_camera.fx)
    (left, top), (width, height), lookup = _canvas(colour_camera, shape, focal_length)
    measured = np.flatnonzero(is_measured(metres))
    x, y, z = pose.apply(depth_camera.rays(metres.shape).take(measured, axis=1) * metres.take(measured))
    scale = np.float32(focal_length) / np.maximum(z, np.float32(1e-6))
    column, row = np.rint(x * scale) - left, np.rint(y * scale) - top
    seen = (z > 0) & (column >= 0) & (column < width) & (row >= 0) & (row < height)
    cells = torch.from_numpy(row[seen].astype(np.int64) * width + column[seen].astype(np.int64))
    # NumPy's minimum.at is slow before 1.25.
    nearest = torch.from_numpy(np.zeros(height * width, np.float32))
    nearest.scatter_reduce_(0, cells, torch.from_numpy(z[seen]), "amin", include_self=False)
    return cv2.remap(nearest.numpy().reshape(height, width), lookup, None, cv2.INTER_NEAREST)


@lru_cache(maxsize=1)
def _canvas(camera: Camera, shape: tuple[int, ...], focal_length: float) -> tuple[list[int], list[int], Array]:
    """An undistorted view that covers the camera's: its corner, its size, and each camera pixel's place in it."""
    pixels = np.rint(camera.rays(shape)[:2].T * focal_length)
    covered = pixels.clip(-_WIDEST_RAY * focal_length, _WIDEST_RAY * focal_length).astype(int)
    corner = covered.min(axis=0)
    lookup = np.ascontiguousarray((pixels - corner).clip(-1, 32767).reshape(*shape, 2), np.int16)
    return corner.tolist(), (covered.max(axis=0) - corner + 1).tolist(), lookup
