"""A camera's intrinsics, and the 3D points that they give to a depth image."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError


@dataclass(frozen=True)
class Camera:
    """The colour image's intrinsics in pixels, with pixel centres at whole numbers."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    """OpenCV's coefficients: k1, k2, p1, p2, and optionally k3 and k4 to k6; or a fisheye's k1 to k4."""
    fisheye: bool = False

    def __post_init__(self) -> None:
        values = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not (all(map(math.isfinite, values)) and self.fx > 0 and self.fy > 0):
            raise NTransError(f"a camera needs finite intrinsics and positive focal lengths, not {values}")
        if len(self.distortion) not in ((4,) if self.fisheye else (0, 4, 5, 8, 12, 14)):
            raise NTransError(f"{len(self.distortion)} coefficients do not fit the camera's distortion model")

    def rays(self, shape: tuple[int, ...]) -> Array:
        """3xN, read-only: the point at a depth of 1 m of each pixel, row by row."""
        return _rays(self, *shape)

    def coordinates(self, depth: Array) -> list[Array]:
        """x, y and z in the optical frame, each HxW float32; NaN where the depth is not finite."""
        z = np.where(np.isfinite(depth), depth, np.float32("nan"))
        return [*(self.rays(depth.shape)[:2].reshape(2, *depth.shape) * z), z]

    def points(self, depth: Array) -> Array:
        """The coordinates as HxWx3."""
        return cv2.merge(self.coordinates(depth))


def typical_camera(shape: tuple[int, ...]) -> Camera:
    """A lens that sees 63° across, as a Kinect's does."""
    return Camera(0.82 * shape[1], 0.82 * shape[1], shape[1] / 2, shape[0] / 2)


def as_camera(intrinsics: Camera | Array | tuple[float, ...]) -> Camera:
    """A camera from itself, from (fx, fy, cx, cy), or from a 3x3 matrix."""
    if isinstance(intrinsics, Camera):
        return intrinsics
    values = np.asarray(intrinsics)
    if values.shape not in ((4,), (3, 3)) or values.dtype.kind not in "fiu":
        raise NTransError("camera must be a Camera, (fx, fy, cx, cy) or a 3x3 matrix")
    return Camera(*(values if values.ndim == 1 else values.flat[[0, 4, 2, 5]]).tolist())


@lru_cache(maxsize=2)
def _rays(camera: Camera, height: int, width: int) -> Array:
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).reshape(-1, 1, 2).astype(float)
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    undistort = cv2.fisheye.undistortPoints if camera.fisheye else cv2.undistortPoints
    rays = np.ones((3, height * width), np.float32)
    rays[:2] = undistort(pixels, matrix, np.array(camera.distortion or [0.0] * 4))[:, 0].T
    rays.flags.writeable = False
    return rays
