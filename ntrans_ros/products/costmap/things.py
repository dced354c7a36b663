"""The readings that stand above the floor."""

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.bumps import find_bumps
from ntrans_ros.products.costmap.floor import Floor
from ntrans_ros.products.costmap.lattice import over_ground
from ntrans_ros.products.costmap.scraps import find_scraps
from ntrans_ros.products.costmap.smears import find_fringe
from ntrans_ros.products.costmap.view import View
from ntrans_ros.products.nearness import nearest_around
from ntrans_ros.products.thresholds import SAME_SURFACE, Thresholds

_DOUBTED = 0.3  # a weight
_SPECK, _UPRIGHT = 4, 10  # samples in a cell
_FOOT, _KNEE = 0.15, 0.25  # metres above the floor


class Things:
    """A frame's readings that may be of an obstacle, from the lowest row up."""

    def __init__(self, view: View, floor: Floor, thresholds: Thresholds) -> None:
        chosen = floor.above & view.measured
        chosen.put(find_bumps(view, floor, thresholds.step_height), True)
        chosen &= ~view.too_far & (view.z < thresholds.max_height) & (view.distance < thresholds.reach)
        if not view.sparse:
            chosen = _with_neighbour(chosen, view.depth)
        self._view, self._chosen = view, chosen
        samples = np.flatnonzero(chosen)
        self.distances, self.weights = view.distance.take(samples), view.weight.take(samples)
        self.points = view.places(samples % chosen.shape[1], self.distances, view.z.take(samples))
        """3xN, in the robot's frame."""
        self._faint = (self.weights < _DOUBTED) | floor.on.take(samples)
        self._heights = floor.height.take(samples)
        self._scraps = self._fringe = np.zeros(len(samples), bool)
        if not view.sparse:
            self._scraps = find_scraps(view, floor, chosen)
            self._fringe = find_fringe(view, chosen).take(samples)

    def dubious(self, cells: Array, count: Array) -> Array:
        """Which points may well be a stereo camera's false matches, given each one's cell and the points in it."""
        low = np.bincount(cells, self._heights < _FOOT)[cells]
        high = np.bincount(cells, self._heights > _KNEE)[cells]
        stands = (count >= _UPRIGHT) & (low > 0) & (high > 0)
        return np.asarray(self._scraps | (self._fringe & ((count <= _SPECK) | (self._faint & ~stands))))

    def saw(self, points: Array, motion: Pose | None) -> Array:
        """Whether this frame had something as near in the direction of each of a later frame's points.

        Args:
            points: 3xN, in the robot's later frame.
            motion: That frame in this one. If it is not known, the search is wider.
        """
        view = self._view
        window, slack = (13, 0.2) if motion is None else (5, 0.05)
        nearest = nearest_around(view.distance, self._chosen, (window, window))
        offsets = (points if motion is None else motion.apply(points)) - view.eye[:, None]
        return np.asarray(nearest[view.lattice.locate(offsets)] < (1 + SAME_SURFACE) * over_ground(offsets) + slack)


def _with_neighbour(chosen: Array, depth: Array) -> Array:
    """The chosen samples that lie on one surface with the next one up or down, or to a side."""
    kept = np.zeros_like(chosen)
    for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        joined = chosen[one] & chosen[other] & (np.abs(depth[one] - depth[other]) < SAME_SURFACE * depth[one])
        kept[one] |= joined
        kept[other] |= joined
    return kept
