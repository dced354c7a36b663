"""Projecting depth into the colour camera."""

from functools import lru_cache

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera
from ntrans_ros.geometry.depth import is_measured
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.geometry.projection import z_buffer

_WIDEST_RAY = 3.0  # tan(72°): beyond it, a pinhole canvas would be mostly margin
_FAR = 1e4  # metres; where +Inf is taken to lie
_NEAR = 0.5  # metres; few sensors call anything farther too near


def register(metres: Array, depth_camera: Camera, colour_camera: Camera, pose: Pose, shape: tuple[int, ...]) -> Array:
    """Depth as the colour camera sees it; 0 where nothing lands. REP 117's infinities stay what they are.

    Args:
        metres: The depth camera's image.
        depth_camera: Its intrinsics.
        colour_camera: The intrinsics of the result.
        pose: The depth camera in the colour camera's frame.
        shape: The result's height and width.
    """
    # The canvas is a little coarser than the depth image, so a near surface has no cracks to show what is behind.
    focal_length = min(0.9 * depth_camera.fx, 0.9 * depth_camera.fy, colour_camera.fx)
    canvas, canvas_shape, lookup = _canvas(colour_camera, shape, focal_length)
    rays = depth_camera.rays(metres.shape)

    def project(pixels: Array, depths: Array | float) -> Array:
        points = pose.apply(rays.take(pixels, axis=1) * depths)
        return z_buffer(canvas.pixels(points), points[2], canvas_shape)

    measured = np.flatnonzero(is_measured(metres))
    readings = metres.take(measured)
    with np.errstate(over="ignore", invalid="ignore"):  # an absurd reading lands nowhere
        nearest = project(measured, readings)
    if len(open_air := np.flatnonzero(metres == np.inf)):
        nearest[(nearest == 0) & (project(open_air, _FAR) > 0)] = np.inf
    if len(too_near := np.flatnonzero(metres == -np.inf)):
        # How near is not known, so it covers where it would be seen at either of two distances.
        limit = float(np.clip(readings.min(initial=_NEAR), _NEAR / 2, _NEAR))
        nearest[(project(too_near, limit) > 0) | (project(too_near, limit / 2) > 0)] = -np.inf
    return cv2.remap(nearest, lookup, None, cv2.INTER_NEAREST)


@lru_cache(maxsize=8)
def same_view(first: Camera, first_shape: tuple[int, ...], second: Camera, second_shape: tuple[int, ...]) -> bool:
    """Whether two lenses put every direction at the same place in their images, within a pixel of the coarser."""
    one, other = first.view_directions(first_shape, 9), second.view_directions(second_shape, 9)
    return bool(np.abs(one - other).max() * min(first.fx, second.fx) < 1)


@lru_cache(maxsize=2)
def _canvas(camera: Camera, shape: tuple[int, ...], focal_length: float) -> tuple[Camera, tuple[int, ...], Array]:
    """An undistorted camera that covers this one's view, its image's shape, and each pixel's place in that image."""
    pixels = np.rint(camera.rays(shape)[:2].T * focal_length)
    covered = pixels.clip(-_WIDEST_RAY * focal_length, _WIDEST_RAY * focal_length).astype(int)
    corner = covered.min(axis=0)
    lookup = np.ascontiguousarray((pixels - corner).clip(-1, 32767).reshape(*shape, 2), np.int16)
    size = (covered.max(axis=0) - corner + 1).tolist()
    return Camera(focal_length, focal_length, *(-corner).tolist()), tuple(size[::-1]), lookup
