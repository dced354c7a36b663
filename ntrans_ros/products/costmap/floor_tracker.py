"""Finding the floor in each view."""

import math

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.products.costmap.floor import DROP, RING, SECTOR, Floor
from ntrans_ros.products.costmap.view import View
from ntrans_ros.products.thresholds import Thresholds

_FLAT = 0.4  # the steepest slope between two samples of a level surface, given the noise
_TRIPLES = np.random.default_rng(0).random((3, 48))  # each picks three samples, through which a plane is tried
_JUDGES = 300  # samples that score the planes
_FEWEST = 30  # samples that make a plane
_ON_PLANE = 0.02  # metres
_STILL_FITS = 0.9  # with this share of the samples on the last plane, no other is tried
_MOST_TILT = math.tan(math.radians(10))
_HEIGHTS = (-0.4, 0.05)  # a robot's base frame may be at its axle, well above the floor
_CREEP = 0.005  # metres a second at which the floor's usual height follows what is seen
_MOST_RISE = 0.035  # from one ring to the next, which is 10°


class FloorTracker:
    """Fits a plane to the nearest floor, which takes up a crooked mount, and follows the floor from there up ramps.

    A plane is its rise along x and along y, and its z below the camera, in the robot's frame.
    """

    def __init__(self) -> None:
        self._plane = np.zeros(3, np.float32)
        self._usual_z: float | None = None

    def find(self, view: View, thresholds: Thresholds, seconds: float) -> Floor:
        """The next view's floor, `seconds` after the last. Where none is in view, the last plane stands."""
        columns, distance, z = _level_samples(view, thresholds.reach)
        terms = np.vstack([view.lattice.ahead.take(columns, axis=1) * distance, np.ones_like(distance)])
        near = np.count_nonzero(distance < distance.min(initial=np.inf) + 1)
        judges = np.s_[: near : near // _JUDGES + 1]
        if near >= _FEWEST:
            self._fit(terms[:, judges], z[judges], seconds)
        offsets = _follow(columns, distance, z - self._plane @ terms, view.z.shape[1], thresholds.reach)
        return Floor(view, self._plane, offsets, thresholds)

    def _fit(self, terms: Array, z: Array, seconds: float) -> None:
        """Take the plane that most samples lie on. One at the usual height is preferred."""
        planes = self._plane[None]
        if np.count_nonzero(np.abs(self._plane @ terms - z) < _ON_PLANE) < _STILL_FITS * len(z):
            planes = np.vstack([planes, _planes_through_triples(np.vstack([terms[:2], z]))])
        fits = np.maximum(1 - np.square((planes @ terms - z) / _ON_PLANE), 0)
        familiar = 1 + 3 * np.exp(-np.square((planes[:, 2] - (self._usual_z or 0)) / 0.05))
        scores = fits.sum(axis=1) * familiar * (np.count_nonzero(fits, axis=1) >= _FEWEST)
        if not scores.any():
            return
        # A narrow strip of floor says little about the tilt, so there the last plane holds.
        weighted = terms * fits[np.argmax(scores)]
        plane = self._plane + np.linalg.solve(
            weighted @ terms.T + 0.1 * np.eye(3), weighted @ (z - self._plane @ terms)
        )
        usual = float(plane[2]) if self._usual_z is None else self._usual_z
        self._usual_z = usual + math.copysign(_CREEP * seconds, plane[2] - usual)
        # Beyond a ledge, the lower floor may be all that is in view. A ramp's plane is low only under the camera.
        if max(plane[2], plane @ terms[:, 0]) > usual - DROP:
            self._plane = plane.astype(np.float32)


def _planes_through_triples(points: Array) -> Array:
    """Nx3: those that could be the floor."""
    first, second, third = points[:, (_TRIPLES * points.shape[1]).astype(int)].transpose(1, 2, 0)
    normals = np.cross(second - first, third - first)
    level = np.hypot(normals[:, 0], normals[:, 1]) < _MOST_TILT * np.abs(normals[:, 2])
    normals = normals[level] / normals[level, 2:]
    planes = np.column_stack([-normals[:, :2], (normals * first[level]).sum(axis=1)])
    return planes[(planes[:, 2] > _HEIGHTS[0]) & (planes[:, 2] < _HEIGHTS[1])]


def _level_samples(view: View, reach: float) -> tuple[Array, Array, Array]:
    """The columns, distances and heights of some readings on level surfaces, from near to far.

    The slope comes from the repaired depth, which is dense and less noisy.
    """
    distance = view.repaired_distance[:, ::2]
    rise = distance * view.lattice.slopes
    level = np.abs(rise[4:] - rise[:-4]) < _FLAT * (distance[4:] - distance[:-4])
    level &= (view.measured[:, ::2] & (view.weight[:, ::2] > 0) & (distance < reach))[2:-2]
    if not view.sparse:
        level[::2] = False
    rows, columns = np.divmod(np.flatnonzero(level), level.shape[1])
    samples = (rows + 2) * view.z.shape[1] + 2 * columns
    order = np.argsort((view.distance.take(samples) * 50).astype(np.uint8), kind="stable")
    samples = samples[order]
    return 2 * columns[order], view.distance.take(samples), view.z.take(samples)


def _follow(columns: Array, distance: Array, height: Array, width: int, reach: float) -> Array:
    """Rings x sectors: the floor's height above the plane. It changes only gently, so it never climbs onto a box."""
    offsets = np.zeros((math.ceil(reach / RING) + 1, width // SECTOR + 1), np.float32)
    ends = np.searchsorted(distance, RING * np.arange(len(offsets) + 1)).tolist()
    sectors, floor = columns // SECTOR, offsets[0].copy()
    for ring in range(len(offsets)):
        own = np.s_[ends[ring] : ends[ring + 1]]
        rise = height[own] - floor[sectors[own]]
        gentle = np.abs(rise) < _MOST_RISE
        rise, where = rise[gentle], sectors[own][gentle]
        if len(rise) >= 4:
            # A sector with few samples goes along with the others.
            total, count = np.bincount(where, rise, len(floor)), np.bincount(where, minlength=len(floor))
            floor += (total + 2 * rise.sum() / len(rise)) / (count + 2)
        offsets[ring] = floor
    return offsets
