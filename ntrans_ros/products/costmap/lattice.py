"""The directions in which a camera's image is sampled.

Each column is one bearing, and the rows rise from the floor to the sky. So an upright thing fills a column however the
camera is tilted or rolled, and the work does not grow with the size of the image.
"""

import math
from functools import lru_cache

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.camera import Camera

STEP = math.radians(0.5)
"""Between samples. A chair leg of 2 cm is one step wide at 2.3 m."""
_STEEPEST = math.radians(80)
_MARGIN = 0.015  # of the width; at the sides of the image, a stereo matcher has only half a window


class Lattice:
    """Maps are rows x columns. The outermost samples lie outside the image, so all others have four neighbours."""

    def __init__(self, camera: Camera, shape: tuple[int, ...], rotation: Array) -> None:
        """`rotation` takes the optical frame to the robot's, whose z points up."""
        self._heading = math.atan2(rotation[1, 2], rotation[0, 2])
        self._pixel_rays, self._rotation = camera.rays(shape), rotation
        some_rays = self._pixel_rays.reshape(3, *shape)[:, ::4, ::4].reshape(3, -1)
        turns, rises = self._angles(rotation @ some_rays[:, np.isfinite(some_rays).all(axis=0)])
        self._turns, self._rises = _covering(turns), _covering(rises.clip(-_STEEPEST, _STEEPEST))
        bearings = self._turns + self._heading
        self.ahead = np.stack([np.cos(bearings), np.sin(bearings)])
        """2 x columns: the unit vector of each bearing."""
        self.slopes = np.tan(self._rises)[:, None]
        """rows x 1: the metres that a ray rises in each metre of distance over the ground."""
        rays = np.stack(np.broadcast_arrays(*self.ahead, self.slopes))
        optical = rotation.T @ rays.reshape(3, -1)
        column, row = np.rint(camera.pixels(optical)).reshape(2, *rays.shape[1:])
        self.inside = (np.abs(column / shape[1] - 0.5) < 0.5 - _MARGIN) & (row >= 0) & (row < shape[0])
        self.inside[[0, -1]] = self.inside[:, [0, -1]] = False
        self.bottoms, self.tops = _ends(self.inside)
        """For each column, the lowest and the highest row inside the image."""
        self.firsts, self.lasts = _ends(self.inside.T)
        """For each row, the first and the last such column."""
        self.lengths = per_column(self.inside)
        """For each column, the number of such rows."""
        self.pixels = np.where(self.inside, row * shape[1] + column, 0).astype(np.intp)
        """Each sample's flat index in the image."""
        self.spread = 1 / np.where(self.inside, optical[2].reshape(row.shape), np.float32("nan"))
        """The distance over the ground for each metre of depth; NaN outside the image."""

    def columns(self, x: Array, y: Array) -> Array:
        """The columns of these offsets from the camera, as fractions that may lie beyond the lattice."""
        return np.asarray((self._turn(x, y) - self._turns[0]) * (1 / STEP))

    def nearest_columns(self, offsets: Array) -> Array:
        """The columns that `locate` gives, without the work for its rows."""
        return _nearest(self._turn(*offsets[:2]), self._turns)

    def rows(self, slopes: Array) -> Array:
        """The rows of rays with these slopes. Those out of view get an outermost one."""
        return _nearest(_angle(slopes, np.ones_like(slopes)), self._rises)

    def locate(self, offsets: Array) -> tuple[Array, Array]:
        """The rows and columns of 3xN offsets from the camera, along the robot's axes."""
        turns, rises = self._angles(offsets)
        return _nearest(rises, self._rises), _nearest(turns, self._turns)

    def pixels_with(self, chosen: Array) -> Array:
        """`pixels`, with the chosen ones moved into their nearest samples. Where two meet, the later one stays."""
        pixels: Array = self.pixels.copy()
        pixels[self.locate(self._rotation @ self._pixel_rays.take(chosen, axis=1))] = chosen
        return pixels

    def _angles(self, offsets: Array) -> tuple[Array, Array]:
        return self._turn(*offsets[:2]), _angle(offsets[2], over_ground(offsets))

    def _turn(self, x: Array, y: Array) -> Array:
        """From the optical axis, so that a camera that looks backwards has no seam in its view."""
        cos, sin = math.cos(self._heading), math.sin(self._heading)
        return _angle(y * cos - x * sin, x * cos + y * sin)


def over_ground(offsets: Array) -> Array:
    """The horizontal length of 2xN or 3xN offsets. `np.hypot` takes eight times as long."""
    return np.asarray(np.sqrt(np.square(offsets[0]) + np.square(offsets[1])))


def per_column(chosen: Array) -> Array:
    """How many samples are chosen in each column. Narrow sums are three times as fast as `np.count_nonzero`."""
    return np.asarray(chosen.sum(axis=0, dtype=np.int16))


def lattice_for(camera: Camera, shape: tuple[int, ...], rotation: Array) -> Lattice:
    """A lattice that is built only once for a camera that is fixed to the robot."""
    return _cached(camera, shape, tuple(rotation.ravel().tolist()))


@lru_cache(maxsize=4)
def _cached(camera: Camera, shape: tuple[int, ...], rotation: tuple[float, ...]) -> Lattice:
    return Lattice(camera, shape, np.array(rotation, np.float32).reshape(3, 3))


def _angle(y: Array, x: Array) -> Array:
    """`np.arctan2` to within 0.01°. NumPy's own is over ten times slower on a processor without AVX-512."""
    if not x.size:
        return x
    # OpenCV's angles run from 0 to 2π, so it gets the opposite direction.
    x_back, y_back = (np.negative(part, dtype=np.float32).reshape(1, -1) for part in (x, y))
    return np.asarray(cv2.phase(x_back, y_back).reshape(x.shape) - math.pi)


def _covering(angles: Array) -> Array:
    return np.arange(angles.min() - 2 * STEP, angles.max() + 3 * STEP, STEP, dtype=np.float32)


def _ends(inside: Array) -> tuple[Array, Array]:
    return np.argmax(inside, axis=0), len(inside) - 1 - np.argmax(inside[::-1], axis=0)


def _nearest(angles: Array, steps: Array) -> Array:
    places = (angles - steps[0]) * (1 / STEP) + 0.5
    return np.asarray(np.fmin(np.fmax(places, 0), len(steps) - 1).astype(np.intp))  # NaN becomes 0
