"""A view's floor, and its samples sorted into floor, things above it and readings below it."""

import cv2
import numpy as np

from ntrans_ros.arrays import Array
from ntrans_ros.geometry.pose import Pose
from ntrans_ros.products.costmap.grid import RESOLUTION, Grid
from ntrans_ros.products.costmap.lattice import STEP
from ntrans_ros.products.costmap.view import View
from ntrans_ros.products.thresholds import Thresholds

RING, SECTOR = 0.2, 16
"""Metres and columns: the patches in which the floor has a height of its own."""
DROP = 0.08
"""Metres below the floor from which a reading is a drop; half of a stair's step."""
_ROUGHNESS = 0.006  # metres of error in height for each metre of distance


class Floor:
    """Maps are the lattice's rows x columns."""

    def __init__(self, view: View, plane: Array, offsets: Array, thresholds: Thresholds) -> None:
        """`plane` is the rise along x and y, and the z below the camera. Rings x sectors of `offsets` are added."""
        self._view, self._offsets, self.reach = view, offsets, thresholds.reach
        self._tilts, self._under_camera = plane[:2] @ view.lattice.ahead, float(plane[2])
        self.clearance = max(float(view.eye[2]) - self._under_camera, 0.01)
        """The camera's height above the floor."""
        self.meeting = self.clearance / np.maximum(self._tilts - view.lattice.slopes, 1e-6)
        """The distance at which each ray would meet the plane; huge above the horizon."""
        self.height = view.z - self.z(np.arange(len(self._tilts)), view.distance)
        """Of each sample above the floor."""
        error = _ROUGHNESS * view.distance
        self.above = self.height > thresholds.step_height + error
        self.below = self.height < -(DROP + 2 * error)
        self.on = np.abs(self.height) <= thresholds.step_height + error

    def z(self, columns: Array, distance: Array) -> Array:
        """The floor's height in the robot's frame at these places."""
        rings = np.fmin(distance * (1 / RING), len(self._offsets) - 1).astype(np.intp)
        offsets = self._offsets.take(rings * self._offsets.shape[1] + columns // SECTOR)
        return np.asarray(self._under_camera + self._tilts[columns] * distance + offsets)

    def places(self, columns: Array, distance: Array) -> Array:
        """3xN points on the floor, in the robot's frame."""
        return self._view.places(columns, distance, self.z(columns, distance))

    def slopes(self, columns: Array, distance: Array) -> Array:
        """Those of the rays that meet the floor at these places."""
        return np.asarray((self.z(columns, distance) - self._view.eye[2]) / distance)

    def sweep(self, hidden: Array, nearest: float, grid: Grid, robot: Pose) -> tuple[Array, Array]:
        """The cells whose floor is seen, and those where it should be seen and is not.

        Args:
            hidden: The samples that show no floor and no thing.
            nearest: The least depth that the sensor is known to read.
            grid: The cells.
            robot: The robot's frame in the grid's.
        """
        view, lattice, columns = self._view, self._view.lattice, np.arange(len(self._tilts))
        # Far floor has fewer samples than cells, so each ring of cells looks up the sample just beyond it.
        rings = np.arange(RESOLUTION / 2, self.reach, RESOLUTION, dtype=np.float32)[:, None]
        samples = lattice.rows(self.slopes(columns, rings) + STEP / 2) * len(columns) + columns
        # Beyond a drop, a wall passes through the floor's height.
        near_drop = cv2.dilate(self.below.view(np.uint8), np.ones((13, 1), np.uint8)).view(bool)
        seen = (self.on & ~view.hole & ~near_drop).take(samples) & (
            view.distance.take(samples) > 0.97 * rings - RESOLUTION
        )
        doubtful = hidden.take(samples) & (rings > 1.2 * nearest * lattice.spread.take(samples))
        cells, x, y = grid.around(view.places(columns, np.array(self.reach), 0), view.eye, robot)
        ring, column = cv2.magnitude(x, y) * (1 / RESOLUTION) - 0.5, lattice.columns(x, y)
        states = cv2.remap(seen.view(np.uint8) + 2 * doubtful.view(np.uint8), column, ring, cv2.INTER_NEAREST)
        return cells[states == 1], cells[states > 1]
