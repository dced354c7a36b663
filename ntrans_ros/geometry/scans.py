"""A lidar's scan as a sparse depth image."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError, UnusableStreamError
from ntrans_ros.geometry.beams import hidden_points
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.geometry.projection import z_buffer

if TYPE_CHECKING:
    from ntrans_ros.geometry.camera import Camera

MOST_POINTS = 4_000_000
LIDAR_NOISE = 0.02
"""Metres; one sigma of a typical lidar's range, which hardly grows with distance."""
_NO_RETURN = 0.05  # metres from the lidar; drivers put a beam that met nothing at zero
_FARTHEST = 1e4  # metres
_TURN = math.radians(12)  # that the camera may make in half a sweep


class Sweep(NamedTuple):
    """How a lidar moved while it scanned. Poses are in the camera's optical frame at the picture's time."""

    phases: Array
    """Each point's time, from -1 for the first to 1 for the last."""
    first: Pose
    last: Pose


def check_count(name: str, count: int) -> None:
    """Refuse a cloud past the limit."""
    if count > MOST_POINTS:
        raise UnusableStreamError(f"{name} has {count:,} points, and at most {MOST_POINTS:,} are supported")


def coordinates_of(points: Array) -> Array:
    """A caller's Nx3 or HxWx3 points as 3xN float32. Further columns, such as an intensity, are left out."""
    points = np.asanyarray(points)
    if points.ndim not in (2, 3) or points.shape[-1] < 3 or points.dtype.kind not in "fiu":
        raise NTransError(f"points must be Nx3 numbers, not {points.dtype} of shape {points.shape}")
    if points.ndim == 2 and len(points) == 3 and points.shape[1] > 16:
        raise NTransError(f"points must be Nx3, not 3x{points.shape[1]}: transpose them")
    check_count("the cloud", math.prod(points.shape[:-1]))
    with np.errstate(over="ignore"):
        return np.ma.filled(np.moveaxis(points[..., :3], -1, 0).astype(np.float32, order="C"), np.nan).reshape(3, -1)


def points_in_view(
    points: Array, camera: "Camera", shape: tuple[int, ...], pose: Pose, sweep: Sweep | None = None
) -> tuple[Array, Array]:
    """The 2xN whole columns and rows, and the N depths, of the returns that fall inside the image.

    Args:
        points: 3xN float32 metres in the lidar's frame. Those that are zero or not finite are left out.
        camera: The image's intrinsics.
        shape: Its height and width.
        pose: The lidar in the camera's optical frame; with a sweep, at the middle of that.
        sweep: The lidar's motion, if it is known.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        # Most of a scan is behind the camera or beside it, so a cheap test comes before the lens's model.
        sides = _sides(camera, shape)
        left, right = (
            np.einsum("j,jn->n", normal, points) > -offset
            for normal, offset in zip(sides @ pose.rotation, sides @ pose.translation, strict=True)
        )
        near_view = np.flatnonzero(left & right)
        points = points.take(near_view, axis=1)
        moved = pose.apply(points)
        if sweep:  # along the parabola through the three poses
            first, last, phase = sweep.first.apply(points), sweep.last.apply(points), sweep.phases.take(near_view)
            moved = moved + phase / 2 * (last - first + phase * (first + last - 2 * moved))
        column, row = pixels = np.rint(camera.pixels(moved))
        inside = (column >= 0) & (column < shape[1]) & (row >= 0) & (row < shape[0])
        kept = np.flatnonzero(inside & (moved[2] < _FARTHEST) & (np.abs(points).max(axis=0) > _NO_RETURN))
    return pixels.take(kept, axis=1).astype(np.int32), moved[2].take(kept)


def project_scan(
    points: Array, camera: "Camera", shape: tuple[int, ...], pose: Pose, sweep: Sweep | None = None
) -> Array:
    """float32 metres where the camera sees a return, and 0 elsewhere. `points_in_view` describes the arguments."""
    pixels, z = points_in_view(points, camera, shape, pose, sweep)
    seen = np.flatnonzero(~hidden_points(pixels, z, shape))
    return z_buffer(pixels.take(seen, axis=1), z.take(seen), shape)


@lru_cache(maxsize=4)
def _sides(camera: "Camera", shape: tuple[int, ...]) -> Array:
    """The inward normals of two planes through the lens, a little to the left and to the right of its view."""
    widest = np.abs(camera.view_directions(shape, 5)[0]).max()
    angle = min(math.atan(widest) + _TURN, math.pi / 2)
    return np.array([[sign * math.cos(angle), 0, math.sin(angle)] for sign in (1, -1)], np.float32)
