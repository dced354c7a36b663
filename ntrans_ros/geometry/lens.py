"""OpenCV's distortion models, both ways, on points of the plane z = 1.

The radial part is a table, because OpenCV's iteration stops early or diverges on a wide lens.
"""

import math
from functools import lru_cache

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.errors import NTransError

_ANGLES = np.linspace(0, math.radians(88), 4096)
_NEAR_A_POLE = 0.1  # rational fits often have a pole that a zero nearly cancels
_ROUNDS = 6


class Lens:
    """Takes a point's direction to its place in the image, in focal lengths from the principal point."""

    def __init__(self, coefficients: tuple[float, ...], fisheye: bool) -> None:
        k1, k2, p1, p2, k3, k4, k5, k6, *prism, tilt_x, tilt_y = (*coefficients, *[0.0] * 14)[:14]
        radii = np.tan(_ANGLES)
        if fisheye:
            seen = _ANGLES * np.polyval([*coefficients[::-1], 1], _ANGLES**2)
            p1 = p2 = 0.0
        else:
            above, below = np.polyval([k3, k2, k1, 1], radii**2), np.polyval([k6, k5, k4, 1], radii**2)
            sound = np.abs(below) > _NEAR_A_POLE
            radii, seen = radii[sound], radii[sound] * above[sound] / below[sound]
        # Beyond the view that it was fitted to, a polynomial folds back.
        rising = np.diff(np.maximum.accumulate(seen), prepend=0) > 0
        if not rising.any():
            raise NTransError(f"the distortion {coefficients} describes no lens")
        self._radii, self._seen = radii[rising], seen[rising]
        self._decentring, self._tilt = (p1, p2, *prism), _tilt_matrix(tilt_x, tilt_y)

    def distort(self, points: Array) -> Array:
        """2xN directions to places; NaN for those outside the lens's view."""
        scale = np.interp(np.hypot(*points), self._radii, self._seen / self._radii, right=np.nan)
        return _through(self._tilt, points * scale + self._decentred(points))

    def undistort(self, places: Array) -> Array:
        """2xN places to directions."""
        places = radial = _through(np.linalg.inv(self._tilt), places)
        for _ in range(_ROUNDS if any(self._decentring) else 0):
            radial = places - self._decentred(self._without_radial(radial)).clip(-0.5, 0.5)
        return self._without_radial(radial)

    def _without_radial(self, places: Array) -> Array:
        return np.asarray(places * np.interp(np.hypot(*places), self._seen, self._radii / self._seen))

    def _decentred(self, points: Array) -> Array:
        (x, y), (p1, p2, s1, s2, s3, s4) = points, self._decentring
        square = x * x + y * y
        across = 2 * (p1 * y + p2 * x) * x + (p2 + s1 + s2 * square) * square
        down = 2 * (p1 * y + p2 * x) * y + (p1 + s3 + s4 * square) * square
        return np.stack([across, down])


lens_of = lru_cache(maxsize=4)(Lens)


def _tilt_matrix(about_x: float, about_y: float) -> Array:
    cos_x, sin_x, cos_y, sin_y = math.cos(about_x), math.sin(about_x), math.cos(about_y), math.sin(about_y)
    return np.array([[cos_x, 0, 0], [-sin_x * sin_y, cos_y, 0], [sin_y, -cos_y * sin_x, cos_y * cos_x]])


def _through(homography: Array, points: Array) -> Array:
    if np.array_equal(homography, np.eye(3)):
        return points
    moved = homography[:, :2] @ points + homography[:, 2:]
    return np.asarray(moved[:2] / moved[2])
