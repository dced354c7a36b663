"""What the mapper knows after one frame. Later frames never change it."""

from dataclasses import dataclass

import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.grid import RESOLUTION
from ntrans_ros.products.costmap.lattice import over_ground
from ntrans_ros.products.costmap.view import View

UNKNOWN, FREE, SUSPECTED, LETHAL = -1, 0, 60, 100
_CLEARED_HEIGHTS = np.arange(0.05, 2, RESOLUTION, dtype=np.float32)
_OVERSHOOT = 0.2  # metres; Nav2 ends each ray two cells early


@dataclass(frozen=True)
class Costmap:
    """A square of cells, each RESOLUTION wide."""

    costs: Array
    """int8, with x along the rows: 100 for an obstacle or a drop, 1 to 99 suspected, 0 seen free and -1 unknown."""
    origin: tuple[float, float]
    """The x and y of the first cell's outer corner."""

    def at(self, points: Array) -> Array:
        """The costs at 2xN or 3xN points; unknown beyond the map."""
        x, y = np.floor((points[:2] - np.array(self.origin)[:, None]) / RESOLUTION).astype(np.intp)
        height, width = self.costs.shape
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return np.asarray(np.where(inside, self.costs.take(y * width + x, mode="clip"), UNKNOWN))


@dataclass(frozen=True)
class Survey:
    """The costmap, and what the clouds need in order to agree with it. Points are 3xN, in the robot's frame."""

    costmap: Costmap
    mount: Pose
    """The camera's optical frame in the robot's."""
    odometry: Pose | None
    """The robot's frame in the costmap's, or None if they are the same."""
    view: View
    readings: Array
    """This frame's readings above the floor, in whichever cell."""
    witnesses: Array
    """The lowest point of each lethal cell, in view or not."""
    measured: Array
    """Which of those were readings. The others stand for a black thing, a drop, or something too near."""
    vacated: Array
    """One point for each cell that was lethal a moment ago."""

    def is_lethal(self, points: Array) -> Array:
        """Whether each point lies in a lethal cell."""
        return np.asarray(self.costmap.at(self.odometry.apply(points) if self.odometry else points) == LETHAL)

    def rays_through_vacated(self) -> Array:
        """The ends of rays through the space above the vacated cells, where the camera now sees nothing."""
        view, offsets = self.view, np.repeat(self.vacated, len(_CLEARED_HEIGHTS), axis=1)
        offsets[2] = np.tile(_CLEARED_HEIGHTS, self.vacated.shape[1])
        offsets -= view.eye[:, None]
        sample, distance = view.lattice.locate(offsets), np.maximum(over_ground(offsets), RESOLUTION)
        reach = np.fmin(distance + _OVERSHOOT, np.where(view.measured[sample], view.distance[sample], np.inf))
        empty = view.lattice.inside[sample] & ~view.too_near[sample] & (reach > distance)
        return np.asarray(view.eye[:, None] + (offsets * (reach / distance))[:, empty])
